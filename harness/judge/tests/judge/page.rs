//! `report.html`.
#![allow(clippy::unwrap_used)]

use std::process::Command;

use quorate_evidence::{Event, Fault, Record};
use quorate_judge::report::{Exhibit, LogLine, html};
use quorate_judge::{Summary, judge};
use serde_json::{Value, json};

use crate::support::{MS, Sim};

const HOSTILE: &str =
    "</title></text></pre>\"'><img id=planted src=x onerror=alert(1)><script>x</script>&amp;";

fn page(record: &Record) -> String {
    let run = judge(record);
    let log = LogLine { at_ns: 2_100 * MS, source: HOSTILE.into(), text: HOSTILE.into() };
    let exhibit = Exhibit::new(&run, record, &[log]);
    html(&Summary::new(vec![run]), &[exhibit]).unwrap()
}

/// An outage from +2 s, in a run with hostile text wherever text can be.
fn hostile() -> Record {
    let mut sim = Sim::warm();
    let text = || HOSTILE.to_owned();
    sim.members[0].pod.name = text();
    sim.remove(&[0]).revive(&[0]).event(Event::StepStarted { step: text(), text: text() });
    sim.event(Event::FaultStarted(Fault {
        id: 1,
        step: text(),
        kind: text(),
        target: text(),
        ..Fault::default()
    }));
    let mut record = sim.event(Event::FaultConfirmed(1)).stall(6_000).finish();
    (record.header.scenario, record.header.operator, record.header.rerun) = (text(), text(), text());
    record
}

#[test]
fn hostile_text_adds_no_markup() {
    let page = page(&hostile());
    assert!(!page.contains("<img") && !page.contains("<script") && !page.contains("\"'>"));
    assert!(page.contains("&lt;img id=planted") && page.contains("<mark>+2.0s quorum fails</mark>"));
}

#[test]
fn a_pass_marks_nothing_and_a_blip_shorter_than_a_slot_shows() {
    let page = page(&Sim::warm().run(120_000).stall(200).finish());
    assert!(!page.contains("first violation") && page.contains("store-1: not serving"));
}

#[test]
fn a_run_that_never_started_has_a_page_without_a_timeline() {
    let page = page(&Record::new(Sim::new().record.header));
    assert!(page.contains("never started") && !page.contains("<svg"));
}

/// The report has no script, so a page around it does the looking.
const ONLOOKER: &str = r#"<iframe src="report.html" width="1200" height="1400" onload="
  const page = this.contentDocument, style = it => getComputedStyle(page.querySelector(it));
  const box = it => page.querySelector(it).getBoundingClientRect();
  const grey = it => it.match(/\d+/g).slice(0, 3).reduce((sum, part) => sum + part / 3, 0);
  document.body.textContent = 'SEEN' + JSON.stringify({
    planted: page.querySelectorAll('#planted, img, script').length,
    shown: page.querySelector('h2').textContent.includes('img id=planted'),
    loaded: this.contentWindow.performance.getEntriesByType('resource').length,
    overflows: page.documentElement.scrollWidth > page.documentElement.clientWidth,
    marked: Math.abs(box('.violation path').left - box('.leaderless').left) < 20,
    dark: grey(style('body').backgroundColor) < 128,
    legible: Math.abs(grey(style('body').backgroundColor) - grey(style('.heading').fill)) > 150,
  }) + 'SEEN'"></iframe>"#;

#[test]
#[ignore = "in ci/groups"]
fn a_real_browser_shows_it_in_light_and_dark() {
    let dir = tempfile::tempdir().unwrap();
    std::fs::write(dir.path().join("report.html"), page(&hostile())).unwrap();
    std::fs::write(dir.path().join("onlooker.html"), ONLOOKER).unwrap();
    for dark in [false, true] {
        let output = Command::new("chromium")
            .args([
                "--headless",
                "--no-sandbox",
                "--disable-gpu",
                "--allow-file-access-from-files",
                "--dump-dom",
            ])
            .arg(format!("--user-data-dir={}", dir.path().join("profile").display()))
            .arg(format!("--blink-settings=preferredColorScheme={}", u8::from(!dark)))
            .arg(dir.path().join("onlooker.html"))
            .output()
            .expect("chromium is installed");
        let dom = String::from_utf8(output.stdout).unwrap();
        let seen: Value =
            dom.split("SEEN").nth(1).and_then(|it| it.parse().ok()).unwrap_or_else(|| panic!("{dom}"));
        let expected = json!({"planted": 0, "shown": true, "loaded": 0, "overflows": false, "marked": true, "dark": dark, "legible": true});
        assert_eq!(seen, expected);
    }
}
