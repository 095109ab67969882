//! Which runs are made, in what order, and which of them fall to a shard.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use quorate_evidence::{Check, Header};
use quorate_plan::action::Need;
use quorate_plan::{Plan, Timings};
use serde_json::Value;

use super::estimate::NEW_CLUSTER;
use super::{Error, Estimate, Extras, Options, Shard, estimate};
use crate::image::Kubernetes;

/// One run of one plan.
#[derive(Clone, Copy)]
pub(crate) struct PlannedRun<'a> {
    pub plan: &'a Plan,
    pub kubernetes: Option<Kubernetes>,
    number: Option<u32>,
}

/// What scenarios must have in common to share a cluster.
pub(crate) fn shape<'a>(plan: &'a Plan, options: &Options) -> (&'a Value, Timings, Extras) {
    (&plan.scenario.cluster.config, options.timings(plan), options.extras(plan))
}

/// Every run, with those that can share a cluster next to each other.
pub(crate) fn schedule<'a>(plans: &'a [Plan], options: &Options) -> Vec<PlannedRun<'a>> {
    let mut sorted: Vec<&Plan> = plans.iter().collect();
    sorted.sort_by_cached_key(|plan| {
        plans.iter().position(|other| shape(other, options) == shape(plan, options))
    });
    let mut versions = Vec::new();
    for version in options.kubernetes.iter().copied().map(Some) {
        versions.extend((!versions.contains(&version)).then_some(version));
    }
    versions.extend(versions.is_empty().then_some(None));
    let numbers = (1..=options.repeat.max(1)).map(|number| (options.repeat > 1).then_some(number));
    let mut runs = Vec::new();
    for kubernetes in versions {
        for &plan in &sorted {
            runs.extend(numbers.clone().map(|number| PlannedRun { plan, kubernetes, number }));
        }
    }
    runs
}

/// The runs of [`Options::shard`]: a stretch of the schedule, so that it needs few clusters, that is expected to take as
/// long as the others. Skipped ones cost nothing, and go to the first, since a shard of nothing else would have no verdict.
pub(crate) fn share<'a>(all: &[PlannedRun<'a>], options: &Options) -> Result<Vec<PlannedRun<'a>>, Error> {
    let Some(Shard { index, of }) = options.shard else { return Ok(all.to_vec()) };
    let (skipped, real): (Vec<PlannedRun<'a>>, Vec<PlannedRun<'a>>) =
        all.iter().partition(|turn| turn.skip(options).is_some());
    if real.len() < of as usize || !(1..=of).contains(&index) {
        return Err(Error::NoShard(index, of, real.len()));
    }
    let time = |run: Estimate| run.time() + NEW_CLUSTER * u32::from(run.opens_cluster);
    let times: Vec<Duration> = estimate(&real, options).into_iter().map(time).collect();
    let edges = edges(&times, of);
    let stretch = edges[index as usize - 1]..edges[index as usize];
    Ok([&real[stretch], if index == 1 { &skipped } else { &[] }].concat())
}

/// Where each of `of` stretches begins, and where the last ends. Each takes its part of the time that is left, to the
/// nearest run, and leaves a run for each later one.
fn edges(times: &[Duration], of: u32) -> Vec<usize> {
    let (mut edges, mut end, mut left) = (vec![0], 0, times.iter().sum::<Duration>());
    for later in (0..of).rev() {
        let (part, mut taken) = (left / (later + 1), times[end]);
        end += 1;
        while end + (later as usize) < times.len() && taken + times[end] / 2 <= part {
            (taken, end) = (taken + times[end], end + 1);
        }
        left -= taken;
        edges.push(end);
    }
    edges
}

impl<'a> PlannedRun<'a> {
    pub(super) fn once(plan: &'a Plan, options: &Options) -> Self {
        Self { plan, kubernetes: options.kubernetes.first().copied(), number: None }
    }

    /// The options with its one version of Kubernetes.
    pub(super) fn options(&self, options: &Options) -> Options {
        Options { kubernetes: Vec::from_iter(self.kubernetes), ..options.clone() }
    }

    /// Why it is not run.
    pub fn skip(&self, options: &Options) -> Option<String> {
        let foreign = if options.backend().owns_clusters() {
            None
        } else if self.plan.scenario.needs.contains(&Need::OwnCluster) {
            Some("it needs a kind cluster of quorate's own, not `--context`")
        } else {
            let why = "it needs a StorageClass of quorate's own, which `--context` does not install";
            options.extras(self.plan).volume_driver.then_some(why)
        };
        self.plan.skipped().or(foreign).map(str::to_owned)
    }

    /// Each turn has a seed of its own, or all would strike the same members.
    pub fn seed(&self, options: &Options) -> u64 {
        options.seed.wrapping_add(u64::from(self.number.map_or(0, |number| number - 1)))
    }

    pub fn header(&self, options: &Options) -> Header {
        let Plan { scenario, profile, .. } = self.plan;
        let named = |path: &Option<PathBuf>, name: &str| {
            path.as_ref().map_or_else(|| name.to_owned(), |it| it.display().to_string())
        };
        let (file, operator, seed) =
            (named(&scenario.path, &scenario.name), named(&profile.path, &profile.name), self.seed(options));
        let words = ["quorate", "run", &file, "--operator", &operator, "--seed", &seed.to_string()];

        let mut header = Header::new(&scenario.name, &profile.name, self.plan.members);
        header.started = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
        header.kubernetes = self.kubernetes.as_ref().map(Kubernetes::to_string);
        let version = header.kubernetes.iter().flat_map(|version| ["--kubernetes", version]);
        header.rerun = shell_words::join(
            words.into_iter().chain(version).chain(options.rerun_args.iter().map(String::as_str)),
        );
        (header.seed, header.turn, header.limits) = (seed, self.number, self.plan.limits);
        header.checks.clone_from(&self.plan.checks);
        header.promises.clone_from(&self.plan.promises);
        header.end_state.clone_from(&scenario.end_state);
        header.known = options.known.of(&scenario.name);
        header.skipped = self.skip(options).filter(|_| !options.no_skips);
        let audited =
            header.checks.iter_mut().filter(|it| [Check::NoSelfHarm, Check::BudgetFree].contains(&it.check));
        for planned in audited.filter(|_| !options.backend().owns_clusters()) {
            planned.waived = Some("an existing cluster's audit log cannot be read".to_owned());
        }
        crate::util::secrets::masked(header)
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(&[600, 30, 30, 30, 30, 30, 30], 2, &[0, 1, 7])]
    #[case(&[30, 30, 30, 30, 30, 30, 600], 3, &[0, 5, 6, 7])]
    #[case(&[600, 30, 30, 30, 30], 3, &[0, 1, 3, 5])]
    #[case(&[10, 10, 10], 3, &[0, 1, 2, 3])]
    #[case(&[10, 10, 10], 1, &[0, 3])]
    fn shards_take_equal_times_and_none_is_empty(
        #[case] seconds: &[u64],
        #[case] of: u32,
        #[case] at: &[usize],
    ) {
        assert_eq!(edges(&Vec::from_iter(seconds.iter().copied().map(Duration::from_secs)), of), at);
    }
}
