//! `oom`: the kernel kills a member for lack of memory, each time that it has started.

use futures::future::try_join_all;
use quorate_evidence::PodView;
use quorate_judge::State;
use quorate_plan::action::Oom;

use super::daemon::Daemon;
use super::injection::has_ended;
use super::{Confirmed, Error, Fault, StepContext, Undo, Victims};

/// Limits the container `$4` of the pod `$2/$3` to little more than it uses, and has a guest in it ask for more than
/// that. The kernel takes the store first, and the limit keeps the guest from the host's memory.
const STARVE: &str = r#"
root=/sys/fs/cgroup/memory used=memory.usage_in_bytes limit=memory.limit_in_bytes swap=memory.swappiness
[ -d $root ] || root=/sys/fs/cgroup used=memory.current limit=memory.max swap=memory.swap.max
starve() {
  cd "$1" || return
  for pid in $(cat cgroup.procs); do echo 1000 >"/proc/$pid/oom_score_adj"; done
  [ ! -e $swap ] || echo 0 >$swap
  size=$(cat $used) && size=$((size + 16777216)) || return
  [ "$(cat $limit)" -le $size ] 2>/dev/null || echo $size >$limit || return
  sh -c 'echo $$ >cgroup.procs && exec dd if=/dev/zero of=/dev/null bs=$0 count=1' $((size + 16777216))
}
label='labels."io.kubernetes'
while :; do
  for id in $(ctr --namespace k8s.io containers list --quiet \
    "$label.pod.namespace\"==$2,$label.pod.name\"==$3,$label.container.name\"==$4"); do
    for group in $(find $root -type d -name "*$id*" 2>/dev/null); do (starve "$group") || true; done
  done
  sleep 2 &
  wait $!
done
"#;

impl Fault for Oom {
    async fn inject(&self, cx: &StepContext<'_>) -> Result<Confirmed, Error> {
        let victims = cx.members_with(self.member).await?;
        // By name, so that a new pod in the old one's place is killed too.
        let daemons: Vec<Daemon> = std::iter::zip(&victims, cx.containers(&victims).await?)
            .map(|(pod, (node, _))| {
                Daemon::new(&node, [cx.namespace, &pod.name, &cx.profile.members.container])
            })
            .collect();
        let fault =
            cx.start(self, Victims::members(&victims), Some(Undo::each(&daemons, |it| it.undo(""))))?;
        try_join_all(daemons.iter().map(|daemon| daemon.start(STARVE).run()).collect::<Vec<_>>()).await?;

        // One by one, since an operator may delete a pod as soon as it has seen the same.
        let kills = victims.iter().map(|victim| {
            let is_killed = move |pod: &PodView| {
                pod.name == victim.name && pod.oom_killed && (pod.uid != victim.uid || has_ended(victim, pod))
            };
            let unseen = format!("Kubernetes did not report {} as OOMKilled", victim.name);
            cx.see(self.timeout.0, unseen, move |state: &State| state.member_pods().any(is_killed))
        });
        try_join_all(kills.collect::<Vec<_>>()).await?;
        Ok(fault.confirm_by_answer())
    }
}
