//! Whether kind clusters can run on an engine, and what its host lacks. That host need not be this machine.

use std::collections::BTreeMap;

use super::Error;
use crate::util::engine::{Engine, own_network};
use crate::util::owned::OwnedResources;
use crate::util::tool::{Tool, docker};

/// kind's oldest release that can load images into the pinned node images.
const OLDEST_KIND: u32 = 27;

/// The least inotify limits with which six nodes start.
const INOTIFY: [(&str, u64); 2] = [("max_user_instances", 512), ("max_user_watches", 100_000)];

/// The mount of XFS fails, but has the kernel load the module, as the first volume would.
const PROBE: &str = r#"
echo "boot=$(cat /proc/sys/kernel/random/boot_id)"
echo "network=$(readlink /proc/self/ns/net)"
cd /proc/sys/fs/inotify && grep . max_user_* | tr : =
mount -t xfs none /mnt 2>/dev/null
grep -qw xfs /proc/filesystems && echo xfs=yes
mount -t devtmpfs devtmpfs /mnt 2>/dev/null && echo devices=yes
[ ! -e /mnt/loop-control ] || echo loop=yes
"#;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unfit {
    #[error("the engine runs {0} containers: switch it to Linux containers")]
    NotLinux(String),
    #[error("a rootless engine needs cgroup v2: boot its host with that, or use an engine that runs as root")]
    RootlessOnV1,
    #[error(
        "the engine's Linux on {0} cannot run this program, which is for {1}: give --agent-image an image of quorate \
         for the engine, as ci/agent.Dockerfile builds it"
    )]
    ForeignAgent(String, String),
    #[error("kind {0} is older than 0.{OLDEST_KIND}: install 0.31 from https://kind.sigs.k8s.io")]
    OldKind(String),
}

pub fn check_engine(engine: &Engine) -> Result<(), Unfit> {
    if engine.os_type != "linux" {
        return Err(Unfit::NotLinux(engine.os_type.clone()));
    }
    if engine.is_rootless() && engine.cgroup_version == "1" { Err(Unfit::RootlessOnV1) } else { Ok(()) }
}

/// Whether the engine's nodes can run this very program.
pub fn check_agent(engine: &Engine) -> Result<(), Unfit> {
    use std::env::consts::{ARCH, OS};
    match (OS, ARCH) == ("linux", &engine.architecture) {
        true => Ok(()),
        false => Err(Unfit::ForeignAgent(engine.architecture.clone(), format!("{OS} on {ARCH}"))),
    }
}

/// kind's version, if that will do.
pub async fn check_kind() -> Result<String, Error> {
    let said = Tool::new("kind").arg("version").run().await?;
    let version = said.split(' ').nth(1).unwrap_or(&said).to_owned();
    let minor = version.strip_prefix("v0.").and_then(|rest| rest.split('.').next()?.parse::<u32>().ok());
    if minor.is_some_and(|minor| minor < OLDEST_KIND) {
        Err(Unfit::OldKind(version).into())
    } else {
        Ok(version)
    }
}

/// The engine's host, as a privileged container finds it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Host {
    /// Whether its loopback, where a cluster's ports are published, is out of this process's reach.
    pub is_remote: bool,
    /// Why quorate's volume driver cannot work there.
    pub no_volumes: Option<&'static str>,
    pub warnings: Vec<String>,
}

impl Host {
    pub async fn probe(node_image: &str, scratch: &OwnedResources) -> Result<Self, Error> {
        let probe =
            docker(["run", "--rm", "--privileged", "--userns=host", "--network=host", "--entrypoint=sh"])
                .args(["--name", &format!("{}-probe", scratch.name), "--label", &scratch.label()])
                .args([node_image, "-c", PROBE]);
        Ok(Self::read(&scratch.watched(probe.unstoppable())?.run().await?))
    }

    /// A limit of inotify, which needs no container to read if the engine runs on this machine's kernel.
    pub(super) fn early_limit(engine: &Engine, setting: &str) -> Option<u64> {
        let read = |setting: &str| std::fs::read_to_string(format!("/proc/sys/{setting}")).ok();
        read("kernel/osrelease").filter(|release| release.trim() == engine.kernel_version)?;
        read(&format!("fs/inotify/{setting}"))?.trim().parse().ok()
    }

    pub fn early_warnings(engine: &Engine) -> Vec<String> {
        let line = |setting: &str| Some(format!("{setting}={}\n", Self::early_limit(engine, setting)?));
        Self::read(&INOTIFY.into_iter().filter_map(|(setting, _)| line(setting)).collect::<String>()).warnings
    }

    fn read(listing: &str) -> Self {
        let found: BTreeMap<&str, &str> = listing.lines().filter_map(|line| line.split_once('=')).collect();
        let (boot, network) = own_network();
        let needs = [
            ("devices", "the engine's containers cannot mount block devices, as with rootless Docker"),
            ("loop", "the engine's host has no loop devices (`sudo modprobe loop`)"),
            ("xfs", "the kernel of the engine's host has no XFS (`sudo modprobe xfs`)"),
        ];
        let low = |(setting, least): (&str, u64)| {
            let limit = found.get(setting)?.parse::<u64>().ok().filter(|limit| *limit < least)?;
            Some(format!(
                "nodes may fail to start, since fs.inotify.{setting} is {limit} on the engine's host: run `sudo sysctl \
                 fs.inotify.{setting}={least}` there"
            ))
        };
        Self {
            is_remote: (found.get("boot"), found.get("network")) != (Some(&&*boot), Some(&&*network)),
            no_volumes: needs.into_iter().find(|(need, _)| !found.contains_key(need)).map(|(_, why)| why),
            warnings: INOTIFY.into_iter().filter_map(low).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn host(boot: &str, rest: &str) -> Host {
        Host::read(&format!("boot={boot}\nnetwork={}\n{}", own_network().1, rest.replace(' ', "\n")))
    }

    #[test]
    fn a_host_is_remote_unless_it_has_this_kernel_and_this_network() {
        let whole = "max_user_instances=512 max_user_watches=524288 xfs=yes devices=yes loop=yes";
        assert_eq!(host(&own_network().0, whole), Host::default());
        assert!(host("another", whole).is_remote);
        assert!(host(&own_network().0, "network=net:[1]").is_remote);
    }

    #[test]
    fn what_a_host_lacks_is_named_with_its_remedy() {
        let rootless = host("", "max_user_instances=128 max_user_watches=524288 xfs=yes");
        assert!(rootless.no_volumes.unwrap().contains("rootless"));
        assert!(
            matches!(&rootless.warnings[..], [it] if it.contains("sysctl fs.inotify.max_user_instances=512"))
        );
        assert!(host("", "devices=yes loop=yes").no_volumes.unwrap().contains("modprobe xfs"));
    }
}
