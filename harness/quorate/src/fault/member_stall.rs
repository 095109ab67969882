//! `member-stall`: a member's process is suspended, as by a long pause of its collector or its disk. Its
//! connections stay open.

use quorate_judge::State;
use quorate_plan::action::MemberStall;

use super::pod_kill::signal;
use super::{Confirmed, Error, Fault, StepContext, Undo, Victims, names};

/// The container may have been stopped or replaced meanwhile.
const RESUME: &str = r#"
ctr --namespace k8s.io tasks kill --signal SIGCONT "$1" && exit
tasks=$(ctr --namespace k8s.io tasks list)
! echo "$tasks" | grep -q "^$1 .* RUNNING"
"#;

impl Fault for MemberStall {
    async fn inject(&self, cx: &StepContext<'_>) -> Result<Confirmed, Error> {
        let victims = cx.members_with(self.member).await?;
        let containers = cx.containers(&victims).await?;
        let undo = Undo::each(&containers, |(node, container)| Undo::script(node, RESUME, &[container]));
        let fault = cx.start(self, Victims::members(&victims), Some(undo))?;

        signal(&containers, "SIGSTOP").await?;
        let (since, unseen) = (cx.recorder.now(), format!("{} kept answering", names(&victims)));
        let is_silent = |state: &State| victims.iter().all(|pod| state.is_silent_since(&pod.uid, since));
        fault.confirm(self.timeout.0, unseen, is_silent).await
    }
}
