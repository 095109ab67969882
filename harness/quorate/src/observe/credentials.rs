//! Following the Secrets from which clients take their certificates and password, as an application does.

use std::sync::{Arc, Mutex};

use k8s_openapi::api::core::v1::Secret;
use kube::{Api, ResourceExt};
use quorate_plan::{Connect, SecretKey};

use super::objects::follow;
use crate::record::TaskGroup;
use crate::store::{self, Credentials, Tls};
use crate::util::{lock, secrets};

/// What a new connection needs.
#[derive(Clone)]
pub struct Access {
    pub tls: Option<Tls>,
    credentials: Arc<Mutex<Credentials>>,
}

impl Access {
    /// User and password.
    pub fn login(&self) -> Option<(String, String)> {
        lock(&self.credentials).login.clone()
    }
}

pub fn watch_credentials(
    tasks: &TaskGroup,
    secrets: Api<Secret>,
    connect: Connect,
    first: Credentials,
) -> Result<Access, store::Error> {
    let access = Access {
        tls: first.tls.as_ref().map(Tls::new).transpose()?,
        credentials: Arc::new(Mutex::new(first)),
    };
    if connect == Connect::default() {
        return Ok(access);
    }
    let Access { tls, credentials } = access.clone();
    let changed = move |secret: &Secret| {
        let read = |source: &SecretKey| {
            Some(
                secret
                    .data
                    .as_ref()
                    .filter(|_| secret.name_any() == source.secret)?
                    .get(&source.key)?
                    .0
                    .clone(),
            )
        };
        let mut now = lock(&credentials);
        if let Some((login, value)) =
            now.login.as_mut().zip(connect.login.as_ref().and_then(|it| read(&it.password)))
        {
            login.1 = String::from_utf8_lossy(&value).into_owned();
            secrets::add(&login.1);
        }
        let (material, sources) = now.tls.as_mut().zip(connect.tls.as_ref())?;
        let mut fields = vec![(&mut material.ca, &sources.ca)];
        for ((certificate, key), sources) in material.identity.iter_mut().zip(&sources.identity) {
            fields.extend([(certificate, &sources.0), (key, &sources.1)]);
        }
        fields
            .into_iter()
            .for_each(|(field, source)| read(source).into_iter().for_each(|value| *field = value));
        // A certificate and its key may lie in two Secrets. The old pair serves until both have changed.
        drop(tls.as_ref()?.renew(material));
        None
    };
    follow(tasks, "the clients' Secrets", secrets, "type!=helm.sh/release.v1", changed, |_| None);
    Ok(access)
}
