//! Bringing a used cluster back to how it began, and proving that it is.

use std::collections::BTreeSet;
use std::time::Duration;

use futures::future::try_join_all;
use k8s_openapi::api::core::v1::{Namespace, Node as KubeNode, PersistentVolume, PersistentVolumeClaim, Pod};
use kube::api::{DeleteParams, ListParams};
use kube::{Api, ResourceExt};
use serde_json::Value;
use tokio::time::{Instant, sleep};

use super::{Cluster, Error, Node};
use crate::k8s::views::node_view;
use crate::k8s::{self, during};
use crate::undo::Journal;

/// Marks the namespaces that scenarios run in.
pub const SCENARIO_LABEL: &str = "quorate.test/scenario";

const EMPTYING: Duration = Duration::from_secs(60);

/// Names what faults hold in a node. Both versions of cgroups may be mounted, and groups come and go while this looks.
const HELD: &str = r"
find /sys/fs/cgroup \( -name cgroup.freeze -o -name freezer.state -o -name io.max -o -name '*.write_iops_device' \) \
  -exec grep -lE '^(1|FROZEN|FREEZING)$|^[0-9]+:' {} + 2>/dev/null | sed 's/^/a hold in /'
ls /run | grep '^quorate-fault-'
iptables --wait --table mangle --list-rules | grep quorate-fault-
pgrep -ax quorate | grep -o 'quorate shape'
systemctl is-active --quiet kubelet || echo no kubelet
";

/// Everything that a fault or a scenario could leave behind, a statement each.
pub(super) type Baseline = BTreeSet<String>;

pub(super) async fn survey(cluster: &Cluster) -> Result<Baseline, Error> {
    let mut facts = survey_objects(cluster).await?;
    facts.extend(try_join_all(cluster.nodes().map(survey_node)).await?.into_iter().flatten());
    Ok(facts)
}

/// Undoes leftover faults, removes the scenarios' namespaces, and fails unless that restores `baseline`.
pub(super) async fn restore(cluster: &Cluster, baseline: &Baseline) -> Result<(), Error> {
    Journal::of(cluster).undo_all().await?;
    let namespaces: Api<Namespace> = Api::all(cluster.client.clone());
    let used = namespaces.list(&ListParams::default().labels(SCENARIO_LABEL)).await;
    let used = used.map_err(during("list namespaces"))?;
    for name in used.iter().filter(|it| it.metadata.deletion_timestamp.is_none()).map(ResourceExt::name_any) {
        let deleted = namespaces.delete(&name, &DeleteParams::default()).await;
        deleted.map_err(during(format!("delete the namespace {name}")))?;
        // The namespace's controller would otherwise sit out half of the pods' grace period.
        let pods: Api<Pod> = Api::namespaced(cluster.client.clone(), &name);
        let soon = DeleteParams::default().grace_period(1);
        let emptied = pods.delete_collection(&soon, &ListParams::default()).await;
        emptied.map_err(during(format!("empty {name}")))?;
        // It starts after 5 s, and would go through every kind of object again for each claim that takes a moment.
        let claims: Api<PersistentVolumeClaim> = Api::namespaced(cluster.client.clone(), &name);
        let emptied = claims.delete_collection(&DeleteParams::default(), &ListParams::default()).await;
        emptied.map_err(during(format!("empty {name}")))?;
    }

    // A finalizer that never runs shows here as a namespace or a volume that stays.
    let deadline = Instant::now() + EMPTYING;
    let leaving = |fact: &String| fact.starts_with("scenario namespace ") || fact.starts_with("volume ");
    while Instant::now() < deadline && survey_objects(cluster).await?.difference(baseline).any(leaving) {
        sleep(Duration::from_millis(300)).await;
    }
    let now = survey(cluster).await?;
    match (now.difference(baseline).next(), baseline.difference(&now).next()) {
        (Some(new), _) => Err(Error::Drifted(format!("it has changed: {new}"))),
        (None, Some(lost)) => Err(Error::Drifted(format!("it is no longer so that {lost}"))),
        (None, None) => Ok(()),
    }
}

async fn survey_objects(cluster: &Cluster) -> Result<Baseline, k8s::Error> {
    let client = &cluster.client;
    let mut facts = Baseline::new();
    for node in k8s::list(&Api::<KubeNode>::all(client.clone()), "nodes").await? {
        let view = node_view(&node);
        facts.insert(format!("node {} has Ready={}", view.name, view.ready));
        facts.extend(view.unschedulable.then(|| format!("node {} is cordoned", view.name)));
        facts.extend(view.taints.iter().map(|taint| format!("node {} has the taint {taint}", view.name)));
    }
    for namespace in k8s::list(&Api::<Namespace>::all(client.clone()), "namespaces").await? {
        let whose = if namespace.labels().contains_key(SCENARIO_LABEL) { "scenario " } else { "" };
        facts.insert(format!("{whose}namespace {} exists", namespace.name_any()));
    }
    for volume in k8s::list(&Api::<PersistentVolume>::all(client.clone()), "volumes").await? {
        facts.insert(format!("volume {} exists", volume.name_any()));
    }
    Ok(facts)
}

async fn survey_node(node: &Node) -> Result<Vec<String>, Error> {
    let (held, rules) = tokio::try_join!(
        node.exec(["sh", "-c", HELD]).run(),
        node.exec(["nft", "--json", "--stateless", "list", "ruleset"]).run()
    )?;
    let rules: Value = serde_json::from_str(&rules).map_err(|error| {
        Error::Drifted(format!("the nftables rules of {} cannot be read: {error}", node.0))
    })?;
    let rules = foreign_rules(&rules).map(|rule| format!("the rule {rule}"));
    Ok(held.lines().map(str::to_owned).chain(rules).map(|it| format!("node {} has {it}", node.0)).collect())
}

/// The rules that neither Kubernetes rewrites as Services come and go, nor Docker as a node restarts.
fn foreign_rules(ruleset: &Value) -> impl Iterator<Item = String> + '_ {
    let items = ruleset["nftables"].as_array().into_iter().flatten();
    let rules = items.filter_map(|item| {
        let dropping_chain = item.get("chain").filter(|chain| chain["policy"] == "drop");
        let (it, chain, what) = match (item.get("rule"), dropping_chain) {
            (Some(rule), _) => (rule, &rule["chain"], &rule["expr"]),
            (None, Some(chain)) => (chain, &chain["name"], &chain["policy"]),
            (None, None) => return None,
        };
        Some(format!("{} {} {what}", it["table"].as_str()?, chain.as_str()?))
    });
    let managed = |rule: &String| {
        ["kube-proxy ", "kindnet", "pod-network "].iter().any(|table| rule.starts_with(table))
            || ["KUBE-", "KIND-", "CNI-", "DOCKER_"].iter().any(|chain| rule.contains(chain))
    };
    rules.filter(move |rule| !managed(rule))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_partition_is_noticed_and_a_services_rules_are_not() {
        let rule = |table: &str, chain: &str| json!({"rule": {"table": table, "chain": chain, "handle": 4, "expr": [{"drop": null}]}});
        let ruleset = json!({"nftables": [
            rule("kube-proxy", "services"),
            rule("nat", "KUBE-SVC-X"),
            rule("cut", "forward"),
            {"chain": {"table": "wall", "name": "in", "policy": "drop"}},
            {"chain": {"table": "open", "name": "in", "policy": "accept"}},
        ]});
        assert_eq!(
            foreign_rules(&ruleset).collect::<Vec<_>>(),
            [r#"cut forward [{"drop":null}]"#, r#"wall in "drop""#]
        );
    }
}
