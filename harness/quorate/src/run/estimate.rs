//! How long a run is expected to take, and how much of the machine it needs meanwhile.

use std::collections::BTreeMap;
use std::time::Duration;

use quorate_judge::Summary;
use quorate_plan::action::Need;
use quorate_plan::{Action, Plan, Step};

use super::{Options, PlannedRun, shape};

/// The times of docs/figures.md, which are those of the specimen.
pub(super) const NEW_CLUSTER: Duration = Duration::from_secs(40);
pub(super) const RESET: Duration = Duration::from_secs(10);
const EACH_MEMBER: Duration = Duration::from_secs(3);
const FAULT: Duration = Duration::from_secs(4);
const WAIT: Duration = Duration::from_secs(4);
/// The calm before the first step, and the watch on the recovery after the last.
const AROUND_THE_STEPS: Duration = Duration::from_secs(16);

/// A core carries this many nodes and members under load, such as a store of three on three workers and a control plane.
pub(super) const LOAD_PER_CORE: u32 = 7;

/// How long each scenario's clients ran in an earlier run.
#[derive(Debug, Clone, Default)]
pub(crate) struct Times(BTreeMap<String, Duration>);

impl Times {
    pub fn of(summary: &Summary) -> Self {
        // No scenario may last a day, and a summary may have been edited.
        let time = |seconds: f64| Duration::try_from_secs_f64(seconds.min(86_400.0)).ok();
        Self(
            summary
                .runs
                .iter()
                .filter_map(|run| Some((run.scenario.clone(), time(run.load_seconds?)?)))
                .collect(),
        )
    }
}

/// A run that is skipped costs nothing.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Estimate {
    /// The runs that can share a cluster have the same number. Numbers count from 0, in the order of the schedule.
    pub cluster: usize,
    /// Whether it is the first of those.
    pub opens_cluster: bool,
    pub nodes: u32,
    pub deploy: Duration,
    /// From the clients' start to their end.
    pub test: Duration,
    pub load: u32,
    /// Whether it uses ports, folders or programs of the host, where another run might be in its way.
    pub uses_host: bool,
}

impl Estimate {
    pub fn is_skipped(&self) -> bool {
        self.load == 0
    }

    /// On a cluster that is there already.
    pub fn time(&self) -> Duration {
        if self.is_skipped() { Duration::ZERO } else { RESET + self.deploy + self.test }
    }
}

fn nodes(plan: &Plan) -> u32 {
    plan.scenario.cluster.workers + plan.scenario.cluster.control_planes
}

pub(super) fn load(plan: &Plan) -> u32 {
    // A shaper that has to wait for a processor delays the packets by more than was asked.
    let shapers = if plan.scenario.needs.contains(&Need::AgentOnWorkers) { LOAD_PER_CORE } else { 0 };
    nodes(plan) + plan.members.max(plan.scenario.largest_scaling()) + shapers
}

fn uses_host(plan: &Plan) -> bool {
    let config = plan.scenario.cluster.config.to_string();
    let has = |key: &str| config.contains(&format!("\"{key}\":"));
    ["apiServerPort", "hostPort", "extraMounts"].into_iter().any(has) || plan.scenario.tags.contains("run")
}

pub(crate) fn estimate<'a>(turns: &[PlannedRun<'a>], options: &Options) -> Vec<Estimate> {
    let (mut last, mut cluster) = (None, 0);
    let each = |turn: &PlannedRun<'a>| {
        let plan = turn.plan;
        if turn.skip(options).is_some() {
            return Estimate { cluster, ..Estimate::default() };
        }
        let this = (shape(plan, options), turn.kubernetes);
        let opens_cluster = last != Some(this);
        cluster += usize::from(last.replace(this).is_some() && opens_cluster);
        let measured = options.times.0.get(&plan.scenario.name).copied();
        let test = measured
            .unwrap_or_else(|| AROUND_THE_STEPS + all(&plan.scenario.steps).min(plan.scenario.deadline));
        Estimate {
            cluster,
            opens_cluster,
            nodes: nodes(plan),
            deploy: EACH_MEMBER * plan.members,
            test,
            load: load(plan),
            uses_host: uses_host(plan),
        }
    };
    turns.iter().map(each).collect()
}

fn all(steps: &[Step]) -> Duration {
    steps.iter().map(one).fold(Duration::ZERO, Duration::saturating_add)
}

fn one(step: &Step) -> Duration {
    match &step.action {
        Action::Fault(_) | Action::Reclaim(_) => FAULT,
        Action::Hold(time) => *time,
        Action::Settle(_) => WAIT,
        Action::HealAll => Duration::ZERO,
        Action::Sequence { repeat, steps } => all(steps).saturating_mul(*repeat),
        Action::Parallel(steps) => steps.iter().map(one).max().unwrap_or_default(),
        Action::When { steps, .. } => all(steps).saturating_add(WAIT),
        Action::While { faults, steps } => all(faults).saturating_add(all(steps)),
        Action::Outage { steps, .. } => all(steps),
    }
}

#[cfg(test)]
mod tests {
    use quorate_plan::{Profile, select};

    use super::*;

    #[test]
    fn a_store_that_scales_counts_at_its_largest() {
        let profile = Profile::find("specimen").unwrap();
        let scenarios = select(&["scale-up-drain", "scale-down"].map(String::from)).unwrap();
        let plans = scenarios.iter().map(|it| Plan::new(it, &profile, &[], None).unwrap());
        assert_eq!(Vec::from_iter(plans.map(|plan| load(&plan) - nodes(&plan))), [3, 5]);
    }
}
