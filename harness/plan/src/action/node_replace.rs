//! `node-replace`.

use super::prelude::*;

/// Drain nodes, delete them, and join fresh ones in their place.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct NodeReplace {
    /// The nodes to replace.
    pub node: NodeTarget,
    /// How many replacements may overlap. Default: 1.
    #[schemars(range(min = 1))]
    pub at_once: Option<u32>,
    /// How long each node's drain may take. Default: 3m.
    #[serde(default = "seconds::<180>")]
    pub timeout: Span,
}

impl ActionSpec for NodeReplace {
    fn describe(&self) -> String {
        match self.at_once {
            None | Some(1) => format!("replace {}", self.node),
            Some(count) => format!("replace {}, {count} at once", self.node),
        }
    }

    fn validate(&self, at: &YamlPath) -> Parsed<Vec<Target>> {
        if self.at_once == Some(0) {
            return Err(at.key("at-once").error("`at-once` must be at least 1").suggest("at-once: 1"));
        }
        Ok(Target::nodes(at, &self.node))
    }

    fn needs(&self) -> Vec<Need> {
        vec![Need::OwnCluster]
    }

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::ReplacesNodes]
    }

    fn samples() -> Vec<Sample> {
        vec![Sample::taking(1, Sample::ONE, |role| json!({"node": {"hosting": role}}))]
    }
}
