//! Bare histories, from the file to the report. The methods' property tests are in `src/linear/tests`.

mod reading;
mod verdicts;

use quorate_judge::{RunReport, judge_history};

/// The report on a file with this content, or the error without the file's folder.
fn judged(content: impl AsRef<[u8]>) -> Result<RunReport, String> {
    let dir = tempfile::tempdir().expect("a scratch folder");
    let path = dir.path().join("my history.jsonl");
    std::fs::write(&path, content).expect("a scratch file");
    judge_history(&path).map_err(|error| error.to_string().replace(&format!("{}/", dir.path().display()), ""))
}
