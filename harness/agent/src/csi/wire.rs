//! The fields that the driver uses of the messages of CSI 1.x and of the kubelet's plugin registration.

use prost::Message;

/// `STAGE_UNSTAGE_VOLUME`, `GET_VOLUME_STATS` and `EXPAND_VOLUME`.
pub(super) const ABILITIES: [i32; 3] = [1, 2, 3];
/// The units of [`Usage`].
pub(super) const BYTES: i32 = 1;
pub(super) const INODES: i32 = 2;

#[derive(Clone, PartialEq, Message)]
pub(super) struct PluginInfo {
    #[prost(string, tag = "1")]
    pub kind: String,
    #[prost(string, tag = "2")]
    pub name: String,
    #[prost(string, tag = "3")]
    pub endpoint: String,
    #[prost(string, repeated, tag = "4")]
    pub versions: Vec<String>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct NodeInfo {
    #[prost(string, tag = "1")]
    pub node: String,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Capabilities {
    #[prost(message, repeated, tag = "1")]
    pub all: Vec<Capability>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Capability {
    #[prost(message, optional, tag = "1")]
    pub rpc: Option<Rpc>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Rpc {
    #[prost(int32, tag = "1")]
    pub kind: i32,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Stage {
    #[prost(string, tag = "1")]
    pub volume: String,
    #[prost(string, tag = "3")]
    pub staging_path: String,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Publish {
    #[prost(string, tag = "3")]
    pub staging_path: String,
    #[prost(string, tag = "4")]
    pub path: String,
    #[prost(bool, tag = "6")]
    pub read_only: bool,
}

/// The requests to unstage, to unpublish, to measure and to expand all begin so.
#[derive(Clone, PartialEq, Message)]
pub(super) struct Mounted {
    #[prost(string, tag = "2")]
    pub path: String,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Stats {
    #[prost(message, repeated, tag = "1")]
    pub usage: Vec<Usage>,
}

/// The specification's numbers are signed, which is the same on the wire.
#[derive(Clone, PartialEq, Message)]
pub(super) struct Usage {
    #[prost(uint64, tag = "1")]
    pub available: u64,
    #[prost(uint64, tag = "2")]
    pub total: u64,
    #[prost(uint64, tag = "3")]
    pub used: u64,
    #[prost(int32, tag = "4")]
    pub unit: i32,
}
