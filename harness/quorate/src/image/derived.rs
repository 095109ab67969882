//! Images that quorate makes once from others, for what no node image has.

use std::ffi::OsStr;
use std::path::Path;
use std::time::Duration;

use super::{Announce, Error, Image, builder, fetch, inspect, is_present};
use crate::util::digest;
use crate::util::owned::{OwnedResources, at};
use crate::util::tool::docker;

const DISKS: &str = include_str!("../../derived-images/disks");
const DBUS: &str = include_str!("../../derived-images/dbus");
const LEAN: &str = include_str!("../../derived-images/lean");
const SHARE: &str = include_str!("../../derived-images/share");
const EXTEND: &str = include_str!("../../derived-images/extend");
const NO_INPUT: &str = "/dev/null";
const DEBIAN: &str = "debian:13-slim";

/// The name of the image with the volume driver's programs, once the engine has it.
pub async fn provide_disk_tools(scratch: &OwnedResources, announce: Announce<'_>) -> Result<String, Error> {
    let tag = format!("quorate.local/disks:{:.12}", digest(DISKS));
    if !is_present(&tag).await {
        announce(format!("building {tag} with the volume driver's programs, once"));
        let pulled = fetch(DEBIAN).await;
        let built = build(DISKS, &tag, pulled.iter().map(|()| DEBIAN), scratch).await;
        built.map_err(|cause| match pulled {
            Ok(()) => cause,
            Err(unavailable) => Error::Build(unavailable.into(), cause.into()),
        })?;
    }
    Ok(tag)
}

/// The ID of an image that adds dbus to the node image with this ID.
pub async fn provide_dbus(
    id: &str,
    scratch: &OwnedResources,
    announce: Announce<'_>,
) -> Result<String, Error> {
    extend(id, ("node-with-dbus", DBUS), scratch, announce).await.map_err(|cause| Error::Dbus(cause.into()))
}

/// The ID of an image that does what the node image with this ID does, and is quicker to start.
pub async fn provide_lean(
    id: &str,
    scratch: &OwnedResources,
    announce: Announce<'_>,
) -> Result<String, Error> {
    share(&extend(id, ("lean-node", LEAN), scratch, announce).await?, None, scratch, announce).await
}

/// The ID of an image that adds a store's image to the lean one with this ID, if that can be done.
pub async fn provide_with_store(
    id: &str,
    store: &Image,
    scratch: &OwnedResources,
    announce: Announce<'_>,
) -> Result<Option<String>, Error> {
    Ok(Some(share(id, Some(store), scratch, announce).await?).filter(|shared| shared != id))
}

/// Gives the same ID back if the files cannot be shared, and notes that in the tag. Each node then unpacks its own.
async fn share(
    id: &str,
    added: Option<&Image>,
    scratch: &OwnedResources,
    announce: Announce<'_>,
) -> Result<String, Error> {
    let name = added.map_or("Kubernetes' images".to_owned(), Image::reference);
    let tag = tag("unpacked", [SHARE, id, &name, added.map_or("", |image| &image.id)]);
    let input = added.map_or(Path::new(NO_INPUT), |image| &image.archive);
    let options = ["--privileged", "--userns=host", "--network=none", "--mount=type=volume,target=/scratch"];
    let args =
        [id, SHARE].map(OsStr::new).into_iter().chain([input.as_os_str()]).chain(options.map(OsStr::new));
    made_once(&tag, async {
        announce(format!("unpacking {name} for all nodes as {tag}, once"));
        if let Err(error) = build(EXTEND, &tag, args, scratch).await {
            tracing::debug!(%error, "cannot share");
            announce(format!("the nodes cannot share {name}, so each unpacks its own"));
            docker(["tag", id, &tag]).run().await?;
        }
        Ok(())
    })
    .await
}

async fn extend(
    id: &str,
    (name, script): (&str, &str),
    scratch: &OwnedResources,
    announce: Announce<'_>,
) -> Result<String, Error> {
    let tag = tag(name, [script, id]);
    made_once(&tag, async {
        announce(format!("making {tag} from the node image, once"));
        build(EXTEND, &tag, [id, script, NO_INPUT], scratch).await
    })
    .await
}

/// Changes with all that the image is made from.
fn tag<const N: usize>(name: &str, sources: [&str; N]) -> String {
    format!("quorate.local/{name}:{:.12}", digest(EXTEND.to_owned() + &sources.concat()))
}

/// The ID of the image with this tag, which is made only if the engine lacks it.
async fn made_once(tag: &str, make: impl Future<Output = Result<(), Error>>) -> Result<String, Error> {
    if let Ok(id) = inspect(tag, "{{.Id}}").await {
        return Ok(id);
    }
    make.await?;
    Ok(inspect(tag, "{{.Id}}").await?)
}

async fn build(
    recipe: &str,
    tag: &str,
    args: impl IntoIterator<Item: AsRef<OsStr>>,
    scratch: &OwnedResources,
) -> Result<(), Error> {
    let script = scratch.dir.join("derive");
    std::fs::write(&script, recipe).map_err(at(&script))?;
    let build = builder(&script, scratch).arg(tag).args(args).within(Duration::from_secs(1200));
    Ok(scratch.watched(build)?.run().await.map(drop)?)
}
