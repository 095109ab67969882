//! The local manifests of a profile, parsed once. A profile is rendered several times for each scenario, and a bundle
//! of CustomResourceDefinitions can take a second to parse.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use serde::Serialize;
use serde_json::Value;

use crate::{Error, files, objects};

/// Kubernetes objects, which are cheap to clone.
#[derive(Clone, PartialEq)]
pub struct Objects(Arc<[Value]>);

impl std::ops::Deref for Objects {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        &self.0
    }
}

impl From<Vec<Value>> for Objects {
    fn from(objects: Vec<Value>) -> Self {
        Self(objects.into())
    }
}

impl Serialize for Objects {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

impl fmt::Debug for Objects {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// Each file with its length and its time of change, so that an edit is noticed.
type Stamps = Vec<(PathBuf, u64, SystemTime)>;

#[derive(Debug, Clone, Default)]
pub(super) struct Manifests(Arc<Mutex<BTreeMap<Stamps, Objects>>>);

impl Manifests {
    pub fn read(&self, path: &Path) -> Result<Objects, Error> {
        let stamp = |file: PathBuf| {
            let found = file.metadata().and_then(|it| Ok((it.len(), it.modified()?)));
            let (length, changed) = found.map_err(|cause| files::unreadable(&file, &cause))?;
            Ok((file, length, changed))
        };
        let stamps: Stamps = objects::files_of(path)?.into_iter().map(stamp).collect::<Result<_, Error>>()?;
        let mut parsed = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(objects) = parsed.get(&stamps) {
            return Ok(objects.clone());
        }
        Ok(parsed.entry(stamps).or_insert(objects::read_objects(path)?.into()).clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_is_parsed_again_only_once_it_has_changed() {
        let (folder, manifests) = (tempfile::tempdir().unwrap(), Manifests::default());
        let after_writing = |file: &str, name: &str| {
            let object = format!("{{apiVersion: v1, kind: Pod, metadata: {{name: {name}}}}}");
            std::fs::write(folder.path().join(file), object).unwrap();
            manifests.read(folder.path()).unwrap()
        };
        let first = after_writing("a.yaml", "one");
        assert!(Arc::ptr_eq(&first.0, &manifests.read(folder.path()).unwrap().0));
        assert_eq!(after_writing("a.yaml", "another")[0]["metadata"]["name"], "another");
        assert_eq!(after_writing("b.yaml", "two").len(), 2);
    }
}
