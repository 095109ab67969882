//! Profiles: how to install an operator and get a store from it.

mod condition;
mod expression;
mod install;
mod render;
mod subject;
mod template;
mod values;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

pub use condition::{Condition, ObjectRef};
pub use install::{Helm, Install, Source};
pub use render::ImageName;
pub(crate) use render::{Renderer, Store};
pub use subject::{Connect, Content, Generated, Login, Members, SecretKey, Subject, Tls};

use crate::catalog::{Form, builtin_profiles};
use crate::checks::Checks;
use crate::scalars::Name;
use crate::yaml::{Document, Text};
use crate::{Error, Storage, Trait, files};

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
    pub(crate) checks: Checks,
    pub(crate) values: values::Declared,
    can: Vec<Storage>,
    promises: Vec<Promise>,
    /// Absolute; `None` if it is built in.
    folder: Option<PathBuf>,
    document: Document,
}

/// A store that quorate has a client for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum StoreKind {
    /// etcd, through its v3 API.
    Etcd,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Promise {
    Budget,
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
    can: Option<Vec<Storage>>,
    #[serde(default)]
    promises: Vec<Promise>,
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
    resource: IgnoredAny,
    extras: Option<IgnoredAny>,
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
        values.check().map_err(|fault| document.explain(fault))?;
        Ok(Self {
            name: file.name.0,
            about: file.about.trim().to_owned(),
            path: path.map(Path::to_owned),
            store: file.store,
            checks: file.checks,
            values,
            can: file.can.unwrap_or_else(|| vec![Storage::Persistent]),
            promises: file.promises,
            folder: path.map(files::folder_of).transpose()?,
            document,
        })
    }

    /// Whether the profile can do, or promises, `wanted`.
    pub fn has(&self, wanted: Trait) -> bool {
        match wanted {
            Trait::Persistent => self.can.contains(&Storage::Persistent),
            Trait::Memory => self.can.contains(&Storage::Memory),
            Trait::Budget => self.promises.contains(&Promise::Budget),
        }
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
        if self.can.contains(&wanted) { wanted } else { self.can.first().copied().unwrap_or(wanted) }
    }

    /// Renders the defaults, and then each single departure from them.
    pub(crate) fn try_variants(&self) -> Result<(), Error> {
        let attempt = |set: &[(String, String)], storage| {
            let store = Store::trial(crate::scenario::DEFAULT_MEMBERS, storage);
            Renderer::new(self, set)?.trial(&store).map(drop)
        };
        let usual = self.storage_near(Storage::Persistent);
        let all = || {
            attempt(&[], usual)?;
            for &storage in self.can.iter().filter(|storage| **storage != usual) {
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
