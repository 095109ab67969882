//! Where the folders of owned resources are kept, and finding those whose run has ended.

use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use super::label::{self, Owner};
use super::{CONTEXTS, Error, OwnedResources, PREFIX, SAVED, at, is_kept, is_owned_name};
use crate::util::engine::Engine;

/// Holds the folders of the resources in one Docker engine.
#[derive(Debug, Clone)]
pub struct Home(PathBuf);

impl Home {
    /// Each engine has its own, or cleaning up beside one would forget the clusters on another.
    pub fn of(engine: &Engine) -> Result<Self, Error> {
        Self::named(&crate::util::digest(&engine.id)[..12])
    }

    pub async fn of_engine() -> Result<Self, Error> {
        Self::of(&Engine::ask().await?)
    }

    pub fn of_contexts() -> Result<Self, Error> {
        Self::named(CONTEXTS)
    }

    fn named(name: &str) -> Result<Self, Error> {
        let variable =
            |name: &str| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let root = variable("QUORATE_HOME")
            .or_else(|| Some(variable("XDG_STATE_HOME")?.join("quorate")))
            .or_else(|| Some(variable("HOME")?.join(".local/state/quorate")))
            .ok_or(Error::NoHome)?;
        Self::open(&root.join(name))
    }

    fn open(dir: &Path) -> Result<Self, Error> {
        // Private, since it holds kubeconfigs and the relays' tokens.
        DirBuilder::new().recursive(true).mode(0o700).create(dir).map_err(at(dir))?;
        Ok(Self(std::path::absolute(dir).map_err(at(dir))?))
    }

    /// Held while folders are made or listed, so that none is seen between its creation and its locking.
    fn exclusive(&self) -> Result<File, Error> {
        let folder = File::open(&self.0).map_err(at(&self.0))?;
        folder.lock().map_err(at(&self.0))?;
        Ok(folder)
    }

    pub fn reserve(&self) -> Result<OwnedResources, Error> {
        self.reserve_as(&format!("{PREFIX}{}", &crate::util::random_token()[..8]))
    }

    /// Fails if the name is in use.
    pub fn reserve_as(&self, name: &str) -> Result<OwnedResources, Error> {
        let _exclusive = self.exclusive()?;
        let dir = self.0.join(name);
        fs::create_dir(&dir).map_err(at(&dir))?;
        let owned = OwnedResources::take(&dir, name)?;
        if owned.is_none() {
            fs::remove_dir_all(&dir).map_err(at(&dir))?;
        }
        owned.ok_or_else(|| Error::Busy(name.to_owned()))
    }

    /// Moves a folder among the saved clusters, whole or not at all.
    pub fn save(&self, name: &str, draft: &Path) -> Result<(), Error> {
        let saved = Self::open(&self.0.join(SAVED))?.0.join(name);
        fs::rename(draft, &saved).map_err(at(&saved))
    }

    /// The name and the folder of each saved cluster.
    pub fn saved(&self) -> Result<Vec<(String, PathBuf)>, Error> {
        Self::open(&self.0.join(SAVED))?.folders()
    }

    fn folders(&self) -> Result<Vec<(String, PathBuf)>, Error> {
        let mut folders = Vec::new();
        for entry in fs::read_dir(&self.0).map_err(at(&self.0))? {
            let entry = entry.map_err(at(&self.0))?;
            let name = entry.file_name().into_string().ok().filter(|name| is_owned_name(name));
            folders.extend(name.map(|name| (name, entry.path())));
        }
        Ok(folders)
    }

    /// Takes every set of resources that `wanted` picks by its folder and that no process holds. Also names those held.
    pub fn unheld(
        &self,
        wanted: impl Fn(&Path) -> bool,
    ) -> Result<(Vec<OwnedResources>, Vec<String>), Error> {
        let _exclusive = self.exclusive()?;
        let (mut taken, mut held) = (Vec::new(), Vec::new());
        for (name, dir) in self.folders()?.into_iter().filter(|(_, dir)| wanted(dir)) {
            match OwnedResources::take(&dir, &name)? {
                Some(owned) => taken.push(owned),
                None => held.push(name),
            }
        }
        Ok((taken, held))
    }

    /// Does the same for what the engine has by its labels, and this home has no record of.
    pub async fn strays(&self, spare_kept: bool) -> Result<(Vec<OwnedResources>, Vec<String>), Error> {
        let owners = label::owners().await?;
        let _exclusive = self.exclusive()?;
        let (mut taken, mut left) = (Vec::new(), Vec::new());
        for owner in owners.into_iter().filter(|it| !self.0.join(&it.name).exists()) {
            match self.adopt(&owner, spare_kept)? {
                Some(owned) => taken.push(owned),
                None => left.push(owner.name),
            }
        }
        Ok((taken, left))
    }

    fn adopt(&self, owner: &Owner, spare_kept: bool) -> Result<Option<OwnedResources>, Error> {
        match fs::metadata(&owner.folder) {
            // Its undos will be run, so it must be this user's own.
            Ok(it) if it.uid() == rustix::process::geteuid().as_raw() && !is_kept(&owner.folder) => {
                OwnedResources::take(&owner.folder, &owner.name)
            }
            Err(error)
                if error.kind() == std::io::ErrorKind::NotFound
                    && owner.is_in_sight()
                    && !(spare_kept && owner.is_kept) =>
            {
                let dir = self.0.join(&owner.name);
                fs::create_dir(&dir).map_err(at(&dir))?;
                let owned = OwnedResources::take(&dir, &owner.name)?;
                if owned.is_none() {
                    fs::remove_dir_all(&dir).map_err(at(&dir))?;
                }
                Ok(owned)
            }
            _ => Ok(None),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_our_own_unheld_folders_are_taken() {
        let dir = tempfile::tempdir().unwrap();
        let home = Home::open(dir.path()).unwrap();
        let held = home.reserve().unwrap();
        for name in ["quorate-0123abcd", "quorate-notes", "quorate-", "0123abcd"] {
            fs::create_dir(dir.path().join(name)).unwrap();
        }
        let (taken, busy) = home.unheld(|_| true).unwrap();
        assert_eq!(taken.iter().map(|owned| owned.name.as_str()).collect::<Vec<_>>(), ["quorate-0123abcd"]);
        assert_eq!(busy, [held.name]);
    }
}
