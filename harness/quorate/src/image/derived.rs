//! Images that quorate makes once from others, for what no node image has.

use std::time::Duration;

use super::{Announce, Error, builder, fetch, inspect, is_present};
use crate::util::digest;
use crate::util::owned::{OwnedResources, at};

const DISKS: &str = include_str!("../../derived-images/disks");
const DBUS: &str = include_str!("../../derived-images/dbus");
const LEAN: &str = include_str!("../../derived-images/lean");
const EXTEND: &str = include_str!("../../derived-images/extend");
const DEBIAN: &str = "debian:13-slim";

/// The name of the image with the volume driver's programs, once the engine has it.
pub async fn provide_disk_tools(scratch: &OwnedResources, announce: Announce<'_>) -> Result<String, Error> {
    let tag = format!("quorate.local/disks:{:.12}", digest(DISKS));
    if !is_present(&tag).await {
        announce(format!("building {tag} with the volume driver's programs, once"));
        let pulled = fetch(DEBIAN).await;
        let built = build(DISKS, &tag, if pulled.is_ok() { &[DEBIAN] } else { &[] }, scratch).await;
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
    extend(id, ("lean-node", LEAN), scratch, announce).await
}

async fn extend(
    id: &str,
    (name, script): (&str, &str),
    scratch: &OwnedResources,
    announce: Announce<'_>,
) -> Result<String, Error> {
    let tag = format!("quorate.local/{name}:{:.12}", digest([EXTEND, script, id].concat()));
    if let Ok(id) = inspect(&tag, "{{.Id}}").await {
        return Ok(id);
    }
    announce(format!("making {tag} from the node image, once"));
    build(EXTEND, &tag, &[id, script], scratch).await?;
    Ok(inspect(&tag, "{{.Id}}").await?)
}

async fn build(recipe: &str, tag: &str, args: &[&str], scratch: &OwnedResources) -> Result<(), Error> {
    let script = scratch.dir.join("derive");
    std::fs::write(&script, recipe).map_err(at(&script))?;
    let build = builder(&script, scratch).arg(tag).args(args).within(Duration::from_secs(1200));
    Ok(scratch.watched(build)?.run().await.map(drop)?)
}
