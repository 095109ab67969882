//! `quorate run`.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use quorate_judge::report::{rates, totals};
use quorate_plan::{Known, Plan, Profile, Scenario};
use tokio::signal::unix::{SignalKind, signal};

use super::dry_run::dry_run;
use super::progress::Reporter;
use super::{Exit, problem, say};
use crate::secrets::MASK;
use crate::{Agent, Interrupt, Options, Shard};

#[derive(clap::Args)]
pub struct Args {
    /// Built-in scenarios, suites, scenario files, or folders of them
    #[arg(value_name = "SCENARIO|SUITE|PATH", default_value = "conformance")]
    scenarios: Vec<String>,
    /// A built-in profile, or a profile file
    #[arg(long, value_name = "NAME|FILE", default_value = "specimen")]
    operator: String,
    /// Override one of the profile's values
    #[arg(long, value_name = "KEY=VALUE", value_parser = setting)]
    set: Vec<(String, String)>,
    /// For a scenario that upgrades: a value in which the earlier release differs
    #[arg(long, value_name = "KEY=VALUE", value_parser = setting)]
    from: Vec<(String, String)>,
    /// Deploy this resource in place of the profile's own
    #[arg(long, value_name = "FILE")]
    resource: Option<PathBuf>,
    /// Where reports and records go [default: quorate-out/TIME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The seed of the random choice of targets [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The storage class for the scenarios that need volumes to grow, move or fill [default: quorate's own]
    #[arg(long, value_name = "NAME")]
    storage_class: Option<String>,
    /// Keep Kubernetes' own timings for giving up a node, also where a scenario asks for short ones
    #[arg(long)]
    stock_timings: bool,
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
    /// A file of known failures, which count as skipped
    #[arg(long, value_name = "FILE")]
    known: Option<PathBuf>,
    /// Stop after the first scenario that does not pass
    #[arg(long)]
    fail_fast: bool,
    /// Make an error of a scenario that does not apply
    #[arg(long)]
    no_skips: bool,
    /// Print the plan, and do nothing
    #[arg(long)]
    dry_run: bool,
    /// Run on the existing cluster of this context of your kubeconfig, whose operator is installed already
    #[arg(long, value_name = "NAME", requires_all = ["allow_disruption", "agent_image"], conflicts_with_all = ["keep", "from"])]
    context: Option<String>,
    /// Agree that nodes of that cluster are cordoned for a while
    #[arg(long, requires = "context")]
    allow_disruption: bool,
    /// Leave the cluster up, to look at or for a later run to use
    #[arg(long)]
    keep: bool,
    /// When a scenario does not pass, hold its faults until Enter is pressed
    #[arg(long)]
    pause_on_failure: bool,
    /// The nodes' image [default: a pinned kindest/node, or else one built from packages]
    #[arg(long, value_name = "IMAGE", env = "QUORATE_NODE_IMAGE")]
    node_image: Option<String>,
    /// An image of quorate for the relay and the specimen [default: made from this executable]
    #[arg(long, value_name = "IMAGE", env = "QUORATE_AGENT_IMAGE")]
    agent_image: Option<String>,
}

fn setting(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').filter(|(key, _)| !key.is_empty()).ok_or("expected KEY=VALUE")?;
    Ok((key.to_owned(), value.to_owned()))
}

fn shard(text: &str) -> Result<Shard, &'static str> {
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
        for class in
            scenarios.iter_mut().filter_map(|it| it.class.as_mut()).filter(|it| *it != "quorate-fixed")
        {
            self.storage_class.iter().for_each(|name| class.clone_from(name));
        }
        Ok(scenarios)
    }
    fn rerun_args(&self, plans: &[Plan]) -> Vec<String> {
        let is_secret = |value: &String| plans.iter().any(|plan| plan.secret_values.contains(value));
        let settings =
            self.set.iter().map(|it| ("--set", it)).chain(self.from.iter().map(|it| ("--from", it)));
        let set = settings.map(|(flag, (key, value))| {
            (flag, Some(format!("{key}={}", if is_secret(value) { MASK } else { value })))
        });
        let others = [
            ("--resource", self.resource.as_ref().map(|file| file.display().to_string())),
            ("--context", self.context.clone()),
            ("--storage-class", self.storage_class.clone()),
            ("--node-image", self.node_image.clone()),
            ("--agent-image", self.agent_image.clone()),
        ];
        let valued = set.chain(others).filter_map(|(flag, value)| Some([flag.to_owned(), value?])).flatten();
        let switches =
            [("--stock-timings", self.stock_timings), ("--allow-disruption", self.allow_disruption)];
        valued.chain(switches.into_iter().filter(|(_, on)| *on).map(|(flag, _)| flag.to_owned())).collect()
    }
}

pub async fn run(args: Args) -> miette::Result<Exit> {
    let profile = Profile::find(&args.operator)?;
    let scenarios = args.select()?;
    let plan = |scenario| {
        Plan::new(scenario, &profile, &args.set, args.resource.as_deref())?.upgrading_from(&args.from)
    };
    let plans = scenarios.iter().map(plan).collect::<Result<Vec<_>, _>>()?;

    // Or a run that upgraded nothing would be taken for a test of the upgrade.
    if !args.from.is_empty() && plans.iter().all(|plan| plan.earlier().is_none()) {
        return Err(problem(
            "--from: none of these scenarios upgrades this operator (`upgrade` does, where it applies)",
        ));
    }

    let time = humantime::format_rfc3339_millis(SystemTime::now()).to_string().replace([':', '-', '.'], "");
    let out = args.out.clone().unwrap_or_else(|| PathBuf::from("quorate-out").join(time));
    let agent = match &args.agent_image {
        Some(image) => Agent::Image(image.clone()),
        None => Agent::Executable(std::env::current_exe().map_err(problem)?),
    };
    let mut options = Options::new(out, agent);
    options.seed = args.seed.unwrap_or(options.seed);
    options.rerun_args = args.rerun_args(&plans);
    options.node_image = args.node_image;
    options.stock_timings = args.stock_timings;
    options.keep = args.keep;
    options.pause_on_failure = args.pause_on_failure;
    (options.context, options.repeat, options.shard) = (args.context, args.repeat, args.shard);
    (options.fail_fast, options.no_skips) = (args.fail_fast, args.no_skips);
    options.known = args.known.as_deref().map(Known::read).transpose()?.unwrap_or_default();
    if args.dry_run {
        return dry_run(&plans, &options);
    }
    let reporter = Reporter::new();
    options.listener = Arc::new(move |progress| reporter.tell(progress));
    catch_signals(&options.interrupt)?;
    if options.pause_on_failure && std::io::stdin().is_terminal() {
        let resume = Arc::clone(&options.resume);
        std::thread::spawn(move || {
            std::io::stdin().lines().map_while(Result::ok).for_each(|_| resume.notify_waiters())
        });
    }

    let summary = crate::run(&plans, &options).await.map_err(problem)?;
    rates(&summary).iter().for_each(say);
    say(format!("{}\nreports: {}", totals(&summary), options.out.display()));
    Ok(options
        .interrupt
        .cause()
        .map_or_else(|| summary.verdict().into(), |signal| Exit::interrupted(&signal)))
}

/// A second signal changes nothing: CI systems send two, and the clean-up is short. `kill -9` always works.
pub(super) fn catch_signals(interrupt: &Interrupt) -> miette::Result<()> {
    for (kind, name) in [(SignalKind::interrupt(), "SIGINT"), (SignalKind::terminate(), "SIGTERM")] {
        let (mut signals, interrupt) = (signal(kind).map_err(problem)?, interrupt.clone());
        tokio::spawn(async move {
            while signals.recv().await.is_some() {
                interrupt.raise(name);
                say(format!("{name}: stopping and cleaning up"));
            }
        });
    }
    Ok(())
}
