//! `fill`: members run out of room on their disks, or the store out of its quota.

use std::time::Duration;

use futures::future::try_join_all;
use quorate_evidence::PodView;
use quorate_judge::{State, majority};
use quorate_plan::action::{Fill, Space};
use tokio::time::timeout;

use super::injection::has_ended;
use super::{Confirmed, Error, Fault, Injection, StepContext, Undo, Victims, names};
use crate::util::pace;

/// Allocates without writing, so it costs the host nothing. A file system larger than its claim is the host's own.
const FILL: &str = r#"
cd "/var/lib/kubelet/pods/$1/volumes/kubernetes.io~csi/$2/mount" 2>/dev/null || { echo "error: $2 is no CSI volume" >&2; exit 1; }
[ $(($(stat -f -c '%b * %S' .))) -le "$3" ] || { echo "error: nothing limits $2 to its claim's size" >&2; exit 1; }
: >>.quorate-filler
for chunk in 1073741824 67108864 4194304 262144 16384 4096; do
  for _ in $(seq 64); do
    fallocate --offset "$(stat -c %s .quorate-filler)" --length $chunk .quorate-filler 2>/dev/null || break
  done
done
"#;
const FREE: &str = r#"rm -f /var/lib/kubelet/pods/*/volumes/kubernetes.io~csi/"$1"/mount/.quorate-filler"#;

/// Written over and over, so that a compaction frees it all. It is outside every check's keys.
const KEY: &str = "quorate/filler";
const VALUE: usize = 128 << 10;

impl Fault for Fill {
    async fn inject(&self, cx: &StepContext<'_>) -> Result<Confirmed, Error> {
        let victims = cx.members_with(self.role()).await?;
        let (disks, undo) = match self.space {
            Space::Disk => {
                let disks = cx.volumes(&victims)?;
                // A volume may have moved by then. One that stays full goes with its namespace.
                let free = |volume: &str| {
                    Undo::each(&cx.cluster.workers, |node| Undo::script(node, FREE, &[volume]))
                };
                let undo = Undo::each(&disks, |(_, volume, _)| free(volume));
                (disks, undo)
            }
            Space::Quota => (Vec::new(), Undo::Reclaim),
        };
        let fault = cx.start(self, Victims::members(&victims), Some(undo))?;
        let fills = victims.iter().zip(&disks).map(|(pod, (node, volume, size))| {
            node.script(FILL).args([&pod.uid, volume, &size.to_string()]).run()
        });
        try_join_all(fills.collect::<Vec<_>>()).await?;
        let fault = await_lack(cx, fault, &victims, self.timeout.0).await?;
        // Apply `keep` only once the fill is confirmed. Otherwise later steps are skipped, so the heal must still
        // free the space.
        if self.keep {
            cx.journal.write(fault.id(), &Undo::NOTHING)?;
        }
        Ok(fault)
    }
}

async fn await_lack(
    cx: &StepContext<'_>,
    fault: Injection<'_>,
    victims: &[PodView],
    within: Duration,
) -> Result<Confirmed, Error> {
    // etcd has allocated its log ahead, and notices a full disk only once its database has to grow.
    let write = async {
        let mut clock = pace(Duration::from_millis(100));
        for turn in 0.. {
            clock.tick().await;
            if let Some(member) = cx.registry.member(turn) {
                let _ = timeout(Duration::from_secs(1), member.client.put(KEY.to_owned(), vec![b'x'; VALUE]))
                    .await;
            }
        }
    };
    let since = cx.recorder.now();
    let suffers = |state: &State, victim: &PodView| {
        let crashed = !state.member_pods().any(|it| it.uid == victim.uid && !has_ended(victim, it));
        let ails =
            state.last_answer(&victim.uid).is_some_and(|(asked, it)| asked >= since && !it.alarms.is_empty());
        crashed || ails
    };
    let unseen = format!("{} did not run out of room", names(victims));
    // Once a majority is down, the others take no write that could show their lack.
    let is_full = |state: &State| {
        let count = victims.iter().filter(|pod| suffers(state, pod)).count();
        count == victims.len()
            || (count > 0 && state.declared().saturating_sub(count) < majority(state.declared()))
    };
    tokio::select! {
        confirmed = fault.confirm(within, unseen.clone(), is_full) => confirmed,
        () = write => Err(Error::Unconfirmed(unseen)),
    }
}
