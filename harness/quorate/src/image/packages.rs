//! The pinned stock images, and stand-ins built from packages for where no registry can be reached.

use std::time::Duration;

use include_dir::{Dir, DirEntry, include_dir};

use super::{Announce, Error, builder, fetch, is_present};
use crate::util::owned::{OwnedResources, at};

static RECIPE: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/node-image");

/// The last release that accepts cgroup v1 by default.
const KUBERNETES: &str = "1.34.3";

#[derive(Debug, Clone, Copy)]
pub enum Stock {
    Node,
    Etcd,
    Typesense,
}

impl Stock {
    pub fn reference(self) -> &'static str {
        match self {
            Self::Node => {
                "kindest/node:v1.34.3@sha256:08497ee19eace7b4b5348db5c6a1591d7752b164530a36f855cb0f2bdcbadd48"
            }
            Self::Etcd => "gcr.io/etcd-development/etcd:v3.5.16",
            Self::Typesense => "typesense/typesense:30.2",
        }
    }

    fn target(self) -> &'static str {
        match self {
            Self::Node => "node",
            Self::Etcd => "etcd",
            Self::Typesense => "typesense",
        }
    }
}

/// A built image's name has a digest of the files that decide its content, so a changed recipe builds anew.
fn built(target: &str) -> String {
    fn gather(dir: &Dir<'_>, wanted: &dyn Fn(&str) -> bool, bytes: &mut Vec<u8>) {
        for entry in dir.entries() {
            let path = entry.path().to_string_lossy();
            match entry {
                DirEntry::Dir(dir) => gather(dir, wanted, bytes),
                DirEntry::File(file) if wanted(&path) => {
                    bytes.extend([path.as_bytes(), file.contents()].concat())
                }
                DirEntry::File(_) => {}
            }
        }
    }
    let mut bytes = KUBERNETES.as_bytes().to_vec();
    gather(&RECIPE, &|path| target == "node" || path == "build" || path == "pack", &mut bytes);
    let digest = crate::util::digest(bytes);
    match target {
        // Operators put an image's name together from a repository and etcd's version.
        "etcd" => format!("quorate.local/etcd-{digest:.12}:v3.5.16"),
        // No distribution has it, so only `ci/lab` makes this one.
        "typesense" => "quorate.local/typesense:0.24.1".to_owned(),
        _ => format!("quorate.local/{target}:{digest:.12}"),
    }
}

/// The image that the engine already has for this purpose.
pub async fn cached_or_present(stock: Stock) -> Option<String> {
    for reference in [stock.reference().to_owned(), built(stock.target())] {
        if is_present(&reference).await {
            return Some(reference);
        }
    }
    None
}

/// The stock image if the engine has it or can pull it, and otherwise the stand-in, built if need be.
pub async fn provide(
    stock: Stock,
    scratch: &OwnedResources,
    announce: Announce<'_>,
) -> Result<String, Error> {
    let Err(unavailable) = fetch(stock.reference()).await else { return Ok(stock.reference().to_owned()) };
    let (base, tag) = (built("base"), built(stock.target()));
    if is_present(&tag).await {
        return Ok(tag);
    } else if matches!(stock, Stock::Typesense) {
        return Err(unavailable);
    }
    let name = stock.reference().split('@').next().unwrap_or_default();
    announce(format!("{name} cannot be pulled: building {tag} from packages, once"));
    let recipe = scratch.dir.join("recipe");
    std::fs::create_dir_all(&recipe).and_then(|()| RECIPE.extract(&recipe)).map_err(at(&recipe))?;
    for (target, tag) in [("base", &base), (stock.target(), &tag)] {
        if !is_present(tag).await {
            let build = builder(&recipe.join("build"), scratch)
                .args([target, tag, &base])
                .env("KUBERNETES_VERSION", KUBERNETES)
                .within(Duration::from_secs(1800));
            scratch.watched(build)?.run().await.map_err(|cause| Error::Build { stock: name, cause })?;
        }
    }
    Ok(tag)
}
