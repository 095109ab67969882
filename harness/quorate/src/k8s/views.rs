//! Kubernetes objects, reduced to what the record keeps. Specs are left out: they can hold passwords.

use std::path::Path;

use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::api::core::v1::{Event, Node, PersistentVolumeClaim, Pod, PodStatus, Probe};
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use kube::ResourceExt;
use quorate_agent::csi::bytes;
use quorate_evidence::{BudgetView, ClaimView, KubeEvent, LeaseView, NodeView, PodView};
use quorate_plan::{KindFile, Members};
use serde_json::json;

/// The Jobs of backups and defragmentations often have the members' labels.
pub fn is_member(pod: &Pod, members: &Members) -> bool {
    members.selector.iter().all(|(key, value)| pod.labels().get(key) == Some(value))
        && pod.owner_references().iter().all(|owner| owner.kind != "Job")
}

pub fn pod_view(pod: &Pod, members: &Members) -> PodView {
    let status = pod.status.clone().unwrap_or_default();
    let mut view = PodView::default();
    view.name = pod.name_any();
    view.uid = pod.uid().unwrap_or_default();
    view.labels = pod.labels().clone();
    view.claim = data_claim(pod, members);
    view.member = is_member(pod, members);
    view.node = pod.spec.as_ref().and_then(|spec| spec.node_name.clone());
    let holding =
        |name: &str| status.conditions.iter().flatten().find(|it| it.type_ == name && it.status == "True");
    view.ready = holding("Ready").is_some();
    let gates = pod.spec.iter().flat_map(|spec| spec.readiness_gates.iter().flatten());
    view.gates = gates.map(|gate| gate.condition_type.clone()).filter(|it| holding(it).is_some()).collect();
    view.gated = pod.spec.iter().flat_map(|spec| spec.readiness_gates.iter().flatten()).next().is_some();
    view.probe_seconds = probe_seconds(pod).unwrap_or(0);
    view.terminating = pod.metadata.deletion_timestamp.is_some();
    view.restarts =
        status.container_statuses.iter().flatten().map(|it| it.restart_count.unsigned_abs()).sum();
    let states = status.container_statuses.iter().flatten().flat_map(|it| [&it.state, &it.last_state]);
    view.oom_killed =
        states.flatten().flat_map(|it| &it.terminated).any(|end| end.reason.as_deref() == Some("OOMKilled"));
    view.problem = problem(&status);
    let controller = pod.owner_references().iter().find(|owner| owner.controller == Some(true));
    view.owner = controller.map(|owner| format!("{}/{}", owner.kind, owner.name));
    view.disruption = holding("DisruptionTarget").and_then(|it| it.reason.clone());
    view.phase = status.phase.unwrap_or_default();
    view.ip = status.pod_ip;
    view
}

/// How long the slowest readiness probe takes to fail. A sidecar may be the one that probes the store.
fn probe_seconds(pod: &Pod) -> Option<u32> {
    let probes = pod.spec.as_ref()?.containers.iter().filter_map(|it| it.readiness_probe.as_ref());
    let time = |probe: &Probe| {
        let [period, failures, timeout] =
            [(probe.period_seconds, 10), (probe.failure_threshold, 3), (probe.timeout_seconds, 1)]
                .map(|(set, stock)| set.map_or(stock, i32::unsigned_abs));
        // A probe that times out holds the next one back.
        period.max(timeout).saturating_mul(failures).saturating_add(timeout)
    };
    probes.map(time).max()
}

/// The claim that is mounted nearest above the data folder.
fn data_claim(pod: &Pod, members: &Members) -> Option<String> {
    let (spec, folder) = (pod.spec.as_ref()?, Path::new(members.data.as_ref()?));
    let mounts = spec.containers.iter().find(|it| it.name == members.container)?.volume_mounts.as_ref()?;
    let mount =
        mounts.iter().filter(|it| folder.starts_with(&it.mount_path)).max_by_key(|it| it.mount_path.len())?;
    let volume = spec.volumes.as_ref()?.iter().find(|it| it.name == mount.name)?;
    Some(volume.persistent_volume_claim.as_ref()?.claim_name.clone())
}

pub fn claim_view(claim: &PersistentVolumeClaim) -> ClaimView {
    let (spec, status) = (claim.spec.clone().unwrap_or_default(), claim.status.clone().unwrap_or_default());
    let mut view = ClaimView::default();
    view.name = claim.name_any();
    view.requested = bytes(spec.resources.as_ref().and_then(|it| it.requests.as_ref()?.get("storage")));
    view.capacity = bytes(status.capacity.as_ref().and_then(|it| it.get("storage")));
    (view.class, view.volume) = (spec.storage_class_name, spec.volume_name);
    // An older resizer sets only the condition.
    let pending = status.conditions.iter().flatten().any(|it| it.type_ == "FileSystemResizePending");
    let stage = status.allocated_resource_statuses.and_then(|mut stages| stages.remove("storage"));
    view.stage = stage.or_else(|| pending.then(|| "NodeResizePending".to_owned()));
    view
}

fn problem(status: &PodStatus) -> Option<String> {
    let said = |reason: &Option<String>, message: &Option<String>| {
        Some([reason.as_deref()?].into_iter().chain(message.as_deref()).collect::<Vec<_>>().join(": "))
    };
    let unscheduled =
        status.conditions.iter().flatten().find(|it| it.type_ == "PodScheduled" && it.status == "False");
    let mut states =
        status.container_statuses.iter().flatten().filter_map(|container| container.state.as_ref());
    unscheduled.and_then(|it| said(&it.reason, &it.message)).or_else(|| {
        states.find_map(|state| match (&state.waiting, &state.terminated) {
            (Some(waiting), _) => said(&waiting.reason, &waiting.message),
            (None, Some(ended)) => Some(format!("exited with code {}", ended.exit_code)),
            (None, None) => None,
        })
    })
}

pub fn node_view(node: &Node) -> NodeView {
    let spec = node.spec.clone().unwrap_or_default();
    let mut conditions = node.status.iter().flat_map(|status| status.conditions.iter().flatten());
    let mut view = NodeView::default();
    view.name = node.name_any();
    view.ready = conditions.find(|it| it.type_ == "Ready").map_or("Unknown", |it| &it.status).to_owned();
    view.unschedulable = spec.unschedulable.unwrap_or(false);
    view.zone = node.labels().get(KindFile::ZONE_LABEL).cloned();
    view.taints =
        spec.taints.iter().flatten().map(|taint| format!("{}:{}", taint.key, taint.effect)).collect();
    view
}

pub fn lease_view(lease: &Lease) -> Option<LeaseView> {
    let spec = lease.spec.as_ref()?;
    let (renewed, seconds) =
        (spec.renew_time.as_ref()?.0.to_string(), spec.lease_duration_seconds?.unsigned_abs());
    Some(LeaseView { node: lease.name_any(), renewed, seconds })
}

pub fn budget_view(budget: &PodDisruptionBudget) -> BudgetView {
    let (spec, status) = (budget.spec.clone().unwrap_or_default(), json!(budget.status));
    let text = |count: IntOrString| match count {
        IntOrString::Int(number) => number.to_string(),
        IntOrString::String(share) => share,
    };
    let number = |field: &str| status[field].as_i64().and_then(|number| number.try_into().ok()).unwrap_or(0);
    let failed = status["conditions"].as_array().into_iter().flatten().any(|it| it["reason"] == "SyncFailed");
    let mut view = BudgetView::default();
    view.name = budget.name_any();
    view.selector = json!(spec.selector);
    view.min_available = spec.min_available.map(text);
    view.max_unavailable = spec.max_unavailable.map(text);
    view.expected = number("expectedPods");
    view.healthy = number("currentHealthy");
    view.desired = number("desiredHealthy");
    view.allowed = number("disruptionsAllowed");
    view.current = !failed && status["observedGeneration"].as_i64() >= budget.metadata.generation;
    view
}

pub fn event_view(event: &Event) -> KubeEvent {
    let about = &event.involved_object;
    let [kind, name] = [&about.kind, &about.name].map(|it| it.as_deref().unwrap_or_default());
    KubeEvent {
        object: format!("{kind}/{name}"),
        reason: event.reason.clone().unwrap_or_default(),
        message: event.message.clone().unwrap_or_default(),
        warning: event.type_.as_deref() == Some("Warning"),
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use rstest::rstest;
    use serde_json::Value;

    use super::*;

    fn budget(selector: Value, status: Value) -> BudgetView {
        let budget = json!({"metadata": {"generation": 2}, "spec": {"selector": selector}, "status": status});
        budget_view(&serde_json::from_value(budget).unwrap())
    }

    #[rstest]
    #[case("store", "StatefulSet", true)]
    #[case("other", "StatefulSet", false)]
    #[case("store", "Job", false)]
    fn a_job_with_the_members_labels_is_no_member(#[case] app: &str, #[case] kind: &str, #[case] is: bool) {
        let members = json!({"selector": {"app": "store"}, "container": "etcd", "port": 2379});
        let owner = json!({"apiVersion": "v1", "kind": kind, "name": "a", "uid": "1"});
        let pod = json!({"metadata": {"labels": {"app": app}, "ownerReferences": [owner]}});
        let view = pod_view(&serde_json::from_value(pod).unwrap(), &serde_json::from_value(members).unwrap());
        assert_eq!(view.member, is);
    }

    #[rstest]
    #[case(json!({"observedGeneration": 2}), true)]
    #[case(json!({"observedGeneration": 1}), false)]
    #[case(json!({"observedGeneration": 2, "conditions": [{"reason": "SyncFailed", "type": "", "status": "", "message": "", "lastTransitionTime": "2026-01-02T03:04:05Z"}]}), false)]
    #[case(json!(null), false)]
    fn a_stale_or_failed_status_is_not_current(#[case] status: Value, #[case] current: bool) {
        assert_eq!(budget(json!({}), status).current, current);
    }

    #[rstest]
    #[case(json!(null), false)]
    #[case(json!({}), true)]
    #[case(json!({"matchLabels": {"app": "other"}}), false)]
    #[case(json!({"matchExpressions": [{"key": "role", "operator": "NotIn", "values": ["x"]}]}), true)]
    #[case(json!({"matchExpressions": [{"key": "app", "operator": "In", "values": ["x", "store"]}]}), true)]
    #[case(json!({"matchExpressions": [{"key": "role", "operator": "Exists"}]}), false)]
    #[case(json!({"matchExpressions": [{"key": "app", "operator": "DoesNotExist"}]}), false)]
    fn selectors_follow_policy_v1(#[case] selector: Value, #[case] covered: bool) {
        assert_eq!(
            budget(selector, json!(null)).selects(&BTreeMap::from([("app".into(), "store".into())])),
            covered
        );
    }
}
