//! Profiles: how to install an operator and get a store from it.

pub(crate) mod condition;
mod expand;
mod expression;
mod install;
mod manifests;
mod operation;
mod promise;
mod render;
mod rendered;
mod template;
mod values;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

pub use condition::{Condition, ObjectRef};
pub use expand::ExpandMethod;
pub use install::{Helm, Install, Source};
pub use manifests::Objects;
pub use operation::{Ask, Procedure};
pub use render::ImageName;
pub(crate) use render::{Renderer, Store};
pub use rendered::{Connect, Content, Generated, Login, Members, NodesList, RenderedProfile, SecretKey, Tls};

use crate::action::Mode;
use crate::catalog::{Form, builtin_profiles};
use crate::checks::Checks;
use crate::scalars::Name;
use crate::yaml::{Document, Text};
use crate::{Error, ProfileFeature, Storage, StoreKind, files};

/// A profile whose templates have not been rendered yet.
#[derive(Debug, Clone)]
pub struct Profile {
    /// A DNS label.
    pub name: String,
    /// What it runs, in a sentence or two.
    pub about: String,
    /// Its file as the user named it, or `None` if it is built in.
    pub path: Option<PathBuf>,
    /// The store that its operator runs.
    pub store: StoreKind,
    /// The factor on a scenario's waits for the operator, and on its deadline.
    pub patience: u32,
    pub(crate) longest_name: Option<usize>,
    pub(crate) checks: Checks,
    pub(crate) values: values::Declared,
    can: Vec<Ability>,
    /// Absolute; `None` if it is built in.
    folder: Option<PathBuf>,
    manifests: manifests::Manifests,
    pub(crate) document: Document,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Ability {
    Persistent,
    Memory,
    Scale,
    ScaleUp,
    ScaleToZero,
}

/// The top of a profile. The sections that are templates get their types once rendered.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[expect(dead_code, reason = "the templates are listed so that a slip in their keys is caught")]
struct File {
    version: u32,
    name: Name,
    #[serde(default)]
    about: String,
    store: StoreKind,
    can: Option<Vec<Ability>>,
    longest_name: Option<usize>,
    patience: Option<std::num::NonZeroU8>,
    promises: Option<IgnoredAny>,
    status: Option<IgnoredAny>,
    #[serde(default)]
    values: BTreeMap<String, Value>,
    #[serde(default)]
    choices: BTreeMap<String, Vec<Value>>,
    #[serde(default)]
    secret_values: Vec<String>,
    #[serde(default)]
    checks: Checks,
    images: Option<IgnoredAny>,
    install: Option<IgnoredAny>,
    secrets: Option<IgnoredAny>,
    size_field: Option<IgnoredAny>,
    rollout_field: Option<IgnoredAny>,
    resource: IgnoredAny,
    extras: Option<IgnoredAny>,
    expand: Option<IgnoredAny>,
    operations: Option<IgnoredAny>,
    members: IgnoredAny,
    connect: Option<IgnoredAny>,
    ready: Option<IgnoredAny>,
    ready_timeout: Option<IgnoredAny>,
}

impl Profile {
    /// The built-in profile of that name, or else the one in that file.
    pub fn find(name_or_path: &str) -> Result<Self, Error> {
        let builtin = builtin_profiles()?;
        if let Some(found) = builtin.iter().find(|profile| profile.name == name_or_path) {
            return Ok(found.clone());
        }
        let path = Path::new(name_or_path);
        if path.exists() {
            return Self::new(Text::read(path)?.document()?, Some(path));
        }
        let names: Vec<_> = builtin.iter().map(|profile| &profile.name).collect();
        Err(Error::new("", format!("no profile or file is called `{name_or_path}`"))
            .among(name_or_path, &names))
    }

    pub(crate) fn new(mut document: Document, path: Option<&Path>) -> Result<Self, Error> {
        Form::Profile.require(&document)?;
        let file: File = document.decode()?;
        let values =
            values::Declared { defaults: file.values, choices: file.choices, secret: file.secret_values };
        document.text.quotable &= values.secrets(&[]).is_empty();
        values.check().map_err(|error| document.explain(error))?;
        Ok(Self {
            name: file.name.0,
            about: file.about.trim().to_owned(),
            path: path.map(Path::to_owned),
            store: file.store,
            patience: file.patience.map_or(1, |factor| factor.get().into()),
            longest_name: file.longest_name,
            checks: file.checks.validated().map_err(|error| document.explain(error))?,
            values,
            can: file.can.unwrap_or_else(|| vec![Ability::Persistent]),
            folder: path.map(files::folder_of).transpose()?,
            manifests: manifests::Manifests::default(),
            document,
        })
    }

    /// Whether the value of this key must never be printed.
    pub fn is_secret(&self, key: &str) -> bool {
        self.values.is_secret(key)
    }

    /// What it can do, whatever its values.
    fn abilities(&self) -> impl Iterator<Item = ProfileFeature> {
        self.can.iter().flat_map(|ability| match ability {
            Ability::Persistent => vec![ProfileFeature::Persistent],
            Ability::Memory => vec![ProfileFeature::Memory],
            Ability::Scale => vec![ProfileFeature::Scale, ProfileFeature::ScaleUp],
            Ability::ScaleUp => vec![ProfileFeature::ScaleUp],
            Ability::ScaleToZero => vec![ProfileFeature::ScaleToZero],
        })
    }

    fn storages(&self) -> impl Iterator<Item = Storage> {
        [Storage::Persistent, Storage::Memory]
            .into_iter()
            .filter(|it| self.abilities().any(|can| can == (*it).into()))
    }

    /// How the members of any store are found, with `placeholder` wherever the selector has the store's name.
    pub fn members_of(&self, placeholder: &str) -> Result<Members, Error> {
        // Labels are validated, so the name that is rendered must be a plain one.
        const NAME: &str = "x0name0x";
        let mut store =
            Store::trial(crate::scenario::DEFAULT_MEMBERS, self.storage_near(Storage::Persistent));
        store.name = NAME.to_owned();
        let mut members = Renderer::new(self, &[])?.trial(&store)?.members;
        members.selector.values_mut().for_each(|value| *value = value.replace(NAME, placeholder));
        Ok(members)
    }

    /// `wanted` if the templates were written for it, or else a storage that they were written for.
    pub(crate) fn storage_near(&self, wanted: Storage) -> Storage {
        self.storages().min_by_key(|storage| *storage != wanted).unwrap_or(wanted)
    }

    /// Renders the defaults, and then each single departure from them.
    pub(crate) fn try_variants(&self) -> Result<(), Error> {
        let attempt = |set: &[(String, String)], storage| {
            let store = Store::trial(crate::scenario::DEFAULT_MEMBERS, storage);
            let renderer = Renderer::new(self, set)?;
            renderer.promises()?;
            renderer.expand_method(&store, (store.volume * 2, Mode::Online), 1)?;
            renderer.operations(&store, &renderer.trial_images()?, (1, 1))?;
            renderer.trial(&store).map(drop)
        };
        let usual = self.storage_near(Storage::Persistent);
        let all = || {
            attempt(&[], usual)?;
            for storage in self.storages().filter(|storage| *storage != usual) {
                attempt(&[], storage).map_err(|error| error.noting(&format!("with {storage} storage")))?;
            }
            self.values.variants().into_iter().try_for_each(|(key, value)| {
                let note = format!("with `--set {key}={value}`");
                let set = [(key, value)];
                attempt(&set, usual).map_err(|error| error.noting(&note).redact(&self.values.secrets(&set)))
            })
        };
        all().map_err(|error| error.redact(&self.values.secrets(&[])))
    }
}
