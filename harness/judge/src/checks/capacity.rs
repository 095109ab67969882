//! `capacity`: claims and volumes have the size that was asked for, and the file systems have grown with them. What
//! the scenario expects to be refused is refused, and changes nothing.

use quorate_evidence::{ClaimView, Disk, Effect, Event, Expansion, Growth, Measure, Nanos};

use crate::report::{expansion, size};
use crate::size::Size;
use crate::span::{Span, millis};
use crate::timeline::Timeline;
use crate::verdict::Finding;

/// A file system keeps some of what it gains for itself.
const SHARE_PERCENT: u64 = 90;

pub(super) fn check(timeline: &Timeline<'_>) -> Finding {
    let expansions = timeline.expansions();
    let Some(&(_, last)) = expansions.last() else {
        return Finding::skipped("no volume was asked to grow");
    };
    let fail = |at: Nanos, what: String, detail: Vec<String>| {
        // A claim and its file system each have a line, and a request that was answered wrongly concerns them all.
        let all = timeline.state_at(at).declared();
        let size = Size::of(Measure::Volumes, if detail.is_empty() { all } else { detail.len().min(all) });
        timeline.fail(size, format!("{what}, {}", timeline.when(at)), at).with(detail)
    };
    let delay = |at: Nanos, it: &Expansion| {
        timeline.explains_delay(Span { from: at.saturating_sub(millis(it.timeout_ms)), to: at })
    };

    if let Some((at, it)) =
        expansions.iter().find(|(_, it)| it.refusable && !matches!(it.answer, Growth::Refused(_)))
    {
        let doubt = delay(*at, it).filter(|_| it.answer != Growth::Done);
        return fail(*at, format!("a refusal was due, but {}", expansion(it)), Vec::new()).unless(doubt);
    }

    let measured: Vec<(Nanos, &Vec<Disk>)> = timeline
        .events()
        .filter_map(|(at, event)| if let Event::Disks(disks) = event { Some((at, disks)) } else { None })
        .collect();
    let [(_, before), (at, after)] = measured[..] else {
        return Finding::error("the file systems were not measured both before and after");
    };
    let state = timeline.state_at(at);
    if !state.is_watching("claims") || !state.is_watching("pods") {
        return Finding::error("the harness could not see the claims and the pods at the end");
    }
    for (_, refused) in expansions.iter().filter(|(_, it)| it.refusable) {
        // From its start until the next expansion's, or the end.
        let since = timeline.faults().filter(|(_, it)| it.has(Effect::Expands) && it.id >= refused.fault);
        let mut states = since.map(|(at, _)| at).chain([at]).map(|at| timeline.state_at(at));
        let Some((earlier, later)) = states.next().zip(states.next()) else { continue };
        let is_changed =
            |claim: &&ClaimView| earlier.claims().any(|it| it.name == claim.name && it != *claim);
        if let Some(claim) = later.claims().find(is_changed) {
            return fail(later.now(), format!("{}, yet {}", expansion(refused), describe(claim)), Vec::new());
        }
    }
    let Some(&(ended, wanted)) = expansions.iter().rfind(|(_, it)| !it.refusable) else {
        return Finding::pass(expansion(last));
    };

    let mut wrong: Vec<String> = state.claims().filter(|it| !it.has(wanted.size)).map(describe).collect();
    let mut unknown = None;
    for disk in after {
        match shortfall(disk, before, wanted.size) {
            Ok(short) => wrong.extend(short.map(|it| format!("{} {it}", disk.pod))),
            Err(cause) => {
                unknown = Some(format!("the file system of {} was not measured: {cause}", disk.pod))
            }
        }
    }
    let unfinished = expansions.iter().find(|(_, it)| !it.refusable && it.answer != Growth::Done);
    match (unfinished, wrong.first(), unknown) {
        (Some((at, it)), ..) => fail(*at, expansion(it), wrong)
            .unless(delay(*at, it).filter(|_| matches!(it.answer, Growth::Unfinished(_)))),
        (None, Some(first), _) => {
            // Claims that ask for the size are waiting for Kubernetes, and not for the operator.
            let is_asked = state.claims().all(|claim| claim.requested >= wanted.size);
            let doubt = delay(ended, wanted).filter(|_| is_asked);
            fail(ended, format!("{}, but {first}", expansion(wanted)), wrong).unless(doubt)
        }
        (None, None, Some(cause)) => Finding::error(cause),
        _ if after.len() < state.declared() => {
            Finding::error(format!("only {} of {} file systems were measured", after.len(), state.declared()))
        }
        _ => {
            let least = |disks: &[Disk]| {
                size(disks.iter().flat_map(|it| &it.sizes).map(|it| it.1).min().unwrap_or(0))
            };
            let (count, size, from, to) = (after.len(), size(wanted.size), least(before), least(after));
            Finding::pass(format!(
                "{count} claims have {size}, and their file systems grew from {from} to {to}"
            ))
        }
    }
}

fn describe(claim: &ClaimView) -> String {
    let stage = claim.stage.as_ref().map(|stage| format!(" ({stage})")).unwrap_or_default();
    let (requested, capacity) = (size(claim.requested), size(claim.capacity));
    format!("the claim {} asks for {requested} and has {capacity}{stage}", claim.name)
}

fn shortfall(disk: &Disk, before: &[Disk], wanted: u64) -> Result<Option<String>, String> {
    let (volume, now) = disk.sizes.clone()?;
    // A replacement's claim is held to what its predecessors had.
    let earlier = before.iter().find(|it| it.claim == disk.claim).or(before.first());
    let (old_volume, then) = earlier.ok_or("there was none before")?.sizes.clone()?;
    let due = wanted.saturating_sub(old_volume) / 100 * SHARE_PERCENT;
    Ok(if volume < wanted {
        Some(format!("has a volume of {}", size(volume)))
    } else if now > volume {
        let (now, volume) = (size(now), size(volume));
        Some(format!("has a file system of {now} on a volume of {volume}, so nothing limits it"))
    } else {
        (now.saturating_sub(then) < due)
            .then(|| format!("has a file system that went from {} to {}", size(then), size(now)))
    })
}
