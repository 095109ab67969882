//! `data-wipe`: a member's data folder is emptied and its process killed. Its volume stays, as after
//! the loss of a local disk, unless its claim is to be deleted.

use futures::future::try_join_all;
use quorate_judge::State;
use quorate_plan::action::DataWipe;

use super::pod_kill::{delete, signal};
use super::recreate::delete_claim;
use super::target::claim_of;
use super::{Confirmed, Error, Fault, StepContext, Victims, names};

/// The process is stopped first, or it would write new files.
const WIPE: &str = r#"
[ -n "$(ls -A "$folder")" ] || { echo "error: $2 holds no data" >&2; exit 1; }
trap 'kill -KILL "$pid"' EXIT
kill -STOP "$pid"
find "$folder" -mindepth 1 -delete
"#;

impl Fault for DataWipe {
    async fn inject(&self, cx: &StepContext<'_>) -> Result<Confirmed, Error> {
        let (folder, victims) = (cx.data_folder()?, cx.members_with(self.member).await?);
        let containers = cx.containers(&victims).await?;
        // There is nothing to undo: the data must come back from the other members.
        let fault = cx.start(self, Victims::members(&victims), None)?;
        if self.delete_claim {
            // Kubernetes keeps a claim until its pod has gone.
            let volumes: Vec<String> =
                cx.volumes(&victims)?.into_iter().map(|(_, volume, _)| volume).collect();
            for victim in &victims {
                delete_claim(cx, claim_of(victim)?).await?;
            }
            signal(&containers, "SIGKILL").await?;
            let pods = cx.pods();
            try_join_all(victims.iter().map(|victim| delete(&pods, &victim.name, &victim.uid))).await?;
            let is_gone =
                |state: &State| state.claims().all(|it| it.volume.iter().all(|it| !volumes.contains(it)));
            return fault
                .confirm(self.timeout.0, format!("the claim of {} stayed", names(&victims)), is_gone)
                .await;
        }
        let wipes = containers.iter().map(|(node, container)| node.script_in(container, folder, WIPE).run());
        try_join_all(wipes.collect::<Vec<_>>()).await?;
        if self.delete_pod {
            let pods = cx.pods();
            try_join_all(victims.iter().map(|victim| delete(&pods, &victim.name, &victim.uid))).await?;
        }
        fault.confirm_end(self.timeout.0, &victims).await
    }
}
