//! `corrupt`: one of a member's files is damaged, and its process killed so that it has to read the file again.

use futures::future::try_join_all;
use quorate_evidence::Event;
use quorate_plan::action::{Corrupt, Damage};

use super::{Confirmed, Error, Fault, StepContext, Victims};

/// `$4` and `$5` choose the file and the place. Stores allocate their files ahead, so only bytes that are not zero count.
const CHOOSE: &str = r#"
trap 'kill -KILL "$pid"' EXIT
kill -STOP "$pid"
cd "$folder"
files=$(find . -type f -name "$3" -exec sh -c 'tr -d "\0" <"$1" | head -c 1 | wc -c | grep -q 1' sh {} \; -print | sort)
[ -n "$files" ] || { trap 'kill -CONT "$pid"' EXIT; echo "error: no file named $3 in $2 holds data" >&2; exit 1; }
file=$(echo "$files" | sed -n "$(($4 % $(echo "$files" | wc -l) + 1))p")
rank=$(($5 % $(tr -d '\0' <"$file" | wc -c) + 1))
set -- $(cmp -l "$file" /dev/zero 2>/dev/null | sed -n "$rank{p;q}")
offset=$(($1 - 1)) flipped=$(printf %03o $((0$2 ^ 255)))
"#;

const FLIP: &str = r#"
printf "\\$flipped" | dd of="$file" bs=1 seek=$offset conv=notrunc,fsync status=none
[ "$(od -An -to1 -j $offset -N 1 "$file")" = " $flipped" ] || { echo "error: $file has not changed" >&2; exit 1; }
echo "byte $offset of ${file#./} is flipped"
"#;

const TRUNCATE: &str = r#"
truncate --size $offset "$file"
sync "$file"
echo "${file#./} is cut to $(stat -c %s "$file") bytes"
"#;

impl Fault for Corrupt {
    async fn inject(&self, cx: &StepContext<'_>) -> Result<Confirmed, Error> {
        let (folder, victims) = (cx.data_folder()?, cx.members_with(self.member).await?);
        let containers = cx.containers(&victims).await?;
        let files = self.files.as_deref().unwrap_or(cx.plan.profile.store.info().log_files);
        let script = [CHOOSE, if self.mode == Damage::Flip { FLIP } else { TRUNCATE }].concat();
        // There is nothing to undo: the data must come back from the other members.
        let fault = cx.start(self, Victims::members(&victims), None)?;
        let damages = containers.iter().map(|(node, container)| {
            let choices = [cx.random(), cx.random()].map(|it| (it >> 1).to_string());
            node.script_in(container, folder, &script).arg(files).args(choices).within(self.timeout.0).run()
        });
        let done = try_join_all(damages.collect::<Vec<_>>()).await.map_err(Error::Command)?;
        for (pod, what) in victims.iter().zip(done) {
            cx.recorder.event(Event::Note(format!("on {}, {what}", pod.name)));
        }
        fault.confirm_end(self.timeout.0, &victims).await
    }
}
