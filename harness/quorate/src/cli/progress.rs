//! Progress: a line for each thing that happens and, on a terminal, a live display of what runs and what is left.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use quorate_evidence::{Event, Stamped};
use quorate_judge::report::{Narrator, narrate, printable, run_text};
use quorate_judge::{State, Verdict};

use super::say;
use crate::record::{Outlook, Progress};
use crate::util::lock;

/// The line of a run that is under way.
struct Live {
    bar: ProgressBar,
    state: State,
    doing: String,
    acknowledged: u64,
}

#[derive(Default)]
struct Display {
    /// On a terminal.
    bars: Option<MultiProgress>,
    total: Option<ProgressBar>,
    live: BTreeMap<String, Live>,
    /// The last one, and when it came.
    outlook: Option<(Outlook, Instant)>,
    not_passed: usize,
    narrators: BTreeMap<String, Narrator>,
}

pub struct Reporter(Mutex<Display>);

impl Reporter {
    pub fn new() -> Self {
        let on_terminal = super::console::is_terminal() && std::env::var_os("CI").is_none();
        Self(Mutex::new(Display { bars: on_terminal.then(MultiProgress::new), ..Display::default() }))
    }

    pub fn tell(&self, progress: Progress<'_>) {
        let mut display = lock(&self.0);
        match (display.update(progress), &display.bars) {
            (Some(line), Some(bars)) => bars.suspend(|| say(line)),
            (Some(line), None) => say(line),
            (None, _) => {}
        }
    }
}

impl Display {
    /// Gives the line to print, if there is one.
    fn update(&mut self, progress: Progress<'_>) -> Option<String> {
        match progress {
            Progress::Started(header) => {
                if let Some(bars) = &self.bars {
                    let bar = bars.add(bar("{spinner:.cyan} {elapsed:>4} {prefix:.bold} {wide_msg}"));
                    bar.set_prefix(header.folder());
                    bar.enable_steady_tick(Duration::from_millis(250));
                    let live = Live {
                        bar,
                        state: State::new(header.members),
                        doing: String::new(),
                        acknowledged: 0,
                    };
                    self.live.insert(header.folder(), live);
                }
                Some(format!("{} on {} (seed {})", header.folder(), header.operator, header.seed))
            }
            Progress::Event(run, stamped) => {
                if let Some(live) = self.live.get_mut(run)
                    && live.follow(stamped)
                {
                    self.show_total();
                }
                let time = format!("+{:.1}s", Duration::from_nanos(stamped.at_ns).as_secs_f64());
                let is_alone = self.outlook.is_none_or(|(outlook, _)| outlook.jobs == 1);
                let whose = if is_alone { String::new() } else { format!("{run}: ") };
                let text = self.narrators.entry(run.to_owned()).or_default().tell(&stamped.event)?;
                Some(format!("{time:>9} {whose}{text}"))
            }
            Progress::Acknowledged(run) => {
                self.live.get_mut(run)?.acknowledged += 1;
                None
            }
            Progress::Finished(report) => {
                self.live.remove(&report.title()).inspect(|live| live.bar.finish_and_clear());
                self.not_passed += usize::from(report.verdict > Verdict::Pass);
                self.show_total();
                Some(run_text(report))
            }
            Progress::Outlook(outlook) => {
                self.outlook = Some((outlook, Instant::now()));
                self.show_total();
                self.totals().filter(|_| self.bars.is_none())
            }
            Progress::Paused(command) => Some(format!(
                "paused with the faults held: {command}\npress Enter to go on, or Ctrl-C to stop"
            )),
            Progress::Notice(text) => Some(text.to_owned()),
        }
    }

    /// Nothing for a lone run, or once all are done.
    fn totals(&self) -> Option<String> {
        let (Outlook { done, total, left, .. }, since) =
            self.outlook.filter(|(it, _)| it.done < it.total && it.total > 1)?;
        let not_passed =
            if self.not_passed > 0 { format!(", {} did not pass", self.not_passed) } else { String::new() };
        Some(format!(
            "{done} of {total} runs done{not_passed}, {} left",
            about(left.saturating_sub(since.elapsed()))
        ))
    }

    /// It is shown only beside a run, so that nothing is in the way of the closing lines.
    fn show_total(&mut self) {
        match (self.totals().zip(self.outlook), &self.bars) {
            (Some((text, (outlook, _))), Some(bars)) if !self.live.is_empty() => {
                let total = self.total.get_or_insert_with(|| bars.insert(0, bar("{bar:20.cyan} {wide_msg}")));
                total.set_length(outlook.total as u64);
                total.set_position(outlook.done as u64);
                total.set_message(text);
            }
            _ => drop(self.total.take().inspect(ProgressBar::finish_and_clear)),
        }
    }
}

impl Live {
    /// Says whether its line has changed.
    fn follow(&mut self, stamped: &Stamped) -> bool {
        self.state.apply(stamped);
        match &stamped.event {
            event @ (Event::Stage(_) | Event::StepStarted { .. } | Event::Recovering) => {
                self.doing = narrate(event).unwrap_or_default();
            }
            Event::Sample(_) if self.acknowledged > 0 => {}
            _ => return false,
        }
        let store = (self.acknowledged > 0).then(|| {
            format!("; {} writes acknowledged; {}", self.acknowledged, self.state.describe_health())
        });
        self.bar.set_message(printable(&format!("{}{}", self.doing, store.unwrap_or_default())));
        true
    }
}

fn bar(template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_spinner());
    ProgressBar::hidden().with_style(style)
}

/// An estimate, in no more detail than it deserves.
pub fn about(time: Duration) -> String {
    match (time.as_secs() + 30) / 60 {
        0 => "less than a minute".to_owned(),
        minutes @ ..120 => format!("about {minutes} min"),
        minutes => format!("about {} h {} min", minutes / 60, minutes % 60),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_phase_is_told_once_for_each_change_in_each_run() {
        let mut display = Display::default();
        let seen =
            [("a", "Creating"), ("a", "Creating"), ("b", "Creating"), ("a", "Running"), ("a", "Creating")];
        let told = seen.map(|(run, phase)| {
            let stamped = Stamped { at_ns: 0, event: Event::Status(json!({"phase": phase})) };
            display.update(Progress::Event(run, &stamped)).is_some()
        });
        assert_eq!(told, [true, false, true, true, true]);
    }
}
