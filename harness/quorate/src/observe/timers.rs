//! Measuring how starved the machine is: a timer in each node, under the same limits as the node's other processes.

use std::sync::Arc;
use std::time::Duration;

use quorate_evidence::Event;
use quorate_judge::State;

use crate::cluster::{Cluster, Node};
use crate::record::TaskGroup;

/// Sleeps 20 ms at a time, and prints twice a second how many milliseconds passed and by how many it woke late.
/// It ends when its input closes.
const PROCESSOR: &str = r#"
while :; do
  began=${EPOCHREALTIME/[.,]/} ticks=0
  while ((${EPOCHREALTIME/[.,]/} - began < 500000)); do
    read -rt 0.02
    (($? > 128)) || exit 0
    ((ticks++))
  done
  over=$(((${EPOCHREALTIME/[.,]/} - began) / 1000))
  echo "$over $((over - ticks * 20))"
done
"#;

/// The same of a small synced write. One node is enough, since all have their files on the engine's disk.
const DISK: &str = r#"
while read -rt 0.5; (($? > 128)); do
  began=${EPOCHREALTIME/[.,]/}
  dd if=/dev/zero of=/var/quorate-timer bs=512 count=1 conv=notrunc,fdatasync status=none || exit
  waited=$(((${EPOCHREALTIME/[.,]/} - began) / 1000))
  echo "$((500 + waited)) $waited"
done
"#;

/// Less waiting than this is usual, and would only swell the record.
const RECORDED_PERCENT: u64 = 10;

pub fn watch_timers(tasks: &TaskGroup, cluster: &Cluster) {
    let disk = cluster.control_planes.first().map(|node| (node, DISK));
    for (node, script) in cluster.nodes().map(|node| (node, PROCESSOR)).chain(disk) {
        let (recorder, Node(name)) = (Arc::clone(&tasks.recorder), node.clone());
        let node = node.clone();
        tasks.spawn(async move {
            loop {
                let record = |line: &str| starved(&name, line).into_iter().for_each(|it| recorder.event(it));
                // It ends with its node. Nothing may be run in one that boots, so its kubelet must speak first.
                let _ = node.exec(["bash", "-c", script]).follow(record).await;
                let ended = recorder.now();
                let is_back = |state: &State| state.nodes().has_renewed_since(&name, ended).then_some(());
                while recorder.wait_for(Duration::from_secs(3600), is_back).await.is_none() {}
            }
        });
    }
}

fn starved(node: &str, line: &str) -> Option<Event> {
    let (over, waited) = line.split_once(' ')?;
    let (over_ms, waited_ms): (u64, u64) = (over.parse().ok()?, waited.parse().ok()?);
    let is_notable = waited_ms.saturating_mul(100) >= over_ms.saturating_mul(RECORDED_PERCENT);
    is_notable.then(|| Event::Starved { node: node.to_owned(), over_ms, waited_ms })
}

#[cfg(test)]
mod tests {
    use tokio::sync::mpsc::unbounded_channel;

    use super::*;
    use crate::util::tool::Tool;

    #[tokio::test]
    async fn a_timer_that_is_stopped_for_a_while_tells_of_it() {
        let script = format!("(sleep 0.1; kill -STOP $$; sleep 1; kill -CONT $$) &{PROCESSOR}");
        let (send, mut events) = unbounded_channel();
        let timer =
            Tool::new("bash").args(["-c", &script]).follow(|line| drop(send.send(starved("n", line))));
        let told = async {
            while !matches!(events.recv().await, Some(Some(Event::Starved { waited_ms: 900.., .. }))) {}
        };
        let was_told = async {
            tokio::select! { _ = timer => false, () = told => true }
        };
        assert_eq!(tokio::time::timeout(Duration::from_secs(60), was_told).await, Ok(true));
        assert_eq!(starved("n", "503 4"), None);
    }
}
