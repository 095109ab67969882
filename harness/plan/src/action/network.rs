//! `network`.

use std::time::Duration;

use super::prelude::*;
use crate::scalars::{Bandwidth, Share};

/// Make the links between some members and the others slow, lossy or unsteady, until a heal.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Network {
    /// The members whose links suffer. Give this or `node`.
    pub member: Option<Role>,
    /// The nodes or the zone whose members' links suffer.
    pub node: Option<NodeTarget>,
    /// How late each packet arrives, in each direction. From 10ms to 5s.
    pub delay: Option<Span>,
    /// By how much that varies either way. From 5ms to the delay.
    pub jitter: Option<Span>,
    /// How many packets are lost, in each direction. At most 50%.
    pub loss: Option<Share>,
    /// How much each link carries, in each direction.
    pub bandwidth: Option<Bandwidth>,
    /// The links are down for this long and up for this long, in turn. From 200ms to 30s. It goes with no other key.
    pub flap: Option<Span>,
    /// How long it may take to measure the effect. Default: 2m.
    #[serde(default = "seconds::<120>")]
    pub timeout: Span,
}

impl Network {
    /// Each thing that slows the links, in words.
    fn slowings(&self) -> Vec<String> {
        let time = |Span(time): Span| humantime::format_duration(time);
        let all = [
            self.delay.map(|it| format!("a delay of {}", time(it))),
            self.jitter.map(|it| format!("a jitter of {}", time(it))),
            self.loss.map(|Share(percent)| format!("a loss of {percent}%")),
            self.bandwidth.map(|Bandwidth(bits)| format!("a bandwidth of {} kbit/s", bits / 1000)),
        ];
        all.into_iter().flatten().collect()
    }
}

impl ActionSpec for Network {
    fn describe(&self) -> String {
        let whom = match &self.node {
            Some(nodes) => format!("the members on {nodes}"),
            None => self.member.map(|role| role.to_string()).unwrap_or_default(),
        };
        match self.flap {
            Some(Span(time)) => {
                format!("flap the links of {whom} every {}", humantime::format_duration(time))
            }
            None => format!("give the links of {whom} {}", self.slowings().join(" and ")),
        }
    }

    fn validate(&self, at: &YamlPath) -> Parsed<Vec<Target>> {
        // Less cannot be measured to a fifth, and more is a partition.
        let (ms, delay) = (Duration::from_millis, self.delay.map(|it| it.0).unwrap_or_default());
        let ranges = [
            ("delay", self.delay, ms(10)..=ms(5_000), "a delay is from 10ms to 5s"),
            ("jitter", self.jitter, ms(5)..=delay, "a jitter needs a `delay`, and is from 5ms to that delay"),
            ("flap", self.flap, ms(200)..=ms(30_000), "a link flaps every 200ms to 30s"),
        ];
        for (key, given, range, rule) in ranges {
            if given.is_some_and(|it| !range.contains(&it.0)) {
                return Err(at.key(key).error(rule));
            }
        }
        if self.loss.is_some_and(|it| it.0 > 50) {
            return Err(at.key("loss").error("a loss is at most 50%").help("`partition` loses every packet"));
        }
        match (self.flap, self.slowings().is_empty()) {
            (None, true) => return Err(at.error("expected `delay`, `loss`, `bandwidth` or `flap`")),
            (Some(_), false) => {
                return Err(at
                    .key("flap")
                    .error("a link that flaps has no delay, loss or bandwidth")
                    .on_key());
            }
            _ => {}
        }
        match (self.member, &self.node) {
            (Some(role), None) => Ok(vec![Target::members(at, role)]),
            (None, Some(nodes)) => Ok(Target::nodes(at, nodes)),
            _ => Err(at.error("expected exactly one of `member` and `node`")),
        }
    }

    fn needs(&self) -> Vec<Need> {
        vec![Need::OwnCluster, Need::AgentOnWorkers]
    }

    fn effects(&self) -> Vec<Effect> {
        // TCP backs off from a lost packet as it does from a partition.
        let cuts = self.flap.is_some() || self.loss.is_some();
        [Effect::Held].into_iter().chain(cuts.then_some(Effect::CutsPeers)).collect()
    }

    fn samples() -> Vec<Sample> {
        let slowed = &[Role::Leader, Role::Follower, Role::All];
        vec![
            Sample::taking(1, slowed, |role| json!({"member": role, "delay": "80ms", "jitter": "20ms"})),
            Sample::taking(
                1,
                Sample::ONE,
                |role| json!({"member": role, "loss": "5%", "bandwidth": "5Mbit"}),
            ),
            Sample::taking(1, Sample::ONE, |role| json!({"member": role, "flap": "3s"})),
        ]
    }
}
