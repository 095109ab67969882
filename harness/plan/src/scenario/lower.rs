//! From steps as written to steps that can run.

use std::time::Duration;

use super::format::{self, AROUND_STEPS, Heal, When};
use super::target::Target;
use super::{Action, Settle, Step, Trigger};
use crate::action::Need;
use crate::profile::condition::Written;
use crate::scalars::Span;
use crate::yaml::{Parsed, YamlPath};

const MAX_DEPTH: usize = 8;
const MAX_REPEAT: u32 = 1000;
const MAX_RUNS: u64 = 10_000;

pub(super) fn lower(steps: Vec<format::Step>, deadline: Duration) -> Parsed<(Vec<Step>, Lowering)> {
    let at = YamlPath::ROOT.key("steps");
    let mut lowering = Lowering::default();
    let steps = lowering.list(steps, &at, ("", 0), 1)?;
    let held = steps.iter().map(least_time).sum::<Duration>();
    if held >= deadline {
        let [held, deadline] = [held, deadline].map(humantime::format_duration);
        let cause =
            format!("the holds alone take {held}, so the steps cannot end within the deadline of {deadline}");
        return Err(at.error(cause).help("set a longer `deadline:`"));
    }
    Ok((steps, lowering))
}

fn least_time(step: &Step) -> Duration {
    match &step.action {
        Action::Hold(time) => *time,
        Action::Sequence { repeat, steps } => steps.iter().map(least_time).sum::<Duration>() * *repeat,
        Action::Outage { steps, .. } | Action::When { steps, .. } => steps.iter().map(least_time).sum(),
        Action::While { faults, steps } => faults.iter().chain(steps).map(least_time).sum(),
        Action::Parallel(steps) => steps.iter().map(least_time).max().unwrap_or_default(),
        Action::Fault(_) | Action::Reclaim(_) | Action::Settle(_) | Action::HealAll => Duration::ZERO,
    }
}

#[derive(Default)]
pub(super) struct Lowering {
    pub targets: Vec<Target>,
    /// How many steps will run, with repeats counted.
    runs: u64,
    upgrades: u64,
    pub needs: Vec<Need>,
    /// The keys of the faults.
    pub kinds: Vec<&'static str>,
}

impl Lowering {
    /// `prefix` starts each id, whose last number counts on from `before`. `times` is how often the list will run.
    fn list(
        &mut self,
        steps: Vec<format::Step>,
        at: &YamlPath,
        (prefix, before): (&str, usize),
        times: u64,
    ) -> Parsed<Vec<Step>> {
        if steps.is_empty() {
            return Err(at.error("expected at least one step"));
        }
        if prefix.matches('.').count() >= MAX_DEPTH {
            return Err(at.error(format!("steps are nested more than {MAX_DEPTH} deep")));
        }
        self.runs += times * steps.len() as u64;
        if self.runs > MAX_RUNS {
            return Err(at.error(format!("with repeats, the scenario has more than {MAX_RUNS} steps")));
        }
        let lower = |(index, step)| {
            let id = format!("{prefix}{}", before + index + 1);
            let action = self.action(step, &at.item(index), &format!("{id}."), times)?;
            Ok(Step { id, action })
        };
        steps.into_iter().enumerate().map(lower).collect()
    }

    fn action(&mut self, step: format::Step, at: &YamlPath, prefix: &str, times: u64) -> Parsed<Action> {
        check_companions(&step, at)?;
        let mut actions = Vec::new();
        for fault in step.faults() {
            let (at, needs) = (at.key(fault.key()), fault.needs());
            self.targets.extend(fault.validate(&at)?);
            self.upgrades += if needs.contains(&Need::EarlierRelease) { times } else { 0 };
            if self.upgrades > 1 {
                return Err(at.error("a scenario can upgrade only once").on_key());
            }
            self.needs.extend(needs);
            actions.push((fault.key(), Action::Fault(fault)));
        }
        actions.extend(step.reclaim.map(|it| ("reclaim", Action::Reclaim(it.timeout.0))));
        self.kinds.extend(actions.iter().map(|(key, _)| key));
        if let Some(time) = step.hold {
            actions.push(("hold", Action::Hold(time.0)));
        }
        let timeout = Span::or_seconds(step.timeout, 120);
        if let Some(on) = step.settle {
            if on.is_empty() {
                return Err(at.key("settle").error("nothing to wait for").suggest("settle: [healthy]"));
            }
            actions
                .push(("settle", Action::Settle(Settle { on, timeout, is_timed: step.timeout.is_some() })));
        }
        if let Some(Heal::All) = step.heal {
            actions.push(("heal", Action::HealAll));
        }
        if let Some(steps) = step.parallel {
            let steps = self.list(steps, &at.key("parallel"), (prefix, 0), times)?;
            actions.push(("parallel", Action::Parallel(steps)));
        }
        if let Some(steps) = step.steps {
            let repeat = step.repeat.unwrap_or(1);
            let faults =
                step.holding.map(|it| self.list(it, &at.key("while"), (prefix, 0), times)).transpose()?;
            let before = faults.as_ref().map_or(0, Vec::len);
            let steps = self.list(steps, &at.key("steps"), (prefix, before), times * u64::from(repeat))?;
            actions.push(match (step.outage, step.when, faults) {
                (Some(reason), ..) => ("outage", Action::Outage { reason: reason.0, steps }),
                (_, Some(when), _) => {
                    ("when", Action::When { trigger: trigger(when, &at.key("when"))?, timeout, steps })
                }
                (.., Some(faults)) => ("while", Action::While { faults, steps }),
                _ => ("steps", Action::Sequence { repeat, steps }),
            });
        }
        let mut actions = actions.into_iter();
        match (actions.next(), actions.next()) {
            (Some((_, action)), None) => Ok(action),
            (Some((first, _)), Some((second, _))) => Err(at
                .error(format!("a step has one action, but this has `{first}` and `{second}`"))
                .help("start each action with `- `")),
            (None, _) => Err(at.error("the step has no action").among("", &format::actions())),
        }
    }
}

fn trigger(when: When, at: &YamlPath) -> Parsed<Trigger> {
    let When { state, object, field, equals, condition, reason } = when;
    match (state, Written { object, field, equals, condition, reason }) {
        (Some(state), Written { object: None, field: None, equals: None, condition: None, reason: None }) => {
            Ok(Trigger::State(state))
        }
        (Some(_), _) => Err(at.key("state").error("`state` stands alone").on_key()),
        (None, it) => it.read(at).map(Trigger::Object).map_err(|error| error.help("or give a `state`")),
    }
}

/// Refuses the keys that mean something only beside another.
fn check_companions(step: &format::Step, at: &YamlPath) -> Parsed<()> {
    let error = |key: &str, cause: String| at.key(key).error(cause).on_key();
    let [outage, when, holding] = AROUND_STEPS;
    let around = [
        (outage, step.outage.is_some()),
        (when, step.when.is_some()),
        (holding, step.holding.is_some()),
        ("repeat", step.repeat.is_some()),
    ];
    let around: Vec<&str> = around.into_iter().filter_map(|(key, given)| given.then_some(key)).collect();
    Err(match around[..] {
        _ if step.timeout.is_some() && step.settle.is_none() && step.when.is_none() => {
            error("timeout", "`timeout` stands beside `settle` or `when` only".to_owned())
                .help("a fault takes `timeout` among its own keys")
        }
        [.., key] if step.steps.is_none() => error(key, format!("`{key}` needs `steps` beside it")),
        [first, second, ..] => error(second, format!("`{second}` cannot stand beside `{first}`"))
            .help("nest one inside the other's `steps`"),
        _ if step.repeat.is_some_and(|repeat| !(1..=MAX_REPEAT).contains(&repeat)) => {
            at.key("repeat").error(format!("`repeat` must be from 1 to {MAX_REPEAT}"))
        }
        _ => return Ok(()),
    })
}
