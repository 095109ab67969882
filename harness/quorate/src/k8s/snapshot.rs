//! Listing, read-only, what preflight needs to predict a drain.

use kube::api::{ApiResource, DynamicObject, ListParams};
use kube::{Api, Client};
use quorate_preflight::{NEEDED, OPTIONAL, Snapshot};
use serde_json::{Value, json};

use super::{Error, during};

/// Has every object but those that are `left_out`.
pub async fn snapshot(client: &Client, left_out: impl Fn(&Value) -> bool) -> Result<Snapshot, Error> {
    let mut snapshot = Snapshot::default();
    for &(api_version, kind, plural) in NEEDED.iter().chain(OPTIONAL) {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let resource = ApiResource {
            group: group.to_owned(),
            version: version.to_owned(),
            api_version: api_version.to_owned(),
            kind: kind.to_owned(),
            plural: plural.to_owned(),
        };
        let objects: Api<DynamicObject> = Api::all_with(client.clone(), &resource);
        let optional = OPTIONAL.contains(&(api_version, kind, plural));
        let mut params = ListParams::default().limit(500);
        loop {
            let page = match objects.list(&params).await {
                // An operator that is not installed, or whose resources this user may not read.
                Err(kube::Error::Api(status)) if optional && [403, 404].contains(&status.code) => break,
                page => page.map_err(during(format!("list {plural}")))?,
            };
            for object in &page.items {
                // The items of a list do not say what they are.
                let mut object = json!(object);
                (object["apiVersion"], object["kind"]) = (json!(api_version), json!(kind));
                if !left_out(&object) {
                    snapshot.add(&object)?;
                }
            }
            params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
            if params.continue_token.is_none() {
                break;
            }
        }
    }
    snapshot.mark_complete();
    Ok(snapshot)
}
