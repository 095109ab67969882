//! What a caller gives to a run.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use quorate_plan::action::Need;
use quorate_plan::{Known, Plan, Timings};
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use super::{Earlier, Times};
use crate::image::{Agent, Kubernetes};
use crate::provision::{Backend, Existing, Kind};
use crate::record::Listener;

/// Stops a run in good order: reports are written, faults undone and the cluster deleted.
#[derive(Debug, Clone, Default)]
pub struct Interrupt {
    token: CancellationToken,
    cause: Arc<OnceLock<String>>,
}

impl Interrupt {
    /// Stops the run. The cause, such as `SIGTERM`, goes into the reports.
    pub fn raise(&self, cause: &str) {
        self.cause.get_or_init(|| cause.to_owned());
        self.token.cancel();
    }

    /// The first cause given, if it has been raised.
    pub fn cause(&self) -> Option<String> {
        self.cause.get().cloned()
    }

    pub(crate) async fn raised(&self) {
        self.token.cancelled().await;
    }
}

/// One of several parts of a run, each for another machine.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shard {
    /// Which, from 1.
    pub index: u32,
    /// Of how many.
    pub of: u32,
}

/// How to run.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// The folder for the reports and records. Earlier ones in it are moved aside.
    pub out: PathBuf,
    /// Where the relay and the specimen come from.
    pub agent: Agent,
    /// The seed of every random choice of a target.
    pub seed: u64,
    /// The versions to run every plan on. With none, the kind file's images count, or else the default version.
    pub kubernetes: Vec<Kubernetes>,
    /// The nodes' image, instead of that of a version.
    pub node_image: Option<String>,
    /// Keeps Kubernetes' stock timings, also where a scenario asks for short ones.
    pub stock_timings: bool,
    /// A context of the user's kubeconfig, to run on in place of a kind cluster. Its nodes get cordoned.
    pub context: Option<String>,
    /// How many times each scenario is run.
    pub repeat: u32,
    /// The part of the runs to make.
    pub shard: Option<Shard>,
    /// How many clusters may be up at once. With none, as many as the machine has room for.
    pub jobs: Option<u32>,
    /// The cores that the runs may keep busy. With none, all that this process and the engine have.
    pub cores: Option<u32>,
    /// Begins no test after the first scenario that does not pass. The rest are errors.
    pub fail_fast: bool,
    /// Makes an error of a scenario that does not apply.
    pub no_skips: bool,
    /// The checks whose failure counts as a skip.
    pub known: Known,
    /// Leaves the cluster up.
    pub keep: bool,
    /// Holds the faults of a scenario that does not pass, until [`Options::resume`] is notified.
    pub pause_on_failure: bool,
    /// Ends a pause, by `notify_waiters`.
    pub resume: Arc<Notify>,
    /// Stops the run.
    pub interrupt: Interrupt,
    /// Hears of its progress.
    pub listener: Listener,
    /// What the command that reruns a scenario needs beyond its name, operator and seed.
    pub rerun_args: Vec<String>,
    /// What every cluster gets, also for a scenario that does not need it.
    pub(crate) extras: Extras,
    pub(crate) earlier: Earlier,
    pub(crate) times: Times,
    /// Reads the objects at the end, also for a scenario that expects nothing of them.
    pub(crate) reads_objects: bool,
}

/// What a cluster has only on request.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Extras {
    pub volume_driver: bool,
    pub dbus: bool,
    pub api_proxy: bool,
}

impl Options {
    pub(crate) fn backend(&self) -> Box<dyn Backend> {
        match &self.context {
            Some(context) => Box::new(Existing { context: context.clone() }),
            None => Box::new(Kind::new(self.node_image.clone())),
        }
    }

    pub(super) fn timings(&self, plan: &Plan) -> Timings {
        if self.stock_timings { Timings::Stock } else { plan.scenario.timings }
    }

    pub(super) fn extras(&self, plan: &Plan) -> Extras {
        let is_ours = |class: &str| quorate_agent::csi::CLASSES.contains(&class);
        Extras {
            volume_driver: self.extras.volume_driver || plan.scenario.class.as_deref().is_some_and(is_ours),
            dbus: self.extras.dbus || plan.scenario.needs.contains(&Need::Dbus),
            api_proxy: self.extras.api_proxy || plan.scenario.needs.contains(&Need::ApiProxy),
        }
    }

    /// A silent run with a random seed.
    pub fn new(out: impl Into<PathBuf>, agent: Agent) -> Self {
        Self {
            out: out.into(),
            agent,
            // Small enough to type, and to survive a JSON reader that has only floats.
            seed: rand::random::<u32>().into(),
            kubernetes: Vec::new(),
            node_image: None,
            stock_timings: false,
            context: None,
            repeat: 1,
            shard: None,
            jobs: None,
            cores: None,
            fail_fast: false,
            no_skips: false,
            known: Known::default(),
            keep: false,
            pause_on_failure: false,
            resume: Arc::default(),
            interrupt: Interrupt::default(),
            listener: Arc::new(|_| {}),
            rerun_args: Vec::new(),
            extras: Extras::default(),
            earlier: Earlier::default(),
            times: Times::default(),
            reads_objects: false,
        }
    }
}
