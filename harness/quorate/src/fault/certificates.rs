//! Renewing a store's certificates. quorate issues those that it generated, and the operator any others.

use std::time::Duration;

use futures::future::join_all;
use k8s_openapi::api::core::v1::Secret;
use kube::Api;
use quorate_plan::Content;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::ask::{Answer, lacking_health};
use super::operation::Attempt;
use super::{Error, StepContext, no_target};
use crate::install::{self, authority, issue};
use crate::k8s::{self, Locator, during};
use crate::store::Chain;
use crate::util::secrets;

/// Kubernetes has no event for "a process has loaded a file".
const LOOK_EVERY: Duration = Duration::from_millis(500);

/// The operator is asked once after each stage.
pub(super) async fn renew(attempt: &Attempt<'_>, with_authority: bool) -> Result<Answer, Error> {
    let cx = attempt.cx;
    let members = cx.registry.clients();
    let tls = members.first().and_then(|(_, client)| client.route().tls.clone());
    let is_from_old_authority =
        tls.ok_or_else(|| no_target("a member", "none has an address"))?.authorities();
    let mut old = Vec::new();
    for (pod, chain) in served(cx).await {
        old.push(chain.ok_or_else(|| no_target(format!("the certificate of {pod}"), "it shows none"))?);
    }
    let flaw = |chain: &Option<Chain>| match chain {
        None => Some("showed no certificate that could be verified"),
        Some(chain) if old.iter().any(|it| it.first() == chain.first()) => {
            Some("still served its old certificate")
        }
        Some(chain) if with_authority && is_from_old_authority(chain) => {
            Some("served a certificate of the old authority")
        }
        Some(_) => None,
    };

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
        let procedure = attempt.procedure()?;
        let answer = match cx.ask(&procedure, attempt.within).await? {
            // Nothing shows whether a member trusts the new authority yet, so it is given the time to.
            Answer::Done if with_authority && stage == 0 && !plans.is_empty() => {
                sleep(if procedure.restarts_members {
                    Duration::ZERO
                } else {
                    cx.cluster.facts.longest_sync()
                })
                .await;
                Answer::Done
            }
            Answer::Done => await_certificates(attempt, flaw).await,
            other => other,
        };
        if answer != Answer::Done {
            return Ok(answer);
        }
    }
    Ok(Answer::Done)
}

async fn await_certificates(
    attempt: &Attempt<'_>,
    flaw: impl Fn(&Option<Chain>) -> Option<&'static str>,
) -> Answer {
    // A kubelet updates the files of a Secret only when it next looks at the pod.
    let (cx, deadline) =
        (attempt.cx, Instant::now() + attempt.within + attempt.cx.cluster.facts.longest_sync());
    loop {
        let unhealthy = cx.recorder.state(lacking_health);
        let flawed = served(cx).await.iter().find_map(|(pod, chain)| Some(format!("{pod} {}", flaw(chain)?)));
        match flawed.or(unhealthy) {
            None => return Answer::Done,
            Some(lack) if Instant::now() > deadline => return Answer::Unfinished(lack),
            Some(_) => sleep(LOOK_EVERY).await,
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

/// Each member's name, and its certificates.
async fn served(cx: &StepContext<'_>) -> Vec<(String, Option<Chain>)> {
    let looks = cx
        .registry
        .clients()
        .into_iter()
        .map(|(name, client)| async move { (name, client.route().certificates().await) });
    join_all(looks.collect::<Vec<_>>()).await
}
