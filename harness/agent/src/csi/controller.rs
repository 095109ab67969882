//! The controller, which does the jobs of the standard provisioner, attacher and resizer.

use std::fmt::Debug;
use std::time::Duration;

use futures::stream::{BoxStream, select_all};
use futures::{FutureExt, StreamExt};
use k8s_openapi::api::core::v1::{PersistentVolume, PersistentVolumeClaim};
use k8s_openapi::api::storage::v1::VolumeAttachment;
use k8s_openapi::serde::de::DeserializeOwned;
use kube::api::ListParams;
use kube::runtime::events::{Event, EventType, Recorder};
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, Client, Config, Resource, ResourceExt};
use tokio::time::timeout;
use tracing::warn;

use super::disks::Disks;
use super::{DRIVER, Error, attach, device, provision, resize};

/// No event tells that a device has been unmounted.
const RETRY: Duration = Duration::from_secs(1);
const RESYNC: Duration = Duration::from_secs(30);

/// Serves the claims of the driver's classes until the process is stopped.
pub async fn run_controller() -> Result<(), Error> {
    device::see_new_devices().await?;
    let client = Client::try_from(Config::incluster()?)?;
    let mut changes = select_all([
        changes::<PersistentVolumeClaim>(&client),
        changes::<PersistentVolume>(&client),
        changes::<VolumeAttachment>(&client),
    ]);
    let (events, mut disks) = (Recorder::new(client.clone(), DRIVER.into()), Disks::default());
    loop {
        let passed = pass(&client, &events, &mut disks).await;
        let done = passed.inspect_err(|error| warn!(%error, "cannot list")).unwrap_or(false);
        let _ = timeout(if done { RESYNC } else { RETRY }, changes.next()).await;
        while let Some(Some(())) = changes.next().now_or_never() {}
    }
}

fn changes<K>(client: &Client) -> BoxStream<'static, ()>
where
    K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + 'static,
{
    watcher(Api::<K>::all(client.clone()), watcher::Config::default()).default_backoff().map(drop).boxed()
}

/// Takes each object one step further, and says whether all went well.
async fn pass(client: &Client, events: &Recorder, disks: &mut Disks) -> Result<bool, Error> {
    let all = ListParams::default();
    let claims = Api::<PersistentVolumeClaim>::all(client.clone()).list(&all).await?.items;
    let mut volumes = Api::<PersistentVolume>::all(client.clone()).list(&all).await?.items;
    volumes.retain(|it| it.spec.iter().flat_map(|spec| &spec.csi).any(|csi| csi.driver == DRIVER));
    let mut attachments = Api::<VolumeAttachment>::all(client.clone()).list(&all).await?.items;
    attachments.retain(|it| it.spec.attacher == DRIVER);

    let mut done = true;
    let mut note = |object: String, result: Result<(), Error>| {
        done &= result.inspect_err(|error| warn!(object, %error, "will try again")).is_ok();
    };
    for claim in &claims {
        let name = provision::volume_name(claim);
        let (reason, result) = match volumes.iter().find(|volume| volume.name_any() == name) {
            Some(volume) => ("VolumeResizeFailed", resize::advance(client, disks, claim, volume).await),
            None => ("ProvisioningFailed", provision::create(client, disks, claim).await),
        };
        // As the standard sidecars do. A conflict with the kubelet is no news.
        if let Some(error) = result.as_ref().err().filter(|error| !matches!(error, Error::Kubernetes(_))) {
            let (reason, action, text) =
                (reason.to_owned(), reason.to_owned(), format!("{:.1000}", error.to_string()));
            let event =
                Event { type_: EventType::Warning, reason, action, note: Some(text), secondary: None };
            events
                .publish(&event, &claim.object_ref(&()))
                .await
                .unwrap_or_else(|error| warn!(%error, "cannot publish"));
        }
        note(claim.name_any(), result);
    }
    for attachment in &attachments {
        note(attachment.name_any(), attach::advance(client, disks, attachment, &attachments).await);
    }
    for volume in &volumes {
        let is_attached = attachments.iter().any(|it| attach::volume(it) == volume.name_any());
        note(volume.name_any(), provision::keep_or_reclaim(client, disks, volume, is_attached).await);
    }
    Ok(done)
}
