//! A scenario as it is written. The comments on these types are what editors show.

use std::collections::BTreeMap;

use quorate_evidence::statements::could_hold;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{ProfileFeature, Reads, Settled, Storage, Timings};
use crate::action::{self, FaultSpec};
use crate::checks::Checks;
use crate::scalars::{Capacity, Name, Reason, Size, Span, Words, seconds};
use crate::yaml::{Parsed, YamlPath};
use crate::{ObjectRef, with_faults};

/// The keys that say what a step does. A step has exactly one, but those of [`AROUND_STEPS`] also take `steps`.
pub(super) fn actions() -> Vec<&'static str> {
    [FaultSpec::KEYS, &["reclaim", "hold", "settle", "heal", "steps", "parallel"], &AROUND_STEPS].concat()
}

pub(super) const AROUND_STEPS: [&str; 3] = ["outage", "when", "while"];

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
    /// Words for `--tag` to choose it by, beside its suites and the names of its faults.
    #[serde(default)]
    pub tags: Vec<Name>,
    /// What a profile must have. With any other, the scenario is skipped.
    #[serde(default)]
    pub needs: Vec<ProfileFeature>,
    /// A built-in kind file, or a path from this file's folder. Default: three-workers.
    pub cluster: Option<String>,
    /// How fast that cluster gives a node up. `--stock-timings` overrides it. Default: stock.
    #[serde(default)]
    pub timings: Timings,
    /// The store to create.
    #[serde(default)]
    pub store: Store,
    /// The limit on all the steps together. Default: 15m.
    pub deadline: Option<Span>,
    /// What to do, in order.
    #[schemars(length(min = 1))]
    pub steps: Vec<Step>,
    /// How the objects in the store's namespace must end.
    #[serde(rename = "end-state")]
    pub end_state: Option<EndState>,
    #[serde(default)]
    pub checks: Checks,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct EndState {
    /// How often each statement holds, such as `Pod store-*: 3` or `StatefulSet store /spec/replicas = 3: 1`.
    has: BTreeMap<String, u32>,
    /// No other statement may hold, but of these kinds, objects and fields. Default: any may.
    nothing_else_but: Option<Vec<String>>,
}

impl EndState {
    /// A statement that nothing can make would pass with a count of 0, whatever happens. With another it fails in plain sight.
    pub fn read(self) -> Parsed<quorate_evidence::EndState> {
        let at = YamlPath::ROOT.key("end-state").key("has");
        match self.has.iter().find(|(statement, count)| **count == 0 && !could_hold(statement)) {
            Some((it, _)) => Err(at.key(it).error("no object can make this statement").on_key().help(
                "write `Kind name` or `Kind name /pointer = JSON`, with `*` for numbers in names, of a kind and a field that are compared",
            )),
            None if self.has.is_empty() => Err(at.error("expected at least one statement")),
            None => Ok(quorate_evidence::EndState {
                has: self.has,
                nothing_else_but: self.nothing_else_but.map(FromIterator::from_iter),
            }),
        }
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Store {
    /// How many members. Default: 3.
    #[schemars(range(min = 1, max = 9))]
    pub members: Option<u32>,
    /// Where members keep their data. Default: persistent.
    pub storage: Option<Storage>,
    /// The storage class of their volumes. quorate brings quorate-online, quorate-offline, quorate-fixed and
    /// quorate-pinned. Default: the cluster's.
    pub class: Option<Words>,
    /// The size of each volume. Default: 1Gi.
    pub volume: Option<Capacity>,
    /// The store's own limit on its data. Default: the store's.
    pub quota: Option<Capacity>,
    /// How much data to write before the first step, at most 1GiB. Default: none.
    pub preload: Option<Size>,
    /// How the contended keys are read. Default: consensus.
    pub reads: Option<Reads>,
}

macro_rules! define_step {
    ($($key:literal $module:ident $spec:ident,)*) => {
        /// One action.
        #[derive(Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields, rename_all = "kebab-case")]
        #[schemars(transform = one_action)]
        pub(super) struct Step {
            $(pub $module: Option<action::$spec>,)*
            /// Compact and defragment the store, and clear its alarm.
            pub reclaim: Option<Reclaim>,
            /// Leave things as they are for this long.
            pub hold: Option<Span>,
            /// Wait until all of these hold.
            #[schemars(length(min = 1))]
            pub settle: Option<Vec<Settled>>,
            /// With `settle` or `when`: how long to wait. Default: 2m, or for `settle` a longer `converges.within`.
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
            pub outage: Option<Reason>,
            /// With `steps`: what sets them off.
            pub when: Option<When>,
            /// With `steps`: faults to start before them and to heal after them.
            #[serde(rename = "while")]
            #[schemars(length(min = 1))]
            pub holding: Option<Vec<Step>>,
        }

        impl Step {
            pub fn faults(&self) -> Vec<FaultSpec> {
                [$(self.$module.clone().map(FaultSpec::$spec)),*].into_iter().flatten().collect()
            }
        }
    };
}

with_faults!(define_step);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Reclaim {
    /// How long it may take. Default: 5m.
    #[serde(default = "seconds::<300>")]
    pub timeout: Span,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Heal {
    /// Every fault that is held.
    All,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct When {
    /// A state of the store or the cluster. Give this alone, or a condition of an object.
    pub state: Option<Settled>,
    /// The object to watch. Default: the store's resource.
    pub object: Option<ObjectRef>,
    /// A JSON pointer into it.
    pub field: Option<String>,
    /// The value that `field` must have.
    pub equals: Option<Value>,
    /// The type of a condition that must be true.
    pub condition: Option<Words>,
    /// The reason that `condition` must have.
    pub reason: Option<Words>,
}

fn one_action(schema: &mut Schema) {
    let actions = actions().into_iter().filter(|action| !AROUND_STEPS.contains(action));
    schema.insert("oneOf".into(), actions.map(|action| json!({"required": [action]})).collect());
    schema.insert(
        "dependencies".into(),
        json!({
            "outage": ["steps"], "repeat": ["steps"], "when": ["steps"], "while": ["steps"],
            "timeout": {"anyOf": [{"required": ["settle"]}, {"required": ["when"]}]},
        }),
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
