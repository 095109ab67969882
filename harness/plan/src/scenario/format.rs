//! A scenario as it is written. The comments on these types are what editors show.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::Deserialize;
use serde_json::{Value, json};

use super::keys::{
    Apply, Drain, Expand, Fill, Heal, KubeletHang, KubeletRollout, NodeReplace, NodeStop, Partition, Patch,
    Run, Scale, Strike, Timed, When, Wipe,
};
use super::{Reads, Settled, Storage, Timings, Trait};
use crate::checks::Checks;
use crate::scalars::{Capacity, Name, Reason, Size, Span, Words};

/// The keys that say what a step does. A step has exactly one, but those of [`AROUND_STEPS`] also take `steps`.
pub(super) const ACTIONS: [&str; 27] = [
    "drain",
    "node-replace",
    "pod-kill",
    "data-wipe",
    "partition",
    "member-stall",
    "kubelet-hang",
    "kubelet-rollout",
    "node-stop",
    "operator-kill",
    "apply",
    "patch",
    "run",
    "fill",
    "reclaim",
    "expand",
    "scale",
    "rollout",
    "upgrade",
    "hold",
    "settle",
    "heal",
    "steps",
    "parallel",
    "outage",
    "when",
    "while",
];
pub(super) const AROUND_STEPS: [&str; 3] = ["outage", "when", "while"];

/// A quorate scenario: what is done to a store, whichever operator runs it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Scenario {
    /// The version of this format.
    #[serde(rename = "version")]
    #[schemars(extend("const" = 1))]
    _version: u32,
    /// The name in reports, and of the folder of results.
    pub name: Name,
    /// What happens, in a sentence or two.
    #[serde(default)]
    pub about: String,
    /// The suites that the scenario belongs to.
    #[serde(default)]
    pub suites: Vec<Name>,
    /// Words for `--tag` to choose it by, beside its suites and the names of its faults.
    #[serde(default)]
    pub tags: Vec<Name>,
    /// What a profile must have. With any other, the scenario is skipped.
    #[serde(default)]
    pub needs: Vec<Trait>,
    /// A built-in kind file, or a path from this file's folder. Default: three-workers.
    pub cluster: Option<String>,
    /// How fast that cluster gives a node up. `--stock-timings` overrides it. Default: stock.
    #[serde(default)]
    pub timings: Timings,
    /// The store to create.
    #[serde(default)]
    pub store: Store,
    /// The limit on all the steps together. Default: 10m.
    pub deadline: Option<Span>,
    /// What to do, in order.
    #[schemars(length(min = 1))]
    pub steps: Vec<Step>,
    #[serde(default)]
    pub checks: Checks,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Store {
    /// How many members. Default: 3.
    #[schemars(range(min = 1, max = 9))]
    pub members: Option<u32>,
    /// Where members keep their data. Default: persistent.
    pub storage: Option<Storage>,
    /// The storage class of their volumes. quorate brings quorate-online, quorate-offline, quorate-fixed and
    /// quorate-pinned. Default: the cluster's.
    pub class: Option<Words>,
    /// The size of each volume. Default: 1Gi.
    pub volume: Option<Capacity>,
    /// The store's own limit on its data. Default: the store's.
    pub quota: Option<Capacity>,
    /// How much data to write before the first step, at most 1GiB. Default: none.
    pub preload: Option<Size>,
    /// How the contended keys are read. Default: consensus.
    pub reads: Option<Reads>,
}

/// One action.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(transform = one_action)]
pub(super) struct Step {
    /// Cordon nodes and evict their pods, as kubectl does. They stay cordoned until a heal.
    pub drain: Option<Drain>,
    /// Kill members' processes and delete their pods.
    pub pod_kill: Option<Strike>,
    /// Drain nodes, delete them, and join fresh ones in their place.
    pub node_replace: Option<NodeReplace>,
    /// Empty members' data folders and kill their processes. Their volumes stay.
    pub data_wipe: Option<Wipe>,
    /// Cut members off from their peers, or nodes from the API server, until a heal.
    pub partition: Option<Partition>,
    /// Suspend members' processes until a heal.
    pub member_stall: Option<Strike>,
    /// Hang kubelets until a heal. Their containers keep running.
    pub kubelet_hang: Option<KubeletHang>,
    /// Hang the workers' kubelets at their restart, batch by batch, until a heal.
    pub kubelet_rollout: Option<KubeletRollout>,
    /// Stop nodes.
    pub node_stop: Option<NodeStop>,
    /// Kill the operator's process and delete its pod.
    pub operator_kill: Option<Timed>,
    /// Create or change an object until a heal.
    pub apply: Option<Apply>,
    /// Change some fields of an object until a heal.
    pub patch: Option<Patch>,
    /// Run a command, which must exit with 0.
    pub run: Option<Run>,
    /// Fill members' disks, or the store's quota, until a heal.
    pub fill: Option<Fill>,
    /// Compact and defragment the store, and clear its alarm.
    pub reclaim: Option<Timed>,
    /// Ask for another size of volume.
    pub expand: Option<Expand>,
    /// Ask for another number of members.
    pub scale: Option<Scale>,
    /// Have the operator restart every member.
    pub rollout: Option<Timed>,
    /// Go from the release of `--from` to that of `--set`.
    pub upgrade: Option<Timed>,
    /// Leave things as they are for this long.
    pub hold: Option<Span>,
    /// Wait until all of these hold.
    #[schemars(length(min = 1))]
    pub settle: Option<Vec<Settled>>,
    /// With `settle` or `when`: how long to wait. Default: 2m.
    pub timeout: Option<Span>,
    /// Undo the faults that are held.
    pub heal: Option<Heal>,
    /// Steps to run in order.
    #[schemars(length(min = 1))]
    pub steps: Option<Vec<Step>>,
    /// With `steps`: how many times to run them. Default: 1.
    #[schemars(range(min = 1, max = 1000))]
    pub repeat: Option<u32>,
    /// Steps to run at the same time.
    #[schemars(length(min = 1))]
    pub parallel: Option<Vec<Step>>,
    /// With `steps`: why the store is expected to be down during them.
    pub outage: Option<Reason>,
    /// With `steps`: what sets them off.
    pub when: Option<When>,
    /// With `steps`: faults to start before them and to heal after them.
    #[serde(rename = "while")]
    #[schemars(length(min = 1))]
    pub holding: Option<Vec<Step>>,
}

fn one_action(schema: &mut Schema) {
    let actions = ACTIONS.iter().filter(|action| !AROUND_STEPS.contains(action));
    schema.insert("oneOf".into(), actions.map(|action| json!({"required": [action]})).collect());
    schema.insert(
        "dependencies".into(),
        json!({
            "outage": ["steps"], "repeat": ["steps"], "when": ["steps"], "while": ["steps"],
            "timeout": {"anyOf": [{"required": ["settle"]}, {"required": ["when"]}]},
        }),
    );
}

/// schemars lets an optional key be null, which the reader refuses.
fn without_null(schema: &mut Schema) {
    if let Some(Value::Array(types)) = schema.get_mut("type") {
        types.retain(|name| name != "null");
        if let [only] = types.as_slice() {
            let only = only.clone();
            schema.insert("type".into(), only);
        }
    }
    if let Some(Value::Array(options)) = schema.get_mut("anyOf") {
        options.retain(|option| option["type"] != "null");
    }
    // Nor do editors know Rust's integer formats.
    schema.remove("format");
    schema.remove("default");
}

/// The JSON Schema of scenario files, for editors.
pub fn scenario_schema() -> String {
    let settings = SchemaSettings::draft07().with_transform(RecursiveTransform(without_null));
    let mut schema = settings.into_generator().into_root_schema_for::<Scenario>().to_value();
    // The order must not depend on which features of serde_json other crates turn on.
    schema.sort_all_objects();
    format!("{schema:#}\n")
}
