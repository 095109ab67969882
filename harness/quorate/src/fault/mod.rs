//! Injecting faults. Each has a file that implements [`Fault`] on its struct from the plan.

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
mod stale_watch;
mod upgrade;

// What they share.
mod aim;
mod ask;
mod ballast;
mod certificates;
mod change;
mod context;
mod daemon;
mod eviction;
mod expand_direct;
mod firewall;
mod injection;
mod links;
mod target;

use std::io;
use std::path::PathBuf;

use futures::FutureExt;
use quorate_evidence::Event;
use quorate_plan::action::{ActionSpec, FaultSpec};

pub use self::context::RunContext;
use self::context::StepContext;
use self::injection::{Confirmed, Injection, Victims, names, node_names};
use crate::undo::{self, Undo};
use crate::util::tool;
use crate::{install, k8s, store};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("could not find {0}: {1}")]
    NoTarget(String, String),
    #[error("the fault did not take hold: {0}")]
    Unconfirmed(String),
    #[error("the fault did not take hold: {0}")]
    Command(#[source] tool::Error),
    #[error("{0}")]
    Unfinished(String),
    #[error("{}: {cause}", .0.display(), cause = .1)]
    Io(PathBuf, #[source] io::Error),
    #[error(transparent)]
    Undo(#[from] undo::Error),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Install(#[from] install::Error),
    #[error(transparent)]
    Plan(#[from] Box<quorate_plan::Error>),
    #[error(transparent)]
    Api(#[from] k8s::Error),
    #[error(transparent)]
    Tool(#[from] tool::Error),
}

fn no_target(what: impl ToString, why: impl ToString) -> Error {
    Error::NoTarget(what.to_string(), why.to_string())
}

trait Fault: ActionSpec {
    /// Picks the targets, calls [`StepContext::start`] with the undo, injects, and confirms that it took hold. That
    /// is the only way to a [`Confirmed`]. A fault with several stages does it for each, and returns the last.
    async fn inject(&self, cx: &StepContext<'_>) -> Result<Confirmed, Error>;
}

/// Injects the fault of a step. One that no heal will take back is over when this returns.
pub async fn inject(run: &RunContext<'_>, step: &str, spec: &FaultSpec) -> Result<(), Error> {
    let cx = &StepContext { run, step };
    macro_rules! dispatch {
        ($($key:literal $module:ident $spec:ident,)*) => {
            match spec {
                $(FaultSpec::$spec(it) => it.inject(cx).boxed(),)*
            }
        };
    }
    let confirmed = quorate_plan::with_faults!(dispatch).await?;
    if !confirmed.is_held() {
        run.recorder.event(Event::FaultHealed(confirmed.id()));
    }
    Ok(())
}
