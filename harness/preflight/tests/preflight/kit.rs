//! Small objects to build clusters from, and a way to run the command on them.

use clap::Parser;
use quorate_preflight::{Error, Snapshot, StoreRule, cli};
use serde_json::{Value, json};

pub trait Patch {
    /// Merges maps; anything else replaces.
    fn with(self, patch: Value) -> Value;
}

impl Patch for Value {
    fn with(mut self, patch: Value) -> Value {
        let (true, Value::Object(fields)) = (self.is_object(), &patch) else { return patch };
        for (key, value) in fields {
            self[key] = self[key].take().with(value.clone());
        }
        self
    }
}

pub fn object(api_version: &str, kind: &str, name: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": "ns"}})
}

pub fn owned_by(api_version: &str, kind: &str, name: &str) -> Value {
    json!({"metadata": {"ownerReferences": [{"apiVersion": api_version, "kind": kind, "name": name, "controller": true}]}})
}

/// A ready pod `APP-N` of StatefulSet `APP`, with the label `app=APP`.
pub fn pod(name: &str, node: &str) -> Value {
    let app = name.rsplit_once('-').unwrap().0;
    object("v1", "Pod", name).with(owned_by("apps/v1", "StatefulSet", app)).with(json!({
        "metadata": {"labels": {"app": app}},
        "spec": {"nodeName": node, "containers": [{"name": "main", "image": "pause"}]},
        "status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]},
    }))
}

pub fn unready() -> Value {
    json!({"status": {"conditions": [{"type": "Ready", "status": "False"}]}})
}

pub fn running(name: &str, image: &str) -> Value {
    json!({"spec": {"containers": [{"name": name, "image": image}]}})
}

pub fn labelled(labels: Value) -> Value {
    json!({"metadata": {"labels": labels}})
}

pub fn node(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}})
        .with(labelled(json!({"kubernetes.io/hostname": name, "pool": "main"})))
}

pub fn stateful_set(name: &str, replicas: usize) -> Value {
    object("apps/v1", "StatefulSet", name).with(json!({"spec": {"replicas": replicas}}))
}

/// StatefulSet `db` with one etcd member on each of these nodes, and the nodes `a` to `e`.
pub fn etcd(nodes: &[&str]) -> Vec<Value> {
    let members =
        nodes.iter().enumerate().map(|(n, node)| pod(&format!("db-{n}"), node).with(running("etcd", "etcd")));
    members.chain([stateful_set("db", nodes.len())]).chain(["a", "b", "c", "d", "e"].map(node)).collect()
}

/// Budget `APP` over `app=APP`, with a current status.
pub fn budget(app: &str, spec: Value, expected: u32, healthy: u32, desired: u32) -> Value {
    object("policy/v1", "PodDisruptionBudget", app)
        .with(json!({
            "metadata": {"generation": 1},
            "spec": {"selector": {"matchLabels": {"app": app}}},
            "status": {
                "observedGeneration": 1, "expectedPods": expected, "currentHealthy": healthy,
                "desiredHealthy": desired, "disruptionsAllowed": healthy.saturating_sub(desired),
            },
        }))
        .with(json!({"spec": spec}))
}

#[derive(Parser)]
struct Command {
    #[command(flatten)]
    args: cli::Args,
}

pub fn parse<'a>(words: impl IntoIterator<Item = &'a str>) -> Result<cli::Args, clap::Error> {
    Command::try_parse_from(["preflight"].into_iter().chain(words)).map(|command| command.args)
}

pub fn snapshot(objects: &[Value]) -> Snapshot {
    let mut snapshot = Snapshot::default();
    objects.iter().for_each(|object| snapshot.add(object).unwrap());
    snapshot
}

pub fn text(objects: &[Value], line: &str, rules: &[StoreRule]) -> Result<(u8, String), Error> {
    let mut out = Vec::new();
    let code = cli::run(&parse(line.split(' ')).unwrap(), Some(snapshot(objects)), rules, &mut out)?;
    Ok((code, String::from_utf8(out).unwrap()))
}

pub fn run(objects: &[Value], line: &str) -> Run {
    let (code, out) = text(objects, &format!("{line} -o json"), &StoreRule::known()).unwrap();
    Run { code, json: serde_json::from_str(&out).unwrap() }
}

pub struct Run {
    pub code: u8,
    pub json: Value,
}

impl Run {
    pub fn rows(&self) -> impl Iterator<Item = &Value> {
        self.json["nodes"].as_array().unwrap().iter().flat_map(|node| node["pods"].as_array().unwrap())
    }

    pub fn verdicts(&self) -> Vec<&str> {
        self.rows().map(|row| row["verdict"].as_str().unwrap()).collect()
    }

    pub fn row(&self, name: &str) -> &Value {
        self.rows().find(|row| row["name"] == name).unwrap()
    }

    /// The kinds of the warnings, assumptions aside.
    pub fn warnings(&self) -> Vec<&str> {
        let kinds =
            self.json["warnings"].as_array().unwrap().iter().map(|warning| warning["kind"].as_str().unwrap());
        kinds.filter(|kind| *kind != "assumption").collect()
    }

    pub fn mentions(&self, words: &str) -> bool {
        self.json["warnings"].to_string().contains(words)
    }
}
