//! The Eviction API, for one pod.

use std::time::Duration;

use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use kube::api::PostParams;
use kube::core::Status;
use kube::runtime::wait::{await_condition, conditions};
use kube::{Api, Client, ResourceExt};
use quorate_evidence::{Answer, BudgetView, Event, Eviction, Leftover, PodRef};
use quorate_plan::action::Drain;
use quorate_preflight::PodRow;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep_until, timeout_at};

use super::{Error, StepContext};
use crate::k8s::views::budget_view;
use crate::k8s::{self, during};
use crate::util::chain;

/// kubectl's pause before it asks again.
const RETRY: Duration = Duration::from_secs(5);

/// Where a drain may block, its timeout is only as long as it takes to show that. A pod that the budget lets go
/// at the last moment must not be blamed for needing time to stop.
const TIME_TO_STOP: Duration = Duration::from_secs(60);

/// Evicts a pod and waits until it is gone. If it is still there at the deadline, says why.
pub(super) async fn evict(
    cx: &StepContext<'_>,
    fault: u32,
    node: &str,
    row: &PodRow,
    drain: &Drain,
    deadline: Instant,
) -> Result<Option<Leftover>, Error> {
    let (client, name) = (&cx.cluster.client, &row.name);
    let pods: Api<Pod> = Api::namespaced(client.clone(), &row.namespace);
    // A replacement may have the same name, and is not this drain's to evict.
    let read = async || pods.get_opt(name).await.map_err(during(format!("read the pod {name}")));
    let is_here = |pod: &Pod| pod.spec.as_ref().is_some_and(|spec| spec.node_name.as_deref() == Some(node));
    let Some(pod) = read().await?.filter(is_here) else { return Ok(None) };
    let uid = pod.uid().unwrap_or_default();
    let is_gone = async || read().await.map(|now| now.is_none_or(|now| now.uid() != pod.uid()));
    let body = json!({
        "apiVersion": "policy/v1", "kind": "Eviction",
        "metadata": {"name": name, "namespace": row.namespace},
        "deleteOptions": {"gracePeriodSeconds": drain.grace_period.map(|grace| grace.0.as_secs()), "preconditions": {"uid": uid}},
    });

    loop {
        let mut budgets = budgets_over(client, &pod).await?;
        let params = PostParams::default();
        let evicted = pods.create_subresource::<Value, Value>("eviction", name, &params, &body).await;
        let (answer, message) = match evicted {
            Ok(_) => (Answer::Accepted, String::new()),
            // Someone else has removed it. On record as an eviction, it would seem that a budget had let it go.
            Err(kube::Error::Api(status)) if [404, 409].contains(&status.code) && is_gone().await? => {
                return Ok(None);
            }
            Err(kube::Error::Api(status)) if !is_outage(&status) => {
                // The server sets this when it finds a budget's status stale, which the list may not have.
                if status.details.as_ref().is_some_and(|details| details.retry_after_seconds > 0) {
                    budgets.iter_mut().for_each(|budget| budget.current = false);
                }
                (classify(&status, pod.metadata.deletion_timestamp.is_some()), status.message)
            }
            Err(error) => return Err(during(format!("evict {name}"))(error).into()),
        };
        let (namespace, pod) = (row.namespace.clone(), PodRef { name: name.clone(), uid: uid.clone() });
        let eviction =
            Eviction { fault, namespace, pod, answer, message: message.clone(), budgets: budgets.clone() };
        cx.recorder.event(Event::Eviction(eviction));
        let left = Leftover { pod: format!("{}/{name}", row.namespace), answer, message, budgets };

        match answer {
            Answer::Accepted => {
                let deadline =
                    if drain.may_block { deadline.max(Instant::now() + TIME_TO_STOP) } else { deadline };
                let gone = await_condition(pods.clone(), name, conditions::is_deleted(&uid));
                let Ok(watched) = timeout_at(deadline, gone).await else { return Ok(Some(left)) };
                watched.map_err(|it| Error::Unconfirmed(format!("lost sight of {name}: {}", chain(&it))))?;
                return Ok(None);
            }
            Answer::Budget | Answer::Later => {
                sleep_until(deadline.min(Instant::now() + RETRY)).await;
                // The server charges a budget before it looks at the precondition.
                if is_gone().await? {
                    return Ok(None);
                } else if Instant::now() >= deadline {
                    return Ok(Some(left));
                }
            }
            _ => return Ok(Some(left)),
        }
    }
}

/// The control plane's own trouble, which is no answer about the pod.
fn is_outage(status: &Status) -> bool {
    [503, 504].contains(&status.code) || (status.code == 500 && status.message.contains("etcdserver"))
}

fn classify(status: &Status, terminating: bool) -> Answer {
    let caused_by =
        |cause: &str| status.details.iter().flat_map(|details| &details.causes).any(|it| it.reason == cause);
    match status.code {
        429 if caused_by("DisruptionBudget") => Answer::Budget,
        429 => Answer::Later,
        403 if caused_by("NamespaceTerminating") && terminating => Answer::Accepted,
        403 if caused_by("NamespaceTerminating") => Answer::Later,
        _ => Answer::Rejected,
    }
}

async fn budgets_over(client: &Client, pod: &Pod) -> Result<Vec<BudgetView>, k8s::Error> {
    let api = Api::<PodDisruptionBudget>::namespaced(client.clone(), &pod.namespace().unwrap_or_default());
    let budgets = k8s::list(&api, "budgets").await?;
    Ok(budgets.iter().map(budget_view).filter(|budget| budget.selects(pod.labels())).collect())
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(429, "DisruptionBudget", false, Answer::Budget)]
    #[case(429, "", false, Answer::Later)]
    #[case(403, "NamespaceTerminating", false, Answer::Later)]
    #[case(403, "NamespaceTerminating", true, Answer::Accepted)]
    #[case(403, "DisruptionBudget", false, Answer::Rejected)]
    #[case(500, "", false, Answer::Rejected)]
    fn answers_are_read_as_kubectl_reads_them(
        #[case] code: u16,
        #[case] cause: &str,
        #[case] terminating: bool,
        #[case] answer: Answer,
    ) {
        let status =
            serde_json::from_value(json!({"code": code, "details": {"causes": [{"reason": cause}]}}))
                .unwrap();
        assert_eq!(classify(&status, terminating), answer);
    }
}
