//! How many clusters a machine has room for.

use sysinfo::{ProcessesToUpdate, System};

use super::Host;
use crate::util::engine::Engine;

const CLUSTER_MEMORY: u64 = 1 << 30;
const NODE_MEMORY: u64 = 256 << 20;
const NODE_INOTIFY: u64 = 20;
/// Each takes a network, and Docker has address ranges for about 30 by default.
const MOST_CLUSTERS: u64 = 16;

#[derive(Debug, Clone, Copy)]
pub struct Capacity {
    pub cores: u32,
    /// In bytes.
    pub memory: u64,
    /// The limit on inotify instances, if it is known.
    pub inotify: Option<u64>,
}

impl Capacity {
    /// What this process may use, within the limits of its cgroup.
    pub fn of_process() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get() as u32);
        Self { cores, memory: free_memory().unwrap_or(0), inotify: None }
    }

    /// The engine may be in a smaller virtual machine. One that does not answer is for the first run to report.
    pub async fn with_engine(self) -> Self {
        let Ok(engine) = Engine::ask().await else { return self };
        let inotify = Host::early_limit(&engine, "max_user_instances");
        Self { cores: self.cores.min(engine.cores), memory: self.memory.min(engine.mem_total), inotify }
    }

    /// How many clusters of so many nodes fit. It may be none.
    pub fn clusters(&self, nodes: u32) -> u32 {
        let nodes = u64::from(nodes.max(1));
        let by_inotify = self.inotify.map_or(u64::MAX, |limit| limit / (NODE_INOTIFY * nodes));
        let by_memory = self.memory / (CLUSTER_MEMORY + NODE_MEMORY * nodes);
        self.cores.min(by_memory.min(by_inotify).min(MOST_CLUSTERS) as u32)
    }
}

fn free_memory() -> Option<u64> {
    let (mut system, pid) = (System::new().ok()?, sysinfo::get_current_pid().ok()?);
    system.refresh_memory();
    system.refresh_processes(ProcessesToUpdate::Some(&[pid]), false);
    // Its `free_memory` would count the page cache as used.
    let limit = system.process(pid)?.cgroup_limits().map(|it| it.total_memory.saturating_sub(it.rss));
    Some(system.available_memory().min(limit.unwrap_or(u64::MAX)))
}
