//! Joins kubectl's behaviour and its cost to the stores into one report.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::num::NonZeroUsize;

use serde::Serialize;

use crate::drain::Drain;
use crate::store::{self, Pool, Store};
use crate::{NodeDrain, Outcome, StoreRule, Warning, WarningKind};

const COMPLETES: u8 = 0;
const LOSES_QUORUM: u8 = 1;
const IS_HELD_UP: u8 = 3;

#[derive(Serialize)]
pub(super) struct Report<'a> {
    pub nodes: Vec<NodeDrain>,
    pub warnings: BTreeSet<Warning>,
    pub stores: Vec<StoreRow<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pool: Option<Pool<'a>>,
}

#[derive(Serialize)]
pub(super) struct StoreRow<'a> {
    pub namespace: &'a str,
    pub name: &'a str,
    pub store: String,
    pub profile: &'a str,
    pub size: usize,
    pub size_from: Option<String>,
    pub majority: usize,
    pub ready: usize,
    /// Whether a member is on a drained node.
    pub touched: bool,
    pub loses_quorum: bool,
    pub members: Vec<MemberRow<'a>>,
}

#[derive(Serialize)]
pub(super) struct MemberRow<'a> {
    name: &'a str,
    node: Option<&'a str>,
    voter: bool,
    ready: bool,
}

impl<'a> Report<'a> {
    /// Each wave starts from the snapshot, since the cluster recovers in between.
    pub fn new(
        drain: &Drain<'_, 'a>,
        rules: &'a [StoreRule],
        nodes: &[&'a str],
        wave_size: Option<NonZeroUsize>,
    ) -> Self {
        let waves: Vec<Vec<&str>> =
            nodes.chunks(wave_size.map_or(usize::MAX, usize::from)).map(Vec::from).collect();
        let mut report =
            Self { nodes: Vec::new(), warnings: BTreeSet::new(), stores: Vec::new(), pool: None };
        for wave in &waves {
            let prediction = drain.run(wave);
            report.nodes.extend(prediction.nodes);
            report.warnings.extend(prediction.warnings);
        }

        let refused = report.nodes.iter().filter(|node| node.outcome == Outcome::Refused);
        let refused: HashSet<&str> = refused.map(|node| node.node.as_str()).collect();
        let cordons: Vec<HashSet<&str>> = waves.iter().map(|wave| wave.iter().copied().collect()).collect();
        let wave_of: HashMap<&str, usize> =
            waves.iter().zip(0..).flat_map(|(wave, n)| wave.iter().map(move |node| (*node, n))).collect();
        let stores = store::find(drain.index, rules);
        for store in &stores {
            let touching: BTreeSet<_> =
                store.members.iter().filter_map(|member| wave_of.get(&*member.pod.node)).collect();
            let mut warnings = if touching.is_empty() { Vec::new() } else { store.audit(drain.index) };
            for &&wave in &touching {
                warnings.extend(store.judge(drain, &cordons[wave], &refused));
                warnings.extend(store.stranded(drain, &cordons[wave]));
            }
            let loses_quorum = warnings.iter().any(|warning| warning.kind == WarningKind::QuorumLoss);
            report.stores.push(StoreRow::new(store, !touching.is_empty(), loses_quorum));
            report.warnings.extend(warnings);
        }

        if waves.len() > 1 && report.stores.iter().any(|store| store.touched) {
            let message = "assumed that each wave finds the members where they are now. One that moves can end \
                           up beside another, so run this again before each wave";
            report.warnings.insert(Warning::new(WarningKind::Assumption, message));
        }
        report.pool = wave_size.map(|_| store::plan(drain, &stores, waves));
        report
    }

    pub fn outcome(&self) -> Outcome {
        self.nodes.iter().map(|node| node.outcome).max().unwrap_or(Outcome::Completes)
    }

    pub fn exit_code(&self) -> u8 {
        match self.outcome() {
            _ if self.stores.iter().any(|store| store.loses_quorum) => LOSES_QUORUM,
            Outcome::Completes => COMPLETES,
            _ => IS_HELD_UP,
        }
    }
}

impl<'a> StoreRow<'a> {
    fn new(store: &Store<'a>, touched: bool, loses_quorum: bool) -> Self {
        let members = store.members.iter().map(|member| MemberRow {
            name: &member.pod.meta.name,
            node: Some(&*member.pod.node).filter(|node| !node.is_empty()),
            voter: member.votes,
            ready: member.pod.is_healthy(),
        });
        Self {
            namespace: store.namespace,
            name: store.name,
            store: store.kind.to_owned(),
            profile: store.profile,
            size: store.size,
            size_from: store.size_from.clone(),
            majority: store.majority(),
            ready: store.live(),
            touched,
            loses_quorum,
            members: members.collect(),
        }
    }
}
