//! The node plugin, which the kubelet calls to mount and to grow.

use std::convert::Infallible;
use std::fs;
use std::path::Path;

use futures::stream;
use prost::Message;
use tokio::net::UnixListener;
use tonic::body::Body;
use tonic::codegen::http;
use tonic::server::Grpc;
use tonic::transport::Server;
use tonic::{Request, Response, Status};
use tonic_prost::ProstCodec;
use tower::service_fn;
use tracing::warn;

use super::device::{find, is_mount_point, require_unmounted, run, see_new_devices};
use super::wire::{
    ABILITIES, BYTES, Capabilities, Capability, INODES, Mounted, NodeInfo, PluginInfo, Publish, Rpc, Stage,
    Stats, Usage,
};
use super::{DRIVER, Error, registration};

pub(super) const KUBELET: &str = "/var/lib/kubelet";

/// Serves the kubelet of this node until the process is stopped.
pub async fn run_node(node: String) -> Result<(), Error> {
    see_new_devices().await?;
    let endpoint = format!("{KUBELET}/plugins/{DRIVER}/csi.sock");
    let calls = stream::unfold(listen(&endpoint)?, async |listener| {
        Some((listener.accept().await.map(|(stream, _)| stream), listener))
    });
    let service = service_fn(move |request| answer(request, node.clone()));
    let versions = vec!["1.0.0".into()];
    let info = PluginInfo { kind: "CSIPlugin".into(), name: DRIVER.into(), endpoint, versions };
    tokio::select! {
        ended = Server::builder().serve_with_incoming(service, calls) => Ok(ended?),
        ended = registration::serve(listen(&format!("{KUBELET}/plugins_registry/{DRIVER}.sock"))?, &info) => Ok(ended?),
    }
}

fn listen(socket: &str) -> Result<UnixListener, Error> {
    Path::new(socket).parent().map_or(Ok(()), fs::create_dir_all)?;
    // Left by an earlier pod. If it stays, binding says so.
    let _ = fs::remove_file(socket);
    Ok(UnixListener::bind(socket)?)
}

async fn answer(request: http::Request<Body>, node: String) -> Result<http::Response<Body>, Infallible> {
    let method = request.uri().path().trim_start_matches("/csi.v1.Node/").to_owned();
    let abilities = || ABILITIES.map(|kind| Capability { rpc: Some(Rpc { kind }) }).into();
    Ok(match method.as_str() {
        "NodeGetInfo" => {
            unary(request, |(): ()| std::future::ready(Ok(NodeInfo { node: node.clone() }))).await
        }
        "NodeGetCapabilities" => {
            unary(request, |(): ()| std::future::ready(Ok(Capabilities { all: abilities() }))).await
        }
        "NodeStageVolume" => unary(request, stage).await,
        "NodePublishVolume" => unary(request, publish).await,
        "NodeUnpublishVolume" | "NodeUnstageVolume" => unary(request, unmount).await,
        "NodeGetVolumeStats" => unary(request, measure).await,
        "NodeExpandVolume" => unary(request, expand).await,
        _ => Status::unimplemented(method).into_http(),
    })
}

async fn unary<In, Out, Done>(
    request: http::Request<Body>,
    handle: impl Fn(In) -> Done,
) -> http::Response<Body>
where
    In: Message + Default + 'static,
    Out: Message + 'static,
    Done: Future<Output = Result<Out, Error>>,
{
    let service = service_fn(|request: Request<In>| {
        let done = handle(request.into_inner());
        async {
            let answer = done.await.inspect_err(|error| warn!(%error, "a call failed"));
            answer.map(Response::new).map_err(|error| Status::internal(error.to_string()))
        }
    });
    Grpc::new(ProstCodec::<Out, In>::default()).unary(service, request).await
}

async fn stage(Stage { volume, staging_path }: Stage) -> Result<(), Error> {
    if is_mount_point(Path::new(&staging_path)) {
        return Ok(());
    }
    // A node that comes back may still believe in an attachment that has moved.
    require_unmounted(&volume)?;
    fs::create_dir_all(&staging_path)?;
    run("mount", &[&"--no-mtab", &"-t", &"xfs", &find(&volume)?, &staging_path]).await
}

async fn publish(Publish { staging_path, path, read_only }: Publish) -> Result<(), Error> {
    if is_mount_point(Path::new(&path)) {
        return Ok(());
    } else if !is_mount_point(Path::new(&staging_path)) {
        // Or the pod would get an empty folder on the node's own disk.
        return Err(Error::NoDevice(staging_path));
    }
    fs::create_dir_all(&path)?;
    run("mount", &[&"--no-mtab", &"-o", &if read_only { "bind,ro" } else { "bind" }, &staging_path, &path])
        .await
}

/// The kubelet removes the folder.
async fn unmount(Mounted { path }: Mounted) -> Result<(), Error> {
    if is_mount_point(Path::new(&path)) { run("umount", &[&"--no-mtab", &path]).await } else { Ok(()) }
}

async fn expand(Mounted { path }: Mounted) -> Result<(), Error> {
    run("xfs_growfs", &[&"-d", &path]).await
}

async fn measure(Mounted { path }: Mounted) -> Result<Stats, Error> {
    let it = rustix::fs::statvfs(&path).map_err(std::io::Error::from)?;
    let usage = |unit: i32, size: u64, [available, total, free]: [u64; 3]| Usage {
        available: available * size,
        total: total * size,
        used: total.saturating_sub(free) * size,
        unit,
    };
    let bytes = usage(BYTES, it.f_frsize, [it.f_bavail, it.f_blocks, it.f_bfree]);
    Ok(Stats { usage: vec![bytes, usage(INODES, 1, [it.f_favail, it.f_files, it.f_ffree])] })
}
