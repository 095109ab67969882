//! `quorate explore`.

use std::path::Path;
use std::time::Duration;

use super::common::{Common, attend, conclude};
use super::{Exit, complain, problem, say};
use crate::explore::{self, ExploreReport, Finding, SearchLimit, SearchSpace, ShrinkStatus};

const MOST_SCHEDULES: u32 = 1000;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    common: Common,
    /// Begin no trial after this long, be it to search or to shrink
    #[arg(long = "for", value_name = "DURATION", default_value = "30m", value_parser = humantime::parse_duration)]
    time: Duration,
    /// Stop after this many random schedules [default: 1000, or 3 in a dry run]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(MOST_SCHEDULES)))]
    schedules: Option<u32>,
    /// The store's size at the start of each schedule
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..=9))]
    members: u32,
    /// A built-in cluster, or a kind file [default: three-workers, or five-workers for a larger store]
    #[arg(long, value_name = "NAME|FILE")]
    cluster: Option<String>,
    /// Leave out a fault, such as node-stop
    #[arg(long, value_name = "FAULT")]
    exclude: Vec<String>,
    /// Stop at the first failure, once it is shrunk
    #[arg(long)]
    fail_fast: bool,
    /// Print the schedules, and do nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    points: super::crash_points::Args,
}

impl Args {
    fn space(&self) -> miette::Result<SearchSpace> {
        let cluster = match &self.cluster {
            // A scenario would look for it from its own folder.
            Some(file) if Path::new(file).is_file() => {
                std::path::absolute(file).map_err(problem)?.display().to_string()
            }
            Some(name) => name.clone(),
            None => (if self.members > 3 { "five-workers" } else { "three-workers" }).to_owned(),
        };
        let profile = self.common.profile()?;
        let space = SearchSpace::new(profile, self.common.set.clone(), cluster, self.members);
        let mut space = space.map_err(explain)?;
        let faults = space.faults();
        for fault in &self.exclude {
            if !faults.contains(&fault.as_str()) {
                return Err(problem(format!("--exclude {fault}: the faults are {}", faults.join(", "))));
            }
            space.exclude(fault);
        }
        Ok(space)
    }
}

pub(super) fn explain(error: explore::Error) -> miette::Report {
    match error {
        explore::Error::Plan(error) => miette::Report::new(*error),
        other => problem(other),
    }
}

pub async fn explore(args: Args) -> miette::Result<Exit> {
    let mut options = args.common.options()?;
    if options.kubernetes.len() > 1 {
        complain(&problem("--kubernetes: `explore` takes one version"));
        return Ok(Exit::USAGE);
    }
    options.fail_fast = args.fail_fast;
    if args.points.crash_points.is_some() {
        return super::crash_points::explore(&args.points, &args.common, args.time, options).await;
    }
    let space = args.space()?;
    if args.dry_run {
        let files = space.preview(options.seed, args.schedules.unwrap_or(3));
        if files.is_empty() {
            return Err(problem(explore::Error::NoFault));
        }
        say(files.join("---\n").trim_end());
        return Ok(Exit::PASSED);
    }
    attend(&mut options)?;
    let limit = SearchLimit { time: args.time, schedules: args.schedules.unwrap_or(MOST_SCHEDULES) };
    let ExploreReport { summary, findings, generated: (schedules, faults), error } =
        explore::explore(&space, &limit, &options).await.map_err(problem)?;
    findings.iter().for_each(|finding| say(tell(finding)));
    let (seed, found) = (options.seed, findings.len());
    say(format!("explored with seed {seed}: {schedules} schedules, {faults} faults, {found} findings"));
    let exit = conclude(&summary, &options);
    error.map_or(Ok(exit), |error| Err(problem(error)))
}

fn tell(Finding { check, status, run, file, steps, .. }: &Finding) -> String {
    let status = match status {
        ShrinkStatus::Least => "shrunk, and it failed again",
        ShrinkStatus::Unfinished => "stopped before it was shrunk and confirmed",
        ShrinkStatus::Unconfirmed => "it does not fail every time",
    };
    let message = run.checks.iter().find(|it| it.name == *check).map_or("", |it| &it.message);
    let steps: String = steps.iter().map(|step| format!("    - {step}\n")).collect();
    format!("FOUND {check}: {message}\n  {} ({status})\n{steps}  rerun: {}", file.display(), run.rerun)
}
