//! `quorate preflight` for saved files, without the rest of quorate. The benchmark runs this.

use std::process::ExitCode;

use clap::Parser;
use quorate_preflight::{StoreRule, cli};

#[derive(Parser)]
struct Command {
    #[command(flatten)]
    args: cli::Args,
}

#[expect(clippy::disallowed_methods, reason = "it is given no secret to mask")]
fn main() -> ExitCode {
    let Command { args } = Command::parse();
    let (problem, code) = match args.usage_error() {
        Some(problem) => (problem, 64),
        None => match cli::run(&args, None, &StoreRule::known(), &mut std::io::stdout().lock()) {
            Ok(code) => return code.into(),
            Err(error) => (error.to_string(), 2),
        },
    };
    eprintln!("error: {problem}");
    code.into()
}
