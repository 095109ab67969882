//! From a schedule that failed once to the least one that fails the same check. A trial takes a minute, so the
//! record's evidence is followed before anything is tried blindly.

use super::schedule::{Round, Schedule};

/// What came of one more trial.
pub(super) enum Outcome {
    /// The check failed again, in this round.
    Failed(usize),
    Other,
    /// The check had no verdict.
    Open,
    /// There is no time for it.
    Stopped,
}

/// How far a failure has been taken.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ShrinkStatus {
    /// Every smaller schedule that is fair was tried.
    Least,
    /// The time ran out first, or no run that could have confirmed it had a verdict.
    Unfinished,
    /// It did not fail when it was run again.
    Unconfirmed,
}

/// Shrinks a schedule whose failure began in the round `suspect`.
pub(super) async fn shrink(
    mut least: Schedule,
    suspect: usize,
    mut trial: impl AsyncFnMut(&Schedule) -> Outcome,
) -> (Schedule, ShrinkStatus) {
    // Each of these confirms it. The last is the schedule as far as it mattered, and the first mostly does.
    let rounds = &least.rounds[..least.rounds.len().min(suspect + 1)];
    let mut leads =
        vec![least.with(rounds.last().into_iter().cloned().collect()), least.with(rounds.to_vec())];
    leads.dedup();
    leads.retain(Schedule::is_fair);

    let (mut tried, mut status) = (Vec::new(), ShrinkStatus::Unfinished);
    // Each failure leaves less to remove, and each other outcome less to try.
    while let Some(next) =
        leads.into_iter().find(|it| !tried.contains(it)).inspect(|it| tried.push(it.clone()))
    {
        match trial(&next).await {
            Outcome::Failed(round) => {
                status = ShrinkStatus::Least;
                least = next;
                leads = smaller(&least, round);
            }
            Outcome::Stopped => return (least, ShrinkStatus::Unfinished),
            _ if status == ShrinkStatus::Least => leads = smaller(&least, usize::MAX),
            outcome => {
                let is_open = matches!(outcome, Outcome::Open);
                status = if is_open { ShrinkStatus::Unfinished } else { ShrinkStatus::Unconfirmed };
                leads = vec![least.with(least.rounds.iter().take(suspect + 1).cloned().collect())];
            }
        }
    }
    (least, status)
}

/// The fair schedules that lack something, with the boldest cuts first. A failure began in the round `suspect`.
pub(super) fn smaller(schedule: &Schedule, suspect: usize) -> Vec<Schedule> {
    let rounds = &schedule.rounds;
    let replacing = |index: usize, round: Option<Round>| {
        schedule.with([&rounds[..index], round.as_slice(), &rounds[index + 1..]].concat())
    };
    let mut all = vec![schedule.with(rounds.iter().take(suspect.saturating_add(1)).cloned().collect())];
    all.extend((0..rounds.len()).map(|index| replacing(index, None)));
    for (index, round) in rounds.iter().enumerate() {
        for dropped in (0..round.faults.len()).rev() {
            let mut faults = round.faults.clone();
            faults.remove(dropped);
            all.push(replacing(index, Some(Round { faults, ..*round })));
        }
        all.push(replacing(index, Some(Round { hold: 0, ..round.clone() })));
    }
    all.retain(|it| it != schedule && it.is_fair());
    // It seldom fails with no fault at all.
    all.sort_by_key(|it| it.rounds.is_empty());
    all
}
