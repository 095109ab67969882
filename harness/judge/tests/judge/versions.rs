//! Runs on several versions of Kubernetes, in the reports and in `compare`.

use quorate_evidence::{Environment, Event};
use quorate_judge::Verdict::{Fail, Pass};
use quorate_judge::report::{comparison_text, junit, markdown};
use quorate_judge::{RunReport, Summary, compare, judge};

use crate::support::Sim;

fn run(asked: Option<&str>, got: &str, loses_data: bool) -> RunReport {
    let (mut sim, mut environment) = (Sim::warm(), Environment::default());
    environment.versions.insert("kubernetes".into(), got.into());
    sim.event(Event::Environment(environment)).record.header.kubernetes = asked.map(str::to_owned);
    sim.members.iter_mut().filter(|_| loses_data).for_each(|member| drop(member.data.pop_last()));
    judge(&sim.finish())
}

fn matrix([on_old, on_new]: [bool; 2]) -> Summary {
    Summary::new(vec![run(Some("1.31"), "v1.31.4", on_old), run(Some("1.34"), "v1.34.3", on_new)])
}

#[test]
fn a_failure_on_one_version_does_not_hide_a_regression_on_another() {
    let comparison = compare(&matrix([true, false]), &matrix([true, true]));
    let text = comparison_text(&comparison);
    assert!(comparison.verdict() == Fail && text.contains("@1.34/durable: pass -> fail"), "{text}");
    assert!(!text.contains("@1.31/"), "{text}");
}

#[test]
fn one_version_is_compared_with_another_and_both_are_named() {
    let [old, new] =
        [run(Some("1.31"), "v1.31.4", false), run(None, "v1.34.3", false)].map(|it| Summary::new(vec![it]));
    let comparison = compare(&old, &new);
    assert!(
        comparison.verdict() == Pass
            && comparison_text(&comparison).contains("kubernetes v1.31.4 -> v1.34.3")
    );
}

#[test]
fn a_matrix_may_grow_from_the_default_version_but_not_shrink() {
    let (default, both) = (Summary::new(vec![run(None, "v1.34.3", false)]), matrix([false; 2]));
    assert_eq!([compare(&default, &both).verdict(), compare(&both, &default).verdict()], [Pass, Fail]);
}

#[test]
fn the_reports_name_the_versions() {
    let summary = matrix([false; 2]);
    let xml = String::from_utf8(junit(&summary, &[]).unwrap()).unwrap();
    assert!(xml.contains("@1.31/durable") && xml.contains("Kubernetes v1.31.4"), "{xml}");
    assert!(markdown(&summary).contains("Kubernetes v1.31.4, v1.34.3"));
}
