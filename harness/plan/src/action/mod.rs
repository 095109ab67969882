//! The faults that a scenario can name. Each is one struct, from which come its keys in YAML, its part of the
//! schema, its validation and its samples for `explore`. The runner implements its injection on the same struct.

mod api_outage;
mod apply;
mod compact;
mod corrupt;
mod data_wipe;
mod dns_outage;
mod drain;
mod expand;
mod fill;
mod kubelet_hang;
mod kubelet_rollout;
mod lost_answer;
mod member_stall;
mod network;
mod node_replace;
mod node_stop;
mod oom;
mod operation;
mod operator_kill;
mod partition;
mod patch;
mod pod_kill;
mod recreate;
mod rollout;
mod run;
mod scale;
mod slow_disk;
mod spec;
mod stale_watch;
mod upgrade;

use serde::Deserialize;

pub use self::spec::{ActionSpec, Keyed, Need, Sample};

/// Calls a macro with the one list of faults: the key, the module and the struct of each.
#[macro_export]
macro_rules! with_faults {
    ($then:ident) => {
        $then! {
            "drain" drain Drain,
            "node-replace" node_replace NodeReplace,
            "pod-kill" pod_kill PodKill,
            "data-wipe" data_wipe DataWipe,
            "partition" partition Partition,
            "member-stall" member_stall MemberStall,
            "network" network Network,
            "slow-disk" slow_disk SlowDisk,
            "corrupt" corrupt Corrupt,
            "oom" oom Oom,
            "dns-outage" dns_outage DnsOutage,
            "api-outage" api_outage ApiOutage,
            "kubelet-hang" kubelet_hang KubeletHang,
            "kubelet-rollout" kubelet_rollout KubeletRollout,
            "node-stop" node_stop NodeStop,
            "operator-kill" operator_kill OperatorKill,
            "lost-answer" lost_answer LostAnswer,
            "stale-watch" stale_watch StaleWatch,
            "apply" apply Apply,
            "patch" patch Patch,
            "run" run Run,
            "fill" fill Fill,
            "expand" expand Expand,
            "scale" scale Scale,
            "rollout" rollout Rollout,
            "upgrade" upgrade Upgrade,
            "operation" operation Operation,
            "recreate" recreate Recreate,
            "compact" compact Compact,
        }
    };
}

macro_rules! define {
    ($($key:literal $module:ident $spec:ident,)*) => {
        $(
            pub use self::$module::*;

            impl Keyed for $spec {
                fn key(&self) -> &'static str {
                    $key
                }
            }
        )*

        /// Any fault, with its options.
        #[derive(Debug, Clone, PartialEq, Deserialize)]
        pub enum FaultSpec {
            $(#[doc = $key] #[serde(rename = $key)] $spec($spec),)*
        }

        impl FaultSpec {
            /// The key of every fault.
            pub const KEYS: &[&str] = &[$($key),*];

            /// What `explore` chooses from, each with the key of its fault.
            pub fn samples() -> Vec<(&'static str, Sample)> {
                let all = [$(($key, $spec::samples())),*];
                all.into_iter().flat_map(|(key, samples)| samples.into_iter().map(move |it| (key, it))).collect()
            }
        }

        impl std::ops::Deref for FaultSpec {
            type Target = dyn ActionSpec;

            fn deref(&self) -> &Self::Target {
                match self {
                    $(Self::$spec(it) => it,)*
                }
            }
        }
    };
}

with_faults!(define);

/// What the file of every fault uses.
mod prelude {
    pub use quorate_evidence::Effect;
    pub use schemars::JsonSchema;
    pub use serde::Deserialize;
    pub use serde_json::json;

    pub use super::{ActionSpec, Need, Sample};
    pub(crate) use crate::scalars::{Span, seconds};
    pub(crate) use crate::scenario::{NodeTarget, Role, Target};
    pub(crate) use crate::yaml::{Parsed, YamlPath};
}
