//! The order that every fault keeps: its undo is on disk, its start is on record, and it is seen to take hold.

use std::time::Duration;

use quorate_evidence::{Event, Fault, Measurement, PodRef, PodView};
use quorate_judge::State;
use quorate_plan::action::ActionSpec;

use super::aim::Aim;
use super::{Error, RunContext, StepContext, Undo};
use crate::cluster::Node;
use crate::util::lock;

/// What a fault takes by force, as the record will have it.
pub(super) struct Victims(pub Fault);

impl Victims {
    /// Nothing. `target` says what the fault is about.
    pub fn none(target: impl ToString) -> Self {
        Self(Fault { target: target.to_string(), ..Fault::default() })
    }

    /// The same, for a fault that does not even entitle an operator to take a member out.
    pub fn nobody(target: impl ToString) -> Self {
        Self(Fault { asked: Some(0), ..Self::none(target).0 })
    }

    /// Members that become slow, and must stay voters.
    pub fn slowed(pods: &[PodView]) -> Self {
        Self(Fault {
            slowed: pods.iter().map(|pod| pod.name.clone()).collect(),
            ..Self::nobody(names(pods)).0
        })
    }

    pub fn members(pods: &[PodView]) -> Self {
        let victims =
            pods.iter().map(|pod| PodRef { name: pod.name.clone(), uid: pod.uid.clone() }).collect();
        Self(Fault { target: names(pods), victims, ..Fault::default() })
    }

    /// Nodes that Kubernetes loses for a time, and the members that stop with them.
    pub fn nodes(aim: &Aim, pods: &[PodView]) -> Self {
        let nodes = aim.nodes.iter().map(|node| node.0.clone()).collect();
        Self(Fault { target: node_names(&aim.nodes), nodes, asked: Some(aim.asked), ..Self::members(pods).0 })
    }
}

/// A fault that may now be injected.
#[must_use]
pub(super) struct Injection<'a> {
    cx: &'a RunContext<'a>,
    pub id: u32,
    is_held: bool,
}

/// A fault that has taken hold.
pub(super) struct Confirmed {
    id: u32,
    is_held: bool,
}

impl<'a> StepContext<'a> {
    /// Writes down how a fault is undone, and records its start. One that has no undo is over when its step is.
    pub fn start(
        &self,
        spec: &impl ActionSpec,
        victims: Victims,
        undo: Option<Undo>,
    ) -> Result<Injection<'a>, Error> {
        let mut steps = lock(&self.steps);
        let id = steps.len() as u32 + 1;
        undo.iter().try_for_each(|undo| self.journal.write(id, undo))?;
        steps.push(self.step.to_owned());
        let (step, kind, effects) = (self.step.to_owned(), spec.key().to_owned(), Some(spec.effects()));
        self.recorder.event(Event::FaultStarted(Fault { id, step, kind, effects, ..victims.0 }));
        Ok(Injection { cx: self.run, id, is_held: !matches!(undo, None | Some(Undo::Afterwards(_))) })
    }

    /// Undoes a fault without waiting for a heal.
    pub async fn undo(&self, fault: &Confirmed) -> Result<(), Error> {
        self.journal.undo(fault.id).await?;
        self.recorder.event(Event::FaultHealed(fault.id));
        Ok(())
    }
}

impl Injection<'_> {
    /// Waits until the observers have `seen` it take hold.
    pub async fn confirm(
        self,
        within: Duration,
        unseen: String,
        seen: impl Fn(&State) -> bool,
    ) -> Result<Confirmed, Error> {
        self.cx.see(within, unseen, seen).await?;
        Ok(self.confirm_by_answer())
    }

    /// The same, for a fault that shows in the Leases of these nodes.
    pub async fn confirm_silence(self, within: Duration, nodes: &[Node]) -> Result<Confirmed, Error> {
        let since = self.cx.recorder.now();
        let unseen = format!("the lease of {} was not seen to lapse", node_names(nodes));
        let silent = |state: &State| nodes.iter().all(|node| state.nodes().has_fallen_silent(&node.0, since));
        self.confirm(within, unseen, silent).await
    }

    /// The same, for a fault that ends the processes of these members.
    pub async fn confirm_end(self, within: Duration, victims: &[PodView]) -> Result<Confirmed, Error> {
        let runs_on = |pod: &PodView| victims.iter().any(|it| it.uid == pod.uid && !has_ended(it, pod));
        let unseen = format!("{} was not seen to stop", names(victims));
        self.confirm(within, unseen, |state| !state.member_pods().any(runs_on)).await
    }

    /// Records the size of its effect, which must be close to what was asked.
    pub fn require_size(&self, what: String, unit: &str, asked: f64, found: f64) -> Result<(), Error> {
        let measured = Measurement { fault: self.id, what, unit: unit.to_owned(), asked, found };
        self.cx.recorder.event(Event::FaultMeasured(measured.clone()));
        if measured.is_close() { Ok(()) } else { Err(Error::Unconfirmed(measured.to_string())) }
    }

    /// For a fault that an answer has shown to take hold, such as the API server's or a command's exit code.
    pub fn confirm_by_answer(self) -> Confirmed {
        self.cx.recorder.event(Event::FaultConfirmed(self.id));
        Confirmed { id: self.id, is_held: self.is_held }
    }
}

impl Confirmed {
    pub fn id(&self) -> u32 {
        self.id
    }

    /// Whether it ends by its undo, and not with its step.
    pub fn is_held(&self) -> bool {
        self.is_held
    }

    /// The last of a fault's stages, of which there is one for each node or batch.
    pub fn last(stages: impl IntoIterator<Item = Self>) -> Result<Self, Error> {
        stages.into_iter().last().ok_or_else(|| super::no_target("a node", "the cluster has none"))
    }
}

/// Whether a process has ended between two views of a pod.
pub(super) fn has_ended(before: &PodView, now: &PodView) -> bool {
    before.restarts != now.restarts || now.problem.is_some()
}

pub(super) fn names(pods: &[PodView]) -> String {
    pods.iter().map(|pod| pod.name.as_str()).collect::<Vec<_>>().join(", ")
}

pub(super) fn node_names(nodes: &[Node]) -> String {
    nodes.iter().map(|node| node.0.as_str()).collect::<Vec<_>>().join(", ")
}
