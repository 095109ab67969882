//! Which rows of kubectl's filters and of the Eviction API a case reaches. This only measures coverage.

use quorate_evidence::BudgetView;
use serde_json::{Value, from_value};

use super::generate::Case;
use super::stage::is_ready;

pub const ALL: [&str; 25] = [
    "long terminating",
    "terminating, but not for long",
    "another group's DaemonSet",
    "DaemonSet, finished",
    "DaemonSet missing, forced",
    "DaemonSet missing",
    "DaemonSet",
    "DaemonSet ignored",
    "mirror",
    "emptyDir, finished",
    "emptyDir",
    "emptyDir allowed",
    "no controller, finished",
    "no controller, forced",
    "no controller",
    "controlled",
    "eviction: namespace terminating",
    "eviction: not running",
    "eviction: two budgets",
    "eviction: no budget",
    "eviction: unready, always allowed",
    "eviction: unready, budget met",
    "eviction: status stale",
    "eviction: nothing allowed",
    "eviction: allowed",
];

pub fn covers(budget: &Value, pod: &Value) -> bool {
    let mut view = BudgetView::default();
    view.selector = budget["spec"]["selector"].clone();
    view.selects(&from_value(pod["metadata"]["labels"].clone()).unwrap())
}

/// The rows of the filters that a pod meets, up to the first that skips or refuses it.
pub fn filters(case: &Case, pod: &Value) -> Vec<&'static str> {
    let flag = |name: &str| case.flags.iter().any(|flag| flag == name);
    let (metadata, finished) =
        (&pod["metadata"], ["Succeeded", "Failed"].iter().any(|it| pod["status"]["phase"] == *it));
    let controller =
        metadata["ownerReferences"].as_array().into_iter().flatten().find(|it| it["controller"] == true);
    let daemon = controller.filter(|owner| owner["kind"] == "DaemonSet").map(|owner| match owner {
        _ if owner["apiVersion"] != "apps/v1" => ("another group's DaemonSet", true),
        _ if finished => ("DaemonSet, finished", true),
        _ if owner["name"] == "gone" && flag("--force") => ("DaemonSet missing, forced", true),
        _ if owner["name"] == "gone" => ("DaemonSet missing", false),
        _ if flag("--ignore-daemonsets") => ("DaemonSet ignored", false),
        _ => ("DaemonSet", false),
    });
    let chain = [
        metadata["deletionTimestamp"].is_string().then(|| match flag("--skip-wait-for-delete-timeout=1") {
            true => ("long terminating", false),
            false => ("terminating, but not for long", true),
        }),
        daemon,
        metadata["annotations"]["kubernetes.io/config.mirror"].is_string().then_some(("mirror", false)),
        pod["spec"]["volumes"][0]["emptyDir"].is_object().then(|| {
            match (finished, flag("--delete-emptydir-data")) {
                (true, _) => ("emptyDir, finished", true),
                (_, true) => ("emptyDir allowed", true),
                _ => ("emptyDir", false),
            }
        }),
        Some(match (controller, finished, flag("--force")) {
            (Some(_), ..) => ("controlled", true),
            (_, true, _) => ("no controller, finished", true),
            (.., true) => ("no controller, forced", true),
            _ => ("no controller", false),
        }),
    ];
    let mut open = true;
    chain
        .into_iter()
        .flatten()
        .take_while(|(_, passes)| std::mem::replace(&mut open, *passes))
        .map(|it| it.0)
        .collect()
}

/// The row that decides the eviction of a pod.
pub fn eviction(case: &Case, pod: &Value, budgets: &[&Value]) -> &'static str {
    let over: Vec<&&Value> = budgets.iter().filter(|budget| covers(budget, pod)).collect();
    let count = |field: &str| over[0]["status"][field].as_i64().unwrap_or(0);
    match over[..] {
        _ if case.namespace_terminates => "eviction: namespace terminating",
        _ if pod["status"]["phase"] != "Running" || pod["metadata"]["deletionTimestamp"].is_string() => {
            "eviction: not running"
        }
        [_, _, ..] => "eviction: two budgets",
        [] => "eviction: no budget",
        [it] if !is_ready(pod) && it["spec"]["unhealthyPodEvictionPolicy"] == "AlwaysAllow" => {
            "eviction: unready, always allowed"
        }
        _ if !is_ready(pod) && (1..=count("currentHealthy")).contains(&count("desiredHealthy")) => {
            "eviction: unready, budget met"
        }
        _ if count("observedGeneration") == 0 => "eviction: status stale",
        _ if count("disruptionsAllowed") == 0 => "eviction: nothing allowed",
        _ => "eviction: allowed",
    }
}
