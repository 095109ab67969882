//! kind's cluster files, checked for what quorate cannot work with.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use crate::Error;
use crate::yaml::{Document, Parsed, YamlPath};

/// A file that `kind create cluster --config` accepts.
#[derive(Debug, Clone, PartialEq)]
pub struct KindFile {
    /// The file's name without its extension.
    pub name: String,
    /// Where it is, unless it is built in.
    pub path: Option<PathBuf>,
    /// The file's content.
    pub config: Value,
    /// How many workers it has: at least one.
    pub workers: u32,
    /// How many control planes it has: at least one.
    pub control_planes: u32,
    /// The zone of each worker that has one, by the worker's number.
    pub zones: BTreeMap<u32, String>,
    /// The image of each node, in order. One that names none has the first that is named, so that versions agree.
    pub images: Vec<Option<String>>,
}

/// Only what quorate depends on. The other keys are kind's to judge.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Config {
    kind: String,
    api_version: String,
    #[serde(default)]
    nodes: Vec<Node>,
    #[serde(default)]
    networking: Networking,
}

#[derive(Deserialize)]
struct Node {
    #[serde(default)]
    role: NodeRole,
    #[serde(default)]
    labels: BTreeMap<String, Value>,
    image: Option<String>,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum NodeRole {
    #[default]
    ControlPlane,
    Worker,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Networking {
    ip_family: String,
    api_server_address: String,
    #[serde(rename = "disableDefaultCNI")]
    disable_default_cni: bool,
}

impl KindFile {
    /// The label that puts a node in a zone.
    pub const ZONE_LABEL: &str = "topology.kubernetes.io/zone";

    pub(crate) fn new(document: &Document) -> Result<Self, Error> {
        let config: Config = document.decode()?;
        config.check().map_err(|error| document.explain(error))?;
        Ok(Self {
            name: Path::new(&document.text.name).file_stem().unwrap_or_default().display().to_string(),
            path: None,
            config: document.root.clone(),
            workers: config.count(&NodeRole::Worker),
            control_planes: config.count(&NodeRole::ControlPlane),
            zones: config.zones(),
            images: config.images(),
        })
    }
}

impl Config {
    fn count(&self, role: &NodeRole) -> u32 {
        self.nodes.iter().filter(|node| node.role == *role).count() as u32
    }

    fn images(&self) -> Vec<Option<String>> {
        let named = |node: &Node| node.image.clone().filter(|image| !image.is_empty());
        self.nodes.iter().map(|node| named(node).or_else(|| self.nodes.iter().find_map(named))).collect()
    }

    fn zones(&self) -> BTreeMap<u32, String> {
        let workers = (1..).zip(self.nodes.iter().filter(|node| node.role == NodeRole::Worker));
        // kind takes a number for a label too.
        let zone = |node: &Node| {
            let zone = node.labels.get(KindFile::ZONE_LABEL).filter(|it| !it.is_null())?;
            Some(zone.as_str().map_or_else(|| zone.to_string(), str::to_owned))
        };
        workers.filter_map(|(number, node)| Some((number, zone(node)?))).collect()
    }

    fn check(&self) -> Parsed<()> {
        let (root, network) = (YamlPath::ROOT, YamlPath::ROOT.key("networking"));
        let Networking { ip_family, api_server_address: address, disable_default_cni } = &self.networking;
        Err(if self.kind != "Cluster" {
            root.key("kind").error("a kind file has `kind: Cluster`")
        } else if !self.api_version.starts_with("kind.x-k8s.io/") {
            root.key("apiVersion").error("not kind's API version").suggest("kind.x-k8s.io/v1alpha4")
        } else if self.count(&NodeRole::Worker) == 0 {
            root.key("nodes").error("the cluster has no worker").help("add `- role: worker` for each member")
        } else if self.count(&NodeRole::ControlPlane) == 0 {
            root.key("nodes").error("the cluster has no control plane").help("add `- role: control-plane`")
        } else if !matches!(ip_family.as_str(), "" | "ipv4") {
            network.key("ipFamily").error("quorate supports only IPv4 clusters").suggest("ipv4")
        } else if *disable_default_cni {
            network.key("disableDefaultCNI").error("quorate needs kind's default network plugin")
        } else if !address.is_empty() && !address.parse().is_ok_and(|ip: Ipv4Addr| ip.is_loopback()) {
            let at = network.key("apiServerAddress");
            at.error("the API server must listen on loopback").suggest("127.0.0.1")
        } else {
            return Ok(());
        })
    }
}
