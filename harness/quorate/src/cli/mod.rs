//! The command line.

mod clean;
mod common;
mod console;
mod crash_points;
mod doctor;
mod dry_run;
mod exit;
mod explore;
mod files;
mod inside;
mod preflight;
mod prepare;
mod progress;
mod release;
mod run;
mod signals;

use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use quorate_agent::csi;
use quorate_agent::link::{self, Impairment};
use tokio::runtime::Builder;
use tracing_subscriber::EnvFilter;

use self::console::{complain, problem, say};
use self::exit::Exit;
use crate::image::Kubernetes;

/// Does this operator keep its store's quorum and data when Kubernetes misbehaves?
#[derive(Parser)]
#[command(name = "quorate", version, after_help = exit::HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run scenarios against an operator on a kind cluster
    Run(Box<run::Args>),
    /// Try random schedules of faults, or a crash at each of the operator's writes, and save what fails
    Explore(Box<explore::Args>),
    /// Judge a stored run again, or a bare history, with no cluster
    Check {
        /// The --out folder of a run, or one scenario's folder in it, or a file of history lines
        #[arg(value_name = "RUN_DIR|HISTORY.jsonl")]
        path: PathBuf,
        /// Also write the reports to this folder
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
    },
    /// Name what a candidate's run has broken, fixed and slowed since a baseline's
    Compare(release::CompareArgs),
    /// Put the output of shards, or of any runs, together
    Merge {
        /// Their --out folders
        #[arg(required = true, value_name = "DIR")]
        dirs: Vec<PathBuf>,
        /// Where the records and the reports over all of them go
        #[arg(long, value_name = "DIR", default_value = "quorate-out/merged")]
        out: PathBuf,
    },
    /// Write NAME.yaml, a profile to start from
    Init {
        /// Your operator's name
        #[arg(default_value = "my-operator")]
        name: String,
    },
    /// Print a script that completes quorate's commands in a shell
    Completions { shell: clap_complete::Shell },
    /// Say what `kubectl drain` will do, and whether quorum survives it
    Preflight(Box<quorate_preflight::cli::Args>),
    /// List the built-in scenarios, suites and operators
    List,
    /// Check scenario, profile and kind files without running them
    Validate {
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
    },
    /// Print the JSON Schema of scenario files, for editors
    Schema,
    /// Name whatever is missing on this machine, and how to get it
    Doctor {
        /// The image of quorate that runs will be given, if any
        #[arg(long, value_name = "IMAGE", env = "QUORATE_AGENT_IMAGE")]
        agent_image: Option<String>,
    },
    /// Pull or build the images now, so that runs need no network
    Prepare {
        /// The versions of Kubernetes to get node images of
        #[arg(long, value_name = "VERSION", value_delimiter = ',', default_values_t = [Kubernetes::default()])]
        kubernetes: Vec<Kubernetes>,
    },
    /// Remove the clusters that were kept, saved, or left by a killed run
    Clean {
        /// Leave the clusters that --keep left up, and the saved ones
        #[arg(long)]
        spare_kept: bool,
        /// Forget an undo that fails, instead of keeping it for the next time
        #[arg(long)]
        give_up: bool,
    },
    #[command(hide = true)]
    Relay(inside::RelayArgs),
    #[command(hide = true)]
    ApiProxy(inside::ApiProxyArgs),
    #[command(hide = true)]
    Peers(inside::PeersArgs),
    #[command(hide = true)]
    Shape { queue: u16, impairment: Impairment, seed: u64 },
    #[command(hide = true)]
    Probe { to: Ipv4Addr, asked: Impairment },
    #[command(hide = true)]
    Tunnel,
    #[command(hide = true)]
    Specimen,
    #[command(hide = true)]
    DiskController,
    #[command(hide = true)]
    DiskNode {
        #[arg(long, env = "NODE")]
        node: String,
    },
}

/// The `quorate` program.
pub fn main() -> ExitCode {
    common::learn_secrets(quorate_plan::is_secret_name);
    std::panic::set_hook(Box::new(|panic| console::warn(panic.to_string())));
    let (exit, writes_reports) = match Cli::try_parse() {
        Ok(Cli { command }) => {
            let writes_reports = matches!(command, Command::Run(_) | Command::Explore(_));
            (execute(command), writes_reports)
        }
        Err(mistake) if mistake.use_stderr() => {
            console::warn(mistake.to_string().trim_end());
            (Exit::USAGE, false)
        }
        Err(help) => {
            console::print(&help.to_string());
            (Exit::PASSED, false)
        }
    };
    match console::lost() {
        Some(cause) if !writes_reports => {
            complain(&problem(format!("cannot write to standard output: {cause}")));
            Exit::NO_VERDICT.into()
        }
        _ => exit.into(),
    }
}

fn execute(command: Command) -> Exit {
    let inside = matches!(
        command,
        Command::Relay(_)
            | Command::ApiProxy(_)
            | Command::Specimen
            | Command::DiskController
            | Command::DiskNode { .. }
    );
    let filter = EnvFilter::try_from_env("QUORATE_LOG")
        .unwrap_or_else(|_| EnvFilter::new(if inside { "info" } else { "off" }));
    let _ = tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_ansi(false)
        .with_writer(|| console::Errors)
        .try_init();

    // A panic is the harness's own trouble, and must not look like any other exit code.
    let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        // In a pod there is little to do, and waking a second thread for it would cost more than doing it.
        let mut runtime = if inside { Builder::new_current_thread() } else { Builder::new_multi_thread() };
        let runtime = runtime.enable_all().build().map_err(problem)?;
        let result = runtime.block_on(dispatch(command));
        runtime.shutdown_background();
        result
    }));
    let report = |error: miette::Report| {
        complain(&error);
        Exit::NO_VERDICT
    };
    result.map_or(Exit::NO_VERDICT, |result| result.unwrap_or_else(report))
}

async fn dispatch(command: Command) -> miette::Result<Exit> {
    match command {
        Command::Run(args) => run::run(*args).await,
        Command::Explore(args) => explore::explore(*args).await,
        Command::Compare(args) => release::compare(&args),
        Command::Merge { dirs, out } => release::merge(&dirs, &out),
        Command::Init { name } => files::init(&name),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "quorate", &mut script);
            say(String::from_utf8_lossy(&script));
            Ok(Exit::PASSED)
        }
        Command::Check { path, out } => files::check(&path, out.as_deref()),
        Command::Preflight(args) => preflight::preflight(&args).await,
        Command::List => files::list(),
        Command::Validate { files } => Ok(files::validate(&files)),
        Command::Schema => {
            say(quorate_plan::scenario_schema().trim_end());
            Ok(Exit::PASSED)
        }
        Command::Doctor { agent_image } => Ok(doctor::doctor(agent_image.is_some()).await),
        Command::Prepare { kubernetes } => prepare::prepare(&kubernetes).await,
        Command::Clean { spare_kept, give_up } => clean::clean(spare_kept, give_up).await,
        Command::DiskController => csi::run_controller().await.map(|()| Exit::PASSED).map_err(problem),
        Command::DiskNode { node } => csi::run_node(node).await.map(|()| Exit::PASSED).map_err(problem),
        Command::ApiProxy(args) => inside::api_proxy(args).await,
        Command::Peers(args) => inside::peers(args).await,
        Command::Relay(args) => inside::relay(args).await,
        Command::Shape { queue, impairment, seed } => {
            link::shape(queue, impairment, seed).map(|()| Exit::PASSED).map_err(problem)
        }
        Command::Probe { to, asked } => {
            say(serde_json::json!(link::measure(to, asked).map_err(problem)?).to_string());
            Ok(Exit::PASSED)
        }
        Command::Tunnel => inside::tunnel().await,
        Command::Specimen => quorate_specimen::run().await.map(|()| Exit::PASSED).map_err(problem),
    }
}
