//! Renewing a store's certificates. quorate issues those that it generated, and the operator any others.

use std::collections::BTreeSet;
use std::time::Duration;

use futures::future::join_all;
use k8s_openapi::api::core::v1::Secret;
use kube::Api;
use quorate_judge::State;
use quorate_plan::Content;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::ask::{Answer, lacking_health};
use super::operation::Attempt;
use super::{Error, StepContext, no_target};
use crate::install::{self, authority, issue};
use crate::k8s::{self, Locator, during};
use crate::util::secrets;

/// Kubernetes has no event for "a process has loaded a file".
const LOOK_EVERY: Duration = Duration::from_millis(500);

/// The operator is asked once after each stage.
pub(super) async fn renew(attempt: &Attempt<'_>, with_authority: bool) -> Result<Answer, Error> {
    let cx = attempt.cx;
    let old: BTreeSet<String> = served(cx).await.into_iter().filter_map(|(_, digest)| digest).collect();
    if old.is_empty() {
        return Err(no_target("the members' certificates", "no member shows one"));
    }
    let mut plans: Vec<(Locator, Vec<Value>)> = Vec::new();
    for generated in &cx.profile.secrets {
        if let Content::Certificates { hosts } = &generated.content {
            let locator = Locator::new("v1", "Secret", &generated.name, cx.namespace);
            plans.push((locator, stages(cx, &generated.name, hosts, with_authority).await?));
        }
    }
    for stage in 0..plans.first().map_or(1, |(_, stages)| stages.len()) {
        for (secret, stages) in &plans {
            let fields = json!({"apiVersion": "v1", "kind": "Secret", "stringData": stages[stage]});
            secrets::add_from_manifest(&fields);
            k8s::merge(&cx.cluster.client, secret, &fields).await?;
        }
        let answer = attempt.ask().await?;
        if answer != Answer::Done {
            return Ok(answer);
        }
    }

    // A kubelet updates the files of a Secret only when it next looks at the pod.
    let deadline = Instant::now() + attempt.within + cx.cluster.facts.longest_sync();
    loop {
        let now = served(cx).await;
        let stale = now.iter().find(|(_, digest)| digest.as_ref().is_none_or(|it| old.contains(it)));
        let lack = stale.map(|(pod, digest)| match digest {
            Some(_) => format!("{pod} still served its old certificate"),
            None => format!("{pod} showed no certificate that could be verified"),
        });
        match lack.or_else(|| cx.recorder.state(lacking_health)) {
            None if now.len() >= cx.recorder.state(State::declared) => return Ok(Answer::Done),
            Some(lack) if Instant::now() > deadline => return Ok(Answer::Unfinished(lack)),
            None if Instant::now() > deadline => {
                return Err(no_target("every member", "some have no address"));
            }
            _ => sleep(LOOK_EVERY).await,
        }
    }
}

/// The changes to a Secret, in order. A new authority must be trusted everywhere before it signs anything, and the
/// old one may go only once nothing that it signed is left.
async fn stages(
    cx: &StepContext<'_>,
    name: &str,
    hosts: &[String],
    with_authority: bool,
) -> Result<Vec<Value>, Error> {
    let api = Api::<Secret>::namespaced(cx.cluster.client.clone(), cx.namespace);
    let data =
        api.get(name).await.map_err(during(format!("read the Secret {name}")))?.data.unwrap_or_default();
    let read =
        |key: &str| data.get(key).map(|it| String::from_utf8_lossy(&it.0).into_owned()).unwrap_or_default();
    let plan = || {
        if !with_authority {
            return Ok(vec![issue(hosts, &read("ca.key"))?]);
        }
        let (ca, key) = authority()?;
        Ok(vec![
            json!({"ca.crt": read("ca.crt") + &ca}),
            issue(hosts, &key)?,
            json!({"ca.crt": ca, "ca.key": key}),
        ])
    };
    Ok(plan().map_err(install::Error::Certificates)?)
}

/// Each member's name, and the digest of its certificate.
async fn served(cx: &StepContext<'_>) -> Vec<(String, Option<String>)> {
    let looks = cx
        .registry
        .clients()
        .into_iter()
        .map(|(name, client)| async move { (name, client.route().certificate().await) });
    join_all(looks.collect::<Vec<_>>()).await
}
