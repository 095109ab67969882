//! Renders a profile in three stages, each of which sees more than the last: images, the
//! installation, and the store.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use quorate_evidence::Promises;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::manifests::Manifests;
use super::template::{self, Rendered};
use super::values::{check_keys, identifier};
use super::{
    ExpandMethod, Procedure, Profile, RenderedProfile, expand, install, operation, promise, rendered,
};
use crate::action::Mode;
use crate::scalars::Words;
use crate::scenario::DEFAULT_VOLUME;
use crate::yaml::{Parsed, YamlPath};
use crate::{Error, Label, ProfileFeature, Storage, files, quantity};

const BUILTIN_IMAGES: [&str; 3] = ["builtin:quorate", "builtin:etcd", "builtin:typesense"];

/// The name under which an image was loaded into the nodes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ImageName {
    /// All before the tag, with the registry.
    pub repository: String,
    /// The tag, without its colon.
    pub tag: String,
}

impl ImageName {
    /// By Docker's rule, the first part of a repository is a registry only if it looks like a host.
    fn registry_and_path(&self) -> (&str, String) {
        match self.repository.split_once('/') {
            Some((host, path)) if host == "localhost" || host.contains(['.', ':']) => (host, path.to_owned()),
            Some(_) => ("docker.io", self.repository.clone()),
            None => ("docker.io", format!("library/{}", self.repository)),
        }
    }
}

/// What templates know of the store.
#[derive(Debug, Clone)]
pub(crate) struct Store {
    pub name: String,
    pub namespace: String,
    pub members: u32,
    pub storage: Storage,
    pub class: Option<String>,
    pub volume: u64,
    pub quota: Option<u64>,
}

impl Store {
    /// A store with the default name, whose namespace is yet to be chosen.
    pub fn trial(members: u32, storage: Storage) -> Self {
        let (name, namespace) = ("store".to_owned(), "quorate-trial".to_owned());
        Self { name, namespace, members, storage, class: None, volume: DEFAULT_VOLUME, quota: None }
    }
}

/// A profile with its values settled.
#[derive(Debug, Clone)]
pub(crate) struct Renderer {
    profile: Profile,
    values: Map<String, Value>,
    /// The text given to `--set`, in which paths start from `working`.
    set: Vec<String>,
    working: PathBuf,
}

impl Renderer {
    pub fn new(profile: &Profile, set: &[(String, String)]) -> Result<Self, Error> {
        let values = profile.values.resolve(&profile.name, set)?;
        let in_force = set.iter().filter_map(|(key, _)| values.get(key)?.as_str());
        Ok(Self {
            profile: profile.clone(),
            set: in_force.map(str::to_owned).collect(),
            values: values.into_iter().map(|(key, value)| (identifier(&key), value)).collect(),
            working: std::env::current_dir().map_err(|cause| files::unreadable(Path::new("."), &cause))?,
        })
    }

    /// Whether both render the same profile with the same values.
    pub fn has_values_of(&self, other: &Self) -> bool {
        self.values == other.values
    }

    /// What the profile can do or promises with these values, and what the checks need to know of that.
    pub fn promises(&self) -> Result<(Vec<ProfileFeature>, Promises), Error> {
        let context = json!({"values": self.values});
        let (mut traits, claims) =
            promise::read(&template::render(&self.profile.document, &promise::SECTIONS, &context)?.document)?;
        traits.extend(self.profile.abilities());
        Ok((traits, claims))
    }

    /// Each role's source, with the paths of archives made absolute.
    pub fn images(&self) -> Result<BTreeMap<String, String>, Error> {
        #[derive(Deserialize)]
        struct Section {
            #[serde(default)]
            images: BTreeMap<String, Words>,
        }
        let rendered =
            template::render(&self.profile.document, &["images"], &json!({"values": self.values}))?;
        let Section { images } = rendered.document.decode()?;
        let (at, paths) = (YamlPath::ROOT.key("images"), Paths { renderer: self, rendered: &rendered });
        let check =
            |(role, source): (&String, &Words)| Ok((role.clone(), image(&source.0, &at.key(role), &paths)?));
        check_keys(&images.keys().collect::<Vec<_>>(), &at)
            .and_then(|()| images.iter().map(check).collect())
            .map_err(|error| rendered.document.explain(error))
    }

    fn context(&self, store: &Store) -> Value {
        json!({
            "values": self.values,
            "name": store.name,
            "namespace": store.namespace,
            "members": store.members,
            "storage": store.storage.to_string(),
            "volume": {"size": quantity(store.volume), "class": store.class},
            "quota": store.quota,
        })
    }

    /// How an expansion to a size and in a mode is carried out, if the profile can. `number` tells it from others.
    pub fn expand_method(
        &self,
        store: &Store,
        (size, mode): (u64, Mode),
        number: u32,
    ) -> Result<Option<ExpandMethod>, Error> {
        let mut context = self.context(store);
        let name = format!("{}-expand-{number}", store.name);
        context["expansion"] = json!({"size": quantity(size), "mode": mode.to_string(), "name": name});
        expand::read(&template::render(&self.profile.document, &[expand::SECTION], &context)?.document, mode)
    }

    /// The operations. Of the `numbers`, the first tells this turn from others, and the second is that of the last backup.
    pub fn operations(
        &self,
        store: &Store,
        images: &BTreeMap<String, ImageName>,
        numbers: (u32, u32),
    ) -> Result<BTreeMap<Label, Procedure>, Error> {
        let mut context = self.context(store);
        let named = |number: u32| json!({"name": format!("{}-operation-{number}", store.name)});
        (context["operation"], context["backup"]) = (named(numbers.0), named(numbers.1));
        context["images"] = image_variables(images).into();
        operation::read(&template::render(&self.profile.document, &[operation::SECTION], &context)?.document)
    }

    /// Made-up image names, to find mistakes before any image exists.
    pub fn trial_images(&self) -> Result<BTreeMap<String, ImageName>, Error> {
        let placeholder = |role: String| {
            let repository = format!("quorate.test/{role}");
            (role, ImageName { repository, tag: "trial".to_owned() })
        };
        Ok(self.images()?.into_keys().map(placeholder).collect())
    }

    pub fn trial(&self, store: &Store) -> Result<RenderedProfile, Error> {
        self.subject(store, &self.trial_images()?)
    }

    pub fn subject(
        &self,
        store: &Store,
        images: &BTreeMap<String, ImageName>,
    ) -> Result<RenderedProfile, Error> {
        let images = image_variables(images);
        let document = &self.profile.document;

        let rendered =
            template::render(document, &["install"], &json!({"values": self.values, "images": images}))?;
        let install = install::read(&Paths { renderer: self, rendered: &rendered })?;

        let mut context = self.context(store);
        context["images"] = images.into();
        let sections = template::render(document, &rendered::SECTIONS, &context)?;
        rendered::read(&sections.document, &store.name, install)
    }
}

fn image_variables(images: &BTreeMap<String, ImageName>) -> Map<String, Value> {
    let image = |(role, name): (&String, &ImageName)| {
        let (ImageName { repository, tag }, (registry, path)) = (name, name.registry_and_path());
        let reference = format!("{repository}:{tag}");
        let parts = json!({"ref": reference, "repository": repository, "tag": tag, "registry": registry, "path": path});
        (identifier(role), parts)
    };
    images.iter().map(image).collect()
}

/// Resolves the paths in rendered sections.
pub(super) struct Paths<'a> {
    renderer: &'a Renderer,
    pub rendered: &'a Rendered,
}

impl Paths<'_> {
    pub fn manifests(&self) -> &Manifests {
        &self.renderer.profile.manifests
    }

    /// The absolute form of the path `text`, which was found at `at` and must exist.
    pub fn existing(&self, text: &str, at: &YamlPath) -> Parsed<PathBuf> {
        let Renderer { profile, set, working, .. } = self.renderer;
        let from_set = self.rendered.whole.contains(at) && set.iter().any(|given| given.trim() == text);
        let base = profile.folder.as_ref().filter(|_| !from_set).unwrap_or(working);
        // Collecting the components drops each `.`, so that one path has one spelling.
        let path: PathBuf = base.join(text).components().collect();
        match path.metadata() {
            Ok(_) => Ok(path),
            Err(cause) => Err(at.error(format!("cannot read {}: {cause}", path.display())).help(
                "a path starts from the profile's folder, or from the working directory if `--set` gave it",
            )),
        }
    }
}

fn image(source: &str, at: &YamlPath, paths: &Paths<'_>) -> Parsed<String> {
    if [".tar", ".tar.gz", ".tgz"].iter().any(|extension| source.ends_with(extension)) {
        let path = paths.existing(source, at)?;
        if path.is_dir() {
            return Err(at.error(format!("{} is a folder, not an image archive", path.display())));
        }
        return Ok(path.display().to_string());
    }
    if source.starts_with("builtin:") && !BUILTIN_IMAGES.contains(&source) {
        return Err(at
            .error(format!("no built-in image is called `{source}`"))
            .among(source, &BUILTIN_IMAGES));
    }
    // The first character matters most: the reference becomes an argument of `docker`.
    let allowed = source.chars().all(|c| c.is_ascii_alphanumeric() || "._-/:@".contains(c));
    if !allowed || !source.starts_with(|c: char| c.is_ascii_alphanumeric()) || source.contains("//") {
        let cause = format!("`{source}` is neither an image reference nor a .tar, .tar.gz or .tgz archive");
        return Err(at.error(cause));
    }
    Ok(source.to_owned())
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("etcd", "docker.io", "library/etcd")]
    #[case("team/etcd", "docker.io", "team/etcd")]
    #[case("example.com/team/etcd", "example.com", "team/etcd")]
    #[case("localhost/etcd", "localhost", "etcd")]
    #[case("mirror:5000/etcd", "mirror:5000", "etcd")]
    fn a_repository_is_a_registry_and_a_path(
        #[case] repository: &str,
        #[case] registry: &str,
        #[case] path: &str,
    ) {
        let name = ImageName { repository: repository.to_owned(), tag: "v1".to_owned() };
        assert_eq!(name.registry_and_path(), (registry, path.to_owned()));
    }
}
