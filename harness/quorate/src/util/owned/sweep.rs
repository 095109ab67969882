//! Removing owned containers and their network from the engine.

use std::fs::File;
use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::{Error, OwnedResources};
use crate::util::tool::{self, docker};

/// How long a program that creates containers may go on, and how long the engine may refuse to remove one.
const HELPERS: Duration = Duration::from_secs(300);
const REFUSALS: Duration = Duration::from_secs(90);

/// Only the groups of the containers whose IDs it is given.
const THAW: &str = r#"
for id; do
  find /freezer -path "*$id*" -name freezer.state | while read -r state; do echo THAWED >"$state"; done
done
"#;

/// kind ends once its nodes are gone, but may be creating one meanwhile, and the engine may be removing one already.
/// So it is over only when the engine lists nothing after the last holder of `helpers` has ended.
pub(super) async fn sweep(owned: &OwnedResources, helpers: &File) -> Result<(), Error> {
    let (began, mut refused_since) = (Instant::now(), None);
    loop {
        let is_last = helpers.try_lock().is_ok();
        // By name rather than through kind, which knows neither a half-made node nor a build's container.
        let containers = list(&["ps", "--all"], &format!("^{}-", owned.name)).await?;
        let removed = if !containers.is_empty() {
            remove_containers(owned, &containers).await
        } else if !is_last {
            Ok(())
        } else {
            match list(&["network", "ls"], &format!("^{}$", owned.name)).await? {
                networks if networks.is_empty() => return Ok(()),
                networks => docker(["network", "rm"]).args(networks).run().await.map(drop),
            }
        };
        match removed {
            Err(error) if refused_since.get_or_insert_with(Instant::now).elapsed() > REFUSALS => {
                return Err(error.into());
            }
            _ if began.elapsed() > HELPERS => return Err(Error::Busy(owned.name.clone())),
            Ok(()) if is_last => {}
            _ => sleep(Duration::from_millis(300)).await,
        }
    }
}

async fn list(what: &[&str], name: &str) -> Result<Vec<String>, tool::Error> {
    let ids = docker(what).args(["--quiet", "--no-trunc", "--filter", &format!("name={name}")]).run().await?;
    Ok(ids.lines().map(str::to_owned).collect())
}

async fn remove_containers(owned: &OwnedResources, ids: &[String]) -> Result<(), tool::Error> {
    let removed = docker(["rm", "--force", "--volumes"]).args(ids).run().await;
    if removed.as_ref().is_err_and(|error| error.to_string().contains("could not kill"))
        && let Err(error) = thaw(owned).await
    {
        tracing::debug!(%error, "cannot thaw the nodes");
    }
    removed.map(drop)
}

/// On cgroup v1 a frozen process outlives SIGKILL, and runc freezes a container for a moment as it starts it. Nothing
/// can be run in a node that is half dead, so this takes a container beside it.
async fn thaw(owned: &OwnedResources) -> Result<(), Error> {
    let ids = list(&["ps"], &format!("^{}-", owned.name)).await?;
    let image = docker(["inspect", "--format", "{{.Image}}"]).args(ids.first()).run().await?;
    let thaw = docker(["run", "--rm", "--network=none", "--entrypoint=sh"])
        .args(["--name", &format!("{}-thaw", owned.name), "--label", &owned.label()])
        .args(["--mount", "type=bind,source=/sys/fs/cgroup/freezer,target=/freezer"]);
    Ok(thaw.args([&image, "-c", THAW, "sh"]).args(ids).run().await.map(drop)?)
}
