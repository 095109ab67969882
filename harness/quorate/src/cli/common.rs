//! What `run` and `explore` share: the subject, the output, and attending to a person or a CI system.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use quorate_judge::Summary;
use quorate_judge::report::totals;
use quorate_plan::Plan;
use tokio::signal::unix::{SignalKind, signal};

use super::progress::Reporter;
use super::{Exit, problem, say};
use crate::secrets::MASK;
use crate::{Agent, Interrupt, Options};

#[derive(clap::Args)]
pub struct Common {
    /// A built-in profile, or a profile file
    #[arg(long, value_name = "NAME|FILE", default_value = "specimen")]
    pub operator: String,
    /// Override one of the profile's values
    #[arg(long, value_name = "KEY=VALUE", value_parser = setting)]
    pub set: Vec<(String, String)>,
    /// Where reports and records go [default: quorate-out/TIME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The seed of every random choice [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Leave the cluster up, to look at or for a later run to use
    #[arg(long)]
    keep: bool,
    /// The nodes' image [default: a pinned kindest/node, or else one built from packages]
    #[arg(long, value_name = "IMAGE", env = "QUORATE_NODE_IMAGE")]
    node_image: Option<String>,
    /// An image of quorate for the relay and the specimen [default: made from this executable]
    #[arg(long, value_name = "IMAGE", env = "QUORATE_AGENT_IMAGE")]
    agent_image: Option<String>,
}

pub fn setting(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').filter(|(key, _)| !key.is_empty()).ok_or("expected KEY=VALUE")?;
    Ok((key.to_owned(), value.to_owned()))
}

impl Common {
    /// The secrets of `plans` stay out of the command that reruns a scenario.
    pub fn options(&self, plans: &[Plan]) -> miette::Result<Options> {
        let time =
            humantime::format_rfc3339_millis(SystemTime::now()).to_string().replace([':', '-', '.'], "");
        let out = self.out.clone().unwrap_or_else(|| PathBuf::from("quorate-out").join(time));
        let agent = match &self.agent_image {
            Some(image) => Agent::Image(image.clone()),
            None => Agent::Executable(std::env::current_exe().map_err(problem)?),
        };
        let mut options = Options::new(out, agent);
        options.seed = self.seed.unwrap_or(options.seed);
        (options.node_image, options.keep) = (self.node_image.clone(), self.keep);
        let images = [("--node-image", self.node_image.clone()), ("--agent-image", self.agent_image.clone())];
        options.rerun_args = [settings("--set", &self.set, plans), flags(images)].concat();
        Ok(options)
    }
}

/// The words of the flags that have a value.
pub fn flags<'a>(all: impl IntoIterator<Item = (&'a str, Option<String>)>) -> Vec<String> {
    all.into_iter().filter_map(|(flag, value)| Some([flag.to_owned(), value?])).flatten().collect()
}

/// The words of a flag that takes `KEY=VALUE`, with secrets masked.
pub fn settings(flag: &str, pairs: &[(String, String)], plans: &[Plan]) -> Vec<String> {
    let is_secret = |value: &String| plans.iter().any(|plan| plan.secret_values.contains(value));
    flags(
        pairs.iter().map(|(key, value)| {
            (flag, Some(format!("{key}={}", if is_secret(value) { MASK } else { value })))
        }),
    )
}

/// Shows progress, and stops in good order on a signal.
pub fn attend(options: &mut Options) -> miette::Result<()> {
    let reporter = Reporter::new();
    options.listener = Arc::new(move |progress| reporter.tell(progress));
    catch_signals(&options.interrupt)
}

/// Prints the closing lines.
pub fn conclude(summary: &Summary, options: &Options) -> Exit {
    say(format!("{}\nreports: {}", totals(summary), options.out.display()));
    options.interrupt.cause().map_or_else(|| summary.verdict().into(), |signal| Exit::interrupted(&signal))
}

/// A second signal changes nothing: CI systems send two, and the clean-up is short. `kill -9` always works.
pub fn catch_signals(interrupt: &Interrupt) -> miette::Result<()> {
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
