//! One fault with its victims: what it costs a store, and how a scenario writes it.

use quorate_plan::{Role, Storage};

/// The size of the volumes that are filled or grown, in MiB.
pub(super) const VOLUME: u32 = 512;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Kill,
    Stall,
    Cut,
    CutInbound,
    CutOutbound,
    Wipe,
    WipeAndDelete,
    FillDisk,
    FillQuota,
    Drain,
    Replace,
    PowerCut,
    Reboot,
    LoseNode,
    Freeze,
    HangAtStart,
    KubeletRollout,
    CutFromApi,
    KillOperator,
    Rollout,
    ExpandOnline,
    ExpandOffline,
    Scale(u32),
}

impl Kind {
    /// The key of its step.
    pub fn name(self) -> &'static str {
        match self {
            Self::Kill => "pod-kill",
            Self::Stall => "member-stall",
            Self::Cut | Self::CutInbound | Self::CutOutbound | Self::CutFromApi => "partition",
            Self::Wipe | Self::WipeAndDelete => "data-wipe",
            Self::FillDisk | Self::FillQuota => "fill",
            Self::Drain => "drain",
            Self::Replace => "node-replace",
            Self::PowerCut | Self::Reboot | Self::LoseNode => "node-stop",
            Self::Freeze | Self::HangAtStart => "kubelet-hang",
            Self::KubeletRollout => "kubelet-rollout",
            Self::KillOperator => "operator-kill",
            Self::Rollout => "rollout",
            Self::ExpandOnline | Self::ExpandOffline => "expand",
            Self::Scale(_) => "scale",
        }
    }

    /// Whom it may strike. The first stands in where it picks nobody.
    pub fn roles(self) -> &'static [Role] {
        use Role::{All, First, Follower, Last, Leader, Majority, Minority};
        match self {
            Self::Kill => &[Leader, Leader, Follower, First, Last, Minority, Majority, All],
            Self::Stall | Self::Cut | Self::PowerCut => {
                &[Leader, Leader, Follower, First, Minority, Majority]
            }
            Self::FillQuota => &[All],
            Self::KubeletRollout => &[Leader],
            _ if self.spares_members() => &[Leader],
            _ => &[Leader, Follower, First, Last],
        }
    }

    /// Whether it is for the operator alone to take a member out of service.
    pub fn spares_members(self) -> bool {
        matches!(self, Self::KillOperator | Self::Rollout | Self::Scale(_)) || self.expands()
    }

    /// Whether a budget is asked first.
    pub fn evicts(self) -> bool {
        matches!(self, Self::Drain | Self::Replace)
    }

    pub fn expands(self) -> bool {
        matches!(self, Self::ExpandOnline | Self::ExpandOffline)
    }

    /// Whether it needs volumes of quorate's own driver.
    pub fn needs_disks(self) -> bool {
        self == Self::FillDisk || self.expands()
    }

    /// Whether Kubernetes gives the node up if it lasts.
    pub fn silences_a_node(self) -> bool {
        matches!(
            self,
            Self::PowerCut | Self::Freeze | Self::HangAtStart | Self::KubeletRollout | Self::CutFromApi
        )
    }

    /// Whether it lasts until a heal.
    pub fn is_held(self) -> bool {
        let passes = matches!(
            self,
            Self::Kill | Self::Wipe | Self::WipeAndDelete | Self::Replace | Self::Reboot | Self::LoseNode
        );
        !passes && !self.spares_members()
    }

    /// Whether a member may come out of it with no data, and no eviction to warn the operator.
    pub fn loses_data(self, storage: Storage) -> bool {
        match self {
            Self::Wipe | Self::WipeAndDelete | Self::LoseNode => true,
            Self::Replace => storage == Storage::Persistent,
            _ => {
                storage == Storage::Memory
                    && (self.silences_a_node() || matches!(self, Self::Kill | Self::Reboot))
            }
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Blow {
    pub kind: Kind,
    pub role: Role,
}

impl Blow {
    /// The most members that it takes from a store of this size.
    pub fn victims(self, size: u32) -> u32 {
        match self.role {
            _ if self.kind.spares_members() => 0,
            Role::All => size,
            Role::Majority => majority(size),
            Role::Minority => spare(size).max(1),
            _ => 1,
        }
    }

    /// Whether it takes the quorum on purpose, which the checks excuse.
    pub fn takes_quorum(self) -> bool {
        matches!(self.role, Role::Majority | Role::All)
    }

    /// Its step, in YAML's flow style. `may_block` is for a drain that finds a member gone already.
    pub fn step(self, may_block: bool) -> String {
        let role = format!("{:?}", self.role).to_lowercase();
        let (member, node) = (format!("member: {role}"), format!("node: {{hosting: {role}}}"));
        let size = format!("size: {}Mi", VOLUME * 2);
        let keys = match self.kind {
            Kind::Kill | Kind::Stall | Kind::Cut | Kind::Wipe | Kind::FillDisk => member,
            Kind::CutInbound => member + ", direction: inbound",
            Kind::CutOutbound => member + ", direction: outbound",
            Kind::WipeAndDelete => member + ", delete-pod: true",
            Kind::FillQuota => "space: quota".to_owned(),
            Kind::Drain if may_block => node + ", timeout: 8s, may-block: true",
            Kind::Drain | Kind::Replace | Kind::PowerCut | Kind::Freeze => node,
            Kind::Reboot => node + ", mode: reboot",
            Kind::LoseNode => node + ", mode: for-good",
            Kind::HangAtStart => node + ", mode: at-start",
            Kind::CutFromApi => node + ", from: api-server",
            // One worker, since the gate halts it there.
            Kind::KubeletRollout => "batch: 1%, gate: true".to_owned(),
            Kind::KillOperator | Kind::Rollout => String::new(),
            Kind::ExpandOnline => size,
            Kind::ExpandOffline => size + ", mode: offline",
            Kind::Scale(members) => format!("members: {members}"),
        };
        format!("{}: {{{keys}}}", self.kind.name())
    }
}

/// How many members a store of this size can lose.
pub(super) fn spare(size: u32) -> u32 {
    size.saturating_sub(majority(size))
}

fn majority(size: u32) -> u32 {
    quorate_judge::majority(size as usize) as u32
}
