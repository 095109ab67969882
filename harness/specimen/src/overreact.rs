//! The defects that take a symptom for a broken member, and restart members that were sound. All of this is DEFECT.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use futures::future::join_all;
use tokio::net::lookup_host;
use tokio::time::timeout;

use crate::decide::{Action, Step};
use crate::etcd::Etcd;
use crate::view::{CLIENT_PORT, Member, View};
use crate::{Defect, Error};

const SLOW_READ: Duration = Duration::from_millis(150);
const SLOW_LOOKUP: Duration = Duration::from_secs(2);

/// How many passes in a row have not reached the API server.
static UNREACHED: AtomicU32 = AtomicU32::new(0);

/// Takes note of a pass that failed.
pub fn note(error: &Error) {
    if matches!(error, Error::Kubernetes(cause) if !matches!(cause, kube::Error::Api(_))) {
        UNREACHED.fetch_add(1, Ordering::Relaxed);
    }
}

/// The restarts that the planted defect calls for, if any.
pub async fn restarts(view: &View, namespace: &str) -> Vec<Action> {
    let was_away = UNREACHED.swap(0, Ordering::Relaxed) >= 3;
    let is_oom_killed =
        |it: &Member| it.pod.as_ref().is_some_and(|pod| pod.last_end.starts_with("OOMKilled"));
    let has = |grey: Defect| view.defect.includes(grey);
    let is_unknown = async |member: &Member| {
        timeout(SLOW_LOOKUP, lookup_host(format!("{}.{namespace}.svc:{CLIENT_PORT}", member.name)))
            .await
            .is_err()
    };
    let suspects = async |member: &Member| {
        (member.serves() && view.votes(member))
            && ((has(Defect::RestartOnReconnect) && was_away)
                || (has(Defect::HastyResize) && view.members.iter().any(is_oom_killed))
                || (has(Defect::HastyRepair) && is_slow(member).await)
                || (has(Defect::DnsHealth) && is_unknown(member).await))
    };
    let suspected = join_all(view.members.iter().map(|member| suspects(member)).collect::<Vec<_>>()).await;
    (0..)
        .zip(suspected)
        .filter(|(_, is)| *is)
        .map(|(index, _)| Action::Member(index, Step::DeletePod))
        .collect()
}

/// Whether it answers three reads in a row, and each of them late. An election delays only one.
async fn is_slow(member: &Member) -> bool {
    let Some(etcd) = member.ip().map(Etcd) else { return false };
    for _ in 0..3 {
        let asked = Instant::now();
        if etcd.roster().await.is_err() || asked.elapsed() < SLOW_READ {
            return false;
        }
    }
    true
}
