//! `quorate run`.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::Arc;

use quorate_agent::csi;
use quorate_judge::report::rates;
use quorate_plan::{Known, Plan, Scenario};

use super::common::{Common, Setting, attend, conclude, flags, settings};
use super::dry_run::dry_run;
use super::{Exit, problem, say};
use crate::run::{Earlier, Shard, Times, earlier_seed, read_summary};

#[derive(clap::Args)]
pub struct Args {
    /// Built-in scenarios, suites, scenario files, or folders of them
    #[arg(value_name = "SCENARIO|SUITE|PATH", default_value = "conformance")]
    scenarios: Vec<String>,
    #[command(flatten)]
    common: Common,
    /// For a scenario that upgrades: a value in which the earlier release differs
    #[arg(long, value_name = "KEY=VALUE", value_parser = Setting)]
    from: Vec<(String, String)>,
    /// Deploy this resource in place of the profile's own
    #[arg(long, value_name = "FILE")]
    resource: Option<PathBuf>,
    /// The storage class for the scenarios that need volumes to grow, move or fill [default: quorate's own]
    #[arg(long, value_name = "NAME")]
    storage_class: Option<String>,
    /// Keep Kubernetes' own timings for giving up a node, also where a scenario asks for short ones
    #[arg(long)]
    stock_timings: bool,
    /// Put the API proxy before the operator also where no step needs it, and print the operator's writes
    #[arg(long, conflicts_with = "context")]
    api_proxy: bool,
    /// Only the scenarios whose names contain one of these
    #[arg(long, value_name = "TEXT")]
    filter: Vec<String>,
    /// Only the scenarios with one of these tags: their own, their suites, or the names of their faults
    #[arg(long, value_name = "TAG")]
    tag: Vec<String>,
    /// Leave out the scenarios with this name or tag
    #[arg(long, value_name = "NAME|TAG")]
    exclude: Vec<String>,
    /// Run each scenario this many times, and give the rates of failure
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1000))]
    repeat: u32,
    /// Run only this part, for `quorate merge` to put together with the others
    #[arg(long, value_name = "I/N", value_parser = shard)]
    shard: Option<Shard>,
    /// How many clusters may be up at once [default: as many as the cores and the memory allow]
    #[arg(long, short, value_name = "N", env = "QUORATE_JOBS", value_parser = clap::value_parser!(u32).range(1..=256))]
    jobs: Option<u32>,
    /// How many cores the runs may keep busy [default: all that this process and the engine have]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=4096))]
    cores: Option<u32>,
    /// Balance shards and estimate the time by this summary.json of an earlier run
    #[arg(long, value_name = "FILE")]
    times: Option<PathBuf>,
    /// Keep the runs in --out that have a verdict, and make the others
    #[arg(long, requires = "out", conflicts_with = "context")]
    resume: bool,
    /// Keep the runs in --out that passed, and make the others
    #[arg(long, requires = "out", conflicts_with_all = ["context", "repeat"])]
    rerun_failed: bool,
    /// A file of known failures, which count as skipped
    #[arg(long, value_name = "FILE")]
    known: Option<PathBuf>,
    /// Begin no test after the first scenario that does not pass
    #[arg(long)]
    fail_fast: bool,
    /// Make an error of a scenario that does not apply
    #[arg(long)]
    no_skips: bool,
    /// Print the plan and its expected time, and do nothing
    #[arg(long)]
    dry_run: bool,
    /// Run on the existing cluster of this context of your kubeconfig, whose operator is installed already
    #[arg(long, value_name = "NAME", requires_all = ["allow_disruption", "agent_image"], conflicts_with_all = ["keep", "from", "kubernetes"])]
    context: Option<String>,
    /// Agree that nodes of that cluster are cordoned for a while
    #[arg(long, requires = "context")]
    allow_disruption: bool,
    /// When a scenario does not pass, hold its faults until Enter is pressed
    #[arg(long)]
    pause_on_failure: bool,
}

pub(super) fn shard(text: &str) -> Result<Shard, &'static str> {
    let numbers = text.split_once('/').and_then(|(index, of)| index.parse().ok().zip(of.parse().ok()));
    let shard = numbers.map(|(index, of)| Shard { index, of }).filter(|it| (1..=it.of).contains(&it.index));
    shard.ok_or("expected I/N with I from 1 to N, such as 2/3")
}

impl Args {
    fn select(&self) -> miette::Result<Vec<Scenario>> {
        let mut scenarios = quorate_plan::select(&self.scenarios)?;
        let has = |it: &Scenario, word: &String| it.tags.contains(word);
        let is_named = |it: &Scenario, text: &String| it.name.contains(text);
        let is_meant = |it: &Scenario, word: &String| it.name == *word || it.tags.contains(word);
        type Test<'a> = &'a dyn Fn(&Scenario, &String) -> bool;
        let flags: [(&str, &[String], Test<'_>); 3] = [
            ("filter", &self.filter, &is_named),
            ("tag", &self.tag, &has),
            ("exclude", &self.exclude, &is_meant),
        ];
        // A slip would otherwise run less than was meant, or more, and pass.
        for (flag, words, test) in flags {
            if let Some(word) = words.iter().find(|word| !scenarios.iter().any(|it| test(it, word))) {
                return Err(problem(format!("--{flag} {word}: it matches none of the selected scenarios")));
            }
        }
        for (flag, words, test) in flags.into_iter().filter(|(_, words, _)| !words.is_empty()) {
            scenarios.retain(|it| words.iter().any(|word| test(it, word)) != (flag == "exclude"));
        }
        if scenarios.is_empty() {
            return Err(problem("no scenario is left after the filters"));
        }
        // The class that cannot grow is there to be refused, which another need not be.
        for class in scenarios.iter_mut().filter_map(|it| it.class.as_mut()).filter(|it| *it != csi::FIXED) {
            self.storage_class.iter().for_each(|name| class.clone_from(name));
        }
        Ok(scenarios)
    }

    fn rerun_args(&self) -> Vec<String> {
        let valued = [
            ("--resource", self.resource.as_ref().map(|file| file.display().to_string())),
            ("--context", self.context.clone()),
            ("--storage-class", self.storage_class.clone()),
        ];
        let switches = [
            ("--stock-timings", self.stock_timings),
            ("--api-proxy", self.api_proxy),
            ("--allow-disruption", self.allow_disruption),
        ];
        let switches = switches.into_iter().filter(|(_, on)| *on).map(|(flag, _)| flag.to_owned());
        [settings("--from", &self.from), flags(valued), switches.collect()].concat()
    }
}

pub async fn run(args: Args) -> miette::Result<Exit> {
    let profile = args.common.profile()?;
    let scenarios = args.select()?;
    let plan = |scenario| {
        Plan::new(scenario, &profile, &args.common.set, args.resource.as_deref())?.upgrading_from(&args.from)
    };
    let plans = scenarios.iter().map(plan).collect::<Result<Vec<_>, _>>()?;

    crate::run::learn_secrets(&plans);

    // Or a run that upgraded nothing would be taken for a test of the upgrade.
    if !args.from.is_empty() && plans.iter().all(|plan| plan.earlier().is_none()) {
        return Err(problem(
            "--from: none of these scenarios upgrades this operator (`upgrade` does, where it applies)",
        ));
    }

    let mut options = args.common.options()?;
    options.rerun_args.extend(args.rerun_args());
    (options.stock_timings, options.extras.api_proxy) = (args.stock_timings, args.api_proxy);
    options.pause_on_failure = args.pause_on_failure;
    (options.context, options.repeat, options.shard) = (args.context, args.repeat, args.shard);
    (options.fail_fast, options.no_skips) = (args.fail_fast, args.no_skips);
    options.known = args.known.as_deref().map(Known::read).transpose()?.unwrap_or_default();
    (options.jobs, options.cores) = (args.jobs, args.cores);
    if let Some(file) = &args.times {
        options.times = Times::of(&read_summary(file).map_err(problem)?);
    }
    if args.resume || args.rerun_failed {
        options.earlier = if args.rerun_failed { Earlier::RerunFailed } else { Earlier::Resume };
        options.seed = args.common.seed.or_else(|| earlier_seed(&options.out)).unwrap_or(options.seed);
    }
    if args.dry_run {
        return dry_run(&plans, &options);
    }
    attend(&mut options)?;
    if options.pause_on_failure && std::io::stdin().is_terminal() {
        let resume = Arc::clone(&options.resume);
        std::thread::spawn(move || {
            std::io::stdin().lines().map_while(Result::ok).for_each(|_| resume.notify_waiters())
        });
    }

    let summary = match (crate::run::run(&plans, &options).await, options.interrupt.cause()) {
        (Err(crate::run::Error::Uncompared(..)), Some(signal)) => return Ok(super::signals::exit(&signal)),
        (result, _) => result.map_err(problem)?,
    };
    rates(&summary).iter().for_each(say);
    Ok(conclude(&summary, &options))
}
