//! What each fault must have done, read from a record without trusting the fault's own confirmation.

use quorate_evidence::{Event, Fault, Measurement, Nanos, Operation, Outcome, Record, Stamped, Watched};
use quorate_judge::State;

pub const SECOND: Nanos = 1_000_000_000;

/// A fault, with the times at which it was said to take hold and to be over.
pub struct Held<'a> {
    pub fault: &'a Fault,
    pub from: Nanos,
    pub to: Nanos,
}

pub fn when(record: &Record, wanted: impl Fn(&Event) -> bool) -> Option<Nanos> {
    record.events.iter().find(|it| wanted(&it.event)).map(|it| it.at_ns)
}

pub fn faults(record: &Record) -> Vec<Held<'_>> {
    let time = |event: Event| when(record, |it| *it == event).unwrap_or_else(|| panic!("no {event:?}"));
    let held = record.events.iter().filter_map(|stamped| match &stamped.event {
        Event::FaultStarted(fault) => Some(Held {
            fault,
            from: time(Event::FaultConfirmed(fault.id)),
            to: time(Event::FaultHealed(fault.id)),
        }),
        _ => None,
    });
    held.collect()
}

/// The state after each event.
pub fn replay(record: &Record, mut visit: impl FnMut(&State)) {
    let mut state = State::new(record.header.members);
    for stamped in &record.events {
        state.apply(stamped);
        visit(&state);
    }
}

fn ever(record: &Record, holds: impl Fn(&State) -> bool) -> bool {
    let mut held = false;
    replay(record, |state| held |= holds(state));
    held
}

/// When the writes that a pod acknowledged began and ended, within these times.
fn writes<'a>(
    record: &'a Record,
    uid: &'a str,
    from: Nanos,
    to: Nanos,
) -> impl Iterator<Item = &'a Operation> {
    let within = move |op: &&Operation| op.start_ns >= from && op.end_ns <= to;
    record.history.iter().filter(move |op| op.pod.uid == uid && op.is_acknowledged_write()).filter(within)
}

fn writes_go_on(record: &Record, from: Nanos, to: Nanos) -> bool {
    record.history.iter().any(|op| op.is_acknowledged_write() && op.start_ns > from && op.end_ns < to)
}

impl Held<'_> {
    /// It was measured as asked, and the store's own clients felt a delay.
    fn assert_sized(&self, record: &Record) {
        let sizes = record.events.iter().filter_map(|it| match &it.event {
            Event::FaultMeasured(it) if it.fault == self.fault.id => Some(it),
            _ => None,
        });
        let sizes: Vec<&Measurement> = sizes.collect();
        assert!(
            !sizes.is_empty() && sizes.iter().all(|it| (0.8..=1.2).contains(&(it.found / it.asked))),
            "{sizes:?}"
        );
        for delay in sizes.iter().filter(|it| it.what.contains("delay")) {
            let is_slowed =
                |op: &&Operation| self.fault.slowed.contains(&op.pod.name) && op.is_acknowledged_write();
            let within = |op: &&Operation| op.start_ns > self.from && op.end_ns < self.from + 2 * SECOND;
            let quickest = record
                .history
                .iter()
                .filter(is_slowed)
                .filter(within)
                .map(|op| op.end_ns - op.start_ns)
                .min();
            assert!(quickest.unwrap() as f64 > delay.asked * 1e6, "{quickest:?} under {delay}");
        }
    }

    /// The undo is under way for a moment before it is on record.
    fn assert_victims_were_out(&self, record: &Record) {
        assert!(!self.fault.victims.is_empty() && self.to > self.from + 4 * SECOND);
        for pod in &self.fault.victims {
            assert!(writes(record, &pod.uid, 0, self.from).next().is_some(), "{} never served", pod.name);
            assert_eq!(writes(record, &pod.uid, self.from, self.to - 3 * SECOND).next(), None);
            let served = |op: &Operation| {
                op.pod.name == pod.name && op.outcome == Outcome::Ok && op.start_ns > self.to
            };
            assert!(record.history.iter().any(served), "{} never came back", pod.name);
        }
    }

    /// Kubernetes lost the nodes, while their members took writes without a break.
    fn assert_only_kubernetes_noticed(&self, record: &Record) {
        let mut members = Vec::new();
        replay(record, |state| {
            if state.now() <= self.from {
                let hosted =
                    state.member_pods().filter(|it| it.node.iter().any(|it| self.fault.nodes.contains(it)));
                members = hosted.map(|pod| pod.uid.clone()).collect();
            }
        });
        assert!(!members.is_empty());
        for uid in &members {
            let mut times: Vec<Nanos> = writes(record, uid, self.from, self.to).map(|op| op.end_ns).collect();
            times.extend([self.from, self.to]);
            times.sort_unstable();
            assert!(
                times.windows(2).all(|pair| pair[1] - pair[0] < 5 * SECOND),
                "{uid} was not reached throughout"
            );
        }
        for node in &self.fault.nodes {
            assert!(
                ever(record, |state| state.nodes().lost().any(|it| it.name == *node)),
                "{node} stayed Ready"
            );
        }
    }

    pub fn assert_took_hold(&self, record: &Record) {
        let Fault { kind, victims, nodes, target, .. } = self.fault;
        let is_gone =
            |name: &str| when(record, |it| matches!(it, Event::PodGone(pod) if pod.name == name)).is_some();
        let node_went = || when(record, |it| *it == Event::NodeGone(target.clone())).is_some();
        let changed = |resource: &str| {
            when(
                record,
                |it| matches!(it, Event::Change(it) if it.resource == resource && it.verb != "create"),
            )
            .is_some()
        };
        match (kind.as_str(), record.header.scenario.as_str()) {
            // Raft works round it. The fault counts the packets that it drops.
            ("partition", "one-way-partition") => assert_eq!(victims.len(), 1),
            ("partition" | "kubelet-hang", _) if !nodes.is_empty() => {
                self.assert_only_kubernetes_noticed(record)
            }
            ("node-stop", "graceful-reboot") => {
                let finished = |it: &Event| matches!(it, Event::Pod(pod) if pod.uid == victims[0].uid && ["Succeeded", "Failed"].contains(&pod.phase.as_str()));
                assert!(when(record, finished).is_some(), "the kubelet did not end the pod");
            }
            ("node-stop", "node-loss") | ("node-replace", _) => assert!(node_went()),
            ("expand", _) => {
                let grew =
                    when(record, |it| matches!(it, Event::Claim(claim) if claim.has(1 << 30))).is_some();
                assert_eq!(
                    grew,
                    !["expand-fixed", "expand-ephemeral"].contains(&record.header.scenario.as_str())
                );
            }
            ("fill", _) => {
                // From any member, for as long as the scenario holds it.
                assert!(!writes_go_on(record, self.from + SECOND, self.from + 5 * SECOND));
                assert!(writes_go_on(record, self.to, Nanos::MAX));
            }
            ("node-stop", "power-cut") => {
                let lost = |it: &&Stamped| matches!(&it.event, Event::Note(it) if it.ends_with("not synced"));
                assert_eq!(record.events.iter().filter(lost).count(), 3);
            }
            ("network" | "slow-disk", _) => self.assert_sized(record),
            ("oom", _) => {
                let is_killed =
                    |it: &Event| matches!(it, Event::Pod(it) if it.name == victims[0].name && it.oom_killed);
                assert!(when(record, is_killed).is_some());
            }
            ("corrupt", _) => {
                let has_ended = |it: &Event| matches!(it, Event::Pod(it) if it.uid == victims[0].uid && (it.restarts > 0 || it.problem.is_some()));
                assert!(when(record, has_ended).is_some());
                assert!(when(record, |it| matches!(it, Event::Note(it) if it.contains(".wal"))).is_some());
            }
            // The commands of every-fault-3 try DNS while it is held, and after the heal.
            ("dns-outage", _) => assert!(writes_go_on(record, self.from, self.to)),
            ("run", "every-fault-3") => {
                assert!(faults(record).iter().any(|it| it.fault.kind == "dns-outage"))
            }
            ("api-outage", _) => {
                let is_renewal = |it: &&Stamped| matches!(it.event, Event::Lease(_));
                let mut renewals = record.events.iter().filter(is_renewal).map(|it| it.at_ns);
                assert!(!renewals.any(|at| (self.from + SECOND..self.from + 5 * SECOND).contains(&at)));
            }
            ("partition" | "member-stall" | "node-stop", _) => self.assert_victims_were_out(record),
            ("pod-kill", _) => assert!(victims.iter().all(|pod| is_gone(&pod.name))),
            ("data-wipe", _) => {
                let is_new = |state: &State| state.answering().all(|(pod, _)| pod.uid != victims[0].uid);
                assert!(ever(record, |state| state.now() > self.from && state.is_steady() && is_new(state)));
            }
            ("drain", _) => assert!(ever(record, |state| {
                target.split(',').next().and_then(|name| state.node(name)).is_some_and(|it| it.unschedulable)
            })),
            ("scale" | "rollout" | "upgrade" | "operation", _) => assert!(changed("etcdclusters")),
            ("recreate", _) => assert!(victims.len() == 3 && victims.iter().all(|pod| is_gone(&pod.name))),
            ("compact", _) => {
                let starts_at_a_deletion = |it: &Watched| {
                    target.ends_with(&format!(" {}", it.from))
                        && it.deliveries.first().is_some_and(|it| it.value.is_none())
                };
                assert!(
                    when(record, |it| matches!(it, Event::Watched(it) if starts_at_a_deletion(it))).is_some()
                );
            }
            ("lost-answer", _) => assert!(target.contains("delete pods/store-") && changed("pods")),
            ("stale-watch", _) if target.contains("pods/") => {
                let seen = record.events.iter().filter(|it| it.event == Event::OperatorSaw("pods".into()));
                let next = seen.map(|it| it.at_ns).find(|at| *at > self.from);
                assert!(next.unwrap() >= self.from + 2 * SECOND);
            }
            ("stale-watch", _) => {
                assert!(
                    when(record, |it| matches!(it, Event::Note(it) if it.contains("missed an event")))
                        .is_some()
                );
            }
            ("operator-kill", _) => assert!(target.starts_with("specimen-")),
            // Its own commands look for the ConfigMap while these are held, and after the heal.
            ("apply" | "patch" | "run", "every-fault-1") => assert!(changed("configmaps")),
            other => panic!("no test knows what {other:?} does"),
        }
    }
}
