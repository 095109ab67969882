//! `quorate prepare`.

use super::console::warn;
use super::signals::catch_signals;
use super::{Exit, problem};
use crate::image::{self, Image, Kubernetes, Stock};
use crate::run::Interrupt;
use crate::util::owned::Home;

pub async fn prepare(versions: &[Kubernetes]) -> miette::Result<Exit> {
    let interrupt = Interrupt::default();
    catch_signals(&interrupt)?;
    let scratch = Home::of_engine().await.and_then(|home| home.reserve()).map_err(problem)?;
    // It tells of its work on standard error, which `ci/lab CMD` does not mix into the output of CMD.
    let provide = async {
        let etcd = Image::of_source("builtin:etcd", &scratch, &warn).await?;
        image::provide_disk_tools(&scratch, &warn).await?;
        for version in versions {
            let node = image::provide(Stock::Node(*version), &scratch, &warn).await?;
            let node = image::inspect(&node, "{{.Id}}").await?;
            for id in [image::provide_dbus(&node, &scratch, &warn).await?, node] {
                let lean = image::provide_lean(&id, &scratch, &warn).await?;
                image::provide_with_store(&lean, &etcd, &scratch, &warn).await?;
            }
        }
        Ok::<_, image::Error>(Exit::PASSED)
    };
    let result = tokio::select! {
        provided = provide => provided.map_err(problem),
        () = interrupt.raised() => Ok(super::signals::exit(&interrupt.cause().unwrap_or_default())),
    };
    scratch.remove().await.map_err(problem)?;
    result
}
