//! Deploying a store in a scenario's namespace, and finding out how to speak to it.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use futures::future::try_join_all;
use kube::Client;
use quorate_plan::{Condition, RenderedProfile, SecretKey};
use serde_json::Value;

use super::{Error, generate};
use crate::k8s::{self, Locator};
use crate::store::{Credentials, TlsMaterial};
use crate::util::secrets;

/// Applies the store's objects, and waits until the profile calls it ready.
pub async fn deploy(client: &Client, profile: &RenderedProfile, namespace: &str) -> Result<(), Error> {
    for wanted in &profile.secrets {
        k8s::apply(client, &generate::secret(wanted)?, namespace).await?;
    }
    for extra in &profile.extras {
        k8s::apply(client, extra, namespace).await?;
    }
    let resource = k8s::apply(client, &profile.resource, namespace).await?;
    await_conditions(client, &profile.ready, Some(&resource), namespace, profile.ready_timeout).await
}

/// Waits for each condition. One that names no object is about `resource`.
pub(super) async fn await_conditions(
    client: &Client,
    conditions: &[Condition],
    resource: Option<&Locator>,
    namespace: &str,
    within: Duration,
) -> Result<(), Error> {
    let waits = conditions.iter().filter_map(|condition| {
        let named =
            condition.object.as_ref().map(|it| Locator::new(&it.api_version, &it.kind, &it.name, namespace));
        let locator = named.or_else(|| resource.cloned())?;
        Some(async move { k8s::wait(client, &locator, within, |object| condition.unmet(object)).await })
    });
    try_join_all(waits.collect::<Vec<_>>()).await?;
    Ok(())
}

/// Reads the profile's credentials, waiting for an operator that makes them itself.
pub async fn credentials(
    client: &Client,
    profile: &RenderedProfile,
    namespace: &str,
) -> Result<Credentials, Error> {
    let read = async |source: &SecretKey| {
        let value = |secret: &Value| BASE64_STANDARD.decode(secret["data"][&source.key].as_str()?).ok();
        let lacks = |secret: &Value| value(secret).is_none().then(|| format!("it has no key {}", source.key));
        let locator = Locator::new("v1", "Secret", &source.secret, namespace);
        let secret = k8s::wait(client, &locator, profile.ready_timeout, lacks).await?;
        Ok::<_, Error>(value(&secret).unwrap_or_default())
    };
    let mut credentials = Credentials::default();
    if let Some(login) = &profile.connect.login {
        let password = String::from_utf8_lossy(&read(&login.password).await?).into_owned();
        secrets::add(&password);
        credentials.login = Some((login.user.clone(), password));
    }
    if let Some(tls) = &profile.connect.tls {
        let identity = match &tls.identity {
            Some((certificate, key)) => Some((read(certificate).await?, read(key).await?)),
            None => None,
        };
        identity.iter().for_each(|(_, key)| secrets::add_from_secret("key", key));
        credentials.tls =
            Some(TlsMaterial { server_name: tls.server_name.clone(), ca: read(&tls.ca).await?, identity });
    }
    Ok(credentials)
}
