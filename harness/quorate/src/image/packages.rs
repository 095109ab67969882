//! The pinned stock images, and stand-ins built from packages for where no registry can be reached.

use std::time::Duration;

use include_dir::{Dir, DirEntry, include_dir};

use super::{Announce, Error, Kubernetes, builder, fetch, is_present, pull};
use crate::util::owned::{OwnedResources, at};

static RECIPE: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/node-image");

#[derive(Debug, Clone, Copy)]
pub enum Stock {
    Node(Kubernetes),
    Etcd,
    Typesense,
}

impl Stock {
    pub fn reference(self) -> String {
        match self {
            Self::Node(version) => version.node_image(),
            Self::Etcd => "gcr.io/etcd-development/etcd:v3.5.16".to_owned(),
            Self::Typesense => "typesense/typesense:30.2".to_owned(),
        }
    }

    fn stand_in(self) -> String {
        match self {
            Self::Node(version) => format!("quorate.local/node:{version}-{:.12}", recipe_digest(true)),
            // Operators put an image's name together from a repository and etcd's version.
            Self::Etcd => format!("quorate.local/etcd-{:.12}:v3.5.16", recipe_digest(false)),
            // No distribution has it, so only `ci/lab` makes this one.
            Self::Typesense => "quorate.local/typesense:0.24.1".to_owned(),
        }
    }
}

/// A built image's name has a digest of the files that decide its content, so a changed recipe builds anew.
fn recipe_digest(of_node: bool) -> String {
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
    let mut bytes = Vec::new();
    gather(&RECIPE, &|path| of_node || path == "build" || path == "pack", &mut bytes);
    crate::util::digest(bytes)
}

/// The image that the engine already has for this purpose.
pub async fn cached_or_present(stock: Stock) -> Option<String> {
    for reference in [stock.reference(), stock.stand_in()] {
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
    let (reference, tag) = (stock.reference(), stock.stand_in());
    // A machine that has the stand-in has no registry, as a rule, and should not wait for one on each run.
    if !is_present(&reference).await && is_present(&tag).await {
        return Ok(if pull(&reference).run().await.is_ok() { reference } else { tag });
    }
    let Err(unavailable) = fetch(&reference).await else { return Ok(reference) };
    let (target, version) = match stock {
        Stock::Node(version) => ("node", version.to_string()),
        Stock::Etcd => ("etcd", String::new()),
        Stock::Typesense => return Err(unavailable),
    };
    announce(format!("{unavailable}. Building {tag} from packages, once"));
    let (recipe, base) =
        (scratch.dir.join("recipe"), format!("quorate.local/base:{:.12}", recipe_digest(false)));
    std::fs::create_dir_all(&recipe).and_then(|()| RECIPE.extract(&recipe)).map_err(at(&recipe))?;
    for (target, tag) in [("base", &base), (target, &tag)] {
        if !is_present(tag).await {
            let build = builder(&recipe.join("build"), scratch).args([target, tag, &base, &version]);
            if let Err(cause) = scratch.watched(build.within(Duration::from_secs(1800)))?.run().await {
                return Err(Error::Build(unavailable.into(), Error::Tool(cause).into()));
            }
        }
    }
    Ok(tag)
}
