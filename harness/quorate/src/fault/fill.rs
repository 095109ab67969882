//! `fill` and `reclaim`: members run out of room on their disks, or the store out of its quota.

use std::time::Duration;

use futures::future::{join_all, try_join_all};
use quorate_evidence::{Event, PodView};
use quorate_judge::{State, majority};
use quorate_plan::{Fill, Space};
use tokio::time::timeout;

use super::{Error, Nemesis, Undo, names};
use crate::cluster::Node;
use crate::observe::pace;
use crate::{lock, span, tool};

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

pub async fn fill(nemesis: &Nemesis<'_>, step: &str, fill: &Fill) -> Result<(), Error> {
    let victims = nemesis.members_with(fill.member, step).await?;
    let id = nemesis.strike(step, "fill", &victims);
    match fill.space {
        Space::Disk => fill_disks(nemesis, id, &victims).await?,
        Space::Quota => lock(&nemesis.filled).push(id),
    }
    await_lack(nemesis, id, &victims, fill.timeout).await?;
    // Not before: after a failure the step that makes room never comes, and the store would be blamed for that.
    if fill.keep {
        lock(&nemesis.filled).retain(|held| *held != id);
        nemesis.plan_undo(id, &Undo::NOTHING)?;
    }
    Ok(())
}

async fn await_lack(
    nemesis: &Nemesis<'_>,
    id: u32,
    victims: &[PodView],
    within: Duration,
) -> Result<(), Error> {
    // etcd has allocated its log ahead, and notices a full disk only once its database has to grow.
    let write = async {
        let mut clock = pace(Duration::from_millis(100));
        for turn in 0.. {
            clock.tick().await;
            if let Some(seat) = nemesis.roster.seat(turn) {
                let _ =
                    timeout(Duration::from_secs(1), seat.client.put(KEY.to_owned(), vec![b'x'; VALUE])).await;
            }
        }
    };
    let since = nemesis.recorder.now();
    let suffers = |state: &State, victim: &PodView| {
        let crashed = !state
            .member_pods()
            .any(|it| it.uid == victim.uid && it.restarts == victim.restarts && it.problem.is_none());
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
        confirmed = nemesis.confirm(id, within, unseen.clone(), is_full) => confirmed,
        () = write => Err(Error::Unconfirmed(unseen)),
    }
}

async fn fill_disks(nemesis: &Nemesis<'_>, id: u32, victims: &[PodView]) -> Result<(), Error> {
    let place = |state: &State, pod: &PodView| {
        let claim = state.claims().find(|claim| pod.claim.as_ref() == Some(&claim.name))?;
        Some((Node(pod.node.clone()?), [pod.uid.clone(), claim.volume.clone()?, claim.capacity.to_string()]))
    };
    let places: Option<Vec<_>> =
        nemesis.recorder.state(|state| victims.iter().map(|pod| place(state, pod)).collect());
    let places =
        places.ok_or_else(|| Error::NoTarget("the disks".to_owned(), "a member has no claim".to_owned()))?;
    // A volume may have moved by then. One that stays full goes with its namespace.
    let everywhere = |volume: &String| {
        Undo::on_each(&nemesis.cluster.workers, |node| Undo::Free { node, volume: volume.clone() })
    };
    let undo = places.iter().map(|(_, [_, volume, _])| everywhere(volume));
    nemesis.plan_undo(id, &Undo::Each(undo.collect()))?;
    try_join_all(places.iter().map(|(node, args)| node.script(FILL).args(args).run()).collect::<Vec<_>>())
        .await?;
    Ok(())
}

pub(super) async fn free(node: &Node, volume: &str) -> Result<(), tool::Error> {
    node.unless_stopped(node.script(FREE).arg(volume)).await
}

/// What an administrator does about a full quota. It heals the fills that are held.
pub async fn reclaim(nemesis: &Nemesis<'_>, within: Duration) -> Result<(), Error> {
    let seats = nemesis.roster.seats();
    let each = async {
        // One at a time, since a member serves nothing while it defragments.
        for seat in &seats {
            seat.client.shrink().await.map_err(|cause| format!("{}: {cause}", seat.pod.name))?;
        }
        let cleared = join_all(seats.iter().map(|seat| seat.client.clear_alarms())).await;
        cleared.into_iter().collect::<Result<(), String>>()
    };
    let done =
        timeout(within, each).await.unwrap_or_else(|_| Err(format!("it took more than {}", span(within))));
    done.map_err(|cause| Error::Unfinished(format!("could not reclaim the store's space: {cause}")))?;
    for id in std::mem::take(&mut *lock(&nemesis.filled)) {
        nemesis.recorder.event(Event::FaultHealed(id));
    }
    Ok(())
}
