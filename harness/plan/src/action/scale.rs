//! `scale`.

use super::prelude::*;

/// Ask for another number of members.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Scale {
    /// The new size. After 0, a later step must scale up again.
    #[schemars(range(min = 0, max = 9))]
    pub members: u32,
    /// End the step as soon as there are this many voters. Default: wait until the new size is healthy.
    pub until_voters: Option<u32>,
    /// How long to wait. Default: 3m.
    #[serde(default = "seconds::<180>")]
    pub timeout: Span,
}

impl ActionSpec for Scale {
    fn describe(&self) -> String {
        format!("scale to {}", self.members)
    }

    fn validate(&self, at: &YamlPath) -> Parsed<Vec<Target>> {
        Ok(vec![Target::Size(at.clone(), self.members, self.until_voters)])
    }

    fn needs(&self) -> Vec<Need> {
        vec![Need::SizeField]
    }

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn samples() -> Vec<Sample> {
        [1, 3, 5, 7, 9].map(|members| Sample::taking_none(1, json!({"members": members}))).to_vec()
    }
}
