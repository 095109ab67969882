//! The API server's audit log: saved whole, and put on record as far as it touches the store.

use std::io;
use std::time::{Duration, UNIX_EPOCH};

use quorate_evidence::{Actor, Change, Event, Nanos};
use serde_json::Value;

use crate::cluster::{AUDIT_LOG, Cluster, Node};
use crate::record::Recorder;
use crate::util::tool;

/// The service accounts in kube-system that delete pods for their owners' sake.
const CONTROLLERS: [&str; 5] = [
    "statefulset-controller",
    "replicaset-controller",
    "replication-controller",
    "daemon-set-controller",
    "generic-garbage-collector",
];

/// The part of a cluster's audit log that belongs to one scenario.
pub struct Audit {
    pub cluster: Cluster,
    namespace: String,
    /// How long each control plane's log was at the start.
    lengths: Vec<u64>,
}

impl Audit {
    pub async fn start(cluster: &Cluster, namespace: &str) -> Result<Self, tool::Error> {
        let mut lengths = Vec::new();
        for node in &cluster.control_planes {
            lengths.push(node.exec(["stat", "--format=%s", AUDIT_LOG]).run().await?.parse().unwrap_or(0));
        }
        Ok(Self { cluster: cluster.clone(), namespace: namespace.to_owned(), lengths })
    }

    /// Copies what the logs have gained into `audit.jsonl`, and records the changes in the store's namespace.
    pub async fn save(&self, recorder: &Recorder) -> io::Result<()> {
        let mut file = recorder.text_file("audit.jsonl")?;
        let operators = &self.cluster.facts.operator_namespaces;
        for (node, length) in self.cluster.control_planes.iter().zip(&self.lengths) {
            let tail = node.exec(["tail", "-c", &format!("+{}", length + 1), AUDIT_LOG]);
            let log = tail.within(Duration::from_secs(20)).run().await.map_err(io::Error::other)?;
            file.append(&format!("{log}\n"))?;

            let zero = zero(node, recorder).await?;
            // The server may have been in the middle of the first line, and of the last.
            let entries = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
            let entries = entries.filter(|entry| entry["objectRef"]["namespace"] == self.namespace);
            entries
                .filter_map(|entry| change(&entry, operators, zero))
                .for_each(|it| recorder.event(Event::Change(it)));
        }
        recorder.event(Event::Audited { operator: !operators.is_empty() });
        Ok(())
    }
}

/// The time on the node's clock, since 1970, at which the run's read zero. A node may be in a virtual machine.
async fn zero(node: &Node, recorder: &Recorder) -> io::Result<Nanos> {
    let printed = node.exec(["date", "+%s%N"]).run().await.map_err(io::Error::other)?;
    Ok(printed.parse::<Nanos>().map_err(io::Error::other)?.saturating_sub(recorder.now()))
}

fn change(entry: &Value, operator_namespaces: &[String], zero: Nanos) -> Option<Change> {
    let (object, user) = (&entry["objectRef"], entry["user"]["username"].as_str()?);
    let resource = object["resource"].as_str().filter(|it| !it.starts_with("endpoint"))?;
    let dry = entry["requestURI"].as_str().is_some_and(|uri| uri.contains("dryRun="));
    entry["responseStatus"]["code"].as_u64().filter(|code| (200..300).contains(code) && !dry)?;
    let verb = match object["subresource"].as_str() {
        Some("eviction") => "evict",
        None | Some("scale") => entry["verb"].as_str()?,
        Some(_) => return None,
    };
    let actor = match user.strip_prefix("system:serviceaccount:").and_then(|account| account.split_once(':'))
    {
        Some(("kube-system", name)) if CONTROLLERS.contains(&name) => Actor::Controller,
        Some(("kube-system", _)) | None => Actor::Other,
        Some((namespace, _)) if operator_namespaces.iter().any(|it| it == namespace) => Actor::Operator,
        Some(_) => Actor::Other,
    };
    let received = humantime::parse_rfc3339(entry["requestReceivedTimestamp"].as_str()?).ok()?;
    let received = Nanos::try_from(received.duration_since(UNIX_EPOCH).ok()?.as_nanos()).ok()?;
    let name = object["name"].as_str().unwrap_or_default();
    let [user, verb, resource, name] = [user, verb, resource, name].map(str::to_owned);
    Some(Change { asked_ns: received.saturating_sub(zero), actor, user, verb, resource, name })
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    fn read(user: &str, subresource: Option<&str>, code: u16) -> Option<Change> {
        let entry = json!({
            "verb": "delete", "user": {"username": user}, "responseStatus": {"code": code},
            "objectRef": {"resource": "pods", "name": "store-0", "subresource": subresource},
            "requestReceivedTimestamp": "1970-01-01T00:00:03.000004Z",
        });
        change(&entry, &["ops".to_owned()], 1_000_000_000)
    }

    #[rstest]
    #[case("system:serviceaccount:ops:manager", Actor::Operator)]
    #[case("system:serviceaccount:ops-two:manager", Actor::Other)]
    #[case("system:serviceaccount:kube-system:statefulset-controller", Actor::Controller)]
    #[case("system:serviceaccount:kube-system:node-controller", Actor::Other)]
    #[case("kubernetes-admin", Actor::Other)]
    fn users_are_told_apart(#[case] user: &str, #[case] actor: Actor) {
        let change = read(user, None, 200).unwrap();
        assert_eq!((change.actor, change.asked_ns), (actor, 2_000_004_000));
    }

    #[test]
    fn only_what_was_carried_out_on_the_object_itself_counts() {
        assert_eq!(read("a", Some("eviction"), 201).unwrap().verb, "evict");
        assert_eq!((read("a", Some("eviction"), 429), read("a", Some("status"), 200)), (None, None));
    }
}
