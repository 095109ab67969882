//! The check of any history, from values and real time alone. It is linearizable if each of its keys is.

use super::Decision;
use super::budget::Budget;
use super::history::{History, Step};
use super::search::{Answer, search};
use super::shrink::shrink;
use super::violation::{Earliest, Kind, shown};
use super::zones;

pub(super) fn decide(history: &History, budget: &mut Budget) -> Decision {
    let calls = &history.calls;
    let mut order: Vec<usize> = (0..calls.len()).collect();
    order.sort_by_cached_key(|&index| (calls[index].key, calls[index].start));
    let steps =
        |key: &[usize]| -> Vec<Step> { key.iter().filter_map(|&index| history.step(index)).collect() };

    let mut earliest = Earliest::new(history);
    let keys = order.chunk_by(|&a, &b| calls[a].key == calls[b].key);
    let hard: Vec<&[usize]> = keys.filter(|key| !zones::examine(&steps(key), &mut earliest)).collect();

    let mut open = None;
    for key in hard {
        if earliest.found.is_some() {
            break;
        }
        let steps = steps(key);
        match search(&steps, budget) {
            Ok(Answer::Ordered) => {}
            Ok(Answer::Stuck(time)) => earliest.offer(Kind::NoOrder, shrink(&steps, time, budget)),
            // A violation on another key is still a verdict.
            Err(limit) => {
                open.get_or_insert_with(|| {
                    format!(
                        "key {}: the search reached {limit} on {} operations; \
                         write each value once, or use more keys or fewer clients",
                        shown(history, calls[key[0]].key),
                        key.len()
                    )
                });
            }
        }
    }
    earliest.found.map(Decision::Violated).or(open.map(Decision::Open)).unwrap_or(Decision::Linearizable)
}
