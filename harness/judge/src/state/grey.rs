//! What faults do short of taking a member: which members are slow or still reconnect, and what keeps the operator in the dark.

use std::collections::{BTreeMap, BTreeSet};

use quorate_evidence::{Effect, Event, Nanos, PodRef, PodView, Stamped};

use super::{State, majority};
use crate::span::{SECOND, Span};

/// The requests that have piled up at a slow member take a moment to clear.
const BACKLOG: Nanos = 3 * SECOND;
/// Kubernetes' clients double the pause between their tries, up to this.
pub(super) const LONGEST_RETRY: Nanos = 60 * SECOND;
/// Linux doubles the pause between TCP's retransmissions, up to this.
const LONGEST_RETRANSMISSION: Nanos = 120 * SECOND;

/// For how long after a partition of this length TCP may still be backing off.
pub fn back_off(cut: Nanos) -> Nanos {
    cut.min(LONGEST_RETRANSMISSION)
}

/// By fault, with the time from its start until its effect is over.
#[derive(Debug, Clone, Default)]
pub(super) struct Grey {
    slowed: BTreeMap<u32, (Span, Vec<String>)>,
    cut: BTreeMap<u32, (Span, Vec<PodRef>)>,
    outages: BTreeMap<u32, Span>,
    misleading: BTreeSet<u32>,
}

impl Grey {
    pub fn apply(&mut self, &Stamped { at_ns: now, ref event }: &Stamped) {
        match event {
            Event::FaultStarted(fault) => {
                let held = Span { from: now, to: Nanos::MAX };
                self.slowed
                    .extend((!fault.slowed.is_empty()).then(|| (fault.id, (held, fault.slowed.clone()))));
                self.cut
                    .extend(fault.has(Effect::CutsPeers).then(|| (fault.id, (held, fault.victims.clone()))));
                self.outages.extend(fault.has(Effect::StopsControlPlane).then_some((fault.id, held)));
                self.misleading.extend(fault.has(Effect::MisleadsOperator).then_some(fault.id));
            }
            Event::FaultHealed(id) => {
                self.misleading.remove(id);
                if let Some((span, _)) = self.slowed.get_mut(id) {
                    span.to = now.saturating_add(BACKLOG);
                }
                if let Some((span, _)) = self.cut.get_mut(id) {
                    span.to = now.saturating_add(back_off(now.saturating_sub(span.from)));
                }
                if let Some(span) = self.outages.get_mut(id) {
                    span.to = now
                        .saturating_add(now.saturating_sub(span.from).saturating_mul(2).min(LONGEST_RETRY));
                }
            }
            _ => {}
        }
    }

    /// When every client of the API server is, or will be, in touch with it again.
    pub fn reconnected(&self) -> Nanos {
        self.outages.values().map(|span| span.to).max().unwrap_or(0)
    }
}

impl State {
    /// Whether a fault slows this member.
    pub(crate) fn is_slowed(&self, pod: &PodView) -> bool {
        self.grey.slowed.values().any(|(span, names)| span.contains(self.now) && names.contains(&pod.name))
    }

    /// Whether this member is cut off from its peers, or TCP may not yet have tried its old connections again.
    pub(crate) fn is_reconnecting(&self, pod: &PodView) -> bool {
        let has_it = |victims: &[PodRef]| victims.iter().any(|it| it.uid == pod.uid);
        self.grey.cut.values().any(|(span, victims)| span.contains(self.now) && has_it(victims))
    }

    /// How much longer that holds for any member whose partition has been healed.
    pub fn time_to_reconnect(&self) -> Nanos {
        let ends = self.grey.cut.values().map(|(span, _)| span.to).filter(|to| *to < Nanos::MAX);
        ends.max().unwrap_or(0).saturating_sub(self.now)
    }

    /// Whether a fault slows so many that every commit has to wait for one of them.
    pub(crate) fn lacks_quick_majority(&self) -> bool {
        self.member_pods().any(|pod| self.is_slowed(pod))
            && self.live_voters().filter(|(pod, _)| !self.is_slowed(pod)).count()
                < majority(self.voters().len())
    }

    /// Whether a fault slows a member that says that it leads.
    pub(crate) fn has_slowed_leader(&self) -> bool {
        self.live_members().any(|(pod, view)| view.claims_lead() && self.is_slowed(pod))
    }

    /// Whether a fault keeps the operator from knowing what the API server does.
    pub(crate) fn is_operator_misled(&self) -> bool {
        !self.grey.misleading.is_empty() || self.lacks_control_plane()
    }

    /// Whether a fault keeps the control plane away, or its clients may not yet have noticed its return.
    pub(crate) fn lacks_control_plane(&self) -> bool {
        self.now < self.grey.reconnected()
    }
}
