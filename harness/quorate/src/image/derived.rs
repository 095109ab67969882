//! Images that quorate makes once from others, for what no node image has.

use std::time::Duration;

use super::{Announce, Error, builder, fetch, is_present};
use crate::util::digest;
use crate::util::owned::{OwnedResources, at};

const DISKS: &str = include_str!("../../derived-images/disks");
const DBUS: &str = include_str!("../../derived-images/dbus");
const DEBIAN: &str = "debian:13-slim";

/// The name of the image with the volume driver's programs, once the engine has it.
pub async fn provide_disk_tools(scratch: &OwnedResources, announce: Announce<'_>) -> Result<String, Error> {
    let tag = format!("quorate.local/disks:{:.12}", digest(DISKS));
    if !is_present(&tag).await {
        announce(format!("building {tag} with the volume driver's programs, once"));
        let pulled = fetch(DEBIAN).await;
        let built = build(DISKS, &tag, pulled.is_ok().then_some(DEBIAN), scratch).await;
        built.map_err(|cause| match pulled {
            Ok(()) => cause,
            Err(unavailable) => Error::Build(unavailable.into(), cause.into()),
        })?;
    }
    Ok(tag)
}

/// The name of an image that adds dbus to the node image with this ID, once the engine has it.
pub async fn provide_dbus(
    id: &str,
    scratch: &OwnedResources,
    announce: Announce<'_>,
) -> Result<String, Error> {
    let tag = format!("quorate.local/node-with-dbus:{:.12}", digest([DBUS, id].concat()));
    if !is_present(&tag).await {
        announce(format!("adding dbus to the node image as {tag}, once"));
        build(DBUS, &tag, Some(id), scratch).await.map_err(|cause| Error::Dbus(cause.into()))?;
    }
    Ok(tag)
}

async fn build(recipe: &str, tag: &str, base: Option<&str>, scratch: &OwnedResources) -> Result<(), Error> {
    let script = scratch.dir.join("derive");
    std::fs::write(&script, recipe).map_err(at(&script))?;
    let build = builder(&script, scratch).arg(tag).args(base).within(Duration::from_secs(1200));
    Ok(scratch.watched(build)?.run().await.map(drop)?)
}
