//! Loop devices, and the programs that work on them.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::OFlags;
use tokio::process::Command;

use super::Error;

/// The programs, with their own loader and libraries, since the driver's image has another C library.
pub(super) const TOOLS: &str = "/tools";

pub(super) async fn run(tool: &'static str, args: &[&dyn Argument]) -> Result<(), Error> {
    let mut command = Command::new(format!("{TOOLS}/loader"));
    command
        .args(["--library-path", TOOLS, &format!("{TOOLS}/{tool}")])
        .args(args.iter().map(|it| it.as_ref()));
    let output = command.env_remove("LD_LIBRARY_PATH").kill_on_drop(true).output().await?;
    if output.status.success() {
        return Ok(());
    }
    Err(Error::Tool(tool, String::from_utf8_lossy(&output.stderr).trim().to_owned()))
}

pub(super) trait Argument: AsRef<OsStr> + Sync {}

impl<T: AsRef<OsStr> + Sync> Argument for T {}

/// A container's own /dev has only the devices that there were when its node started.
pub(super) async fn see_new_devices() -> Result<(), Error> {
    run("mount", &[&"--no-mtab", &"-t", &"devtmpfs", &"devtmpfs", &"/dev"]).await
}

pub(super) fn file_name(volume: &str) -> String {
    format!("quorate-{volume}.img")
}

/// By its backing file, since numbers are reused and the host has devices of its own.
pub(super) fn find(volume: &str) -> Result<PathBuf, Error> {
    let ending = format!("/{}", file_name(volume));
    let is_ours = |entry: &fs::DirEntry| {
        fs::read_to_string(entry.path().join("loop/backing_file"))
            .is_ok_and(|it| it.trim_end().ends_with(&ending))
    };
    let found = fs::read_dir("/sys/block")?.flatten().find(is_ours);
    found
        .map(|entry| Path::new("/dev").join(entry.file_name()))
        .ok_or_else(|| Error::NoDevice(volume.to_owned()))
}

/// Fails while any node has the volume mounted, whatever Kubernetes believes: a mount holds its device exclusively.
pub(super) fn require_unmounted(volume: &str) -> Result<(), Error> {
    match File::options().read(true).custom_flags(OFlags::EXCL.bits().cast_signed()).open(find(volume)?) {
        Err(error) if error.kind() == io::ErrorKind::ResourceBusy => Err(Error::InUse(volume.to_owned())),
        other => Ok(other.map(drop)?),
    }
}

pub(super) fn is_mount_point(path: &Path) -> bool {
    let device = |path: &Path| fs::metadata(path).map(|it| it.dev()).ok();
    device(path).is_some() && device(path) != path.parent().and_then(device)
}
