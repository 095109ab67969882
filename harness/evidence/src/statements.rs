//! Objects as statements that hold in every run that ends in the same state.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

const TIME: &str = r"\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-][\d:]+)";

/// What is made up anew in each run: the names of nodes, times, addresses, IDs and hashes, and in a name each number
/// and each suffix in the alphabet that Kubernetes generates them from.
const CHANCE: [(&str, &str); 4] = [
    (r"quorate-[0-9a-f]{8}-(worker|control-plane)\d*", "$$node"),
    (TIME, "*"),
    (r"\b\d{1,3}(\.\d{1,3}){3}\b|\b[0-9a-f]{8,}((-[0-9a-f]{4}){3}-[0-9a-f]{12})?\b", "*"),
    (r"-(\d+|[bcdfghjklmnpqrstvwxz2456789]{5,10})\b", "-*"),
];

/// Keys of the metadata and the status that tell of an object's past, or that Kubernetes keeps for itself.
const BOOKKEEPING: &str = r"^/(metadata|status)(/.*)?/(managedFields|resourceVersion|generation|observedGeneration|creationTimestamp|uid|message|(pv|volume|volume\.beta|deployment)\.kubernetes\.io~1[^/]*)(/|$)";

/// Kubernetes' kinds that follow from other objects, or keep their history. They have no statements.
pub const DERIVED: [&str; 7] =
    ["Event", "Endpoints", "EndpointSlice", "Lease", "ControllerRevision", "ReplicaSet", "PodMetrics"];
/// Its other kinds that have a status, as far as a store is made of them.
const BUILT_IN: [&str; 9] = [
    "Pod",
    "PersistentVolumeClaim",
    "Service",
    "StatefulSet",
    "Deployment",
    "DaemonSet",
    "Job",
    "CronJob",
    "PodDisruptionBudget",
];

/// Text from the store's namespace, with `*` for whatever chance has put into it.
pub fn fold(text: &str, namespace: &str) -> String {
    static RULES: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
        CHANCE.iter().filter_map(|(from, to)| Some((Regex::new(from).ok()?, *to))).collect()
    });
    RULES.iter().fold(text.replace(namespace, "$namespace"), |text, (from, to)| {
        from.replace_all(&text, *to).into_owned()
    })
}

/// Each value in an object as JSON, with its pointer. An item of a list goes by its name or type, or else by the list's
/// own pointer, since the order of a list often depends on its history. Equal values all count, or the number of
/// times in a list would depend on whether two fell into one second.
pub fn fields(object: &Value) -> Vec<(String, String)> {
    fn walk(value: &Value, at: &str, found: &mut Vec<(String, String)>) {
        let under = |key: &str| format!("{at}/{}", key.replace('~', "~0").replace('/', "~1"));
        match value {
            _ if value.is_null() || is_bookkeeping(at) => {}
            Value::Object(entries) => entries.iter().for_each(|(key, value)| walk(value, &under(key), found)),
            Value::Array(items) => {
                for item in items {
                    let key = item["name"].as_str().or(item["type"].as_str());
                    walk(item, &key.map_or_else(|| at.to_owned(), under), found);
                }
            }
            other => found.push((at.to_owned(), other.to_string())),
        }
    }
    let mut found = Vec::new();
    walk(object, "", &mut found);
    found.sort();
    found
}

fn is_bookkeeping(pointer: &str) -> bool {
    static RULE: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(BOOKKEEPING).ok());
    RULE.as_ref().is_some_and(|it| it.is_match(pointer))
}

fn is_time(json: &str) -> bool {
    static RULE: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(&format!("^\"{TIME}\"$")).ok());
    RULE.as_ref().is_some_and(|it| it.is_match(json))
}

/// One statement for the object, and one for each field that an operator answers for.
pub fn statements(kind: &str, is_custom: bool, object: &Value, namespace: &str) -> Vec<String> {
    let name = format!("{kind} {}", fold(object["metadata"]["name"].as_str().unwrap_or_default(), namespace));
    let state = |(pointer, value): (String, String)| {
        Some(format!("{name} {}", field(kind, is_custom, &pointer, &value, namespace)?))
    };
    fields(object).into_iter().filter_map(state).chain([name.clone()]).collect()
}

fn field(kind: &str, is_custom: bool, pointer: &str, value: &str, namespace: &str) -> Option<String> {
    let value = match (kind, &pointer.split('/').skip(1).collect::<Vec<_>>()[..]) {
        (_, ["kind" | "apiVersion"] | ["metadata", "name" | "namespace"]) => return None,
        (_, ["status", ..]) if !is_custom => return None,
        // Whether a step of the work has a time tells only whether the operator happened to see it.
        (_, ["status", _, _, ..]) if is_time(value) => return None,
        ("Secret", ["data", ..] | ["metadata", "annotations", ..]) => "\"*\"",
        // The rest tells how a member was last started, which depends on whom each fault has hit.
        ("Pod", ["metadata", "annotations", ..]) => return None,
        (
            "Pod",
            ["metadata", ..] | ["spec", "volumes", ..] | ["spec", "containers", _, "image" | "resources", ..],
        ) => value,
        ("Pod", _) => return None,
        _ => value,
    };
    let value = match serde_json::from_str(value).ok()? {
        Value::String(text) => fold(&text, namespace).into(),
        Value::Null | Value::Array(_) | Value::Object(_) => return None,
        other => other,
    };
    Some(format!("{} = {value}", fold(pointer, namespace)))
}

/// Whether any object could ever make this statement.
pub fn could_hold(statement: &str) -> bool {
    const ANY: &str = "$namespace";
    let (object, rest) =
        statement.find(" /").map_or((statement, None), |at| (&statement[..at], Some(&statement[at + 1..])));
    let Some((kind, name)) = object.split_once(' ') else { return false };
    let is_made = |rest: &str| {
        let (pointer, value) = rest.split_once(" = ").filter(|(pointer, _)| !is_bookkeeping(pointer))?;
        field(kind, !BUILT_IN.contains(&kind), pointer, value, ANY).filter(|made| made == rest)
    };
    kind.starts_with(char::is_uppercase)
        && !DERIVED.contains(&kind)
        && !name.is_empty()
        && !name.contains(' ')
        && fold(name, ANY) == name
        && rest.is_none_or(|it| is_made(it).is_some())
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    #[rstest]
    #[case("data-store-12", "data-store-*")]
    #[case("store-x7k2q.store.quorate-12ab34.svc:2379", "store-*.store.$namespace.svc:2379")]
    #[case("store-2=http://10.96.3.4:2380", "store-*=http://*:2380")]
    #[case("pvc-0a1b2c3d-1111-2222-3333-444455556666", "pvc-*")]
    #[case("quorate-05f9972f-worker3 at 2026-01-02T03:04:05Z", "$node at *")]
    #[case("store-client etcd:v3.5.16 512Mi", "store-client etcd:v3.5.16 512Mi")]
    fn only_what_chance_decides_is_folded(#[case] text: &str, #[case] folded: &str) {
        assert_eq!(fold(text, "quorate-12ab34"), folded);
    }

    #[test]
    fn conditions_go_by_their_type_and_only_a_custom_status_counts() {
        let condition =
            json!({"type": "Ready", "status": "True", "message": "for 3 s", "observedGeneration": 4});
        let object = json!({"metadata": {"name": "s-1", "uid": "u"}, "spec": {"a/b": 123456789}, "status": {"conditions": [condition]}});
        let ready = ["status = \"True\"", "type = \"Ready\""]
            .map(|it| format!("S s-* /status/conditions/Ready/{it}"));
        assert_eq!(
            statements("S", true, &object, "quorate-12ab34"),
            ["S s-* /spec/a~1b = 123456789", &ready[0], &ready[1], "S s-*"]
        );
        assert_eq!(statements("S", false, &object, "quorate-12ab34").len(), 2);
    }

    #[rstest]
    #[case::in_one_second(json!({"end": "2026-01-02T03:04:05Z"}), json!({"end": "2026-01-02T03:04:06Z"}), true)]
    #[case::never_seen_to_start(json!({"start": "2026-01-02T03:04:00Z"}), json!({}), true)]
    #[case::on_one_node(json!({"node": "quorate-05f9972f-worker"}), json!({"node": "quorate-05f9972f-worker2"}), true)]
    #[case::in_another_state(json!({"state": "Done"}), json!({"state": "Pending"}), false)]
    #[case::one_item_short(json!({"state": "Done"}), json!(null), false)]
    fn the_items_of_a_status_differ_by_their_state_and_not_by_chance(
        #[case] usual: Value,
        #[case] other: Value,
        #[case] is_same: bool,
    ) {
        let [one, two] = [&usual, &other].map(|last| {
            let object = json!({"metadata": {"name": "r"}, "status": {"steps": [usual, last]}});
            statements("R", true, &object, "quorate-12ab34")
        });
        assert_eq!(one == two, is_same, "{one:?} {two:?}");
    }

    #[test]
    fn a_time_directly_in_the_status_must_be_there() {
        let object = json!({"metadata": {"name": "r"}, "status": {"completed": "2026-01-02T03:04:05Z"}});
        assert_eq!(statements("R", true, &object, "quorate-12ab34")[0], r#"R r /status/completed = "*""#);
    }

    #[test]
    fn data_is_compared_whatever_its_keys_and_folded_on_each_of_its_lines() {
        let map = json!({"metadata": {"name": "m"}, "data": {"message": "a\n10.244.1.5"}});
        assert_eq!(
            statements("ConfigMap", false, &map, "quorate-12ab34")[0],
            r#"ConfigMap m /data/message = "a\n*""#
        );
    }

    #[rstest]
    #[case("PersistentVolumeClaim data-store-*", true)]
    #[case("Store s /status/phase = \"Failed\"", true)]
    #[case("Store s /spec/quota = 123456789", true)]
    #[case("PersistentVolumeClaim data-store-4", false)]
    #[case("ReplicaSet x-*", false)]
    #[case("pods/store", false)]
    #[case("Pod p /status/phase = \"Failed\"", false)]
    #[case("Store s /spec/peer = \"10.0.0.1\"", false)]
    #[case("Store s /status/message = \"x\"", false)]
    #[case("Store s /spec/list = []", false)]
    #[case("Store s /spec/a = word", false)]
    fn a_statement_that_no_object_makes_is_noticed(#[case] statement: &str, #[case] could: bool) {
        assert_eq!(could_hold(statement), could);
    }

    #[test]
    fn a_secret_shows_only_its_keys() {
        let secret = json!({"metadata": {"name": "s", "annotations": {"applied": "c2VjcmV0"}}, "data": {"key": "c2VjcmV0"}});
        let all = statements("Secret", false, &secret, "quorate-12ab34").join("\n");
        assert!(all.contains("/data/key") && !all.contains("c2VjcmV0"), "{all}");
    }
}
