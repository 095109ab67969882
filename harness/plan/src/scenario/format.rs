//! A scenario as it is written. The comments on these types are what editors show.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{NodeTarget, Reads, Role, Settled, Storage, Trait};
use crate::checks::Checks;
use crate::scalars::{Name, Size, Span, Words};

/// The keys that say what a step does. A step has exactly one, but `outage` also takes `steps`.
pub(super) const ACTIONS: [&str; 14] = [
    "drain",
    "node-replace",
    "pod-kill",
    "data-wipe",
    "partition",
    "scale",
    "rollout",
    "upgrade",
    "hold",
    "settle",
    "heal",
    "steps",
    "parallel",
    "outage",
];

/// A quorate scenario: what is done to a store, whichever operator runs it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Scenario {
    /// The version of this format.
    #[serde(rename = "version")]
    #[schemars(extend("const" = 1))]
    _version: u32,
    /// The name in reports, and of the folder of results.
    pub name: Name,
    /// What happens, in a sentence or two.
    #[serde(default)]
    pub about: String,
    /// The suites that the scenario belongs to.
    #[serde(default)]
    pub suites: Vec<Name>,
    /// What a profile must have. With any other, the scenario is skipped.
    #[serde(default)]
    pub needs: Vec<Trait>,
    /// A built-in kind file, or a path from this file's folder. Default: three-workers.
    pub cluster: Option<String>,
    /// The store to create.
    #[serde(default)]
    pub store: Store,
    /// The limit on all the steps together. Default: 10m.
    pub deadline: Option<Span>,
    /// What to do, in order.
    #[schemars(length(min = 1))]
    pub steps: Vec<Step>,
    #[serde(default)]
    pub checks: Checks,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Store {
    /// How many members. Default: 3.
    #[schemars(range(min = 1, max = 9))]
    pub members: Option<u32>,
    /// Where members keep their data. Default: persistent.
    pub storage: Option<Storage>,
    /// How much data to write before the first step, at most 1GiB. Default: none.
    pub preload: Option<Size>,
    /// How the contended keys are read. Default: consensus.
    pub reads: Option<Reads>,
}

/// One action.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(transform = one_action)]
pub(super) struct Step {
    /// Cordon nodes and evict their pods, as kubectl does. They stay cordoned until a heal.
    pub drain: Option<Drain>,
    /// Kill members' processes and delete their pods.
    pub pod_kill: Option<Strike>,
    /// Drain nodes, delete them, and join fresh ones in their place.
    pub node_replace: Option<NodeReplace>,
    /// Empty members' data folders and kill their processes. Their pods stay.
    pub data_wipe: Option<Strike>,
    /// Cut members off from every other member until a heal.
    pub partition: Option<Strike>,
    /// Ask for another number of members.
    pub scale: Option<Scale>,
    /// Have the operator restart every member.
    pub rollout: Option<Timed>,
    /// Go from the release of `--from` to that of `--set`.
    pub upgrade: Option<Timed>,
    /// Leave things as they are for this long.
    pub hold: Option<Span>,
    /// Wait until all of these hold.
    #[schemars(length(min = 1))]
    pub settle: Option<Vec<Settled>>,
    /// With `settle`: how long to wait. Default: 2m.
    pub timeout: Option<Span>,
    /// Undo the faults that are held.
    pub heal: Option<Heal>,
    /// Steps to run in order.
    #[schemars(length(min = 1))]
    pub steps: Option<Vec<Step>>,
    /// With `steps`: how many times to run them. Default: 1.
    #[schemars(range(min = 1, max = 1000))]
    pub repeat: Option<u32>,
    /// Steps to run at the same time.
    #[schemars(length(min = 1))]
    pub parallel: Option<Vec<Step>>,
    /// With `steps`: why the store is expected to be down during them.
    pub outage: Option<Words>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Drain {
    /// The nodes to drain, one after another.
    pub node: NodeTarget,
    /// How long the drain may take. Default: 60s.
    pub timeout: Option<Span>,
    /// Whether a disruption budget may hold the drain back until the timeout. Default: false.
    pub may_block: Option<bool>,
    /// Evict pods that have no controller. Default: false.
    pub force: Option<bool>,
    /// Pass over the pods of DaemonSets. Default: true.
    pub ignore_daemonsets: Option<bool>,
    /// Evict pods that have emptyDir volumes. Default: true.
    pub delete_emptydir_data: Option<bool>,
    /// How long pods get to stop. Default: each pod's own period.
    pub grace_period: Option<Span>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Strike {
    /// The members to strike.
    pub member: Role,
    /// How long the fault may take to take hold. Default: 30s.
    pub timeout: Option<Span>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct NodeReplace {
    /// The nodes to replace.
    pub node: NodeTarget,
    /// How many replacements may overlap. Default: 1.
    #[schemars(range(min = 1))]
    pub at_once: Option<u32>,
    /// How long each node's drain may take. Default: 3m.
    pub timeout: Option<Span>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Scale {
    /// The new size.
    #[schemars(range(min = 1, max = 9))]
    pub members: u32,
    /// End the step as soon as there are this many voters. Default: wait until the new size is healthy.
    pub until_voters: Option<u32>,
    /// How long to wait. Default: 3m.
    pub timeout: Option<Span>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Timed {
    /// How long it may take. Default: 5m.
    pub timeout: Option<Span>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Heal {
    /// Every fault that is held.
    All,
}

fn one_action(schema: &mut Schema) {
    let actions = ACTIONS.iter().filter(|action| **action != "outage");
    schema.insert("oneOf".into(), actions.map(|action| json!({"required": [action]})).collect());
    schema.insert(
        "dependencies".into(),
        json!({"outage": ["steps"], "repeat": ["steps"], "timeout": ["settle"]}),
    );
}

/// schemars lets an optional key be null, which the reader refuses.
fn without_null(schema: &mut Schema) {
    if let Some(Value::Array(types)) = schema.get_mut("type") {
        types.retain(|name| name != "null");
        if let [only] = types.as_slice() {
            let only = only.clone();
            schema.insert("type".into(), only);
        }
    }
    if let Some(Value::Array(options)) = schema.get_mut("anyOf") {
        options.retain(|option| option["type"] != "null");
    }
    // Nor do editors know Rust's integer formats.
    schema.remove("format");
    schema.remove("default");
}

/// The JSON Schema of scenario files, for editors.
pub fn scenario_schema() -> String {
    let settings = SchemaSettings::draft07().with_transform(RecursiveTransform(without_null));
    let mut schema = settings.into_generator().into_root_schema_for::<Scenario>().to_value();
    // The order must not depend on which features of serde_json other crates turn on.
    schema.sort_all_objects();
    format!("{schema:#}\n")
}
