//! `run`.

use super::prelude::*;

/// Run a command, which must exit with 0.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Run {
    /// A program and its arguments. No shell reads them.
    #[schemars(length(min = 1))]
    pub command: Vec<String>,
    /// The same, to run at the heal.
    #[schemars(length(min = 1))]
    pub undo: Option<Vec<String>>,
    /// The nodes to run them in. Default: this machine, in the scenario's folder.
    pub node: Option<NodeTarget>,
    /// How long each may take. Default: 60s.
    #[serde(default = "seconds::<60>")]
    pub timeout: Span,
}

impl ActionSpec for Run {
    fn describe(&self) -> String {
        // Its arguments are left out, since they may hold a secret.
        format!("run {}", self.command.first().map_or("", String::as_str))
    }

    fn validate(&self, at: &YamlPath) -> Parsed<Vec<Target>> {
        for (key, words) in [("command", Some(&self.command)), ("undo", self.undo.as_ref())] {
            if words.is_some_and(|words| words.first().is_none_or(String::is_empty)) {
                return Err(at.key(key).error("expected a program, and then its arguments"));
            }
        }
        Ok(self.node.iter().flat_map(|nodes| Target::nodes(at, nodes)).collect())
    }

    fn needs(&self) -> Vec<Need> {
        Vec::from_iter(self.node.is_some().then_some(Need::OwnCluster))
    }

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::RunsCommand]
    }

    fn samples() -> Vec<Sample> {
        Vec::new()
    }
}
