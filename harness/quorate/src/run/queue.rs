//! Which run each job takes next, and a simulation of how long all of them take that way.

use std::collections::VecDeque;
use std::time::Duration;

use super::Jobs;
use super::estimate::{Estimate, NEW_CLUSTER, RESET};

/// The runs that can share a cluster.
#[derive(Default)]
struct Group {
    waiting: VecDeque<(usize, Duration)>,
    left: Duration,
    jobs: u32,
    /// Whether it has a test that leaves no room for another of its size.
    is_large: bool,
    /// When the run that was begun last is expected to end.
    busy_until: Duration,
}

impl Group {
    /// How long its last run would wait for the jobs that it has.
    fn backlog(&self, now: Duration) -> Duration {
        let ahead = self.left - self.waiting.back().map_or(Duration::ZERO, |(_, time)| *time);
        self.busy_until.saturating_sub(now) + ahead / self.jobs
    }
}

pub(super) struct Queue(Vec<Group>);

impl Queue {
    pub fn new(runs: &[Estimate], jobs: Jobs) -> Self {
        let mut groups = Vec::new();
        for (index, run) in runs.iter().enumerate() {
            groups.resize_with(groups.len().max(run.cluster + 1), Group::default);
            groups[run.cluster].waiting.push_back((index, run.time()));
            groups[run.cluster].left += run.time();
            groups[run.cluster].is_large |= jobs.count > 1 && run.load > jobs.room() / 2;
        }
        Self(groups)
    }

    /// The index of the next run for a job, whose kind of cluster it updates. A job stays with its cluster while that
    /// has runs, then starts a kind that no job has, and at last helps where that is worth another cluster.
    pub fn next(&mut self, cluster: &mut Option<usize>, now: Duration) -> Option<usize> {
        let mut ready = now;
        if cluster.is_none_or(|it| self.0[it].waiting.is_empty()) {
            let open = || self.0.iter().enumerate().filter(|(_, group)| !group.waiting.is_empty());
            // Large tests take turns while the other job prepares. Small ones can share the machine to the end.
            let untouched = open().filter(|(_, it)| it.jobs == 0).min_by_key(|(_, it)| !it.is_large);
            let behind = || open().max_by_key(|(_, group)| group.backlog(now));
            let (chosen, _) =
                untouched.or_else(|| behind().filter(|(_, group)| group.backlog(now) > NEW_CLUSTER))?;
            self.0[chosen].jobs += 1;
            (*cluster, ready) = (Some(chosen), now + NEW_CLUSTER);
        }
        let group = &mut self.0[(*cluster)?];
        let (index, time) = group.waiting.pop_front()?;
        (group.left, group.busy_until) = (group.left - time, ready + time);
        Some(index)
    }
}

/// The expected time of all runs.
pub(crate) fn forecast(runs: &[Estimate], jobs: Jobs) -> Duration {
    let (mut queue, mut end) = (Queue::new(runs, jobs), Duration::ZERO);
    // When each job is free, with its kind of cluster and whether that is up.
    let mut lanes = vec![(Duration::ZERO, None, None); jobs.count as usize];
    let mut creations = vec![Duration::ZERO; jobs.creations()];
    // When each test that is booked ends, and its load.
    let mut tests: Vec<(Duration, u32)> = Vec::new();
    while let Some(first) = (0..lanes.len()).min_by_key(|lane| lanes[*lane].0) {
        let (free, kind, up) = &mut lanes[first];
        let Some(index) = queue.next(kind, *free) else {
            lanes.remove(first);
            continue;
        };
        let run = &runs[index];
        if run.is_skipped() {
            continue;
        }
        tests.retain(|(ends, _)| ends > free);
        let mut at = *free + RESET;
        if let Some(slot) =
            creations.iter_mut().min().filter(|_| up.replace(run.cluster) != Some(run.cluster))
        {
            *slot = (*slot).max(*free) + NEW_CLUSTER;
            at = *slot;
        }
        at += run.deploy;
        tests.sort();
        let mut load = tests.iter().map(|(_, load)| load).sum::<u32>() + jobs.share(run.load);
        for (ends, ended) in &tests {
            if load > jobs.room() {
                (at, load) = (at.max(*ends), load - ended);
            }
        }
        *free = at + run.test;
        tests.push((*free, jobs.share(run.load)));
        end = end.max(*free);
    }
    end
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const START: Duration = Duration::ZERO;
    const TWO: Jobs = Jobs { count: 2, cores: 2 };

    fn run(cluster: usize, seconds: u64, load: u32) -> Estimate {
        Estimate { cluster, nodes: 4, test: Duration::from_secs(seconds), load, ..Estimate::default() }
    }

    #[test]
    fn a_job_keeps_its_cluster_then_opens_another_and_at_last_helps_where_most_is_left() {
        let runs = [(0, 1), (0, 1), (1, 50), (1, 50), (1, 50), (2, 1), (3, 1)]
            .map(|(kind, time)| run(kind, time, 7));
        let (mut queue, mut one, mut two) = (Queue::new(&runs, TWO), None, None);
        assert_eq!((queue.next(&mut one, START), queue.next(&mut two, START)), (Some(0), Some(2)));
        assert_eq!(Vec::from_iter(std::iter::from_fn(|| queue.next(&mut one, START))), [1, 5, 6, 3, 4]);
    }

    #[test]
    fn the_tests_that_cannot_share_the_machine_come_first() {
        let runs = [run(0, 1, 7), run(1, 1, 11), run(2, 1, 7), run(3, 1, 9)];
        let (mut queue, mut job) = (Queue::new(&runs, TWO), None);
        assert_eq!(Vec::from_iter(std::iter::from_fn(|| queue.next(&mut job, START))), [1, 3, 0, 2]);
    }

    #[test]
    fn no_cluster_is_made_for_a_run_that_would_get_one_sooner_by_waiting() {
        let runs = [run(0, 100, 7), run(0, 100, 7)];
        let helps_at = |seconds: u64| {
            let (mut queue, mut owner) = (Queue::new(&runs, TWO), None);
            queue.next(&mut owner, START);
            let helped = queue.next(&mut None, Duration::from_secs(seconds));
            assert_eq!(helped.xor(queue.next(&mut owner, START)), Some(1));
            helped.is_some()
        };
        assert_eq!([0, 90, 130, 999].map(helps_at), [true, true, false, false]);
    }

    #[test]
    fn small_tests_share_two_cores_and_large_ones_take_turns() {
        let time = |load: u32, count: u32, cores: u32| {
            forecast(&[run(0, 1000, load), run(1, 1000, load)], Jobs { count, cores }).as_secs() / 1000
        };
        assert_eq!(
            [time(7, 1, 2), time(7, 2, 2), time(11, 2, 2), time(11, 2, 4), time(99, 2, 1)],
            [2, 1, 2, 1, 2]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn every_run_is_taken_once_and_one_job_keeps_the_order(
            mut kinds in prop::collection::vec(0..5_usize, 0..40),
            askers in prop::collection::vec(0..4_usize, 40),
            count in 1..5_usize,
        ) {
            kinds.sort_unstable();
            let runs: Vec<Estimate> = kinds.iter().map(|kind| run(*kind, 30, 5 + *kind as u32)).collect();
            let (mut queue, mut jobs) = (Queue::new(&runs, Jobs { count: count as u32, cores: 2 }), [None; 4]);
            // Each asks in the end until it is refused, as a job does.
            let askers = askers.into_iter().chain((0..count).flat_map(|job| [job; 40]));
            let ask = |(job, turn): (usize, u64)| queue.next(&mut jobs[job % count], Duration::from_secs(turn * 20));
            let mut taken: Vec<usize> = askers.zip(0..).filter_map(ask).collect();
            if count > 1 {
                taken.sort_unstable();
            }
            prop_assert_eq!(taken, Vec::from_iter(0..runs.len()));
        }
    }
}
