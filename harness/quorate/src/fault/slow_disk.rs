//! `slow-disk`: the kernel holds back the writes of a node's pods to one of quorate's volumes.

use futures::future::try_join_all;
use quorate_plan::action::SlowDisk;

use super::daemon::Daemon;
use super::{Confirmed, Error, Fault, StepContext, Undo, Victims};

/// These scripts have the volume as `$2`, the limit as `$3` and its pod as `$4`. A device is found by the name of its
/// file, so it is never one of the host's.
const LIMITS: &str = r#"
name=$1 volume=$2 root=/sys/fs/cgroup/blkio limits=blkio.throttle.write_iops_device key= none=0
[ -d $root ] || root=/sys/fs/cgroup limits=io.max key=wiops= none=max
device() { file=$(grep -ls "/quorate-$volume.img" /sys/block/loop*/loop/backing_file) && cat "${file%/loop/*}/dev"; }
files() { find $root -name $limits \( -path '*kubepods*' -o -path "*/$name/*" \) 2>/dev/null; }
lift() {
  [ -s "/run/$name.device" ] || return 0
  for file in $(files); do echo "$(cat "/run/$name.device") $key$none" 2>/dev/null >"$file" || true; done
  rm "/run/$name.device"
}
"#;

/// Again and again, since a limit ends with its container. Once the volume is gone, its number may be another's.
const HOLD: &str = r#"
while number=$(device); do
  echo "$number" >"/run/$1.device"
  for file in $(files); do grep -qs "^$number " "$file" || echo "$number $key$3" 2>/dev/null >"$file" || true; done
  sleep 0.3
done
lift
"#;

const CLEAN_UP: &str = r#"
lift
rmdir "$root/$1" 2>/dev/null || true
"#;

/// Prints the writes a second, from a group of its own so that it takes none of the member's. A cached write would not count.
const PROBE: &str = r#"
number=$(device) || { echo "error: $2 is no volume of quorate's driver" >&2; exit 1; }
probe=/var/lib/kubelet/pods/$4/volumes/kubernetes.io~csi/$2/mount/.$1
exec 3>"$probe"
rm "$probe"
write() { dd if=/dev/zero of=/dev/fd/3 bs=4096 count="$1" oflag=direct conv=notrunc status=none; }
count=$(($3 * 2))
write $count
[ $limits != io.max ] || echo +io >$root/cgroup.subtree_control
mkdir "$root/$1"
has_limit() { grep -qs "^$number " "$@"; }
pod_has_limit() { has_limit $(files | grep -e "$1" -e "$(echo "$1" | tr - _)") /dev/null; }
# The groups get their limits one by one, in any order.
for _ in $(seq 50); do has_limit "$root/$1/$limits" && pod_has_limit "$4" && break; sleep 0.1; done
pod_has_limit "$4" || { echo "error: its pod has no limit" >&2; exit 1; }
echo $$ >"$root/$1/cgroup.procs"
write $(($3 / 5 + 1))
began=$(date +%s%N)
write $count
echo "$count $(($(date +%s%N) - began))" | awk '{ print $1 * 1e9 / $2 }'
"#;

impl Fault for SlowDisk {
    async fn inject(&self, cx: &StepContext<'_>) -> Result<Confirmed, Error> {
        // Never none at all: a process that waits for its disk cannot be killed, so its node could not be removed.
        let iops = self.iops.unwrap_or(1);
        let members = cx.members_with(self.member).await?;
        let daemons: Vec<Daemon> = std::iter::zip(&members, cx.volumes(&members)?)
            .map(|(pod, (node, volume, _))| Daemon::new(&node, [&volume, &iops.to_string(), &pod.uid]))
            .collect();
        let victims = if self.stall { Victims::members(&members) } else { Victims::slowed(&members) };
        let undo = Undo::each(&daemons, |daemon| daemon.undo(&[LIMITS, CLEAN_UP].concat()));
        let fault = cx.start(self, victims, Some(undo))?;

        let slow = async |daemon: &Daemon| {
            daemon.start(&[LIMITS, HOLD].concat()).run().await?;
            daemon.beside(&[LIMITS, PROBE].concat()).within(self.timeout.0).run().await
        };
        let found =
            try_join_all(daemons.iter().map(&slow).collect::<Vec<_>>()).await.map_err(Error::Command)?;
        for (pod, found) in members.iter().zip(found) {
            let what = format!("the speed of the disk of {}", pod.name);
            fault.require_size(what, "writes/s", iops.into(), found.parse().unwrap_or_default())?;
        }
        Ok(fault.confirm_by_answer())
    }
}
