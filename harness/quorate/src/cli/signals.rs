//! The signals that would end the program, and stop it in good order instead.

use rustix::process::Signal;
use tokio::signal::unix::{SignalKind, signal};

use super::{Exit, problem, say};
use crate::run::Interrupt;

const CAUGHT: [(&str, Signal); 9] = [
    ("SIGHUP", Signal::HUP),
    ("SIGINT", Signal::INT),
    ("SIGQUIT", Signal::QUIT),
    ("SIGTERM", Signal::TERM),
    ("SIGUSR1", Signal::USR1),
    ("SIGUSR2", Signal::USR2),
    ("SIGALRM", Signal::ALARM),
    ("SIGXCPU", Signal::XCPU),
    ("SIGXFSZ", Signal::XFSZ),
];

/// A second signal changes nothing: CI systems send two, and the clean-up is short. `kill -9` always works.
pub fn catch_signals(interrupt: &Interrupt) -> miette::Result<()> {
    for (name, number) in CAUGHT.into_iter().filter(|(_, it)| *it != Signal::HUP || !is_under_nohup()) {
        let mut signals = signal(SignalKind::from_raw(number.as_raw())).map_err(problem)?;
        let interrupt = interrupt.clone();
        tokio::spawn(async move {
            while signals.recv().await.is_some() {
                interrupt.raise(name);
                say(format!("{name}: stopping and cleaning up"));
            }
        });
    }
    Ok(())
}

/// Whoever ignores SIGHUP wants the run to outlive its terminal.
fn is_under_nohup() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored =
        status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    ignored.is_some_and(|mask| mask & 1 != 0)
}

/// As a shell reports a death by the signal of this name.
pub fn exit(name: &str) -> Exit {
    let number = CAUGHT.iter().find(|(it, _)| *it == name).map_or(Signal::TERM, |(_, number)| *number);
    Exit(128 + number.as_raw() as u8)
}
