//! The image of the programs that the volume driver needs, which no node image has.

use std::time::Duration;

use super::{Announce, Error, builder, fetch, is_present};
use crate::util::owned::{OwnedResources, at};

const RECIPE: &str = include_str!("../../disk-image/build");
const DEBIAN: &str = "debian:13-slim";

/// The image's name, once the engine has it.
pub async fn provide_disk_tools(scratch: &OwnedResources, announce: Announce<'_>) -> Result<String, Error> {
    let tag = format!("quorate.local/disks:{:.12}", crate::util::digest(RECIPE));
    if is_present(&tag).await {
        return Ok(tag);
    }
    announce(format!("building {tag} with the volume driver's programs, once"));
    let script = scratch.dir.join("disks");
    std::fs::write(&script, RECIPE).map_err(at(&script))?;
    let base = fetch(DEBIAN).await.is_ok().then_some(DEBIAN);
    let build = builder(&script, scratch).arg(&tag).args(base);
    let built = scratch.watched(build.within(Duration::from_secs(1200)))?.run().await;
    built.map(|_| tag).map_err(|cause| Error::Build { stock: "An image of xfsprogs", cause })
}
