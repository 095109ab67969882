//! `partition`.

use super::prelude::*;

/// Cut members off from their peers, or nodes from the API server, until a heal.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Partition {
    /// The members to cut off. Give this or `node`.
    pub member: Option<Role>,
    /// The nodes to cut off, or whose members to cut off.
    pub node: Option<NodeTarget>,
    /// What they lose. Default: peers.
    #[serde(default)]
    pub from: PartitionFrom,
    /// From peers: which connections break. Default: both.
    pub direction: Option<Direction>,
    /// How long the fault may take to take hold. Default: 60s.
    #[serde(default = "seconds::<60>")]
    pub timeout: Span,
}

/// What is on the other side of a partition.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum PartitionFrom {
    /// The other members.
    #[default]
    Peers,
    /// The API server.
    ApiServer,
}

/// Which connections a partition breaks, by who opened them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Direction {
    /// All of them.
    #[default]
    Both,
    /// Those that peers open to the members.
    Inbound,
    /// Those that the members open to peers.
    Outbound,
}

impl ActionSpec for Partition {
    fn describe(&self) -> String {
        let whom = match (&self.node, self.from) {
            (Some(nodes), PartitionFrom::ApiServer) => return format!("cut off {nodes} from the API server"),
            (Some(nodes), PartitionFrom::Peers) => format!("the members on {nodes}"),
            (None, _) => self.member.map(|role| role.to_string()).unwrap_or_default(),
        };
        match self.direction.unwrap_or_default() {
            Direction::Both => format!("cut off {whom}"),
            Direction::Inbound => format!("cut connections to {whom}"),
            Direction::Outbound => format!("cut connections from {whom}"),
        }
    }

    fn validate(&self, at: &YamlPath) -> Parsed<Vec<Target>> {
        match (self.member, &self.node, self.from) {
            (Some(role), None, PartitionFrom::Peers) => Ok(vec![Target::members(at, role)]),
            (None, Some(_), PartitionFrom::ApiServer) if self.direction.is_some() => {
                Err(at.key("direction").error("a cut from the API server has no direction").on_key())
            }
            (None, Some(nodes), _) => Ok(Target::nodes(at, nodes)),
            (Some(_), None, PartitionFrom::ApiServer) => Err(at
                .key("member")
                .error("it is nodes that are cut off from the API server")
                .on_key()
                .help("write `node: {hosting: ROLE}`")),
            _ => Err(at.error("expected exactly one of `member` and `node`")),
        }
    }

    fn needs(&self) -> Vec<Need> {
        match self.from {
            PartitionFrom::Peers => vec![Need::OwnCluster],
            PartitionFrom::ApiServer => vec![Need::OwnCluster, Need::NodeController],
        }
    }

    fn effects(&self) -> Vec<Effect> {
        match self.from {
            PartitionFrom::Peers => vec![Effect::CutsPeers, Effect::Held],
            PartitionFrom::ApiServer => vec![Effect::SilencesNodes, Effect::Held],
        }
    }

    fn samples() -> Vec<Sample> {
        vec![
            Sample::taking(2, Sample::SEVERAL, |role| json!({"member": role})),
            Sample::taking(1, Sample::ONE, |role| json!({"member": role, "direction": "inbound"})),
            Sample::taking(1, Sample::ONE, |role| json!({"member": role, "direction": "outbound"})),
            Sample::taking(1, Sample::ONE, |role| json!({"node": {"hosting": role}, "from": "api-server"})),
        ]
    }
}
