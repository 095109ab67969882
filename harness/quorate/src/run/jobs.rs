//! Runs side by side: how many clusters the machine has room for, and which of them may be tested at once.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;

use super::Options;
use super::estimate::{Estimate, LOAD_PER_CORE};
use crate::provision::Capacity;
use crate::record::Recorder;

/// Each job has a cluster of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Jobs {
    pub count: u32,
    pub cores: u32,
}

impl Jobs {
    pub const ONE: Self = Self { count: 1, cores: 1 };

    pub fn choose(runs: &[Estimate], options: &Options, machine: Capacity) -> Self {
        let machine = Capacity { cores: options.cores.unwrap_or(machine.cores).max(1), ..machine };
        let largest = runs.iter().map(|run| run.nodes).max().unwrap_or(0);
        let wanted = match options.jobs {
            // The one would cordon the other's nodes, and a person attends to one pause at a time.
            _ if options.context.is_some() || options.pause_on_failure => 1,
            Some(count) => count,
            None if options.keep || runs.iter().any(|run| run.uses_host) => 1,
            None => machine.clusters(largest),
        };
        let real = runs.iter().filter(|run| !run.is_skipped()).take(wanted as usize).count() as u32;
        Self { count: real.max(1), cores: machine.cores }
    }

    /// How many clusters may be created at once. Each keeps two cores busy, so more would only delay the first test.
    pub fn creations(self) -> usize {
        (self.cores as usize / 2).max(1)
    }

    /// The load that may be under test at once.
    pub fn room(self) -> u32 {
        self.cores.saturating_mul(LOAD_PER_CORE)
    }

    /// A test that is too large for the machine has it to itself.
    pub fn share(self, load: u32) -> u32 {
        load.min(self.room())
    }
}

/// Lets a store be tested only while the cores have room for it. Until then its nodes give way to the others.
pub(super) struct Admission {
    jobs: Jobs,
    room: Arc<Semaphore>,
    /// Once this is cancelled, no further test begins.
    pub closed: CancellationToken,
}

impl Admission {
    pub fn new(jobs: Jobs) -> Self {
        Self { jobs, room: Arc::new(Semaphore::new(jobs.room() as usize)), closed: CancellationToken::new() }
    }

    /// First come, first served, so that small tests cannot keep a large one waiting.
    pub async fn admit(&self, load: u32, recorder: &Recorder) -> Option<OwnedSemaphorePermit> {
        let share = self.jobs.share(load);
        if self.room.available_permits() < share as usize {
            recorder.stage("waiting for another run to leave room");
        }
        let permit = self.closed.run_until_cancelled(Arc::clone(&self.room).acquire_many_owned(share)).await;
        permit?.ok().filter(|_| !self.closed.is_cancelled())
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::image::Agent;

    const GIB: u64 = 1 << 30;

    #[rstest]
    #[case::by_cores(2, 24 * GIB, None, |_: &mut Options| {}, 2)]
    #[case::by_memory(16, 8 * GIB, None, |_: &mut Options| {}, 3)]
    #[case::by_inotify(16, 64 * GIB, Some(128), |_: &mut Options| {}, 1)]
    #[case::by_networks(64, 512 * GIB, None, |_: &mut Options| {}, 16)]
    #[case::never_none(1, 0, Some(0), |_: &mut Options| {}, 1)]
    #[case::fewer_cores(16, 64 * GIB, None, |it: &mut Options| it.cores = Some(3), 3)]
    #[case::no_more_than_runs(2, GIB, None, |it: &mut Options| it.jobs = Some(99), 20)]
    #[case::kept(16, 64 * GIB, None, |it: &mut Options| it.keep = true, 1)]
    #[case::existing(16, 64 * GIB, None, |it: &mut Options| (it.context, it.jobs) = (Some("a".into()), Some(4)), 1)]
    fn the_scarcest_resource_decides(
        #[case] cores: u32,
        #[case] memory: u64,
        #[case] inotify: Option<u64>,
        #[case] change: fn(&mut Options),
        #[case] count: u32,
    ) {
        let mut options = Options::new("out", Agent::Image(String::new()));
        change(&mut options);
        let runs =
            [[Estimate { nodes: 6, load: 9, ..Estimate::default() }; 20], [Estimate::default(); 20]].concat();
        assert_eq!(Jobs::choose(&runs, &options, Capacity { cores, memory, inotify }).count, count);
    }

    #[tokio::test]
    async fn a_large_test_waits_for_room_and_is_not_overtaken() {
        use futures::FutureExt;
        let dir = tempfile::tempdir().unwrap();
        let header = quorate_evidence::Header::new("a", "b", 3);
        let recorder = Recorder::create(&dir.path().join("a"), &header, Arc::new(|_| {})).unwrap();
        let admission = Admission::new(Jobs { count: 3, cores: 2 });
        let small = admission.admit(7, &recorder).await.unwrap();
        let (mut large, mut later) =
            (admission.admit(99, &recorder).boxed(), admission.admit(7, &recorder).boxed());
        assert!((&mut large).now_or_never().is_none() && (&mut later).now_or_never().is_none());
        drop(small);
        let _large = large.await.unwrap();
        admission.closed.cancel();
        assert!(later.await.is_none());
    }
}
