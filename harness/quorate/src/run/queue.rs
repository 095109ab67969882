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
}

pub(super) struct Queue(Vec<Group>);

impl Queue {
    pub fn new(runs: &[Estimate]) -> Self {
        let mut groups = Vec::new();
        for (index, run) in runs.iter().enumerate() {
            groups.resize_with(groups.len().max(run.cluster + 1), Group::default);
            groups[run.cluster].waiting.push_back((index, run.time()));
            groups[run.cluster].left += run.time();
        }
        Self(groups)
    }

    /// The index of the next run for a job, whose kind of cluster it updates. A job stays with its cluster while that
    /// has runs, then starts the first kind that no job has, and at last helps where most is left.
    pub fn next(&mut self, cluster: &mut Option<usize>) -> Option<usize> {
        if cluster.is_none_or(|it| self.0[it].waiting.is_empty()) {
            let open = || self.0.iter().enumerate().filter(|(_, group)| !group.waiting.is_empty());
            let untouched = open().find(|(_, group)| group.jobs == 0);
            let (chosen, _) =
                untouched.or_else(|| open().max_by_key(|(_, group)| group.left / group.jobs))?;
            self.0[chosen].jobs += 1;
            *cluster = Some(chosen);
        }
        let group = &mut self.0[(*cluster)?];
        let (index, time) = group.waiting.pop_front()?;
        group.left -= time;
        Some(index)
    }
}

/// The expected time of all runs.
pub(crate) fn forecast(runs: &[Estimate], jobs: Jobs) -> Duration {
    let (mut queue, mut end) = (Queue::new(runs), Duration::ZERO);
    // When each job is free, with its kind of cluster and whether that is up.
    let mut lanes = vec![(Duration::ZERO, None, None); jobs.count as usize];
    let mut creations = vec![Duration::ZERO; jobs.creations()];
    // When each test that is booked ends, and its load.
    let mut tests: Vec<(Duration, u32)> = Vec::new();
    while let Some((free, kind, up)) = lanes.iter_mut().min_by_key(|(free, ..)| *free) {
        let Some(index) = queue.next(kind) else { break };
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

    fn run(cluster: usize, seconds: u64, load: u32) -> Estimate {
        Estimate { cluster, nodes: 4, test: Duration::from_secs(seconds), load, ..Estimate::default() }
    }

    #[test]
    fn a_job_keeps_its_cluster_then_opens_another_and_at_last_helps_where_most_is_left() {
        let runs = [(0, 1), (0, 1), (1, 50), (1, 50), (1, 50), (2, 1), (3, 1)]
            .map(|(kind, time)| run(kind, time, 7));
        let (mut queue, mut one, mut two) = (Queue::new(&runs), None, None);
        assert_eq!((queue.next(&mut one), queue.next(&mut two)), (Some(0), Some(2)));
        assert_eq!(Vec::from_iter(std::iter::from_fn(|| queue.next(&mut one))), [1, 5, 6, 3, 4]);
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
            let runs: Vec<Estimate> = kinds.iter().map(|kind| run(*kind, 30, 7)).collect();
            let (mut queue, mut jobs) = (Queue::new(&runs), [None; 4]);
            let mut taken: Vec<usize> = askers.iter().filter_map(|job| queue.next(&mut jobs[job % count])).collect();
            if count > 1 {
                taken.sort_unstable();
            }
            prop_assert_eq!(taken, Vec::from_iter(0..runs.len()));
        }
    }
}
