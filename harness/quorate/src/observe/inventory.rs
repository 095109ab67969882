//! Every object in the store's namespace.

use futures::future::try_join_all;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::api::{ApiResource, DynamicObject, ListParams};
use kube::discovery::{Discovery, Scope, verbs};
use kube::{Api, Client, ResourceExt};
use quorate_evidence::Objects;
use quorate_evidence::statements::{DERIVED, statements};
use serde_json::json;

use crate::k8s::{self, during};
use crate::util::secrets::masked;

/// Each cluster has another.
const AUTHORITY: &str = "kube-root-ca.crt";

pub struct Inventory<'a> {
    client: &'a Client,
    namespace: &'a str,
    /// Each with whether it is a custom resource.
    kinds: Vec<(ApiResource, bool)>,
}

impl<'a> Inventory<'a> {
    pub async fn of(client: &'a Client, namespace: &'a str) -> Result<Self, k8s::Error> {
        let definitions = Api::<CustomResourceDefinition>::all(client.clone());
        let custom = definitions
            .list_metadata(&ListParams::default())
            .await
            .map_err(during("list the definitions"))?;
        let is_custom = |it: &ApiResource| {
            custom.iter().any(|known| known.name_any() == format!("{}.{}", it.plural, it.group))
        };
        let discovery = Discovery::new(client.clone()).run().await.map_err(during("list the kinds"))?;
        let kinds = discovery.groups().flat_map(|group| group.resources_by_stability());
        let kinds =
            kinds.filter(|(_, it)| it.scope == Scope::Namespaced && it.supports_operation(verbs::LIST));
        let kinds = kinds
            .map(|(kind, _)| (is_custom(&kind), kind))
            .filter(|(is_custom, it)| *is_custom || !DERIVED.contains(&it.kind.as_str()));
        Ok(Self { client, namespace, kinds: kinds.map(|(is_custom, kind)| (kind, is_custom)).collect() })
    }

    /// As the record will have them.
    pub async fn read(&self) -> Result<Objects, k8s::Error> {
        let list = async |kind: &ApiResource| {
            k8s::list(
                &Api::<DynamicObject>::namespaced_with(self.client.clone(), self.namespace, kind),
                &kind.plural,
            )
            .await
        };
        let lists = try_join_all(self.kinds.iter().map(|(kind, _)| list(kind)).collect::<Vec<_>>()).await?;
        let mut all = Objects::new();
        for ((kind, is_custom), objects) in self.kinds.iter().zip(lists) {
            for object in objects.iter().filter(|it| it.name_any() != AUTHORITY) {
                // Before the folding, which could leave a part of a secret that is no longer known for one.
                for statement in statements(&kind.kind, *is_custom, &masked(json!(object)), self.namespace) {
                    *all.entry(statement).or_default() += 1;
                }
            }
        }
        Ok(all)
    }
}
