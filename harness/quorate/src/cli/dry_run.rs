//! `quorate run --dry-run`.

use quorate_plan::{Plan, Step, Timings};

use super::progress::about;
use super::{Exit, problem, say};
use crate::provision::Capacity;
use crate::run::{Jobs, Options, estimate, forecast, schedule, shape, share};

pub fn dry_run(plans: &[Plan], options: &Options) -> miette::Result<Exit> {
    let turns = share(&schedule(plans, options), options).map_err(problem)?;
    let (estimates, mut runs, mut clusters) = (estimate(&turns, options), 0, 0);
    for (turn, estimate) in turns.iter().zip(&estimates) {
        let (header, scenario) = (turn.header(options), &turn.plan.scenario);
        if let Some(reason) = turn.skip(options) {
            say(format!("{}: skipped: {reason}", header.folder()));
            continue;
        }
        if estimate.opens_cluster && options.context.is_none() {
            let ((_, timings, extras), version) = (shape(turn.plan, options), turn.kubernetes);
            let timings = if timings == Timings::Stock { "stock" } else { "short" };
            let version = version.map(|version| format!(", Kubernetes {version}")).unwrap_or_default();
            let driver = if extras.volume_driver { ", the volume driver" } else { "" };
            let dbus = if extras.dbus { ", dbus" } else { "" };
            say(format!("a cluster: {}{version}, {timings} timings{driver}{dbus}", scenario.cluster.name));
            clusters += 1;
        }
        runs += 1;
        let (name, members) = (header.folder(), header.members);
        say(format!("{name}: {members} members, {}, on {}", scenario.storage, header.operator));
        scenario.steps.iter().for_each(|step| tell(step, 1));
        for planned in &header.checks {
            planned.waived.iter().for_each(|reason| say(format!("  {} is waived: {reason}", planned.check)));
        }
    }
    say(format!("{runs} runs on {clusters} new clusters, and {} skipped", turns.len() - runs));
    let jobs @ Jobs { count, cores } = Jobs::choose(&estimates, options, Capacity::of_process());
    say(format!(
        "expected time: {}, with --jobs {count} on {cores} cores",
        about(forecast(&estimates, jobs))
    ));
    Ok(if runs == 0 || (options.no_skips && runs < turns.len()) { Exit::NO_VERDICT } else { Exit::PASSED })
}

fn tell(step: &Step, depth: usize) {
    say(format!("{}{} {step}", "  ".repeat(depth), step.id));
    step.inner().for_each(|inner| tell(inner, depth + 1));
}
