//! The report for people. The verdict comes last, where a terminal leaves it in view.

use std::io::{self, Write};

use super::report::{Report, StoreRow};
use crate::drain::count;
use crate::store::Pool;
use crate::{Clears, NodeDrain, Outcome};

pub(super) fn write(report: &Report<'_>, out: &mut impl Write) -> io::Result<()> {
    for drain in &report.nodes {
        node(drain, out)?;
    }
    stores(&report.stores, out)?;
    if let Some(plan) = &report.pool {
        pool(plan, out)?;
    }
    if !report.warnings.is_empty() {
        writeln!(out, "Warnings")?;
        for warning in &report.warnings {
            writeln!(out, "  {}: {}", warning.kind, warning.message)?;
        }
        writeln!(out)?;
    }
    let outcome = match report.outcome() {
        Outcome::Completes => "complete",
        Outcome::Waits => "wait",
        Outcome::Fails => "fail",
        Outcome::Refused => "be refused",
    };
    match report.stores.iter().filter(|store| store.loses_quorum).count() {
        0 => writeln!(out, "The drain would {outcome}."),
        lost => writeln!(out, "The drain would {outcome}, and {} would lose quorum.", count(lost, "store")),
    }
}

fn node(drain: &NodeDrain, out: &mut impl Write) -> io::Result<()> {
    let aside =
        if drain.outcome == Outcome::Refused { " (nothing is evicted, and it stays cordoned)" } else { "" };
    writeln!(out, "{}: {}{aside}", drain.node, drain.outcome)?;
    let width =
        drain.pods.iter().map(|pod| pod.namespace.len() + 1 + pod.name.len()).max().unwrap_or(0).min(72);
    for pod in &drain.pods {
        let name = format!("{}/{}", pod.namespace, pod.name);
        writeln!(out, "  {:7}  {name:width$}  {}", pod.verdict, pod.reason)?;
        let clears = match pod.clears {
            Some(Clears::Yes) => "will clear: ",
            Some(Clears::Unknown) => "may clear: ",
            Some(Clears::Never) => "never clears: ",
            None => "",
        };
        if let Some(remedy) = &pod.remedy {
            writeln!(out, "  {:7}  {:width$}  -> {clears}{remedy}", "", "")?;
        }
    }
    writeln!(out)
}

fn stores(stores: &[StoreRow<'_>], out: &mut impl Write) -> io::Result<()> {
    if stores.is_empty() {
        return writeln!(out, "No etcd or Typesense cluster was recognised.\n");
    }
    writeln!(out, "Stores")?;
    for row in stores {
        let StoreRow { store, namespace, name, profile, ready, size, majority, .. } = row;
        let fate = match (row.touched, row.loses_quorum) {
            (_, true) => "LOSES QUORUM",
            (false, _) => "no member is drained",
            _ if ready < majority => "lacks quorum already",
            _ => "keeps quorum",
        };
        writeln!(
            out,
            "  {store} {namespace}/{name} ({profile}): {ready} of {size} ready, needs {majority}; {fate}"
        )?;
    }
    writeln!(out)
}

fn pool(pool: &Pool<'_>, out: &mut impl Write) -> io::Result<()> {
    let nodes = pool.waves.iter().map(Vec::len).sum();
    writeln!(out, "Pool of {} in {}", count(nodes, "node"), count(pool.waves.len(), "wave"))?;
    if pool.waves.len() > 1 {
        for (number, wave) in (1..).zip(&pool.waves) {
            writeln!(out, "  wave {number}: {}", wave.join(", "))?;
        }
    }
    writeln!(out, "  largest safe wave: {}", pool.largest_safe_wave)?;
    for conflict in &pool.never_together {
        let advice = if conflict.nodes.len() == 1 { "unsafe even alone" } else { "never together" };
        let held = if conflict.held_by_budget { "; a budget would hold the drain back" } else { "" };
        writeln!(out, "  {advice}: {} ({}{held})", conflict.nodes.join(", "), conflict.store)?;
    }
    writeln!(out)
}
