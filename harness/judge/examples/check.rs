//! `quorate check` without the rest of the program, for the benchmark: judges a history or a run directory.

use std::path::PathBuf;
use std::process::ExitCode;

use quorate_evidence::Record;
use quorate_judge::report::run_text;
use quorate_judge::{Verdict, judge, judge_history};

fn main() -> ExitCode {
    let Some(path) = std::env::args_os().nth(1).map(PathBuf::from) else {
        eprintln!("usage: check HISTORY.jsonl|RUN_DIR");
        return ExitCode::from(64);
    };
    let report = if path.is_dir() { Record::read(&path).map(|it| judge(&it)) } else { judge_history(&path) };
    match &report {
        Ok(report) => println!("{}", run_text(report)),
        Err(error) => eprintln!("{error}"),
    }
    ExitCode::from(match report.map(|report| report.verdict) {
        Ok(Verdict::Pass) => 0,
        Ok(Verdict::Fail) => 1,
        _ => 2,
    })
}
