//! All that the program prints passes through here, and has its secrets masked.
#![expect(clippy::disallowed_methods, reason = "this is the one place that writes to the standard streams")]

use std::fmt;
use std::io::{self, IsTerminal, Write};
use std::sync::OnceLock;

use quorate_judge::report::printable;

use crate::util::secrets::mask;

/// Why standard output could not be written, if that has happened.
static LOST: OnceLock<String> = OnceLock::new();

/// Prints to standard output. A failure is no reason to stop, least of all before a clean-up.
pub fn print(text: &str) {
    let mut out = io::stdout().lock();
    match out.write_all(mask(text).as_bytes()).and_then(|()| out.flush()) {
        // A closed pipe is `| head`, which has all that it wanted.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => drop(LOST.set(error.to_string())),
        _ => {}
    }
}

/// Prints a line.
pub fn say(text: impl AsRef<str>) {
    print(&(printable(&mask(text.as_ref())) + "\n"));
}

/// Prints a line to standard error.
pub fn warn(text: impl AsRef<str>) {
    let _ = Errors.write_all((printable(&mask(text.as_ref())) + "\n").as_bytes());
}

/// An error whose one line says it all.
pub fn problem(error: impl fmt::Display) -> miette::Report {
    miette::Report::msg(printable(&mask(&error.to_string())))
}

pub fn complain(error: &miette::Report) {
    // Unwrapped, so that `file:line` stays in one piece for editors and for grep.
    let handler = miette::MietteHandlerOpts::new().wrap_lines(false).build();
    let text = fmt::from_fn(|f| miette::ReportHandler::debug(&handler, error.as_ref(), f));
    let _ = Errors.write_all(text.to_string().as_bytes());
}

pub fn lost() -> Option<&'static String> {
    LOST.get()
}

pub fn is_terminal() -> bool {
    io::stderr().is_terminal()
}

/// Standard error. Each write must be a whole message.
pub struct Errors;

impl Write for Errors {
    fn write(&mut self, message: &[u8]) -> io::Result<usize> {
        // The log would complain of a failure on this same stream, by a macro that panics.
        let _ = io::stderr().write_all(mask(&String::from_utf8_lossy(message)).as_bytes());
        Ok(message.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
