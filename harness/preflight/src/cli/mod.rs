//! `quorate preflight`, but for listing a live cluster, which the caller does.

mod args;
mod go;
mod report;
mod text;

use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::time::SystemTime;

pub use args::Args;
use quorate_evidence::input::printable;

use self::args::Output;
use self::report::Report;
use crate::drain::Drain;
use crate::index::Index;
use crate::labels::Selector;
use crate::{Error, Snapshot, StoreRule};

/// Writes the report and returns the exit code: 0 if the drain completes, 1 if it costs a store its
/// quorum, and otherwise 3.
///
/// Check [`Args::usage_error`] first, and pass the cluster as `live` if [`Args::is_live`]. `stores` should
/// include [`StoreRule::known`].
pub fn run(
    args: &Args,
    live: Option<Snapshot>,
    stores: &[StoreRule],
    out: &mut dyn Write,
) -> Result<u8, Error> {
    let mut snapshot = live.unwrap_or_default();
    for file in args.files() {
        read(&mut snapshot, file)?;
    }
    snapshot.check_pages()?;
    let index = Index::new(&snapshot);
    let names = match &args.selector {
        Some(selector) => select(&index, selector)?,
        None => args.nodes(),
    };
    let nodes = index.resolve(&names)?;
    let flags = args.flags();
    let drain = Drain::new(&index, &flags, SystemTime::now())?;
    let report = Report::new(&drain, stores, &nodes, args.wave_size());

    let mut out = BufWriter::new(out);
    let written = match args.output {
        Output::Text => {
            let mut text = Vec::new();
            text::write(&report, &mut text)
                .and_then(|()| out.write_all(printable(&String::from_utf8_lossy(&text)).as_bytes()))
        }
        Output::Json => serde_json::to_writer_pretty(&mut out, &report)
            .map_err(io::Error::from)
            .and_then(|()| writeln!(out)),
    };
    match written.and_then(|()| out.flush()) {
        // `| head` does not change the verdict.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Error::Write(error)),
        _ => Ok(report.exit_code()),
    }
}

fn read(snapshot: &mut Snapshot, file: &Path) -> Result<(), Error> {
    if file.as_os_str() == "-" {
        return snapshot.read("standard input", io::stdin().lock());
    }
    if !file.exists() && file.extension().is_none() && file.components().count() == 1 {
        let problem = "there is no such file; if it is a node, join the nodes with commas".into();
        return Err(Error::Input { input: file.display().to_string(), problem });
    }
    snapshot.read_path(file)
}

/// The nodes that `--selector` picks, in kubectl's order.
fn select(index: &Index<'_>, text: &str) -> Result<Vec<String>, Error> {
    let selector = Selector::parse(text)?;
    let picked = index.nodes.iter().filter(|(_, node)| selector.matches(&node.meta.labels));
    let names: Vec<String> = picked.map(|(name, _)| (*name).to_owned()).collect();
    match index.nodes.len() {
        0 => {
            Err(Error::Missing("--selector needs the nodes' labels; add `kubectl get nodes -o json`".into()))
        }
        n if names.is_empty() => {
            Err(Error::Missing(format!("--selector {text:?} matches no node; the input has {n}")))
        }
        _ => Ok(names),
    }
}
