//! Reaching a cluster on an engine whose loopback is not ours, such as Docker-in-Docker. Its ports stay unpublished
//! to any network: all traffic goes through the standard streams of one container.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use kube::config::Kubeconfig;
use quorate_agent::tunnel::Entrance;
use tokio::io::AsyncReadExt;
use tokio::net::TcpListener;
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use super::{Error, RELAY_PORT, START_UP};
use crate::cluster::{TUNNELLED, Tunnel};
use crate::image::Image;
use crate::k8s;
use crate::util::chain;
use crate::util::owned::{OwnedResources, at};
use crate::util::tool::{docker, last_lines};

const API_PORT: u16 = 6443;

/// Points the cluster's kubeconfig at the tunnel, and gives the port on loopback that leads to the relay.
pub(super) async fn open(owned: &OwnedResources, agent: &Image) -> Result<(Tunnel, u16), Error> {
    docker(["load", "--input"]).arg(&agent.archive).within(Duration::from_secs(600)).run().await?;
    std::fs::write(owned.dir.join(TUNNELLED), agent.reference()).map_err(at(&owned.dir))?;
    start(owned, &agent.reference()).await
}

/// Makes the kubeconfig of an earlier run work again, if that had a tunnel and its cluster is still there.
pub(super) async fn reopen(owned: &OwnedResources) -> Option<Tunnel> {
    let agent = std::fs::read_to_string(owned.dir.join(TUNNELLED)).ok()?;
    start(owned, &agent).await.ok().map(|(tunnel, _)| tunnel)
}

async fn start(owned: &OwnedResources, agent: &str) -> Result<(Tunnel, u16), Error> {
    let name = format!("{}-tunnel-{:.6}", owned.name, crate::util::random_token());
    let create = docker(["create", "--rm", "--interactive", "--log-driver=none", "--name", &name])
        .args(["--label", &owned.label(), &format!("--network=container:{}-control-plane", owned.name)])
        .args([agent, "tunnel"]);
    owned.watched(create.unstoppable())?.run().await?;

    let failed = |error: std::io::Error| Error::Tunnel(chain(&error));
    let mut client = docker(["start", "--attach", "--interactive", &name]).start().map_err(failed)?;
    let (Some(output), Some(input), Some(mut errors)) =
        (client.stdout.take(), client.stdin.take(), client.stderr.take())
    else {
        return Err(failed(std::io::ErrorKind::BrokenPipe.into()));
    };
    let entrance = match timeout(START_UP, Entrance::over(tokio::io::join(output, input))).await {
        Ok(Ok(entrance)) => entrance,
        _ => {
            let mut said = String::new();
            let _ = timeout(Duration::from_secs(2), errors.read_to_string(&mut said)).await;
            return Err(Error::Tunnel(format!("{agent} does not answer: {}", last_lines(&said, 3))));
        }
    };

    let listen = async || {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        Ok((listener.local_addr()?.port(), listener))
    };
    let ((api_port, api), (relay_port, relay)) = tokio::try_join!(listen(), listen()).map_err(failed)?;
    redirect(owned, api_port)?;
    let forward = tokio::spawn(async move {
        // The container ends with its input, and so with the client.
        let _client = (client, errors);
        tokio::join!(entrance.forward(api, API_PORT), entrance.forward(relay, RELAY_PORT));
    });
    Ok((Arc::new(AbortOnDropHandle::new(forward)), relay_port))
}

fn redirect(owned: &OwnedResources, port: u16) -> Result<(), Error> {
    let mut config = Kubeconfig::read_from(owned.kubeconfig()).map_err(k8s::Error::from)?;
    for cluster in config.clusters.iter_mut().filter_map(|named| named.cluster.as_mut()) {
        cluster.server = Some(format!("https://127.0.0.1:{port}"));
        cluster.tls_server_name = Some("localhost".to_owned());
    }
    std::fs::write(owned.kubeconfig(), serde_json::json!(config).to_string())
        .map_err(|error| at(&owned.dir)(error).into())
}
