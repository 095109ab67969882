//! Progress: a line for each thing that happens and, on a terminal, a live status line under them.

use std::sync::Mutex;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use quorate_evidence::Event;
use quorate_judge::State;
use quorate_judge::report::{narrate, printable, run_text};

use super::say;
use crate::record::Progress;
use crate::util::lock;

struct Live {
    bar: ProgressBar,
    state: State,
    acknowledged: u64,
}

pub struct Reporter {
    on_terminal: bool,
    live: Mutex<Option<Live>>,
}

impl Reporter {
    pub fn new() -> Self {
        let on_terminal = super::console::is_terminal() && std::env::var_os("CI").is_none();
        Self { on_terminal, live: Mutex::new(None) }
    }

    pub fn tell(&self, progress: Progress<'_>) {
        let mut live = lock(&self.live);
        let line = match progress {
            Progress::Started(header) => {
                let state = State::new(header.members);
                *live = self.on_terminal.then(|| Live { bar: spinner(), state, acknowledged: 0 });
                Some(format!("{} on {} (seed {})", header.folder(), header.operator, header.seed))
            }
            Progress::Event(stamped) => {
                if let Some(live) = live.as_mut() {
                    live.state.apply(stamped);
                    if matches!(stamped.event, Event::Sample(_)) {
                        let health = live.state.describe_health();
                        let status = format!("{} writes acknowledged; {health}", live.acknowledged);
                        live.bar.set_message(printable(&status));
                    }
                }
                let time = format!("+{:.1}s", Duration::from_nanos(stamped.at_ns).as_secs_f64());
                narrate(&stamped.event).map(|text| format!("{time:>9} {text}"))
            }
            Progress::Acknowledged => {
                live.iter_mut().for_each(|live| live.acknowledged += 1);
                None
            }
            Progress::Finished(report) => {
                live.take().inspect(|live| live.bar.finish_and_clear());
                Some(run_text(report))
            }
            Progress::Paused(command) => Some(format!(
                "paused with the faults held: {command}\npress Enter to go on, or Ctrl-C to stop"
            )),
            Progress::Notice(text) => Some(text.to_owned()),
        };
        match (line, live.as_ref()) {
            (Some(line), Some(live)) => live.bar.suspend(|| say(line)),
            (Some(line), None) => say(line),
            (None, _) => {}
        }
    }
}

fn spinner() -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner:.cyan} {elapsed:>4} {wide_msg}");
    let bar =
        ProgressBar::new_spinner().with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()));
    bar.enable_steady_tick(Duration::from_millis(120));
    bar
}
