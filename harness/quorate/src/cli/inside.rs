//! The command that the relay's pod runs.

use std::net::Ipv4Addr;

use ipnet::IpNet;
use quorate_agent::relay::{Policy, serve};
use tokio::net::TcpListener;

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
