//! `quorate explore --crash-points`.

use std::time::Duration;

use super::common::{Common, attend, conclude};
use super::{Exit, problem, say};
use crate::explore::crash_points::{Finding, Outcome, Search, first_runs};
use crate::run::{Earlier, Options, Shard, earlier_seed};

#[derive(clap::Args)]
#[group(id = "of_crash_points")]
#[command(next_help_heading = "Crash points")]
pub struct Args {
    /// In place of random faults, run this scenario once for each of the operator's writes and watches
    #[arg(long, value_name = "SCENARIO", conflicts_with_all = ["schedules", "members", "cluster", "exclude", "dry_run"])]
    pub crash_points: Option<String>,
    /// Also run it once for each write with an error for an answer
    #[arg(long, requires = "crash_points")]
    lost_answers: bool,
    /// Run only this part, for `quorate merge` to put together with the others
    #[arg(long, value_name = "I/N", requires = "crash_points", value_parser = super::run::shard)]
    shard: Option<Shard>,
    /// How many clusters may be up at once [default: as many as the cores and the memory allow]
    #[arg(long, short, value_name = "N", env = "QUORATE_JOBS", value_parser = clap::value_parser!(u32).range(1..=256))]
    jobs: Option<u32>,
    /// Keep the runs in --out that have a verdict, and make the others
    #[arg(long, requires_all = ["crash_points", "out"])]
    resume: bool,
}

pub async fn explore(
    args: &Args,
    common: &Common,
    time: Duration,
    mut options: Options,
) -> miette::Result<Exit> {
    let profile = common.profile()?;
    let [scenario] = &quorate_plan::select(args.crash_points.as_slice())?[..] else {
        return Err(problem("--crash-points takes one scenario, and not a suite or a folder of them"));
    };
    let search =
        Search { scenario, profile: &profile, set: &common.set, loses_answers: args.lost_answers, time };
    let plan = search.plan().map_err(super::explore::explain)?;
    crate::run::learn_secrets(std::slice::from_ref(&plan));
    (options.shard, options.jobs) = (args.shard, args.jobs);
    if args.resume {
        options.earlier = Earlier::Resume;
        options.seed =
            common.seed.or_else(|| earlier_seed(&first_runs(&options.out))).unwrap_or(options.seed);
    }
    attend(&mut options)?;
    match search.run(plan, &options).await.map_err(super::explore::explain)? {
        Outcome::Unsound(summary, out) => {
            say(format!("no crash point was tried, since {} did not pass by itself", scenario.name));
            Ok(conclude(&summary, &Options { out, ..options }))
        }
        Outcome::Explored(summary, findings) => {
            for Finding { about, check, message, report, rerun } in &findings {
                say(format!("FOUND {check}: {message}\n  {about}\n  {}\n  rerun: {rerun}", report.display()));
            }
            let unbegun = summary.runs.iter().filter(|run| run.seconds == 0.0).count();
            let rest = if unbegun > 0 { format!(", {unbegun} left for --resume") } else { String::new() };
            say(format!(
                "explored {}: {} trials, {} findings{rest}",
                scenario.name,
                summary.runs.len() - unbegun,
                findings.len()
            ));
            Ok(conclude(&summary, &options))
        }
    }
}
