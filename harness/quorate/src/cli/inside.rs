//! Commands that run in pods and containers.

use std::net::{IpAddr, Ipv4Addr};
use std::path::PathBuf;

use ipnet::IpNet;
use quorate_agent::relay::{Policy, serve};
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};

use super::{Exit, problem};
use crate::cluster::RELAY_PORT;

#[derive(clap::Args)]
pub struct RelayArgs {
    #[arg(long = "range", required = true)]
    ranges: Vec<IpNet>,
    #[arg(long, env = "QUORATE_RELAY_TOKEN", hide_env_values = true)]
    token: String,
}

pub async fn relay(args: RelayArgs) -> miette::Result<Exit> {
    // On the node's own addresses, which Docker publishes on the host's loopback only.
    let listener = TcpListener::bind((Ipv4Addr::UNSPECIFIED, RELAY_PORT)).await.map_err(problem)?;
    serve(listener, Policy { token: args.token, ranges: args.ranges }).await;
    Ok(Exit::PASSED)
}

#[derive(clap::Args)]
pub struct ApiProxyArgs {
    keys: PathBuf,
    #[arg(long, env = "KUBERNETES_SERVICE_HOST")]
    host: IpAddr,
    #[arg(long, env = "KUBERNETES_SERVICE_PORT")]
    port: u16,
    #[arg(long, env = "QUORATE_RELAY_TOKEN", hide_env_values = true)]
    token: String,
}

pub async fn api_proxy(args: ApiProxyArgs) -> miette::Result<Exit> {
    let served = quorate_agent::api_proxy::serve(&args.keys, (args.host, args.port).into(), args.token).await;
    served.map(|()| Exit::PASSED).map_err(problem)
}

#[derive(clap::Args)]
pub struct PeersArgs {
    names: PathBuf,
    addresses: PathBuf,
    #[arg(long)]
    once: bool,
}

pub async fn peers(args: PeersArgs) -> miette::Result<Exit> {
    // As a container's first process it would ignore the signal, and hold its pod for the whole grace period.
    let mut stop = signal(SignalKind::terminate()).map_err(problem)?;
    tokio::select! {
        result = quorate_agent::peers::follow(&args.names, &args.addresses, args.once) => result.map_err(problem)?,
        _ = stop.recv() => {}
    }
    Ok(Exit::PASSED)
}

pub async fn tunnel() -> miette::Result<Exit> {
    let streams = tokio::io::join(tokio::io::stdin(), tokio::io::stdout());
    quorate_agent::tunnel::serve(streams).await.map(|()| Exit::PASSED).map_err(problem)
}
