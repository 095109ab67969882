//! `quorate preflight`: the profiles and the live cluster, which the preflight crate does without.

use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};
use quorate_plan::Profile;
use quorate_preflight::cli::Args;
use quorate_preflight::{Snapshot, StoreRule};

use super::{Exit, complain, problem};
use crate::k8s::snapshot;
use crate::util::chain;

pub async fn preflight(args: &Args) -> miette::Result<Exit> {
    if let Some(mistake) = args.usage_error() {
        complain(&problem(mistake));
        return Ok(Exit::USAGE);
    }
    // The first rule that matches a pod claims it, so the most particular come first.
    let mut rules =
        args.operator.iter().map(|name| rule(&Profile::find(name)?)).collect::<Result<Vec<_>, _>>()?;
    rules.extend(StoreRule::known());
    for profile in quorate_plan::builtin_profiles()? {
        rules.push(rule(&profile)?);
    }
    let live = if args.is_live() { Some(list(args).await?) } else { None };
    let mut report = Vec::new();
    let exit = quorate_preflight::cli::run(args, live, &rules, &mut report).map_err(problem)?;
    super::console::print(&String::from_utf8_lossy(&report));
    Ok(Exit(exit))
}

fn rule(profile: &Profile) -> miette::Result<StoreRule> {
    let members = profile.members_of("{name}")?;
    let mut rule = StoreRule::new(&profile.name, profile.store.to_string(), members.selector);
    rule.container = Some(members.container);
    Ok(rule)
}

/// Lists the user's own cluster, and changes nothing in it.
async fn list(args: &Args) -> miette::Result<Snapshot> {
    let unusable = |error: &dyn std::error::Error| {
        problem(format!("no file was given, and the kubeconfig is unusable: {}", chain(error)))
    };
    let file = args.kubeconfig.as_ref().map_or_else(Kubeconfig::read, Kubeconfig::read_from);
    let file = file.map_err(|error| unusable(&error))?;
    let choice = KubeConfigOptions { context: args.context.clone(), ..KubeConfigOptions::default() };
    let config = Config::from_custom_kubeconfig(file, &choice).await.map_err(|error| unusable(&error))?;
    snapshot(&Client::try_from(config).map_err(|error| unusable(&error))?, |_| false).await.map_err(problem)
}
