//! Prints `docs/results.md`, from the folder `results` or the one that is given.

mod page;
mod subject;
mod tally;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error("{}: {cause}", .0.display(), cause = .1)]
    File(PathBuf, String),
    #[error(transparent)]
    Plan(#[from] Box<quorate_plan::Error>),
}

fn main() -> ExitCode {
    let folder = std::env::args_os().nth(1).unwrap_or_else(|| "results".into());
    match subject::read_all(Path::new(&folder)).and_then(|subjects| page::page(&subjects)) {
        Ok(page) => print!("{page}"),
        Err(error) => {
            eprintln!("{error}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
