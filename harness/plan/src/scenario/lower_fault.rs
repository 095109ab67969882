//! From a fault as written to one that can be injected.

use serde_json::Value;

use super::keys::{self, Far};
use super::lower::Lowering;
use super::target::Target;
use super::{
    Action, Apply, Cut, Drain, Expand, Fill, KubeletHang, KubeletRollout, NodeReplace, NodeStop, NodeTarget,
    Partition, Patch, Role, Run, Scale, Space, Strike, Wipe, format,
};
use crate::objects;
use crate::scalars::Span;
use crate::yaml::{At, Fault};

/// Actions, each with its key.
pub(super) type Found = Vec<(&'static str, Action)>;

impl Lowering {
    /// The step's faults. `times` is how often it will run.
    pub(super) fn faults(&mut self, step: &format::Step, at: &At, times: u64) -> Result<Found, Fault> {
        let mut found = Found::new();
        macro_rules! lower {
            ($($key:literal $field:ident: |$it:ident, $at:pat_param| $action:expr,)*) => {$(
                if let Some($it) = &step.$field {
                    let $at = &at.key($key);
                    found.push(($key, $action));
                }
            )*};
        }
        lower! {
            "drain" drain: |it, at| Action::Drain(self.drain(it, at)),
            "node-replace" node_replace: |it, at| Action::NodeReplace(self.node_replace(it, at)?),
            "pod-kill" pod_kill: |it, at| Action::PodKill(self.strike(it, at)),
            "data-wipe" data_wipe: |it, at| Action::DataWipe(self.wipe(it, at)),
            "partition" partition: |it, at| Action::Partition(self.partition(it, at)?),
            "member-stall" member_stall: |it, at| Action::MemberStall(self.strike(it, at)),
            "kubelet-hang" kubelet_hang: |it, at| Action::KubeletHang(self.kubelet_hang(it, at)),
            "kubelet-rollout" kubelet_rollout: |it, _| Action::KubeletRollout(kubelet_rollout(it)),
            "node-stop" node_stop: |it, at| Action::NodeStop(self.node_stop(it, at)),
            "operator-kill" operator_kill: |it, _| Action::OperatorKill(Span::or_seconds(it.timeout, 300)),
            "apply" apply: |it, at| Action::Apply(apply(it, at)?),
            "patch" patch: |it, at| Action::Patch(patch(it, at)?),
            "run" run: |it, at| Action::Run(self.run(it, at)?),
            "fill" fill: |it, at| Action::Fill(self.fill(it, at)?),
            "reclaim" reclaim: |it, _| Action::Reclaim(Span::or_seconds(it.timeout, 300)),
            "expand" expand: |it, at| Action::Expand(self.expand(it, at)),
            "scale" scale: |it, at| Action::Scale(self.scale(it, at)),
            "rollout" rollout: |it, _| Action::Rollout(Span::or_seconds(it.timeout, 300)),
            "upgrade" upgrade: |it, at| self.upgrade(it, at, times)?,
        }
        Ok(found)
    }

    fn nodes(&mut self, target: &NodeTarget, at: &At) -> NodeTarget {
        self.targets.extend(Target::nodes(&at.key("node"), target));
        target.clone()
    }

    fn members(&mut self, role: Role, at: &At) -> Role {
        self.targets.push(Target::Members(at.key("member"), role));
        role
    }

    fn drain(&mut self, drain: &keys::Drain, at: &At) -> Drain {
        let usual = Drain::new(self.nodes(&drain.node, at), Span::or_seconds(drain.timeout, 60));
        Drain {
            may_block: drain.may_block.unwrap_or(usual.may_block),
            force: drain.force.unwrap_or(usual.force),
            ignore_daemonsets: drain.ignore_daemonsets.unwrap_or(usual.ignore_daemonsets),
            delete_emptydir_data: drain.delete_emptydir_data.unwrap_or(usual.delete_emptydir_data),
            grace_period: drain.grace_period.map(|period| period.0),
            ..usual
        }
    }

    fn node_replace(&mut self, it: &keys::NodeReplace, at: &At) -> Result<NodeReplace, Fault> {
        if it.at_once == Some(0) {
            return Err(at.key("at-once").fault("`at-once` must be at least 1").suggest("at-once: 1"));
        }
        let drain = Drain::new(self.nodes(&it.node, at), Span::or_seconds(it.timeout, 180));
        Ok(NodeReplace { drain, at_once: it.at_once.unwrap_or(1) })
    }

    fn strike(&mut self, it: &keys::Strike, at: &At) -> Strike {
        Strike { member: self.members(it.member, at), timeout: Span::or_seconds(it.timeout, 30) }
    }

    fn wipe(&mut self, it: &keys::Wipe, at: &At) -> Wipe {
        let (member, timeout) = (self.members(it.member, at), Span::or_seconds(it.timeout, 30));
        Wipe { member, delete_pod: it.delete_pod.unwrap_or(false), timeout }
    }

    fn partition(&mut self, it: &keys::Partition, at: &At) -> Result<Partition, Fault> {
        let direction = it.direction.unwrap_or_default();
        let cut = match (it.member, &it.node, it.from.unwrap_or(Far::Peers)) {
            (Some(role), None, Far::Peers) => Cut::Members(self.members(role, at), direction),
            (None, Some(nodes), Far::Peers) => Cut::Hosted(self.nodes(nodes, at), direction),
            (None, Some(_), Far::ApiServer) if it.direction.is_some() => {
                return Err(at.key("direction").fault("a cut from the API server has no direction").on_key());
            }
            (None, Some(nodes), Far::ApiServer) => Cut::ApiServer(self.nodes(nodes, at)),
            (Some(_), None, Far::ApiServer) => {
                let fault =
                    at.key("member").fault("it is nodes that are cut off from the API server").on_key();
                return Err(fault.help("write `node: {hosting: ROLE}`"));
            }
            _ => return Err(at.fault("expected exactly one of `member` and `node`")),
        };
        Ok(Partition { cut, timeout: Span::or_seconds(it.timeout, 60) })
    }

    fn kubelet_hang(&mut self, it: &keys::KubeletHang, at: &At) -> KubeletHang {
        let (node, timeout) = (self.nodes(&it.node, at), Span::or_seconds(it.timeout, 60));
        KubeletHang { node, mode: it.mode.unwrap_or_default(), timeout }
    }

    fn node_stop(&mut self, it: &keys::NodeStop, at: &At) -> NodeStop {
        let (node, timeout) = (self.nodes(&it.node, at), Span::or_seconds(it.timeout, 120));
        NodeStop { node, mode: it.mode.unwrap_or_default(), timeout }
    }

    fn run(&mut self, it: &keys::Run, at: &At) -> Result<Run, Fault> {
        for (key, words) in [("command", Some(&it.command)), ("undo", it.undo.as_ref())] {
            if words.is_some_and(|words| words.first().is_none_or(String::is_empty)) {
                return Err(at.key(key).fault("expected a program, and then its arguments"));
            }
        }
        Ok(Run {
            command: it.command.clone(),
            undo: it.undo.clone().unwrap_or_default(),
            node: it.node.as_ref().map(|nodes| self.nodes(nodes, at)),
            timeout: Span::or_seconds(it.timeout, 60),
        })
    }

    fn fill(&mut self, it: &keys::Fill, at: &At) -> Result<Fill, Fault> {
        let space = it.space.unwrap_or_default();
        if space == Space::Quota && it.member.is_some() {
            return Err(at.key("member").fault("a quota fills on all members together").on_key());
        }
        self.targets.push(Target::Space(at.clone(), space));
        let member = self.members(it.member.unwrap_or(Role::All), at);
        Ok(Fill { space, member, keep: it.keep.unwrap_or(false), timeout: Span::or_seconds(it.timeout, 60) })
    }

    fn expand(&mut self, it: &keys::Expand, at: &At) -> Expand {
        let (size, refused) = (it.size.0, it.refused.unwrap_or(false));
        self.targets.extend((!refused).then(|| Target::Growth(at.clone(), size)));
        Expand {
            size,
            mode: it.mode.unwrap_or_default(),
            refused,
            timeout: Span::or_seconds(it.timeout, 180),
        }
    }

    fn scale(&mut self, it: &keys::Scale, at: &At) -> Scale {
        self.targets.push(Target::Size(at.clone(), it.members, it.until_voters));
        Scale {
            members: it.members,
            until_voters: it.until_voters,
            timeout: Span::or_seconds(it.timeout, 180),
        }
    }

    fn upgrade(&mut self, it: &keys::Timed, at: &At, times: u64) -> Result<Action, Fault> {
        self.upgrades += times;
        if self.upgrades > 1 {
            return Err(at.fault("a scenario can upgrade only once").on_key());
        }
        Ok(Action::Upgrade(Span::or_seconds(it.timeout, 300)))
    }
}

fn kubelet_rollout(it: &keys::KubeletRollout) -> KubeletRollout {
    let timeout = Span::or_seconds(it.timeout, 600);
    KubeletRollout { percent: it.batch.0, gate: it.gate.unwrap_or(false), timeout }
}

fn apply(it: &keys::Apply, at: &At) -> Result<Apply, Fault> {
    objects::check(&it.object, &at.key("object"))?;
    Ok(Apply { object: it.object.clone(), keep: it.keep.unwrap_or(false) })
}

fn patch(it: &keys::Patch, at: &At) -> Result<Patch, Fault> {
    if !matches!(&it.merge, Value::Object(fields) if !fields.is_empty()) {
        return Err(at.key("merge").fault("expected the fields to change, such as `{spec: {paused: true}}`"));
    }
    Ok(Patch { object: it.object.clone(), merge: it.merge.clone(), keep: it.keep.unwrap_or(false) })
}
