//! A simulated three-member store, recorded at the pace of the real workload and observers.

use quorate_evidence::{
    Check, Data, Ending, Event, Fault, FinalCopy, Header, MemberView, NodeView, Op, Operation, Outcome,
    Planned, PodRef, PodView, Record, Sample, Stamped,
};
use quorate_judge::{CheckReport, Verdict, judge};

pub const MS: u64 = 1_000_000;

/// The checks that a [`Sim`] is judged on as a whole. [`expect`] can ask for any other.
const BASIC: [Check; 6] =
    [Check::Quorum, Check::Durable, Check::Agree, Check::Available, Check::Converges, Check::DrainEnds];

#[derive(Clone)]
pub struct Member {
    pub pod: PodRef,
    pub view: MemberView,
    pub data: Data,
    pub up: bool,
    /// Whether it answers the observer as well as the clients.
    pub observable: bool,
}

#[derive(Clone)]
pub struct Sim {
    pub record: Record,
    pub members: Vec<Member>,
    /// The store commits nothing, whoever is up.
    pub stalled: bool,
    pub beating: bool,
    pub writing: bool,
    ms: u64,
    faults: u32,
}

impl Sim {
    /// A healthy store whose workload starts at +0 s.
    pub fn new() -> Self {
        let mut header = Header::new("story", "sim", 3);
        header.started = "2026-01-02T03:04:05.678Z".into();
        header.rerun = "quorate run story --seed 7".into();
        header.checks = BASIC.map(|check| Planned { check, waived: None }).into();
        header.limits.recovery_ms = 30_000;
        let (record, members) = (Record::new(header), Vec::new());
        let mut sim =
            Self { record, members, stalled: false, beating: true, writing: true, ms: 0, faults: 0 };
        sim.watch(None);
        for index in 0..3 {
            let mut view = MemberView::default();
            (view.cluster, view.id) = ("main".into(), format!("m{index}"));
            view.voters = ["m0", "m1", "m2"].map(String::from).into();
            (view.sentinel, view.term) = (true, 1);
            let pod = PodRef { name: format!("store-{index}"), uid: format!("uid-{index}") };
            sim.members.push(Member { pod, view, data: Data::new(), up: false, observable: true });
            sim.revive(&[index]);
        }
        sim.sample().event(Event::SentinelPlanted).event(Event::WorkloadStarted);
        sim
    }

    /// The same at +2 s, where step 1 begins.
    pub fn warm() -> Self {
        let mut sim = Self::new();
        sim.run(2_000).event(Event::StepStarted { step: "1".into(), text: "shake".into() });
        sim
    }

    pub fn event(&mut self, event: Event) -> &mut Self {
        self.record.events.push(Stamped { at_ns: self.ms * MS, event });
        self
    }

    pub fn watch(&mut self, broken: Option<&str>) -> &mut Self {
        self.event(Event::Watch { of: "pods".into(), broken: broken.map(String::from) })
    }

    pub fn run(&mut self, ms: u64) -> &mut Self {
        for _ in 0..ms / 25 {
            self.ms += 25;
            if self.writing {
                self.write();
            }
            if self.beating && self.ms.is_multiple_of(50) {
                self.event(Event::Heartbeat);
            }
            if self.ms.is_multiple_of(200) {
                self.sample();
            }
        }
        self
    }

    /// The store commits nothing for this long.
    pub fn stall(&mut self, ms: u64) -> &mut Self {
        self.stalled = true;
        self.run(ms).stalled = false;
        self
    }

    /// A timer in a node has waited for this share of the last `ms`.
    pub fn starved(&mut self, ms: u64, percent: u64) -> &mut Self {
        self.event(Event::Starved { node: "w0".into(), over_ms: ms, waited_ms: ms * percent / 100 })
    }

    /// Adds these workers, each with its zone, and puts the members on those of the given numbers.
    pub fn place(&mut self, zones: &str, members: [usize; 3]) -> &mut Self {
        for (number, zone) in zones.chars().enumerate() {
            let mut node = NodeView::default();
            (node.name, node.ready, node.zone) = (format!("w{number}"), "True".into(), Some(zone.into()));
            self.event(Event::Node(node));
        }
        for (index, number) in members.into_iter().enumerate() {
            self.change_pod(index, |pod| {
                (pod.node, pod.phase) = (Some(format!("w{number}")), "Running".into())
            });
        }
        self
    }

    /// The harness itself is not scheduled for this long.
    pub fn freeze(&mut self, ms: u64) -> &mut Self {
        self.ms += ms;
        self
    }

    fn serves(&self, member: &Member) -> bool {
        let peers = self.members.iter().filter(|it| it.up && it.view.cluster == member.view.cluster);
        member.up && !self.stalled && peers.count() > member.view.voters.len() / 2
    }

    fn write(&mut self) {
        let number = self.record.history.len();
        let member = &self.members[number % 3];
        let mut put = Operation::default();
        (put.key, put.value) = (format!("k{number:05}"), Some(format!("v{number}")));
        (put.pod, put.start_ns, put.end_ns) = (member.pod.clone(), (self.ms - 1) * MS, self.ms * MS);
        put.outcome = if member.up { Outcome::Unknown } else { Outcome::Refused };
        if self.serves(member) {
            put.outcome = Outcome::Ok;
            let cluster = member.view.cluster.clone();
            for peer in self.members.iter_mut().filter(|it| it.view.cluster == cluster) {
                peer.data.insert(put.key.clone(), format!("v{number}"));
                peer.view.committed += 1;
                peer.view.applied += 1;
            }
        } else {
            put.error = Some("no leader".into());
        }
        self.record.history.push(put);
    }

    /// A successful read from the first member, which counts as a line of the history.
    pub fn read(&mut self, key: &str, value: Option<&str>) -> &mut Self {
        let mut get = Operation::default();
        (get.op, get.outcome, get.pod) = (Op::Get, Outcome::Ok, self.members[0].pod.clone());
        (get.key, get.value) = (key.into(), value.map(String::from));
        (get.start_ns, get.end_ns) = (self.ms * MS, self.ms * MS);
        self.record.history.push(get);
        self
    }

    fn view(&self, index: usize) -> Option<MemberView> {
        let member = &self.members[index];
        let mut view = member.view.clone();
        view.serving = self.serves(member) && !view.is_learner();
        view.leader = view.serving.then(|| view.voters[0].clone());
        (member.up && member.observable).then_some(view)
    }

    fn sample(&mut self) -> &mut Self {
        for index in 0..3 {
            let (pod, view) = (self.members[index].pod.clone(), self.view(index));
            let error = view.is_none().then(|| "timed out".to_owned());
            self.event(Event::Sample(Sample { pod, asked_ns: self.ms * MS, view, error }));
        }
        self
    }

    /// Starts a fault that takes these members by force, and gives its number.
    pub fn begin(&mut self, kind: &str, victims: &[usize]) -> u32 {
        self.begin_on(kind, victims, &[])
    }

    /// The same for one that takes these nodes.
    pub fn begin_on(&mut self, kind: &str, victims: &[usize], nodes: &[&str]) -> u32 {
        self.faults += 1;
        let victims = victims.iter().map(|&index| self.members[index].pod.clone()).collect();
        let (id, step, target) = (self.faults, "1".into(), "its target".into());
        self.event(Event::FaultStarted(Fault {
            id,
            step,
            kind: kind.into(),
            target,
            victims,
            nodes: nodes.iter().map(|name| name.to_string()).collect(),
            ..Fault::default()
        }));
        id
    }

    /// Starts and confirms a fault that takes no member.
    pub fn hold(&mut self, kind: &str, shape: impl FnOnce(&mut Fault)) -> u32 {
        let id = self.begin(kind, &[]);
        let Event::FaultStarted(fault) = &mut self.record.events.last_mut().unwrap().event else {
            unreachable!()
        };
        shape(fault);
        self.event(Event::FaultConfirmed(id));
        id
    }

    pub fn now(&self) -> u64 {
        self.ms * MS
    }

    /// Changes a member's pod from how it was last recorded.
    pub fn change_pod(&mut self, index: usize, change: impl FnOnce(&mut PodView)) -> &mut Self {
        let uid = &self.members[index].pod.uid;
        let last = self.record.events.iter().rev().find_map(|it| match &it.event {
            Event::Pod(pod) if pod.uid == *uid => Some(pod.clone()),
            _ => None,
        });
        let mut pod = last.expect("it has a pod");
        change(&mut pod);
        self.event(Event::Pod(pod))
    }

    pub fn remove(&mut self, members: &[usize]) -> &mut Self {
        for &index in members {
            self.members[index].up = false;
            self.event(Event::PodGone(self.members[index].pod.clone()));
        }
        self
    }

    pub fn kill(&mut self, members: &[usize]) -> &mut Self {
        let id = self.begin("pod-kill", members);
        self.remove(members).event(Event::FaultConfirmed(id)).event(Event::FaultHealed(id))
    }

    pub fn evict(&mut self, members: &[usize]) -> &mut Self {
        let id = self.begin("evict", &[]);
        self.event(Event::FaultConfirmed(id)).remove(members)
    }

    /// Gives these members new pods, caught up.
    pub fn revive(&mut self, members: &[usize]) -> &mut Self {
        for &index in members {
            let member = &mut self.members[index];
            member.up = true;
            member.pod.uid.push('a');
            let mut pod = PodView::default();
            pod.ready = true;
            (pod.name, pod.uid, pod.member) = (member.pod.name.clone(), member.pod.uid.clone(), true);
            self.event(Event::Pod(pod));
        }
        self
    }

    /// Heals, waits long enough for a healthy store to converge, and ends.
    pub fn finish(&mut self) -> Record {
        self.event(Event::Recovering).run(10_400).end()
    }

    /// Stops the workload, reads the copies and closes the record.
    pub fn end(&mut self) -> Record {
        self.event(Event::WorkloadStopped);
        for index in 0..3 {
            let (Member { pod, data, .. }, view) = (self.members[index].clone(), self.view(index));
            let (keys, error) = (data.len() as u64, view.is_none().then(|| "timed out".to_owned()));
            if error.is_none() {
                self.record.copies.insert(pod.uid.clone(), data);
            }
            self.event(Event::Copy(FinalCopy { pod, view, keys, error, found: None }));
        }
        self.close(Ending::Finished)
    }

    pub fn close(&mut self, how: Ending) -> Record {
        let operations = self.record.history.len() as u64;
        self.event(Event::Ended { how, operations }).record.clone()
    }
}

/// Asserts one check's verdict and a phrase of its message.
#[track_caller]
pub fn expect(record: &Record, check: Check, verdict: Verdict, phrase: &str) -> CheckReport {
    let mut record = record.clone();
    record.header.checks.push(Planned { check, waived: None });
    record.header.checks.retain(|planned| planned.check == check);
    let report = judge(&record).checks.remove(0);
    assert!(
        report.verdict == verdict && report.message.contains(phrase),
        "not {verdict} `{phrase}`: {report:#?}"
    );
    report
}
