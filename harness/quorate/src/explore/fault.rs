//! One fault of a schedule, with the members that it takes. All that is known of it comes from its struct in the plan.

use quorate_evidence::Effect;
use quorate_plan::action::{FaultSpec, Mode, Sample, Space};
use quorate_plan::{Role, Storage};
use serde_json::{Value, json};

/// One form of a fault, once for each choice of members.
pub(super) type Candidate = Vec<PlannedFault>;

/// Every form of every fault that fits so many workers, as often as its weight says.
pub(super) fn candidates(workers: u32) -> serde_json::Result<Vec<Candidate>> {
    let mut all = Vec::new();
    for (form, (key, Sample { weight, choices })) in FaultSpec::samples().into_iter().enumerate() {
        let choices =
            choices.into_iter().map(|(role, keys)| PlannedFault::new(form, role, json!({key: keys})));
        all.extend(std::iter::repeat_n(choices.collect::<Result<Candidate, _>>()?, weight));
    }
    all.retain(|choices| choices.iter().all(|it| it.new_size().is_none_or(|size| size <= workers)));
    Ok(all)
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct PlannedFault {
    /// The same for faults that differ only in their members.
    pub form: usize,
    /// `None` if it is for the operator alone to take a member out of service.
    pub role: Option<Role>,
    /// As a scenario has it.
    pub step: Value,
    pub spec: FaultSpec,
}

impl PlannedFault {
    pub fn new(form: usize, role: Option<Role>, step: Value) -> serde_json::Result<Self> {
        Ok(Self { form, role, spec: serde_json::from_value(step.clone())?, step })
    }

    pub fn has(&self, effect: Effect) -> bool {
        self.spec.effects().contains(&effect)
    }

    pub fn new_size(&self) -> Option<u32> {
        if let FaultSpec::Scale(scale) = &self.spec { Some(scale.members) } else { None }
    }

    pub fn expands_offline(&self) -> bool {
        matches!(&self.spec, FaultSpec::Expand(it) if it.mode == Mode::Offline)
    }

    pub fn fills(&self, space: Space) -> bool {
        matches!(&self.spec, FaultSpec::Fill(it) if it.space == space)
    }

    /// Whether it takes away something that Kubernetes or an operator needs to bring a member back.
    pub fn halts_repairs(&self) -> bool {
        self.has(Effect::StopsDns) || self.has(Effect::StopsControlPlane)
    }

    /// Whether it needs volumes of quorate's own driver.
    pub fn needs_disks(&self) -> bool {
        self.fills(Space::Disk) || self.has(Effect::Expands) || matches!(self.spec, FaultSpec::SlowDisk(_))
    }

    /// Whether a member may come out of it with no data, and no eviction to warn the operator.
    pub fn loses_data(&self, storage: Storage) -> bool {
        let by_storage: &[Effect] = match storage {
            Storage::Persistent => &[Effect::ReplacesNodes],
            Storage::Memory => {
                &[Effect::SilencesNodes, Effect::KillsPods, Effect::KillsProcesses, Effect::RebootsNodes]
            }
        };
        [Effect::WipesData, Effect::LosesNodes].iter().chain(by_storage).any(|effect| self.has(*effect))
    }

    /// The most members that it takes from a store of this size.
    pub fn victims(&self, size: u32) -> u32 {
        match self.role {
            None => 0,
            Some(Role::All) => size,
            Some(Role::Majority) => majority(size),
            Some(Role::Minority) => spare(size).max(1),
            Some(_) => 1,
        }
    }

    /// Whether it takes the quorum on purpose, which the checks excuse.
    pub fn takes_quorum(&self) -> bool {
        matches!(self.role, Some(Role::Majority | Role::All))
    }
}

/// How many members a store of this size can lose.
pub(super) fn spare(size: u32) -> u32 {
    size.saturating_sub(majority(size))
}

fn majority(size: u32) -> u32 {
    quorate_judge::majority(size as usize) as u32
}
