//! The commands that work on the output of earlier runs: `compare` and `merge`.

use std::fs;
use std::path::{Path, PathBuf};

use quorate_judge::report::{comparison_junit, comparison_markdown, comparison_text, rates, totals};
use quorate_judge::{Comparison, Summary};
use quorate_plan::Known;

use super::{Exit, problem, say};
use crate::run::{Folder, judge_folder, read_summary};

#[derive(clap::Args)]
pub struct CompareArgs {
    /// The --out folder of the run to hold the other to, or its summary.json
    baseline: PathBuf,
    /// The same of the run in question
    candidate: PathBuf,
    /// A file of known failures, which are no regressions
    #[arg(long, value_name = "FILE")]
    known: Option<PathBuf>,
    /// Also write compare.md and compare.xml to this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

/// What a run reported or, if that was not kept, what its records say.
fn summary(path: &Path) -> miette::Result<Summary> {
    let file = if path.is_dir() { path.join("summary.json") } else { path.to_owned() };
    if path.is_dir() && !file.exists() {
        return Ok(judge_folder(path).map_err(problem)?.summary);
    }
    let mut summary = read_summary(&file).map_err(problem)?;
    // A summary from before failures had sizes still has its records beside it, unless they were not kept.
    if path.is_dir()
        && summary.lacks_sizes()
        && let Ok(judged) = judge_folder(path)
    {
        summary.take_sizes(&judged.summary);
    }
    Ok(summary)
}

pub fn compare(args: &CompareArgs) -> miette::Result<Exit> {
    let known = args.known.as_deref().map(Known::read).transpose()?.unwrap_or_default();
    let (baseline, mut candidate) = (summary(&args.baseline)?, summary(&args.candidate)?);
    for run in &mut candidate.runs {
        known.of(&run.scenario).iter().for_each(|(check, reason)| run.excuse(check.name(), reason));
    }
    let comparison = quorate_judge::compare(&baseline, &candidate);
    say(comparison_text(&comparison));
    args.out.as_ref().map(|out| write(&comparison, out)).transpose().map_err(problem)?;
    Ok(comparison.verdict().into())
}

fn write(comparison: &Comparison, out: &Path) -> Result<(), crate::run::Error> {
    let [markdown, junit] = ["compare.md", "compare.xml"];
    let folder = Folder::open(out)?;
    let draft = folder.draft()?;
    draft.make(markdown, |file| fs::write(file, comparison_markdown(comparison)))?;
    draft.make(junit, |file| fs::write(file, comparison_junit(comparison)?))?;
    draft.publish(&folder.reports(&[markdown, junit]))
}

pub fn merge(dirs: &[PathBuf], out: &Path) -> miette::Result<Exit> {
    let (summary, missing) = crate::run::merge(dirs, out).map_err(problem)?;
    missing
        .iter()
        .for_each(|index| say(format!("shard {index} is missing, so its scenarios have no verdict")));
    rates(&summary).iter().for_each(say);
    say(format!("{}\nreports: {}", totals(&summary), out.display()));
    Ok(summary.verdict().into())
}
