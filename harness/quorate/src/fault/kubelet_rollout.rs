//! `kubelet-rollout`: a change that hangs kubelets at their restart goes out to the workers in batches.

use std::time::Duration;

use futures::future::join_all;
use quorate_evidence::{Disruption, Event};
use quorate_judge::State;
use quorate_plan::NodeTarget;
use quorate_plan::action::{Hang, KubeletHang, KubeletRollout};

use super::kubelet_hang::hang;
use super::target::is_on;
use super::{Confirmed, Error, Fault, StepContext, ballast, node_names};
use crate::cluster::Node;
use crate::util::span;

/// Asks the kubelet itself, for ten seconds: its Node stays Ready for much longer than it does.
const GATE: &str = r"
for _ in $(seq 10); do
  curl --fail --silent --noproxy '*' --max-time 1 http://127.0.0.1:10248/healthz && exit
  sleep 1
done
echo silent
";

impl Fault for KubeletRollout {
    async fn inject(&self, cx: &StepContext<'_>) -> Result<Confirmed, Error> {
        let workers = &cx.cluster.workers;
        ballast::deploy(cx).await?;
        // A gate that no kubelet can pass would halt every rollout, and prove nothing.
        if self.gate
            && let Some(node) = unhealthy(workers).await?.first()
        {
            let cause = format!("the kubelet of {} fails the gate before any change", node.0);
            return Err(Error::Unconfirmed(cause));
        }

        let batches = workers.chunks((workers.len() * self.batch.0 as usize).div_ceil(100).max(1));
        let (count, mut stages) = (batches.len(), Vec::new());
        let each = KubeletHang { node: NodeTarget::Worker(1), mode: Hang::AtStart, timeout: self.timeout };
        for (number, batch) in (1..).zip(batches) {
            stages.push(hang(cx, &each, &cx.aim_at(batch)).await?);
            let failed = if self.gate { unhealthy(batch).await? } else { Vec::new() };
            if !failed.is_empty() {
                let silent = node_names(&failed);
                let note = format!(
                    "the gate halted the rollout after batch {number} of {count}: no answer from {silent}"
                );
                cx.recorder.event(Event::Note(note));
            }
            await_kubernetes(cx, batch, number == count, self.timeout.0).await?;
            if !failed.is_empty() {
                break;
            }
        }
        Confirmed::last(stages)
    }
}

async fn unhealthy(nodes: &[Node]) -> Result<Vec<Node>, Error> {
    let answers = join_all(nodes.iter().map(|node| node.script(GATE).run()).collect::<Vec<_>>()).await;
    let answers = answers.into_iter().collect::<Result<Vec<String>, _>>()?;
    Ok(nodes.iter().zip(answers).filter(|(_, answer)| answer != "ok").map(|(node, _)| node.clone()).collect())
}

/// Waits until Kubernetes has done what it will about a batch: evicted its pods, or decided to hold back.
/// A rollout that is faster than that evicts nothing.
async fn await_kubernetes(
    cx: &StepContext<'_>,
    batch: &[Node],
    is_last: bool,
    within: Duration,
) -> Result<(), Error> {
    let answered = |state: &State| {
        let mode = state.nodes().disruption();
        let noticed = batch.iter().all(|node| state.nodes().lost().any(|lost| lost.name == node.0));
        let mut ballast =
            state.pods().filter(|pod| pod.labels.contains_key(ballast::LABEL) && is_on(pod, batch));
        let decided = if is_last {
            mode == Disruption::Full
        } else {
            mode >= Disruption::Partial || ballast.all(|pod| pod.terminating)
        };
        (noticed && decided).then_some(())
    };
    cx.recorder.wait_for(within, answered).await.ok_or_else(|| {
        let what = if is_last { "enter full disruption" } else { "evict their pods or hold back" };
        let names = node_names(batch);
        Error::Unfinished(format!("{names} hung, but Kubernetes did not {what} within {}", span(within)))
    })
}
