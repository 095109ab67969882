//! `agree`: the voters' own copies are equal once the writes have stopped.

use std::collections::BTreeSet;

use quorate_evidence::Measure;

use super::copies::{Copies, EXAMPLES, shown};
use crate::size::Size;
use crate::timeline::Timeline;
use crate::verdict::Finding;

pub(super) fn check(timeline: &Timeline<'_>) -> Finding {
    let Copies { read, incomplete } = Copies::of(timeline);
    let keys: BTreeSet<&String> = read.iter().flat_map(|held| held.data.keys()).collect();
    let differs =
        |key: &&String| read.windows(2).any(|pair| pair[0].data.get(*key) != pair[1].data.get(*key));
    let disputed: Vec<&String> = keys.iter().copied().filter(differs).collect();

    if let (false, Some(first)) = (disputed.is_empty(), read.first()) {
        let sizes: Vec<String> =
            read.iter().map(|held| format!("{} holds {}", held.pod, held.data.len())).collect();
        let (count, when) = (disputed.len(), timeline.when(first.read_at));
        let message = format!("the voters' copies differ in {count} keys {when}: {}", sizes.join(", "));
        let example = |key: &&String| {
            let values: Vec<String> =
                read.iter().map(|it| format!("{} has {}", it.pod, shown(it.data.get(*key)))).collect();
            format!("{key}: {}", values.join(", "))
        };
        let examples = disputed.iter().take(EXAMPLES).map(example);
        return timeline.fail(Size::of(Measure::Keys, count), message, first.read_at).with(examples);
    }
    match incomplete {
        Some(cause) => Finding::error(cause),
        None if keys.is_empty() => Finding::error("every copy is empty, so there is nothing to compare"),
        None if read.len() == 1 && timeline.state_at(timeline.end).declared() > 1 => {
            Finding::error("only one voter is left, so there is nothing to compare")
        }
        None => Finding::pass(format!("{} voters hold the same {} keys", read.len(), keys.len())),
    }
}
