//! `junit.xml`: a suite for each run, and a case for each check.

use std::io;
use std::path::PathBuf;

use junit_report::{Duration, OffsetDateTime, Report, TestCase, TestCaseBuilder, TestSuite};

use super::causes::excuses;
use super::printable;
use crate::verdict::{CheckReport, RunReport, Summary, Verdict};

/// The summary as JUnit XML. `evidence` lists the files of each run, to which its failures and errors point.
pub fn junit(summary: &Summary, evidence: &[Vec<PathBuf>]) -> io::Result<Vec<u8>> {
    let files = |index: usize| evidence.get(index).map_or(&[][..], Vec::as_slice);
    let mut xml = xml(summary.runs.iter().enumerate().map(|(index, run)| suite(run, files(index))))?;
    xml.push(b'\n');
    Ok(xml)
}

pub(super) fn xml(suites: impl IntoIterator<Item = TestSuite>) -> io::Result<Vec<u8>> {
    let (mut report, mut xml) = (Report::new(), Vec::new());
    report.add_testsuites(suites);
    report.write_xml(&mut xml).map_err(io::Error::other)?;
    Ok(xml)
}

fn suite(run: &RunReport, files: &[PathBuf]) -> TestSuite {
    let mut suite = TestSuite::new(&attribute(&format!("{}.{}", run.operator, run.title())));
    let started =
        humantime::parse_rfc3339(&run.started).map_or(OffsetDateTime::UNIX_EPOCH, OffsetDateTime::from);
    suite.set_timestamp(started);

    // The checks share the run's time. The schema allows three decimals and junit-report prints all that a
    // float has, so times are whole eighths of a second, which are exact in both.
    let eighths = (run.seconds * 8.0 / run.checks.len().max(1) as f64).round() as i64;
    let time = Duration::milliseconds(eighths.saturating_mul(125));
    suite.add_testcases(run.checks.iter().map(|check| case(run, check, time, files)));
    let version = run.server_version().map(|version| format!("Kubernetes {version}"));
    let notes = [Vec::from_iter(version), excuses(run), run.notes.clone()].concat();
    if !notes.is_empty() {
        suite.set_system_out(&body(&notes.join("\n")));
    }
    suite
}

fn case(run: &RunReport, check: &CheckReport, time: Duration, files: &[PathBuf]) -> TestCase {
    // Some viewers key on the name alone, so it carries the scenario too.
    let name = attribute(&format!("{}/{}", run.title(), check.name));
    let (kind, message) = (attribute(&check.name), attribute(&check.headline()));
    let mut case = match check.verdict {
        Verdict::Pass => TestCaseBuilder::success(&name, time),
        Verdict::Fail => TestCaseBuilder::failure(&name, time, &kind, &message),
        Verdict::Error => TestCaseBuilder::error(&name, time, &kind, &message),
        Verdict::Skipped => TestCaseBuilder::skipped_with_cause(&name, &kind, &message),
    };
    case.set_classname(&attribute(&format!("quorate.{}", run.operator)));
    match check.verdict {
        Verdict::Pass => case.set_system_out(&body(&check.message)),
        Verdict::Skipped => &mut case,
        Verdict::Fail | Verdict::Error => {
            if !files.is_empty() {
                // The form that Jenkins and GitLab read.
                let lines: String =
                    files.iter().map(|file| format!("[[ATTACHMENT|{}]]\n", file.display())).collect();
                case.set_system_out(&body(&lines));
            }
            let evidence: String = check.detail.iter().map(|line| format!("{line}\n")).collect();
            case.set_trace(&body(&format!("{}\n{evidence}rerun: {}", check.headline(), run.rerun)))
        }
    };
    case.build()
}

pub(super) fn attribute(text: &str) -> String {
    printable(text).replace(['\n', '\t'], " ")
}

/// junit-report puts bodies into CDATA as they are, so the end marker must be split across two sections.
pub(super) fn body(text: &str) -> String {
    printable(text).replace("]]>", "]]]]><![CDATA[>")
}
