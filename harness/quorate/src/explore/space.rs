//! What is explored: one profile on one cluster. It turns schedules into plans.

use std::path::Path;
use std::time::Duration;

use quorate_plan::{Error, Plan, Profile, Scenario, Storage};

use super::fault::{Candidate, candidates};
use super::generate::ScheduleGenerator;
use super::schedule::Schedule;

pub(crate) struct SearchSpace {
    profile: Profile,
    set: Vec<(String, String)>,
    cluster: String,
    /// The store with no fault, and its plan.
    pub(super) idle: (Schedule, Plan),
    pub(super) candidates: Vec<Candidate>,
}

impl SearchSpace {
    /// `cluster` is a built-in kind file, or an absolute path.
    pub fn new(
        profile: Profile,
        set: Vec<(String, String)>,
        cluster: String,
        members: u32,
    ) -> Result<Self, super::Error> {
        let mut idle =
            Schedule { workers: members, members, storage: Storage::Persistent, rounds: Vec::new() };
        let text = idle.text("idle", "", &cluster, Duration::ZERO);
        let scenario =
            Scenario::parse(&text, Path::new("the scenario of --members and --cluster")).map_err(Box::new)?;
        let plan = Plan::new(&scenario, &profile, &set, None).map_err(Box::new)?;
        idle.workers = plan.scenario.cluster.workers;
        Ok(Self { profile, set, cluster, candidates: candidates(idle.workers)?, idle: (idle, plan) })
    }

    /// The names of the faults that are injected, in order.
    pub fn faults(&self) -> Vec<&'static str> {
        let names: std::collections::BTreeSet<&str> =
            self.candidates.iter().flatten().map(|it| it.spec.key()).collect();
        names.into_iter().collect()
    }

    /// What holds the secrets of every trial.
    pub fn plans(&self) -> &[Plan] {
        std::slice::from_ref(&self.idle.1)
    }

    pub fn exclude(&mut self, fault: &str) {
        self.candidates.retain(|choices| choices.iter().all(|it| it.spec.key() != fault));
    }

    /// The files of the first schedules of a seed.
    pub fn preview(&self, seed: u64, count: u32) -> Vec<String> {
        let mut generator = self.generator(seed);
        let next = |number: u32| {
            let schedule = generator.generate(&self.idle.0, &|it| self.applies(it))?;
            Some(self.text(&schedule, &format!("trial-{number}"), &generated(number, seed)))
        };
        (1..=count).map_while(next).collect()
    }

    pub(super) fn generator(&self, seed: u64) -> ScheduleGenerator {
        let limits = self.idle.1.limits;
        // It is a test of the faults, and no soak.
        let limit = limits.max_gap_ms.max(limits.election_allowance_ms).min(600_000);
        ScheduleGenerator::new(seed, self.candidates.clone(), limit.div_ceil(1000) + 2)
    }

    pub(super) fn recovery(&self) -> Duration {
        Duration::from_millis(self.idle.1.limits.recovery_ms)
    }

    pub(super) fn text(&self, schedule: &Schedule, name: &str, about: &str) -> String {
        schedule.text(name, about, &self.cluster, self.recovery())
    }

    /// The plan of a file that is to be saved at `path`.
    pub(super) fn plan(&self, text: &str, path: &Path) -> Result<Plan, Error> {
        Plan::new(&Scenario::parse(text, path)?, &self.profile, &self.set, None)
    }

    /// Whether the profile can do and promises all that a schedule needs. One that cannot be planned at all is let
    /// through, for its trial to say why.
    pub(super) fn applies(&self, schedule: &Schedule) -> bool {
        !self
            .plan(&self.text(schedule, "trial", ""), Path::new("explore"))
            .is_ok_and(|it| it.skipped().is_some())
    }
}

pub(super) fn generated(number: u32, seed: u64) -> String {
    format!("Schedule {number} of `quorate explore --seed {seed}`.")
}
