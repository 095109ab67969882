//! The node controller's disruption mode, which it shows only in its log.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures::{AsyncBufReadExt, StreamExt};
use k8s_openapi::api::core::v1::Pod;
use kube::Api;
use kube::api::LogParams;
use quorate_evidence::{Disruption, Event};

use crate::cluster::Cluster;
use crate::k8s;
use crate::record::TaskGroup;

/// Follows the log of each control plane's controller manager. Only the one that leads speaks of zones.
pub fn watch_controller(tasks: &TaskGroup, cluster: &Cluster) {
    for node in &cluster.control_planes {
        let (pods, recorder) =
            (Api::<Pod>::namespaced(cluster.client.clone(), "kube-system"), Arc::clone(&tasks.recorder));
        let pod = format!("kube-controller-manager-{}", node.0);
        tasks.spawn(async move {
            let (of, mut params) = (format!("the log of {pod}"), LogParams::default());
            (params.follow, params.tail_lines) = (true, Some(0));
            loop {
                let broken = match pods.log_stream(&pod, &params).await {
                    Ok(stream) => {
                        recorder.event(Event::Watch { of: of.clone(), broken: None });
                        let mut lines = pin!(stream.lines());
                        while let Some(Ok(line)) = lines.next().await {
                            disruption(&line).into_iter().for_each(|event| recorder.event(event));
                        }
                        "it ended".to_owned()
                    }
                    Err(error) => k8s::explain(&error),
                };
                recorder.event(Event::Watch { of: of.clone(), broken: Some(broken) });
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
        });
    }
}

fn disruption(line: &str) -> Option<Event> {
    let value = |key: &str| line.split_once(&format!(" {key}=\""))?.1.split('"').next();
    let (zone, mode) = match value("newState") {
        _ if line.contains("Entering master disruption mode") => (None, Disruption::Full),
        _ if line.contains("Exiting master disruption mode") => (None, Disruption::Normal),
        Some("Normal") => (Some(value("zone")?), Disruption::Normal),
        Some("PartialDisruption") => (Some(value("zone")?), Disruption::Partial),
        Some("FullDisruption") => (Some(value("zone")?), Disruption::ZoneDown),
        _ => return None,
    };
    // The controller's name for a zone starts with its region.
    Some(Event::Disruption { zone: zone.and_then(|key| key.rsplit(':').next()).map(str::to_owned), mode })
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(r#"] "new state" zone="" newState="PartialDisruption""#, Some(""), Disruption::Partial)]
    #[case(r#"] "new state" zone="r:\x00:b" newState="FullDisruption""#, Some("b"), Disruption::ZoneDown)]
    #[case(r#"] "Entering master disruption mode" logger="x""#, None, Disruption::Full)]
    #[case(r#"] "Exiting master disruption mode" logger="x""#, None, Disruption::Normal)]
    fn modes_are_read(#[case] line: &str, #[case] zone: Option<&str>, #[case] mode: Disruption) {
        assert_eq!(disruption(line), Some(Event::Disruption { zone: zone.map(String::from), mode }));
        assert_eq!(disruption(r#"] "Deleting pod" zone="""#), None);
    }
}
