//! How much of a run is done, and how long the rest will take at its pace so far.

use std::time::{Duration, Instant};

use super::estimate::Estimate;
use super::{Jobs, forecast};
use crate::record::Outlook;

/// The forecast weighs as much as this many seconds of runs, so that one odd run does not swing the time left.
const TRUST: f64 = 300.0;

pub(super) struct Pace {
    began: Instant,
    outlook: Outlook,
    /// The expected seconds of the runs, one after another, and how long each of those is expected to take side by side.
    work: f64,
    work_done: f64,
    expected: f64,
}

impl Pace {
    /// `kept` runs are done before it begins.
    pub fn new(runs: &[Estimate], kept: usize, jobs: Jobs) -> Self {
        let left = forecast(runs, jobs);
        let work = runs.iter().map(|run| run.time().as_secs_f64()).sum::<f64>();
        let outlook = Outlook { done: kept, total: kept + runs.len(), jobs: jobs.count, left };
        let expected = left.as_secs_f64() / work.max(1.0);
        Self { began: Instant::now(), outlook, work, work_done: 0.0, expected }
    }

    pub fn outlook(&self) -> Outlook {
        self.outlook
    }

    pub fn finish(&mut self, run: &Estimate) -> Outlook {
        self.finish_at(run, self.began.elapsed())
    }

    fn finish_at(&mut self, run: &Estimate, elapsed: Duration) -> Outlook {
        self.work_done += run.time().as_secs_f64();
        let elapsed = elapsed.as_secs_f64();
        // By the time that they took, if longer: the forecast is the specimen's, and a real operator can be far slower.
        let weight = self.work_done.max(elapsed);
        let pace = (weight * elapsed / self.work_done.max(1.0) + TRUST * self.expected) / (weight + TRUST);
        self.outlook.done += 1;
        self.outlook.left =
            Duration::try_from_secs_f64((self.work - self.work_done) * pace).unwrap_or_default();
        self.outlook
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_time_left_follows_an_operator_that_is_three_times_as_slow() {
        let run = Estimate { load: 7, test: Duration::from_secs(50), ..Estimate::default() };
        let mut pace = Pace::new(&[run; 100], 5, Jobs::ONE);
        assert_eq!(
            (pace.outlook().done, pace.outlook().total, pace.outlook().left.as_secs() / 60),
            (5, 105, 100)
        );
        let minutes: Vec<u64> =
            (1..=100).map(|done| pace.finish_at(&run, run.time() * 3 * done).left.as_secs() / 60).collect();
        assert!((140..=150).contains(&minutes[49]) && minutes[99] == 0, "{minutes:?}");
        assert!((228..=285).contains(&minutes[4]), "within a fifth after five runs: {minutes:?}");
    }
}
