//! `data-wipe`: a member's data folder is emptied and its process killed. Its volume stays, as after
//! the loss of a local disk.

use futures::future::try_join_all;
use quorate_evidence::{Event, PodView};
use quorate_plan::Wipe;

use super::pod_kill::delete;
use super::{Error, Nemesis, names};

/// The process is stopped first, or it would write new files.
const WIPE: &str = r#"
[ -n "$(ls -A "$folder")" ] || { echo "error: $2 holds no data" >&2; exit 1; }
trap 'kill -KILL "$pid"' EXIT
kill -STOP "$pid"
find "$folder" -mindepth 1 -delete
"#;

pub async fn data_wipe(nemesis: &Nemesis<'_>, step: &str, wipe: &Wipe) -> Result<(), Error> {
    let folder = nemesis.subject.members.data.as_deref();
    let folder = folder.ok_or_else(|| {
        Error::NoTarget("the data".to_owned(), "the profile has no `members.data`".to_owned())
    })?;
    let victims = nemesis.members_with(wipe.member, step).await?;
    let containers = nemesis.containers(&victims).await?;
    let id = nemesis.strike(step, "data-wipe", &victims);
    let wipes = containers.iter().map(|(node, container)| node.script_in(container, folder, WIPE).run());
    try_join_all(wipes.collect::<Vec<_>>()).await?;
    if wipe.delete_pod {
        let pods = nemesis.pods();
        try_join_all(victims.iter().map(|victim| delete(&pods, &victim.name, &victim.uid))).await?;
    }

    let runs_on = |pod: &PodView| {
        victims.iter().any(|it| it.uid == pod.uid && it.restarts == pod.restarts && pod.problem.is_none())
    };
    let unseen = format!("{} was not seen to stop", names(&victims));
    nemesis.confirm(id, wipe.timeout, unseen, |state| !state.member_pods().any(runs_on)).await?;
    // There is nothing to undo: the data must come back from the other members.
    nemesis.recorder.event(Event::FaultHealed(id));
    Ok(())
}
