//! Clusters that are saved as kubeadm left them, so that a later run need not wait for it.
//!
//! One is saved before anything is installed, so it never holds an operator of an earlier build. Its certificates
//! have its name in them, so it comes back under that name, and once at a time.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::config::AUDIT_POLICY;
use super::{ClusterSpec, Error, Node, boot, revive};
use crate::util::digest;
use crate::util::owned::{self, Home, OwnedResources, at};
use crate::util::tool::docker;

const INDEX: &str = "saved.json";
/// The token with which a node joins again lasts 24 hours from the cluster's first creation.
const LIFETIME: Duration = Duration::from_secs(12 * 3600);

/// etcd is stopped for a moment, so that its files are as after a crash. The address is for the next node to replace.
const PACK: &str = r#"
ip -4 -o route show dev eth0 scope link | sed -E 's/ .* src ([0-9.]+).*/ \1/' >/kind/saved-address
cd /
set -- kind/saved-address kind/kubeadm.conf var/lib/kubelet/pki var/lib/kubelet/*.yaml var/lib/kubelet/*.env
if [ ! -e etc/kubernetes/manifests/kube-apiserver.yaml ]; then
  set -- "$@" etc/kubernetes/kubelet.conf etc/kubernetes/pki/ca.crt
else
  set -- "$@" etc/kubernetes var/lib/etcd
  trap 'pkill -CONT -x etcd' EXIT
  pkill -STOP -x etcd
fi
tar --create --use-compress-program='gzip -1' --exclude='*.tmp' "$@"
"#;

#[derive(Serialize, Deserialize)]
struct Index {
    key: String,
    made: SystemTime,
    /// The digest of each node's archive, by the node's name.
    archives: BTreeMap<String, String>,
}

impl Index {
    fn read(dir: &Path) -> Option<Self> {
        let index: Self = serde_json::from_slice(&fs::read(dir.join(INDEX)).ok()?).ok()?;
        index.made.elapsed().is_ok_and(|age| age < LIFETIME).then_some(index)
    }
}

/// All that decides what kubeadm writes, or nothing if that has parts which cannot be saved or given new addresses.
pub(super) fn key(spec: &ClusterSpec<'_>) -> Option<String> {
    let (file, text) = (spec.kind_file, spec.kind_file.config.to_string());
    // A mount has a user's own files, and the domain is how `start_nodes` stops kubeadm.
    let is_plain = file.control_planes == 1 && !text.contains("extraMounts") && !text.contains("dnsDomain");
    let proxies: BTreeMap<_, _> = std::env::vars_os()
        .filter(|(name, _)| name.to_string_lossy().to_lowercase().ends_with("_proxy"))
        .collect();
    let ours = (env!("CARGO_PKG_VERSION"), AUDIT_POLICY, PACK, revive::UNPACK);
    is_plain
        .then(|| digest(format!("{} {:?} {proxies:?} {ours:?}", boot::kind_file(spec), spec.nodes.versions)))
}

pub(super) struct Saved {
    pub name: String,
    dir: PathBuf,
    index: Index,
}

impl Saved {
    /// Those with this key whose names are free in the engine. Removes any that is stale, whatever its key.
    pub async fn find(home: &Home, key: &str) -> Result<Vec<Self>, Error> {
        let mut found = Vec::new();
        for (name, dir) in home.saved()? {
            match Index::read(&dir) {
                Some(index) => found.extend((index.key == key).then_some(Self { name, dir, index })),
                None => drop(fs::remove_dir_all(&dir)),
            }
        }
        if !found.is_empty() {
            let networks = docker(["network", "ls", "--format", "{{.Name}}"]).run().await?;
            found.retain(|saved| networks.lines().all(|name| name != saved.name));
        }
        Ok(found)
    }

    /// A node's files, if they are as they were saved.
    pub fn archive(&self, node: &Node) -> Result<Vec<u8>, Error> {
        let file = self.dir.join(&node.0);
        let bytes = fs::read(&file).map_err(at(&file))?;
        match self.index.archives.get(&node.0) == Some(&digest(&bytes)) {
            true => Ok(bytes),
            false => Err(Error::Drifted(format!("{} is damaged", file.display()))),
        }
    }

    pub fn discard(&self) {
        let _ = fs::remove_dir_all(&self.dir);
    }
}

/// Saves a node's files in its cluster's folder, where they are removed with the cluster unless they are published.
pub(super) async fn pack(owned: &OwnedResources, node: &Node) -> Result<(String, String), Error> {
    let draft = owned.dir.join(owned::SAVED);
    let file = draft.join(&node.0);
    fs::create_dir_all(&draft).map_err(at(&draft))?;
    node.script(PACK).output_file(private(&file)?).run().await?;
    Ok((node.0.clone(), digest(fs::read(&file).map_err(at(&file))?)))
}

pub(super) fn publish(
    home: &Home,
    owned: &OwnedResources,
    key: &str,
    archives: BTreeMap<String, String>,
) -> Result<(), Error> {
    let (draft, index) =
        (owned.dir.join(owned::SAVED), Index { key: key.to_owned(), made: SystemTime::now(), archives });
    fs::write(draft.join(INDEX), json!(index).to_string()).map_err(at(&draft))?;
    Ok(home.save(&owned.name, &draft)?)
}

/// It holds the cluster's keys.
fn private(file: &Path) -> Result<File, owned::Error> {
    File::options().write(true).create(true).truncate(true).mode(0o600).open(file).map_err(at(file))
}
