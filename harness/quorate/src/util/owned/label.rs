//! The label by which `clean` finds what quorate has created in an engine, with no other record.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::os::unix::net::UnixDatagram;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{OwnedResources, is_kept, is_owned_name};
use crate::util::engine::own_network;
use crate::util::tool::{self, docker};

const LABEL: &str = "quorate.test/owner";
/// kind gives its nodes no label but its own. Their network has quorate's.
const KIND_LABEL: &str = "io.x-k8s.kind.cluster";

#[derive(Serialize, Deserialize)]
pub(super) struct Owner {
    pub name: String,
    pub folder: PathBuf,
    pub is_kept: bool,
    /// The machine, its boot and the network namespace in which its [`Beacon`] can be seen.
    machine: String,
    boot: String,
    network: String,
}

impl Owner {
    pub fn of(owned: &OwnedResources) -> Self {
        let folder = owned.dir.to_string_lossy().into_owned().into();
        Self { folder, is_kept: is_kept(&owned.dir), ..Self::here(&owned.name) }
    }

    fn here(name: &str) -> Self {
        let machine = fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_default().trim().to_owned();
        let (boot, network) = own_network();
        Self { name: name.to_owned(), folder: PathBuf::new(), is_kept: false, machine, boot, network }
    }

    pub fn label(&self) -> String {
        format!("{LABEL}={}", serde_json::json!(self))
    }

    /// Whether its beacon would be seen from here if it still ran. It does not run if the machine has restarted.
    pub fn is_in_sight(&self) -> bool {
        let here = Self::here(&self.name);
        let is_same_boot = here.boot == self.boot;
        !here.boot.is_empty()
            && if is_same_boot { here.network == self.network } else { here.machine == self.machine }
    }
}

/// A sign of life that needs no file, and that the kernel removes with its process. It is seen only
/// in its own network namespace.
#[derive(Debug)]
pub(super) struct Beacon {
    _socket: UnixDatagram,
}

impl Beacon {
    /// Gives none if another process has it.
    pub fn light(name: &str) -> io::Result<Option<Self>> {
        match bind(name) {
            Err(error) if error.kind() == io::ErrorKind::AddrInUse => Ok(None),
            bound => bound.map(|_socket| Some(Self { _socket })),
        }
    }
}

#[cfg(target_os = "linux")]
fn bind(name: &str) -> io::Result<UnixDatagram> {
    use std::os::linux::net::SocketAddrExt;
    UnixDatagram::bind_addr(&std::os::unix::net::SocketAddr::from_abstract_name(name)?)
}

/// Elsewhere nothing is in sight.
#[cfg(not(target_os = "linux"))]
fn bind(_: &str) -> io::Result<UnixDatagram> {
    UnixDatagram::unbound()
}

/// The owners of all containers and networks in the engine that quorate has created.
pub(super) async fn owners() -> Result<Vec<Owner>, tool::Error> {
    let label = |key: &str| format!("{{{{.Label \"{key}\"}}}}");
    // Containers first: a cluster's network is made before its nodes, and removed after them.
    let nodes = format!("{}|{{{{.Networks}}}}|{}", label(KIND_LABEL), label(LABEL));
    let containers = docker(["ps", "--all", "--format", &nodes]).run().await?;
    let networks =
        docker(["network", "ls", "--format", &format!("|{{{{.Name}}}}|{}", label(LABEL))]).run().await?;
    Ok(read(&containers, &networks))
}

/// Each line is `CLUSTER|NETWORK|LABEL`.
fn read(containers: &str, networks: &str) -> Vec<Owner> {
    let mut owners = BTreeMap::new();
    for line in containers.lines().chain(networks.lines()) {
        let [cluster, network, label] = line.splitn(3, '|').collect::<Vec<_>>()[..] else { continue };
        let labelled = serde_json::from_str::<Owner>(label).ok().filter(|it| it.folder.ends_with(&it.name));
        let has_lost_its_network = cluster == network && !networks.contains(&format!("|{network}|"));
        let owner = labelled.or_else(|| has_lost_its_network.then(|| Owner::here(cluster)));
        owners.extend(owner.filter(|it| is_owned_name(&it.name)).map(|it| (it.name.clone(), it)));
    }
    owners.into_values().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_on_another_machine_that_shares_the_engine_is_not_taken_for_dead() {
        let here = || Owner::here("quorate-0000000a");
        let rebooted = || Owner { boot: "another".into(), ..here() };
        assert!(here().is_in_sight() && rebooted().is_in_sight());
        assert!(!Owner { network: "another".into(), ..here() }.is_in_sight());
        assert!(!Owner { machine: "another".into(), ..rebooted() }.is_in_sight());
    }

    #[test]
    fn only_what_quorate_made_has_an_owner() {
        let ours = Owner { folder: "/home/quorate-0000000a".into(), ..Owner::here("quorate-0000000a") };
        let networks = format!("|kind|\n|quorate-0000000a|{}\n|quorate-0000000b|", serde_json::json!(ours));
        let node = |cluster: &str, network: &str| format!("{cluster}|{network}|\n");
        let containers = [
            node("quorate-0000000a", "quorate-0000000a"),
            node("quorate-0000000b", "quorate-0000000b"),
            node("quorate-0000000c", "quorate-0000000c"),
            node("quorate-0000000d", "kind"),
            node("mine", "mine"),
            node("", ""),
        ];
        let names: Vec<String> =
            read(&containers.concat(), &networks).into_iter().map(|it| it.name).collect();
        assert_eq!(names, ["quorate-0000000a", "quorate-0000000c"]);
    }
}
