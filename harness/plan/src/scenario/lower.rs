//! From steps as written to steps that can run.

use std::time::Duration;

use super::format::{self, ACTIONS, Heal};
use super::target::Target;
use super::{Action, Drain, NodeReplace, Scale, Settle, Step, Strike};
use crate::scalars::Span;
use crate::yaml::{At, Fault};

const MAX_DEPTH: usize = 8;
const MAX_REPEAT: u32 = 1000;
const MAX_RUNS: u64 = 10_000;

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
        _ => Duration::ZERO,
    }
}

#[derive(Default)]
struct Lowering {
    targets: Vec<Target>,
    /// How many steps will run, with repeats counted.
    runs: u64,
    upgrades: u64,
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
        let mut actions = self.faults(&step, at, times)?;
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

    /// The step's faults, each with its key.
    fn faults(
        &mut self,
        step: &format::Step,
        at: &At,
        times: u64,
    ) -> Result<Vec<(&'static str, Action)>, Fault> {
        let mut actions = Vec::new();
        if let Some(drain) = &step.drain {
            actions.push(("drain", Action::Drain(self.drain(drain, &at.key("drain")))));
        }
        if let Some(format::NodeReplace { node, at_once, timeout }) = step.node_replace {
            let at = at.key("node-replace");
            if at_once == Some(0) {
                return Err(at.key("at-once").fault("`at-once` must be at least 1").suggest("at-once: 1"));
            }
            self.targets.push(Target::nodes(&at.key("node"), node));
            let drain = Drain::new(node, Span::or_seconds(timeout, 180));
            actions.push((
                "node-replace",
                Action::NodeReplace(NodeReplace { drain, at_once: at_once.unwrap_or(1) }),
            ));
        }
        for (key, written, action) in [
            ("pod-kill", &step.pod_kill, Action::PodKill as fn(Strike) -> Action),
            ("data-wipe", &step.data_wipe, Action::DataWipe),
            ("partition", &step.partition, Action::Partition),
        ] {
            if let Some(format::Strike { member, timeout }) = *written {
                self.targets.push(Target::Members(at.key(key).key("member"), member));
                actions.push((key, action(Strike { member, timeout: Span::or_seconds(timeout, 30) })));
            }
        }
        if let Some(format::Scale { members, until_voters, timeout }) = step.scale {
            self.targets.push(Target::Size(at.key("scale"), members, until_voters));
            let timeout = Span::or_seconds(timeout, 180);
            actions.push(("scale", Action::Scale(Scale { members, until_voters, timeout })));
        }
        if let Some(rollout) = &step.rollout {
            actions.push(("rollout", Action::Rollout(Span::or_seconds(rollout.timeout, 300))));
        }
        if let Some(upgrade) = &step.upgrade {
            self.upgrades += times;
            if self.upgrades > 1 {
                return Err(at.key("upgrade").fault("a scenario can upgrade only once").on_key());
            }
            actions.push(("upgrade", Action::Upgrade(Span::or_seconds(upgrade.timeout, 300))));
        }
        Ok(actions)
    }

    fn drain(&mut self, drain: &format::Drain, at: &At) -> Drain {
        self.targets.push(Target::nodes(&at.key("node"), drain.node));
        let usual = Drain::new(drain.node, Span::or_seconds(drain.timeout, 60));
        Drain {
            may_block: drain.may_block.unwrap_or(usual.may_block),
            force: drain.force.unwrap_or(usual.force),
            ignore_daemonsets: drain.ignore_daemonsets.unwrap_or(usual.ignore_daemonsets),
            delete_emptydir_data: drain.delete_emptydir_data.unwrap_or(usual.delete_emptydir_data),
            grace_period: drain.grace_period.map(|period| period.0),
            ..usual
        }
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
