//! What steps aim at, checked against the sizes of the store and the cluster.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use super::{MAX_MEMBERS, NodeTarget, ProfileFeature, Role};
use crate::action::Space;
use crate::kind::KindFile;
use crate::yaml::{Parsed, YamlPath};

/// It is kept to be checked again, since a user's resource has its own size.
#[derive(Debug, Clone)]
pub enum Target {
    Members(YamlPath, Role),
    Worker(YamlPath, u32),
    Spare(YamlPath, u32),
    /// A zone by name, or whichever a member is in.
    Zone(YamlPath, Option<String>),
    /// A new size, and the number of voters to wait for.
    Size(YamlPath, u32, Option<u32>),
    /// A size that the volumes must reach.
    Growth(YamlPath, u64),
    /// Something to fill.
    Space(YamlPath, Space),
    Backup,
    /// The last backup.
    Restore(YamlPath),
    /// A change that a store which is made again would not have.
    Upgrade,
    /// The store's resource, which is to be made again.
    Deletion(YamlPath),
}

impl Target {
    /// The `member` of the fault at this path.
    pub fn members(at: &YamlPath, role: Role) -> Self {
        Self::Members(at.key("member"), role)
    }

    /// The `node` of the fault at this path.
    pub fn nodes(at: &YamlPath, target: &NodeTarget) -> Vec<Self> {
        let at = at.key("node");
        match *target {
            NodeTarget::Hosting(role) => vec![Self::Members(at.key("hosting"), role)],
            NodeTarget::Worker(number) => vec![Self::Worker(at.key("worker"), number)],
            NodeTarget::Spare(count) => vec![Self::Spare(at.key("spare"), count)],
            NodeTarget::Zone(ref name) => vec![Self::Zone(at.key("zone"), Some(name.clone()))],
            NodeTarget::ZoneOf(role) => {
                vec![Self::Zone(at.key("zone-of"), None), Self::Members(at.key("zone-of"), role)]
            }
        }
    }

    /// What a profile must be able to do for the changes of size. To stop and to go on at the same size is no scaling.
    pub fn scalings(targets: &[Self], mut members: u32) -> Vec<ProfileFeature> {
        let need = |target: &Self| match *target {
            Self::Size(_, 0, _) => Some(ProfileFeature::ScaleToZero),
            Self::Size(_, size, _) => match size.cmp(&std::mem::replace(&mut members, size)) {
                Ordering::Less => Some(ProfileFeature::Scale),
                Ordering::Equal => None,
                Ordering::Greater => Some(ProfileFeature::ScaleUp),
            },
            _ => None,
        };
        targets.iter().filter_map(need).collect()
    }

    /// Checks the targets in the order of their steps, with which the size can change.
    pub fn check_all(targets: &[Self], mut members: u32, cluster: &KindFile) -> Parsed<()> {
        let (mut stopped, mut has_backup, mut is_upgraded) = (None, false, false);
        for target in targets {
            target.check(members, cluster)?;
            match target {
                Self::Size(at, size, _) => (members, stopped) = (*size, (*size == 0).then_some(at)),
                Self::Backup => has_backup = true,
                Self::Upgrade => is_upgraded = true,
                Self::Deletion(at) if is_upgraded => {
                    let error = at.error("the store would be made again in its first version").on_key();
                    return Err(error.help("put the upgrade after this step"));
                }
                Self::Restore(at) if !has_backup => {
                    return Err(at
                        .error("no earlier step takes a backup")
                        .help("add `operation: {name: backup}`"));
                }
                _ => {}
            }
        }
        let unread =
            |at: &YamlPath| at.key("members").error("the store stays at zero, so its data cannot be read");
        stopped.map_or(Ok(()), |at| Err(unread(at).help("scale it up again in a later step")))
    }

    fn check(&self, members: u32, cluster: &KindFile) -> Parsed<()> {
        let (workers, label) = (cluster.workers, KindFile::ZONE_LABEL);
        let zones = Vec::from_iter(cluster.zones.values().collect::<BTreeSet<_>>());
        match *self {
            Self::Zone(ref at, _) if cluster.zones.len() < workers as usize => Err(at
                .error(format!("not every worker of `{}` has the label {label}", cluster.name))
                .suggest("cluster: three-zones")),
            Self::Zone(ref at, Some(ref name)) if !zones.contains(&name) => {
                Err(at.error(format!("`{}` has no zone `{name}`", cluster.name)).among(name, &zones))
            }
            Self::Members(ref at, _) if members == 0 => Err(at.error("the store has no member at this step")),
            Self::Members(ref at, Role::Second) if members < 2 => {
                Err(at.error("a store of one member has no second").suggest("first"))
            }
            Self::Members(ref at, Role::Follower) if members < 2 => {
                Err(at.error("a store of one member has no follower").suggest("leader"))
            }
            Self::Members(ref at, Role::Minority) if members < 3 => Err(at
                .error(format!("a store of {members} can lose no member, so it has no minority"))
                .suggest(if members == 1 { "leader" } else { "follower" })),
            Self::Worker(ref at, number) if !(1..=workers).contains(&number) => Err(at
                .error(format!("there is no worker {number}: the cluster has workers 1 to {workers}"))
                .suggest(format!("worker: {}", number.clamp(1, workers)))),
            Self::Spare(ref at, count) if count == 0 || count > workers.saturating_sub(members) => Err(at
                .error(format!("{members} members on {workers} workers do not leave {count} spare"))
                .help("ask for at least one, or set `cluster:` to a kind file with more workers")),
            Self::Size(ref at, size, _) if size > workers.min(MAX_MEMBERS) => Err(at
                .key("members")
                .error(format!("this cluster has room for 1 to {} members", workers.min(MAX_MEMBERS)))
                .suggest(format!("members: {}", size.clamp(1, workers.min(MAX_MEMBERS))))),
            Self::Size(ref at, size, _) if size == members => Err(at
                .key("members")
                .error(format!("the store has {size} members already"))
                .help("give another size")),
            Self::Size(ref at, size, Some(voters))
                if voters == members || !(size.min(members)..=size.max(members)).contains(&voters) =>
            {
                Err(at
                    .key("until-voters")
                    .error(format!("the way from {members} to {size} voters does not lead to {voters}"))
                    .suggest(format!("until-voters: {size}")))
            }
            _ => Ok(()),
        }
    }
}
