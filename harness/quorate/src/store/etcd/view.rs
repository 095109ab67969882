//! Asking a member what it knows of its cluster.

use std::time::Duration;

use etcd_client::Client;
use http_body_util::Full;
use hyper::Request;
use hyper::header::HOST;
use quorate_evidence::{MemberView, Outcome};

use super::answer;
use crate::store::http::Http;
use crate::store::{Failure, Route, SENTINEL};

pub(super) const VIEW_TIMEOUT: Duration = Duration::from_secs(1);

/// Also gives the reason for which it did not serve.
pub(super) async fn ask(client: &Client) -> Result<(MemberView, Option<Failure>), Failure> {
    let [mut one, mut two, mut three] = [(); 3].map(|()| client.clone());
    let (status, list, read) = tokio::join!(
        answer(VIEW_TIMEOUT, one.status()),
        answer(VIEW_TIMEOUT, two.member_list()),
        answer(VIEW_TIMEOUT, three.get(SENTINEL, None)),
    );
    let status = status?;
    let no_header = || Failure { outcome: Outcome::Unknown, cause: "its status has no header".to_owned() };
    let header = status.header().ok_or_else(no_header)?;
    let mut view = MemberView::default();
    view.cluster = hex(header.cluster_id());
    view.id = hex(header.member_id());
    match list {
        // A learner refuses to list the members.
        Err(_) if status.is_learner() => view.learners.push(view.id.clone()),
        list => {
            for member in list?.members() {
                if member.is_learner() { &mut view.learners } else { &mut view.voters }
                    .push(hex(member.id()));
            }
        }
    }
    view.voters.sort();
    view.learners.sort();
    view.leader = (status.leader() != 0).then(|| hex(status.leader()));
    view.term = status.raft_term();
    view.committed = status.raft_index();
    view.applied = status.raft_applied_index();
    view.serving = read.is_ok();
    view.sentinel = read.as_ref().is_ok_and(|answer| !answer.kvs().is_empty());
    let alarms = status.errors().iter().filter(|it| *it != "etcdserver: no leader");
    view.alarms = alarms.map(|it| it.trim().to_owned()).collect();
    view.version = format!("etcd {}", status.version());
    Ok((view, read.err()))
}

/// What a member tells with no login: who it is, and whether it is a learner.
pub(super) async fn from_metrics(route: &Route) -> Result<MemberView, String> {
    let request = Request::get("/metrics").header(HOST, route.address.to_string()).body(Full::default());
    let answer = Http::new(route.clone()).send(request.map_err(|it| it.to_string())?, VIEW_TIMEOUT).await;
    let metrics = String::from_utf8_lossy(&answer.map_err(|failure| failure.cause)?.1).into_owned();
    let label = |start: &str| metrics.lines().find_map(|line| line.strip_prefix(start)?.split('"').nth(1));
    let mut view = MemberView::default();
    view.id = label("etcd_server_id{").ok_or("it is alive, but cannot log anyone in")?.to_owned();
    view.version = format!("etcd {}", label("etcd_server_version{").unwrap_or_default());
    view.learners
        .extend(metrics.lines().any(|line| line == "etcd_server_is_learner 1").then(|| view.id.clone()));
    Ok(view)
}

/// As etcd's logs and etcdctl print it.
fn hex(id: u64) -> String {
    format!("{id:x}")
}
