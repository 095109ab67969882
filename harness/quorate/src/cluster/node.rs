//! What is done to a node. All of it goes through Docker, and uses only programs that the stock image has.

use std::time::Duration;

use backon::Retryable;
use serde::{Deserialize, Serialize};

use crate::k8s::Locator;
use crate::util::polling;
use crate::util::tool::{self, Tool, docker};

/// A node, whose name is also its container's.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Node(pub String);

impl Node {
    /// kind numbers the nodes of a role from the second on.
    pub fn named(cluster: &str, role: &str, count: u32) -> Vec<Self> {
        let suffix = |number: u32| if number == 1 { String::new() } else { number.to_string() };
        (1..=count).map(|number| Self(format!("{cluster}-{role}{}", suffix(number)))).collect()
    }

    pub fn exec<'a>(&self, command: impl IntoIterator<Item = &'a str>) -> Tool {
        docker(["exec", "--interactive", &self.0]).args(command)
    }

    /// Runs a script, which stops at the first command that fails.
    pub fn script(&self, script: &str) -> Tool {
        self.exec(["sh", "-ec", script, "sh"])
    }

    /// Runs a script with `$pid` set to the main process of the container `$1`, and `$folder` to its folder `$2`. That
    /// works on any kind of volume, and needs no shell in the image.
    pub fn script_in(&self, container: &str, folder: &str, script: &str) -> Tool {
        const FIND: &str = r#"
pid=$(ctr --namespace k8s.io tasks list | sed -n "s/^$1  *\([0-9][0-9]*\) .*/\1/p")
[ "${pid:-0}" -gt 1 ] || { echo "error: the container is not running" >&2; exit 1; }
folder=/proc/$pid/root$2/
"#;
        self.script(&format!("{FIND}{script}")).args([container, folder])
    }

    /// Its container's state, such as `running`, or nothing if there is no such container.
    pub async fn state(&self) -> Result<String, tool::Error> {
        docker(["ps", "--all", "--format", "{{.State}}", "--filter", &format!("name=^{}$", self.0)])
            .run()
            .await
    }

    /// Whether its console has the line that kind waits for. Nothing may be run in it before: on cgroup v2 that
    /// process would land in the top group, which must be empty for the boot to go on.
    pub async fn has_booted(&self) -> bool {
        let console = async {
            // Not since `StartedAt`, which a busy engine sets only after the node has printed the line.
            let times = docker(["inspect", "-f", "{{.Created}} {{.State.FinishedAt}}", &self.0]);
            let since = times.run().await?.split(' ').max().unwrap_or_default().to_owned();
            docker(["logs", "--since", &since, &self.0]).run().await
        };
        console.await.is_ok_and(|text| text.lines().any(tells_of_boot))
    }

    /// Waits until it has booted, or for some minutes.
    pub async fn await_boot(&self) {
        let has_booted = async || self.has_booted().await.then_some(()).ok_or(());
        let _ = has_booted.retry(polling(400, 600)).await;
    }

    /// Starts it unless it runs, and says whether it exists.
    pub async fn power_on(&self) -> Result<bool, tool::Error> {
        if self.state().await?.is_empty() {
            return Ok(false);
        }
        docker(["update", "--restart=on-failure:1", &self.0]).run().await?;
        docker(["start", &self.0]).run().await?;
        self.await_boot().await;
        Ok(true)
    }

    /// Docker takes a shutdown for a crash, and kind asks it to restart those.
    pub async fn stay_off(&self) -> Result<(), tool::Error> {
        docker(["update", "--restart=no", &self.0]).run().await.map(drop)
    }

    pub async fn await_stop(&self, within: Duration) -> Result<(), tool::Error> {
        docker(["wait", &self.0]).within(within).run().await.map(drop)
    }

    /// Where its Node object is.
    pub fn locator(&self) -> Locator {
        Locator::new("v1", "Node", &self.0, "")
    }

    /// Takes back something that a stop of the node takes back too.
    pub async fn unless_stopped(&self, undo: Tool) -> Result<(), tool::Error> {
        match undo.run().await {
            Err(error) if self.state().await? == "running" => Err(error),
            _ => Ok(()),
        }
    }

    /// containerd's client, which works whatever state the kubelet is in.
    pub fn ctr<'a>(&self, args: impl IntoIterator<Item = &'a str>) -> Tool {
        self.exec(["ctr", "--namespace", "k8s.io"]).args(args)
    }

    pub async fn write(&self, path: &str, content: &str) -> Result<(), tool::Error> {
        let script = r#"mkdir -p "${1%/*}" && cat >"$1.new" && mv "$1.new" "$1""#;
        self.exec(["sh", "-c", script, "sh", path]).input(content).run().await.map(drop)
    }
}

/// How much of the processors nodes get when others want them too. The values are Docker's `--cpu-shares`.
#[derive(Clone, Copy)]
pub enum Priority {
    /// While their cluster is created, which takes all that it can get.
    Lowest = 32,
    /// While a store is deployed on them, or removed.
    Low = 256,
    Normal = 1024,
}

impl Priority {
    /// Says whether it worked. An engine that cannot do this may cost a verdict, but cannot change one.
    pub async fn give<'a>(self, nodes: impl IntoIterator<Item = &'a Node>) -> bool {
        let update = docker(["update", &format!("--cpu-shares={}", self as u32)]);
        update.args(nodes.into_iter().map(|node| &node.0)).run().await.is_ok()
    }
}

fn tells_of_boot(line: &str) -> bool {
    (line.contains("Reached target") && line.contains("Multi-User System"))
        || line.contains("detected cgroup v1")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_node_on_cgroup_v2_has_booted_only_once_systemd_says_so() {
        assert!(tells_of_boot("Reached target \x1b[0;1;39mmulti-user.target\x1b[0m - Multi-User System."));
        assert!(tells_of_boot("INFO: detected cgroup v1"));
        assert!(!tells_of_boot("INFO: detected cgroup v2"));
        assert!(!tells_of_boot("Stopped target multi-user.target - Multi-User System."));
    }
}
