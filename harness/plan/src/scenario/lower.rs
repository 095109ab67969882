//! From steps as written to steps that can run.

use std::time::Duration;

use super::format::{self, ACTIONS, Heal};
use super::{Action, Drain, NodeTarget, PodKill, Role, Settle, Step};
use crate::scalars::Span;
use crate::yaml::{At, Fault};

const MAX_DEPTH: usize = 8;
const MAX_REPEAT: u32 = 1000;
const MAX_RUNS: u64 = 10_000;

/// What a step aims at. It is kept to be checked again, since a user's resource has its own size.
#[derive(Debug, Clone)]
pub(super) enum Target {
    Members(At, Role),
    Worker(At, u32),
}

impl Target {
    pub fn check(&self, members: u32, workers: u32) -> Result<(), Fault> {
        match self {
            Self::Members(at, Role::Follower) if members < 2 => {
                Err(at.fault("a store of one member has no follower").suggest("leader"))
            }
            Self::Members(at, Role::Minority) if members < 3 => Err(at
                .fault(format!("a store of {members} can lose no member, so it has no minority"))
                .suggest(if members == 1 { "leader" } else { "follower" })),
            Self::Worker(at, number) if !(1..=workers).contains(number) => Err(at
                .fault(format!("there is no worker {number}: the cluster has workers 1 to {workers}"))
                .suggest(format!("worker: {}", number.clamp(&1, &workers)))),
            _ => Ok(()),
        }
    }
}

pub(super) fn lower(steps: Vec<format::Step>, deadline: Duration) -> Result<(Vec<Step>, Vec<Target>), Fault> {
    let at = At::ROOT.key("steps");
    let mut lowering = Lowering::default();
    let steps = lowering.list(steps, &at, "", 1)?;
    let held = steps.iter().map(least_time).sum::<Duration>();
    if held >= deadline {
        let [held, deadline] = [held, deadline].map(humantime::format_duration);
        let cause =
            format!("the holds alone take {held}, so the steps cannot end within the deadline of {deadline}");
        return Err(at.fault(cause).help("set a longer `deadline:`"));
    }
    Ok((steps, lowering.targets))
}

fn least_time(step: &Step) -> Duration {
    match &step.action {
        Action::Hold(time) => *time,
        Action::Sequence { repeat, steps } => steps.iter().map(least_time).sum::<Duration>() * *repeat,
        Action::Outage { steps, .. } => steps.iter().map(least_time).sum(),
        Action::Parallel(steps) => steps.iter().map(least_time).max().unwrap_or_default(),
        Action::Drain(_) | Action::PodKill(_) | Action::Settle(_) | Action::HealAll => Duration::ZERO,
    }
}

#[derive(Default)]
struct Lowering {
    targets: Vec<Target>,
    /// How many steps will run, with repeats counted.
    runs: u64,
}

impl Lowering {
    /// `prefix` starts each id, and `times` is how often the list will run.
    fn list(
        &mut self,
        steps: Vec<format::Step>,
        at: &At,
        prefix: &str,
        times: u64,
    ) -> Result<Vec<Step>, Fault> {
        if steps.is_empty() {
            return Err(at.fault("expected at least one step"));
        }
        if prefix.matches('.').count() >= MAX_DEPTH {
            return Err(at.fault(format!("steps are nested more than {MAX_DEPTH} deep")));
        }
        self.runs += times * steps.len() as u64;
        if self.runs > MAX_RUNS {
            return Err(at.fault(format!("with repeats, the scenario has more than {MAX_RUNS} steps")));
        }
        let lower = |(index, step)| {
            let id = format!("{prefix}{}", index + 1);
            let action = self.action(step, &at.item(index), &format!("{id}."), times)?;
            Ok(Step { id, action })
        };
        steps.into_iter().enumerate().map(lower).collect()
    }

    fn action(&mut self, step: format::Step, at: &At, prefix: &str, times: u64) -> Result<Action, Fault> {
        check_companions(&step, at)?;
        let mut actions = Vec::new();
        if let Some(drain) = step.drain {
            actions.push(("drain", self.drain(&drain, &at.key("drain"))));
        }
        if let Some(format::PodKill { member, timeout }) = step.pod_kill {
            self.targets.push(Target::Members(at.key("pod-kill").key("member"), member));
            actions.push((
                "pod-kill",
                Action::PodKill(PodKill { member, timeout: Span::or_seconds(timeout, 30) }),
            ));
        }
        if let Some(time) = step.hold {
            actions.push(("hold", Action::Hold(time.0)));
        }
        if let Some(on) = step.settle {
            if on.is_empty() {
                return Err(at.key("settle").fault("nothing to wait for").suggest("settle: [healthy]"));
            }
            actions.push((
                "settle",
                Action::Settle(Settle { on, timeout: Span::or_seconds(step.timeout, 120) }),
            ));
        }
        if let Some(Heal::All) = step.heal {
            actions.push(("heal", Action::HealAll));
        }
        if let Some(steps) = step.parallel {
            actions
                .push(("parallel", Action::Parallel(self.list(steps, &at.key("parallel"), prefix, times)?)));
        }
        if let Some(steps) = step.steps {
            let repeat = step.repeat.unwrap_or(1);
            let steps = self.list(steps, &at.key("steps"), prefix, times * u64::from(repeat))?;
            actions.push(match step.outage {
                Some(reason) => ("outage", Action::Outage { reason: reason.0, steps }),
                None => ("steps", Action::Sequence { repeat, steps }),
            });
        }
        let mut actions = actions.into_iter();
        match (actions.next(), actions.next()) {
            (Some((_, action)), None) => Ok(action),
            (Some((first, _)), Some((second, _))) => Err(at
                .fault(format!("a step has one action, but this has `{first}` and `{second}`"))
                .help("start each action with `- `")),
            (None, _) => Err(at.fault("the step has no action").among("", &ACTIONS)),
        }
    }

    fn drain(&mut self, drain: &format::Drain, at: &At) -> Action {
        self.targets.push(match drain.node {
            NodeTarget::Hosting(role) => Target::Members(at.key("node").key("hosting"), role),
            NodeTarget::Worker(number) => Target::Worker(at.key("node").key("worker"), number),
        });
        Action::Drain(Drain {
            node: drain.node,
            timeout: Span::or_seconds(drain.timeout, 60),
            may_block: drain.may_block.unwrap_or(false),
            force: drain.force.unwrap_or(false),
            ignore_daemonsets: drain.ignore_daemonsets.unwrap_or(true),
            delete_emptydir_data: drain.delete_emptydir_data.unwrap_or(true),
            grace_period: drain.grace_period.map(|period| period.0),
        })
    }
}

/// Refuses the keys that mean something only beside another.
fn check_companions(step: &format::Step, at: &At) -> Result<(), Fault> {
    let fault = |key: &str, cause: &str| at.key(key).fault(cause).on_key();
    Err(if step.timeout.is_some() && step.settle.is_none() {
        fault("timeout", "`timeout` stands beside `settle` only")
            .help("a fault takes `timeout` among its own keys")
    } else if step.repeat.is_some() && step.steps.is_none() {
        fault("repeat", "`repeat` needs `steps` beside it")
    } else if step.outage.is_some() && step.steps.is_none() {
        fault("outage", "`outage` needs `steps` beside it")
    } else if step.outage.is_some() && step.repeat.is_some() {
        fault("repeat", "`repeat` cannot stand beside `outage`").help("nest one inside the other's `steps`")
    } else if step.repeat.is_some_and(|repeat| !(1..=MAX_REPEAT).contains(&repeat)) {
        at.key("repeat").fault(format!("`repeat` must be from 1 to {MAX_REPEAT}"))
    } else {
        return Ok(());
    })
}
