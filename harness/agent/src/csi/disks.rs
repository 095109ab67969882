//! The backing files, and the devices that the controller holds open for them.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::Error;
use super::device::{file_name, find, run};

pub(super) const FOLDER: &str = "/var/lib/quorate-disks";
const MIB: u64 = 1 << 20;
/// `mkfs.xfs` refuses less.
const SMALLEST: u64 = 300 * MIB;
const LARGEST: u64 = 64 << 30;

/// The size of the volume that answers a request.
pub(super) fn size_for(requested: u64) -> Result<u64, Error> {
    if requested > LARGEST { Err(Error::TooLarge) } else { Ok(requested.max(SMALLEST).next_multiple_of(MIB)) }
}

fn file(volume: &str) -> PathBuf {
    Path::new(FOLDER).join(file_name(volume))
}

#[derive(Debug, Default)]
pub(super) struct Disks {
    held: BTreeMap<String, File>,
}

impl Disks {
    /// Makes a sparse file with an empty file system in it, unless there is one.
    pub async fn create(&mut self, volume: &str, size: u64) -> Result<(), Error> {
        if !file(volume).exists() {
            let unfinished = file(volume).with_extension("new");
            File::create(&unfinished)?.set_len(size)?;
            // With the default, only Linux 5.19 and later could mount it.
            run("mkfs.xfs", &[&"-q", &"-i", &"nrext64=0", &unfinished]).await?;
            fs::rename(unfinished, file(volume))?;
        }
        self.hold(volume).await
    }

    /// Makes sure that a volume has a device, and keeps that for as long as this process lives.
    pub async fn hold(&mut self, volume: &str) -> Result<(), Error> {
        if self.held.contains_key(volume) {
            return Ok(());
        }
        let device = match find(volume) {
            Ok(device) => File::open(device)?,
            Err(_) => {
                // Unlike losetup, mount makes a device that frees itself, and in one step.
                let place = Path::new(FOLDER).join("mount");
                fs::create_dir_all(&place)?;
                run("mount", &[&"--no-mtab", &"-t", &"xfs", &"-o", &"loop", &file(volume), &place]).await?;
                let device = find(volume).and_then(|device| Ok(File::open(device)?));
                run("umount", &[&"--no-mtab", &place]).await?;
                device?
            }
        };
        self.held.insert(volume.to_owned(), device);
        Ok(())
    }

    /// Grows the device. The file system is the node's to grow.
    pub async fn grow(&mut self, volume: &str, size: u64) -> Result<(), Error> {
        let backing = File::options().write(true).open(file(volume))?;
        backing.set_len(size.max(backing.metadata()?.len()))?;
        self.hold(volume).await?;
        run("losetup", &[&"--set-capacity", &find(volume)?]).await
    }

    pub fn remove(&mut self, volume: &str) -> Result<(), Error> {
        self.held.remove(volume);
        match fs::remove_file(file(volume)) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error.into()),
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_volume_is_never_smaller_than_its_request() {
        let sizes = [1, 512 * MIB, 512 * MIB + 1].map(|request| size_for(request).unwrap() / MIB);
        assert_eq!(sizes, [300, 512, 513]);
        assert!(size_for(u64::MAX).is_err());
    }
}
