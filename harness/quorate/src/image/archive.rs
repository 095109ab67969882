//! Reading the archives that `docker save` writes.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use flate2::read::MultiGzDecoder;
use serde::Deserialize;
use serde_json::Value;

use super::{Error, Image, split};

const MAX_METADATA: u64 = 16 << 20;
const MAX_ARCHIVE: u64 = 16 << 30;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Listed {
    config: String,
    repo_tags: Option<Vec<String>>,
}

/// Takes a private, uncompressed copy of a user's archive, so that what is loaded is what was inspected.
pub async fn copy(source: &Path, copy: PathBuf) -> Result<Image, Error> {
    let from = source.to_owned();
    let work = move || {
        let mut magic = [0; 2];
        File::open(&from)?.read_exact(&mut magic)?;
        let file = File::open(&from)?;
        let content: Box<dyn Read> =
            if magic == [0x1F, 0x8B] { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
        if io::copy(&mut content.take(MAX_ARCHIVE), &mut File::create(&copy)?)? == MAX_ARCHIVE {
            return Err(io::Error::other("it is larger than 16 GiB"));
        }
        read(copy)
    };
    blocking(work).await.map_err(|error| Error::Archive(source.to_owned(), error))
}

pub async fn inspect(archive: PathBuf) -> Result<Image, Error> {
    let path = archive.clone();
    blocking(move || read(archive)).await.map_err(|error| Error::Archive(path, error))
}

pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    tokio::task::spawn_blocking(work).await?
}

fn read(archive: PathBuf) -> io::Result<Image> {
    let required =
        |name: &str| member(&archive, name)?.ok_or_else(|| io::Error::other(format!("it has no {name}")));
    let listed: Vec<Listed> = serde_json::from_slice(&required("manifest.json")?)?;
    let [image] = listed.as_slice() else {
        return Err(io::Error::other(format!("it holds {} images", listed.len())));
    };
    let tag =
        image.repo_tags.iter().flatten().next().ok_or_else(|| io::Error::other("its image has no tag"))?;
    let id = format!("sha256:{}", crate::util::digest(required(&image.config)?));

    let index: Value =
        member(&archive, "index.json")?.map_or(Ok(Value::Null), |bytes| serde_json::from_slice(&bytes))?;
    let manifests = index["manifests"].as_array().into_iter().flatten();
    let manifests = manifests.filter_map(|manifest| Some(manifest["digest"].as_str()?.to_owned())).collect();
    Ok(Image { name: split(tag), id, manifests, archive })
}

fn member(archive: &Path, name: &str) -> io::Result<Option<Vec<u8>>> {
    for entry in tar::Archive::new(File::open(archive)?).entries_with_seek()? {
        let entry = entry?;
        let path = entry.path()?;
        if path.strip_prefix(".").unwrap_or(&path) == Path::new(name) {
            let mut bytes = Vec::new();
            entry.take(MAX_METADATA).read_to_end(&mut bytes)?;
            return Ok(Some(bytes));
        }
    }
    Ok(None)
}
