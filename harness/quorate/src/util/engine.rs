//! The Docker engine, as it describes itself.

use std::fs;
use std::time::Duration;

use serde::Deserialize;

use super::tool::{self, docker};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no Docker engine answers: {0}. Start Docker, and let this user use it")]
    Silent(tool::Error),
    #[error("`docker info` does not describe an engine: {0}")]
    Unreadable(#[from] serde_json::Error),
    // It has a new ID on each call, so `clean` would never find what a run has left.
    #[error("the engine is Podman, which quorate cannot use: install Docker, or point DOCKER_HOST at it")]
    Podman,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Engine {
    #[serde(rename = "ID")]
    pub id: String,
    pub server_version: String,
    #[serde(rename = "OSType")]
    pub os_type: String,
    /// As `uname -m` gives it.
    pub architecture: String,
    pub kernel_version: String,
    pub cgroup_version: String,
    #[serde(rename = "NCPU")]
    pub cores: u32,
    pub mem_total: u64,
    security_options: Option<Vec<String>>,
}

impl Engine {
    pub async fn ask() -> Result<Self, Error> {
        let ask = |args: &[&str]| docker(args).within(Duration::from_secs(30)).run();
        // Unlike `docker info`, this fails in every version of the client if there is no engine.
        if ask(&["version"]).await.map_err(Error::Silent)?.contains("Podman") {
            return Err(Error::Podman);
        }
        Ok(serde_json::from_str(&ask(&["info", "--format", "{{json .}}"]).await.map_err(Error::Silent)?)?)
    }

    pub fn is_rootless(&self) -> bool {
        self.security_options.iter().flatten().any(|option| option == "name=rootless")
    }
}

impl std::fmt::Display for Engine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}, cgroup v{}", self.server_version, self.cgroup_version)
    }
}

/// The boot of this process's kernel, and its network namespace. Both are empty on a system other than Linux.
pub fn own_network() -> (String, String) {
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default();
    (boot.trim().to_owned(), fs::read_link("/proc/self/ns/net").unwrap_or_default().display().to_string())
}
