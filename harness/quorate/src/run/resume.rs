//! `--resume` and `--rerun-failed`: which runs of an earlier attempt still stand.

use std::collections::BTreeMap;
use std::path::Path;

use quorate_evidence::{Environment, Event, Header, Record};
use quorate_judge::{Verdict, judge};

use super::inputs::Inputs;
use super::output::{Folder, earlier_runs};
use super::{Error, Options, PlannedRun, Shared, notice};
use crate::provision::dispose;
use crate::util::owned::is_kept;

/// What becomes of the runs that the output folder already has.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Earlier {
    #[default]
    MoveAside,
    /// Those with a verdict stand.
    Resume,
    /// Those that passed stand.
    RerunFailed,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Attempt {
    Stands,
    /// The run is made, and its record says what came of these earlier attempts. Or a flaky failure would vanish.
    After(Vec<Vec<String>>),
}

/// The seed that the runs in a folder were started with.
pub(crate) fn earlier_seed(dir: &Path) -> Option<u64> {
    let header = earlier_runs(dir).ok()?.into_values().flatten().next()?;
    Some(header.seed.wrapping_sub(header.turn.map_or(0, |turn| turn.saturating_sub(1).into())))
}

/// What there is of each turn. Refuses a folder in which anything else was run.
pub(super) async fn attempts(
    folder: &Folder,
    turns: &[PlannedRun<'_>],
    options: &Options,
    shared: &Shared,
) -> Result<Vec<Attempt>, Error> {
    let earlier =
        if options.earlier == Earlier::MoveAside { BTreeMap::new() } else { earlier_runs(&folder.dir)? };
    if earlier.is_empty() {
        return Ok(vec![Attempt::After(Vec::new()); turns.len()]);
    }
    let refuse = |cause: String| Error::OtherPlan(folder.dir.clone(), cause);
    let headers: Vec<Header> = turns.iter().map(|turn| turn.header(options)).collect();
    compare_headers(&earlier, &headers).map_err(refuse)?;

    let (mut attempts, mut last) = (Vec::new(), None);
    for (turn, header) in turns.iter().zip(&headers) {
        let name = header.folder();
        // One that cannot be read is made again, and is moved aside like any other.
        let record = Record::read(&folder.dir.join(&name)).ok();
        let attempt =
            record.as_ref().map_or(Attempt::After(Vec::new()), |record| attempt(record, options.earlier));
        if let Some(then) = record.as_ref().and_then(first_environment) {
            // Repeats follow each other, and are made of the same.
            let subject = (&header.scenario, &header.kubernetes);
            let now = match last.take().filter(|(of, _)| *of == subject) {
                Some((_, now)) => now,
                None => environment(turn, options, shared)
                    .await
                    .map_err(|it| Error::Uncompared(folder.dir.clone(), it))?,
            };
            compare_inputs(then, &now).map_err(|what| refuse(format!("since {name} ran, {what}")))?;
            last = Some((subject, now));
        }
        attempts.push(attempt);
    }
    if attempts.iter().any(|attempt| *attempt != Attempt::Stands) {
        remove_abandoned(options, shared).await;
    }
    Ok(attempts)
}

fn compare_headers(earlier: &BTreeMap<String, Option<Header>>, headers: &[Header]) -> Result<(), String> {
    let now: BTreeMap<String, &Header> = headers.iter().map(|header| (header.folder(), header)).collect();
    if let Some(name) = earlier.keys().find(|name| !now.contains_key(*name)) {
        return Err(format!("it has {name}, which this command does not run"));
    }
    for (name, header) in now {
        let Some(then) = earlier.get(&name).ok_or_else(|| format!("it does not have {name}"))? else {
            continue;
        };
        if then.rerun != header.rerun {
            return Err(format!("it has `{}`, and this is `{}`", then.rerun, header.rerun));
        }
        let mut then = then.clone();
        // A host may lack what a scenario needs, which is found out only as it starts.
        (then.started, then.skipped) = (header.started.clone(), header.skipped.clone());
        then.attempts.clear();
        if then != *header {
            return Err(format!("the checks, limits or known failures of {name} have changed"));
        }
    }
    Ok(())
}

fn attempt(record: &Record, earlier: Earlier) -> Attempt {
    let run = judge(record);
    let failed =
        run.checks.iter().filter(|check| check.verdict == Verdict::Fail).map(|check| check.name.clone());
    let outcome = match (run.verdict, earlier) {
        _ if record.header.skipped.is_some() || record.events.is_empty() => None,
        (Verdict::Skipped | Verdict::Pass, _) | (Verdict::Fail, Earlier::Resume) => return Attempt::Stands,
        (Verdict::Fail | Verdict::Error, _) => Some(failed.collect()),
    };
    Attempt::After(record.header.attempts.iter().cloned().chain(outcome).collect())
}

async fn environment(
    turn: &PlannedRun<'_>,
    options: &Options,
    shared: &Shared,
) -> Result<Environment, String> {
    let options = &turn.options(options);
    let gather = async {
        let session = shared.session(options).await?;
        Inputs::gather(turn.plan, options, session, &|text| notice(options, &text)).await
    };
    tokio::select! {
        inputs = Box::pin(gather) => inputs.map(|it| it.environment).map_err(|error| error.to_string()),
        () = options.interrupt.raised() => Err("it was interrupted".to_owned()),
    }
}

/// A later one may name the image that a user's own resource chose.
fn first_environment(record: &Record) -> Option<&Environment> {
    record.events.iter().find_map(|it| if let Event::Environment(it) = &it.event { Some(it) } else { None })
}

/// A tag that has been built again, or a chart that has been edited, is another operator.
fn compare_inputs(then: &Environment, now: &Environment) -> Result<(), String> {
    let id = |of: &Environment, role: &str| of.images.get(role).map(|image| image.id.clone());
    match then.images.keys().chain(now.images.keys()).find(|role| id(then, role) != id(now, role)) {
        Some(role) if role == "agent" => Err("quorate itself has changed".to_owned()),
        Some(role) => Err(format!("the {role} image has changed")),
        None if now.files.is_none() => Err("a chart that has no `version` may have changed".to_owned()),
        None if then.files != now.files => {
            Err("the scenario, the profile or a file that they name has changed".to_owned())
        }
        None => Ok(()),
    }
}

/// The clusters of an attempt that was killed are still running, and would starve this one.
async fn remove_abandoned(options: &Options, shared: &Shared) {
    let Ok(session) = shared.session(options).await else { return };
    for owned in session.home.unheld(|dir| !is_kept(dir)).map(|(taken, _)| taken).unwrap_or_default() {
        notice(
            options,
            &match dispose(&owned, false).await {
                Ok(()) => format!("removed {}, which a killed run had left", owned.name),
                Err(error) => format!("{} is left for `quorate clean`: {error}", owned.name),
            },
        );
    }
}
