//! Images: from a name, an archive or quorate's own recipes to an archive with a known ID.

mod archive;
mod derived;
mod executable;
mod kubernetes;
mod packages;

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use quorate_plan::ImageName;

pub use self::derived::{provide_dbus, provide_disk_tools, provide_lean, provide_with_store};
pub use self::kubernetes::Kubernetes;
pub use self::packages::{Stock, cached_or_present, provide};
use crate::util::owned::{self, OwnedResources};
use crate::util::tool::{self, Tool, docker};

/// Tells of work that takes a while.
pub type Announce<'a> = &'a (dyn Fn(String) + Sync);

/// Where the relay and the specimen come from.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Agent {
    /// A `quorate` executable for Linux, of which an image is made.
    Executable(PathBuf),
    /// An image, or an archive of one, whose entry point is `quorate`.
    Image(String),
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the image {0} is not in the Docker engine and cannot be pulled: {1}")]
    Unavailable(String, tool::Error),
    #[error("{0}. Building a stand-in from packages failed too (see `quorate doctor`): {1}")]
    Build(Box<Error>, Box<Error>),
    #[error(
        "a graceful reboot needs dbus, which cannot be added to the node image: {0}. Give a --node-image that has it, or \
         --exclude the scenario, or in `explore` the fault node-stop"
    )]
    Dbus(Box<Error>),
    #[error("`{0}` is not a built-in image: there are builtin:quorate, builtin:etcd and builtin:typesense")]
    UnknownBuiltin(String),
    #[error("{0} cannot be loaded into an existing cluster: give the name of an image that it can pull")]
    NotPullable(String),
    #[error("{}: not an archive of one tagged image as `docker save NAME:TAG` writes it: {cause}", .0.display(), cause = .1)]
    Archive(PathBuf, io::Error),
    #[error("cannot make an image of {}: {cause}", .0.display(), cause = .1)]
    Executable(PathBuf, io::Error),
    #[error(transparent)]
    Owned(#[from] owned::Error),
    #[error(transparent)]
    Tool(#[from] tool::Error),
}

/// An image whose content is fixed: moving its tag afterwards changes nothing.
#[derive(Debug, Clone)]
pub struct Image {
    pub name: ImageName,
    /// The digest of its configuration, which is the ID under which a node's runtime knows it.
    pub id: String,
    /// Digests of its manifests, which a node reports instead where it has one.
    pub manifests: Vec<String>,
    pub archive: PathBuf,
}

impl Image {
    pub fn reference(&self) -> String {
        format!("{}:{}", self.name.repository, self.name.tag)
    }

    /// Whether a container status's `imageID` names this image.
    pub fn is(&self, image_id: &str) -> bool {
        let digest = image_id.rfind("sha256:").map_or(image_id, |start| &image_id[start..]);
        self.id == digest || self.manifests.iter().any(|manifest| manifest == digest)
    }

    /// An image that a cluster pulls for itself, and whose content is therefore unknown.
    pub fn by_name(source: &str) -> Result<Self, Error> {
        let reference = match source {
            "builtin:etcd" => Stock::Etcd.reference(),
            "builtin:typesense" => Stock::Typesense.reference(),
            _ if source.starts_with("builtin:") || is_archive(source) => {
                return Err(Error::NotPullable(source.to_owned()));
            }
            _ => source.to_owned(),
        };
        Ok(Self {
            name: split(&reference),
            id: String::new(),
            manifests: Vec::new(),
            archive: PathBuf::new(),
        })
    }

    /// The image of a program and its libraries.
    pub async fn of_executable(path: &Path, scratch: &OwnedResources) -> Result<Self, Error> {
        executable::pack(path, &scratch.dir).await
    }

    /// The image that a profile or an option names. `builtin:quorate` is the caller's to resolve.
    pub async fn of_source(
        source: &str,
        scratch: &OwnedResources,
        announce: Announce<'_>,
    ) -> Result<Self, Error> {
        let copy = scratch.dir.join(format!("{}.tar", crate::util::random_token()));
        if is_archive(source) {
            return archive::copy(Path::new(source), copy).await;
        }
        let reference = match source.strip_prefix("builtin:") {
            Some("etcd") => provide(Stock::Etcd, scratch, announce).await?,
            Some("typesense") => provide(Stock::Typesense, scratch, announce).await?,
            Some("disks") => provide_disk_tools(scratch, announce).await?,
            Some(_) => return Err(Error::UnknownBuiltin(source.to_owned())),
            None => fetch(source).await.map(|()| source.to_owned())?,
        };
        let reference = tagged(&reference).await?;
        let save = docker(["save", "--output"]).arg(&copy).args(["--", &reference]);
        save.within(Duration::from_secs(600)).run().await?;
        let mut image = archive::inspect(copy).await?;
        let pulled_as = inspect(&reference, r#"{{join .RepoDigests "\n"}}"#).await?;
        image.manifests.extend(pulled_as.lines().filter_map(|line| Some(line.split_once('@')?.1.to_owned())));
        Ok(image)
    }
}

/// Runs the script that builds an image, in such a way that whatever it leaves belongs to `scratch`.
fn builder(script: &Path, scratch: &OwnedResources) -> Tool {
    let bash = Tool::new("bash").arg(script).called("the recipe");
    bash.env("WORK", &scratch.dir).env("OWNER", &scratch.name).env("LABEL", scratch.label())
}

fn is_archive(source: &str) -> bool {
    [".tar", ".tar.gz", ".tgz"].iter().any(|ending| source.ends_with(ending))
}

/// A field of an image in the engine.
pub async fn inspect(reference: &str, format: &str) -> Result<String, tool::Error> {
    docker(["image", "inspect", "--format", format, "--", reference]).run().await
}

async fn is_present(reference: &str) -> bool {
    inspect(reference, "{{.Id}}").await.is_ok()
}

/// Makes sure that the engine has an image. One that it has is never pulled again.
pub async fn fetch(reference: &str) -> Result<(), Error> {
    if !is_present(reference).await {
        let pulled = tool::download(|| pull(reference));
        pulled.await.map_err(|cause| Error::Unavailable(reference.to_owned(), cause))?;
    }
    Ok(())
}

fn pull(reference: &str) -> Tool {
    docker(["pull", "--quiet", "--", reference]).within(Duration::from_secs(1200))
}

/// A `NAME:TAG` for a reference. `docker save` drops the name of an image given by digest or ID, and saves
/// every tag of one given without a tag.
async fn tagged(reference: &str) -> Result<String, Error> {
    let id = inspect(reference, "{{.Id}}").await?;
    let id = id.trim_start_matches("sha256:");
    let repository = match reference.split_once('@') {
        Some((name, _)) => split(name).repository,
        None if id.starts_with(reference.trim_start_matches("sha256:")) => "quorate.local/by-id".to_owned(),
        None => {
            let name = split(reference);
            return Ok(format!("{}:{}", name.repository, name.tag));
        }
    };
    let tag = format!("{repository}:quorate-{id:.12}");
    docker(["tag", "--", reference, &tag]).run().await?;
    Ok(tag)
}

/// A reference without a digest, in its two parts. A colon before the last slash is a registry's port.
pub fn split(reference: &str) -> ImageName {
    let (repository, tag) =
        reference.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).unwrap_or((reference, "latest"));
    ImageName { repository: repository.to_owned(), tag: tag.to_owned() }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("etcd", "etcd", "latest")]
    #[case("a/etcd:v1", "a/etcd", "v1")]
    #[case("localhost:5000/etcd", "localhost:5000/etcd", "latest")]
    #[case("localhost:5000/etcd:v1", "localhost:5000/etcd", "v1")]
    fn references_split(#[case] reference: &str, #[case] repository: &str, #[case] tag: &str) {
        let name = split(reference);
        assert_eq!((name.repository.as_str(), name.tag.as_str()), (repository, tag));
    }

    #[rstest]
    #[case("sha256:aa", true)]
    #[case("example.test/operator@sha256:bb", true)]
    #[case("example.test/operator@sha256:cc", false)]
    #[case("sha256:a", false)]
    #[case("", false)]
    fn an_image_is_known_by_its_digests_alone(#[case] image_id: &str, #[case] same: bool) {
        let name = split("example.test/operator:v1");
        let image = Image {
            name,
            id: "sha256:aa".into(),
            manifests: vec!["sha256:bb".into()],
            archive: PathBuf::new(),
        };
        assert_eq!(image.is(image_id), same);
    }
}
