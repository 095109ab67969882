//! What `run` and `explore` share: the subject, the output, and attending to a person or a CI system.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use clap::builder::TypedValueParser;
use clap::error::ErrorKind;
use quorate_judge::Summary;
use quorate_judge::report::totals;
use quorate_plan::Profile;

use super::progress::Reporter;
use super::{Exit, problem, say, signals};
use crate::image::{Agent, Kubernetes};
use crate::run::Options;
use crate::util::secrets;

#[derive(clap::Args)]
pub struct Common {
    /// A built-in profile, or a profile file
    #[arg(long, value_name = "NAME|FILE", default_value = "specimen")]
    pub operator: String,
    /// Override one of the profile's values
    #[arg(long, value_name = "KEY=VALUE", value_parser = Setting)]
    pub set: Vec<(String, String)>,
    /// Where reports and records go [default: quorate-out/TIME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The seed of every random choice [default: random]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Leave the cluster up, to look at or for a later run to use
    #[arg(long)]
    keep: bool,
    /// The version of Kubernetes, such as 1.31. `run` takes several [default: the kind file's, or else 1.34]
    #[arg(long, value_name = "VERSION", value_delimiter = ',', conflicts_with = "node_image")]
    kubernetes: Vec<Kubernetes>,
    /// The nodes' image [default: a pinned kindest/node, or else one built from packages]
    #[arg(long, value_name = "IMAGE", env = "QUORATE_NODE_IMAGE")]
    node_image: Option<String>,
    /// An image of quorate for the relay and the specimen [default: made from this executable]
    #[arg(long, value_name = "IMAGE", env = "QUORATE_AGENT_IMAGE")]
    agent_image: Option<String>,
}

/// Reads `KEY=VALUE`. Unlike clap's own parsers it does not repeat what it refuses, which may hold a secret.
#[derive(Clone)]
pub struct Setting;

impl TypedValueParser for Setting {
    type Value = (String, String);

    fn parse_ref(
        &self,
        _: &clap::Command,
        flag: Option<&clap::Arg>,
        text: &OsStr,
    ) -> Result<Self::Value, clap::Error> {
        let is_key =
            |key: &str| !key.is_empty() && key.chars().all(|it| it.is_alphanumeric() || "-_.".contains(it));
        let pair = text.to_str().and_then(|text| text.split_once('=')).filter(|(key, _)| is_key(key));
        pair.map(|(key, value)| (key.to_owned(), value.to_owned())).ok_or_else(|| {
            let flag = flag.and_then(clap::Arg::get_long).unwrap_or_default();
            clap::Error::raw(ErrorKind::InvalidValue, format!("--{flag}: expected KEY=VALUE"))
        })
    }
}

/// Learns the secrets on the command line, before any error can repeat a part of it.
pub fn learn_secrets(is_secret: impl Fn(&str) -> bool) {
    std::env::args_os()
        .skip(1)
        .for_each(|word| secrets::add_from_argument(&word.to_string_lossy(), &is_secret));
}

impl Common {
    pub fn profile(&self) -> miette::Result<Profile> {
        let profile = Profile::find(&self.operator)?;
        learn_secrets(|key| profile.is_secret(key));
        Ok(profile)
    }

    pub fn options(&self) -> miette::Result<Options> {
        let time =
            humantime::format_rfc3339_millis(SystemTime::now()).to_string().replace([':', '-', '.'], "");
        let out = self.out.clone().unwrap_or_else(|| PathBuf::from("quorate-out").join(time));
        let agent = match &self.agent_image {
            Some(image) => Agent::Image(image.clone()),
            None => Agent::Executable(std::env::current_exe().map_err(problem)?),
        };
        let mut options = Options::new(out, agent);
        options.seed = self.seed.unwrap_or(options.seed);
        options.kubernetes.clone_from(&self.kubernetes);
        (options.node_image, options.keep) = (self.node_image.clone(), self.keep);
        let images = [("--node-image", self.node_image.clone()), ("--agent-image", self.agent_image.clone())];
        options.rerun_args = [settings("--set", &self.set), flags(images)].concat();
        Ok(options)
    }
}

/// The words of the flags that have a value.
pub fn flags<'a>(all: impl IntoIterator<Item = (&'a str, Option<String>)>) -> Vec<String> {
    all.into_iter().filter_map(|(flag, value)| Some([flag.to_owned(), value?])).flatten().collect()
}

/// The words of a flag that takes `KEY=VALUE`.
pub fn settings(flag: &str, pairs: &[(String, String)]) -> Vec<String> {
    flags(pairs.iter().map(|(key, value)| (flag, Some(format!("{key}={value}")))))
}

/// Shows progress, and stops in good order on a signal.
pub fn attend(options: &mut Options) -> miette::Result<()> {
    let reporter = Reporter::new();
    options.listener = Arc::new(move |progress| reporter.tell(progress));
    signals::catch_signals(&options.interrupt)
}

/// Prints the closing lines.
pub fn conclude(summary: &Summary, options: &Options) -> Exit {
    say(format!("{}\nreports: {}", totals(summary), options.out.display()));
    options.interrupt.cause().map_or_else(|| summary.verdict().into(), |signal| signals::exit(&signal))
}
