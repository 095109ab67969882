//! A fully rendered profile: the store to create, and how to reach it.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use super::Install;
use super::condition::{self, Condition};
use crate::scalars::{Span, Words};
use crate::yaml::{Document, Parsed, YamlPath};
use crate::{Error, objects};

/// The keys of [`Sections`], which are rendered with the store in view.
pub(super) const SECTIONS: [&str; 9] = [
    "secrets",
    "size-field",
    "rollout-field",
    "resource",
    "extras",
    "members",
    "connect",
    "ready",
    "ready-timeout",
];

/// All that it takes to put a store under test.
#[derive(Debug, Clone)]
pub struct RenderedProfile {
    /// The store's name, as templates saw it.
    pub name: String,
    /// How to install the operator, in order.
    pub install: Vec<Install>,
    /// Secrets to generate in the store's namespace.
    pub secrets: Vec<Generated>,
    /// The object that asks for the store.
    pub resource: Value,
    /// Other objects to create with it.
    pub extras: Vec<Value>,
    /// How to find the members.
    pub members: Members,
    /// How to talk to them.
    pub connect: Connect,
    /// What must hold before the scenario starts.
    pub ready: Vec<Condition>,
    /// How long that may take.
    pub ready_timeout: Duration,
    /// The JSON pointer to the number of members in `resource`, if the profile gives one.
    pub size_field: Option<String>,
    /// The JSON pointer to a text in `resource` whose change restarts every member, if the profile gives one.
    pub rollout_field: Option<String>,
}

impl RenderedProfile {
    /// The operator's namespace. What it depends on is installed before it, so that is the last step's.
    pub fn operator_namespace(&self) -> Option<&String> {
        self.install.last().map(|step| &step.namespace)
    }
}

/// A Secret for quorate to make.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Generated {
    /// The Secret's name.
    pub name: String,
    /// What goes in it.
    pub content: Content,
}

/// What goes in a generated Secret.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Content {
    /// The keys `ca.crt`, `ca.key`, `tls.crt`, `tls.key`, `client.crt` and `client.key`.
    Certificates {
        /// The names in the server's certificate: at least one.
        hosts: Vec<String>,
    },
    /// A password.
    Password {
        /// Its key: `password`, unless the profile names another.
        key: String,
    },
}

/// How to find the members' pods and the store in them.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Members {
    /// Labels that the members' pods, and no others, have. Never empty.
    pub selector: BTreeMap<String, String>,
    /// The container that runs the store.
    pub container: String,
    /// The port for clients.
    pub port: u16,
    /// The folder in that container that holds the store's data, if the profile gives it.
    pub data: Option<String>,
    /// The Service that clients use, if the profile names it.
    pub service: Option<String>,
    /// Where the members learn of their peers, for a store that lists none itself.
    pub nodes: Option<NodesList>,
}

/// A key of a ConfigMap that holds `HOST:PORT:PORT` for each member, with commas between.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct NodesList {
    /// The ConfigMap's name.
    pub config_map: String,
    /// The key in it.
    pub key: String,
}

/// What a client needs beyond an address.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Connect {
    /// `None` for plain text.
    pub tls: Option<Tls>,
    /// `None` if the store asks for no password.
    pub login: Option<Login>,
}

/// A client's TLS settings.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tls {
    /// The name in a member's certificate, in which `{pod}` stands for the pod's name.
    pub server_name: String,
    /// The authority that signed it.
    pub ca: SecretKey,
    /// The client's certificate and key.
    pub identity: Option<(SecretKey, SecretKey)>,
}

/// A user of the store.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Login {
    /// The user's name. Empty where the password is an API key.
    #[serde(default)]
    pub user: String,
    /// Where the password is.
    pub password: SecretKey,
}

/// One value of a Secret in the store's namespace.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SecretKey {
    /// The Secret's name.
    pub secret: String,
    /// The key in it.
    pub key: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Sections {
    #[serde(default)]
    secrets: Vec<WrittenSecret>,
    size_field: Option<String>,
    rollout_field: Option<String>,
    resource: Value,
    #[serde(default)]
    extras: Vec<Value>,
    members: Members,
    #[serde(default)]
    connect: WrittenConnect,
    #[serde(default)]
    ready: Vec<condition::Written>,
    ready_timeout: Option<Span>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenSecret {
    name: Words,
    certificates: Option<Certificates>,
    password: Option<Password>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Certificates {
    hosts: Vec<Words>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Password {
    key: Option<Words>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenConnect {
    tls: Option<WrittenTls>,
    login: Option<Login>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct WrittenTls {
    server_name: Words,
    ca: SecretKey,
    cert: Option<SecretKey>,
    key: Option<SecretKey>,
}

pub(super) fn read(document: &Document, name: &str, install: Vec<Install>) -> Result<RenderedProfile, Error> {
    document.decode::<Sections>()?.check(name, install).map_err(|error| document.explain(error))
}

impl Sections {
    fn check(self, name: &str, install: Vec<Install>) -> Parsed<RenderedProfile> {
        let at = |key| YamlPath::ROOT.key(key);
        objects::check(&self.resource, &at("resource"))?;
        objects::check_all(&self.extras, &at("extras"))?;
        if let Some(pointer) = &self.size_field {
            objects::check_pointer(pointer, &at("size-field"))?;
            if !self.resource.pointer(pointer).is_some_and(Value::is_u64) {
                return Err(at("size-field").error(format!("`resource` has no whole number at {pointer}")));
            }
        }
        if let Some(pointer) = &self.rollout_field {
            objects::check_pointer(pointer, &at("rollout-field"))?;
        }
        // All that is in it gets deleted.
        let is_folder = |path: &String| {
            path.strip_prefix('/')
                .is_some_and(|rest| rest.split('/').all(|part| !["", ".", ".."].contains(&part)))
        };
        let refuse = |key, cause: &str| Err(at("members").key(key).error(cause));
        if !self.members.data.iter().all(is_folder) {
            return refuse("data", "expected an absolute folder, such as /var/lib/etcd");
        } else if self.members.selector.is_empty() {
            return refuse("selector", "an empty selector would take every pod for a member");
        } else if self.members.container.is_empty() {
            return refuse("container", "the container's name must not be empty");
        } else if self.members.port == 0 {
            return refuse("port", "a port is from 1 to 65535");
        }
        Ok(RenderedProfile {
            name: name.to_owned(),
            install,
            secrets: secrets(self.secrets)?,
            resource: self.resource,
            extras: self.extras,
            members: self.members,
            connect: Connect { tls: self.connect.tls.map(tls).transpose()?, login: self.connect.login },
            ready: condition::read(self.ready, &at("ready"), false)?,
            ready_timeout: Span::or_seconds(self.ready_timeout, 180),
            size_field: self.size_field,
            rollout_field: self.rollout_field,
        })
    }
}

fn secrets(written: Vec<WrittenSecret>) -> Parsed<Vec<Generated>> {
    let mut secrets: Vec<Generated> = Vec::new();
    for (index, secret) in written.into_iter().enumerate() {
        let WrittenSecret { name: Words(name), certificates, password } = secret;
        let at = YamlPath::ROOT.key("secrets").item(index);
        if secrets.iter().any(|earlier| earlier.name == name) {
            return Err(at.key("name").error(format!("an earlier secret is also called `{name}`")));
        }
        let content = match (certificates, password) {
            (Some(Certificates { hosts }), None) if hosts.is_empty() => {
                let at = at.key("certificates").key("hosts");
                return Err(at.error("a certificate needs at least one host"));
            }
            (Some(Certificates { hosts }), None) => {
                Content::Certificates { hosts: hosts.into_iter().map(|host| host.0).collect() }
            }
            (None, Some(Password { key })) => {
                Content::Password { key: key.map_or_else(|| "password".to_owned(), |key| key.0) }
            }
            _ => return Err(at.error("a secret needs exactly one of `certificates` and `password`")),
        };
        secrets.push(Generated { name, content });
    }
    Ok(secrets)
}

fn tls(written: WrittenTls) -> Parsed<Tls> {
    if written.cert.is_some() != written.key.is_some() {
        return Err(YamlPath::ROOT.key("connect").key("tls").error("`cert` and `key` go together"));
    }
    Ok(Tls { server_name: written.server_name.0, ca: written.ca, identity: written.cert.zip(written.key) })
}
