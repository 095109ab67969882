//! The profile format, and what a plan makes of it.

use quorate_evidence::{Check, Limits};
use rstest::rstest;
use serde_json::{Value, json};
use strum::VariantArray;

use super::*;

#[rstest]
#[case("promisses: [budget]", "`promisses`", "promises")]
#[case("can: [budget]", "unknown value `budget`", "")]
#[case("promises: [memory]", "unknown value `memory`", "")]
#[case("values: {version: 3.10}", "put quotes around", "")]
#[case("values: {a-b: 1, a_b: 2}", "cannot tell", "")]
#[case("values: {image.tag: a}", "must be a letter", "")]
#[case("choices: {mdoe: [a]}\nvalues: {mode: a}", "not among the `values`", "mode")]
#[case("choices: {mode: [a, 1]}\nvalues: {mode: a}", "must be text", "")]
#[case("values: {mode: fsat}\nchoices: {mode: [fast]}", "not one of its `choices`", "fast")]
#[case("secret-values: [pni]\nvalues: {pin: a}", "not among the `values`", "pin")]
#[case("images: {store: 'builtin:ectd'}", "no built-in image", "builtin:etcd")]
#[case("images: {store: --privileged}", "neither an image reference", "")]
#[case("images: {store: absent.tar}", "cannot read", "")]
#[case("images: {store: '{{ members }}'}", "not known in `install` and `images`", "")]
#[case("size-field: spec.size", "JSON pointer", "/spec/size")]
#[case("size-field: /spec/replicas", "no whole number at /spec/replicas", "")]
#[case("extras: [{apiVersion: v1, kind: Pod}]", "needs `metadata.name`", "")]
#[case("secrets: [{name: a}]", "exactly one of", "")]
#[case("secrets: [{name: a, certificates: {hosts: []}}]", "at least one host", "")]
#[case("secrets: [{name: a, password: {}}, {name: a, password: {}}]", "also called `a`", "")]
#[case("connect: {tls: {server-name: a, ca: &k {secret: a, key: b}, cert: *k}}", "go together", "")]
#[case("connect: {lgoin: {}}", "`lgoin`", "login")]
#[case("ready: [{field: /a}]", "`field` with `equals`", "")]
#[case("ready: [{field: .status.ok, equals: true}]", "JSON pointer", "/status/ok")]
#[case("ready: [{condition: A, object: {apiVersion: v1}}]", "`apiVersion`", "api-version")]
#[case("patience: 0", "0", "")]
#[case("ready-timeout: 90", "needs a unit", "90s")]
fn a_bad_section_is_refused(#[case] text: &str, #[case] cause: &str, #[case] suggestion: &str) {
    assert_refused(&Folder::new().plan(text, &[]).unwrap_err(), "p.yaml:6", cause, suggestion);
}

#[rstest]
#[case("store: etcd", "store: ectd", 3, "`ectd`", "etcd")]
#[case("{app: '{{ name }}'}", "{}", 5, "empty selector", "")]
#[case("2379", "70000", 5, "to 65535", "")]
#[case("2379", "0", 5, "from 1", "")]
#[case("kind: Store, ", "", 4, "needs `kind`", "")]
fn a_bad_essential_is_refused(
    #[case] from: &str,
    #[case] to: &str,
    #[case] line: u32,
    #[case] cause: &str,
    #[case] suggestion: &str,
) {
    let error =
        quorate_plan::validate(&Folder::new().write("p.yaml", PROFILE.replace(from, to))).unwrap_err();
    assert_refused(&error, &format!("p.yaml:{line}"), cause, suggestion);
}

#[test]
fn the_scenario_wins_each_check_setting_that_it_makes() {
    let folder = Folder::new();
    let scenario = "steps: [{hold: 1s}]\nchecks: {available: {max-gap: 3s}, agree: {waive: mine}}";
    let profile =
        "checks: {available: {max-gap: 9s, waive: slow}, agree: {waive: theirs}, converges: {within: 6m}}";
    let plan =
        Plan::new(&folder.scenario(scenario).unwrap(), &folder.profile(profile).unwrap(), &[], None).unwrap();
    let mut limits = Limits::default();
    (limits.max_gap_ms, limits.recovery_ms) = (3_000, 360_000);
    assert_eq!(plan.limits, limits);
    assert_eq!(plan.checks.iter().map(|planned| planned.check).collect::<Vec<_>>(), Check::VARIANTS);
    let waived = plan.checks.iter().filter_map(|planned| Some((planned.check, planned.waived.as_deref()?)));
    assert_eq!(waived.collect::<Vec<_>>(), [(Check::Agree, "mine"), (Check::Available, "slow")]);
}

#[test]
fn every_check_can_be_waived() {
    let waivers: String =
        Check::VARIANTS.iter().map(|check| format!("  {check}: {{waive: {check}}}\n")).collect();
    for planned in Folder::new().plan(&format!("checks:\n{waivers}"), &[]).unwrap().checks {
        assert_eq!(planned.waived.as_deref(), Some(planned.check.name()));
    }
}

#[rstest]
#[case("needs: [budget]", "", Some("test does not promise a disruption budget"))]
#[case("needs: [budget]", "promises: [budget]", None)]
#[case("store: {storage: memory}", "", Some("test cannot keep data in memory"))]
#[case("", "can: [memory]", Some("test cannot keep data on persistent volumes"))]
fn a_lacking_profile_is_skipped(#[case] needs: &str, #[case] has: &str, #[case] reason: Option<&str>) {
    let folder = Folder::new();
    let scenario = folder.scenario(&format!("steps: [{{hold: 1s}}]\n{needs}")).unwrap();
    assert_eq!(Plan::new(&scenario, &folder.profile(has).unwrap(), &[], None).unwrap().skipped(), reason);
}

fn with_condition(status: &str, reason: &str) -> Value {
    json!({"status": {"conditions": [{"type": "Other"}, {"type": "Ready", "status": status, "reason": reason}]}})
}

#[rstest]
#[case("field: /n, equals: '{{ members }}'", json!({"n": 3}), None)]
#[case("field: /n, equals: '{{ 6 / 2 }}'", json!({"n": 3}), None)]
#[case("field: /n, equals: 3", json!({"n": 2}), Some("/n is 2, not 3"))]
#[case("field: /n, equals: 3", json!({"n": "3"}), Some("/n is \"3\", not 3"))]
#[case("field: /n, equals: 3", json!(null), Some("/n is absent, not 3"))]
#[case("field: /n, equals: a", json!({"kind": "Secret", "n": "b"}), Some("/n does not have the expected value"))]
#[case("condition: Ready", with_condition("True", "Up"), None)]
#[case("condition: Ready", with_condition("False", "Down"), Some("condition Ready is False (Down)"))]
#[case("condition: Ready", json!({}), Some("condition Ready is absent"))]
#[case("condition: Ready, reason: Up", with_condition("True", "Up"), None)]
#[case(
    "condition: Ready, reason: Up",
    with_condition("True", "X"),
    Some("condition Ready has reason X, not Up")
)]
fn a_condition_says_how_it_is_unmet(#[case] text: &str, #[case] object: Value, #[case] unmet: Option<&str>) {
    let subject = render(&Folder::new().plan(&format!("ready: [{{{text}}}]"), &[]).unwrap());
    assert_eq!(subject.ready[0].unmet(&object).as_deref(), unmet);
}

#[test]
fn secret_values_are_listed_longest_first() {
    let text =
        "values: {pin: '', api_key: abc, license: '', use-token: true, plain: p}\nsecret-values: [pin]";
    let plan =
        Folder::new().plan(text, &[("pin", "1234"), ("pin", "123456"), ("use-token", "false")]).unwrap();
    assert_eq!(plan.secret_values, ["123456", "1234", "abc"]);
    assert!(!format!("{plan:?}").contains("1234"));
}

#[rstest]
#[case::in_a_slip("values: {password: hunter2, a: 1.5}", None)]
#[case::in_bad_yaml("values: {password: hunter2: x}", None)]
#[case::in_a_block("values:\n  license: |\n    a\n   hunter2: [", None)]
#[case::listed("values: {pin: hunter2, pin: x}\nsecret-values: [pin]", None)]
#[case::in_a_secret("extras: [{kind: Secret, data: {a: hunter2}}]", None)]
#[case::as_a_choice("values: {token: a}\nchoices: {token: [a]}", Some("hunter2"))]
#[case::as_a_number("values: {token: 98765}", Some("hunter2"))]
#[case::rendered("values: {token: ''}\nready-timeout: '{{ values.token }}'", Some("hunter2\n"))]
#[case::tidied("values: {token: ''}\ninstall: [{name: '{{ values.token }}'}]", Some("Hunter2!"))]
#[case::as_a_path(
    "values: {token: ''}\ninstall: [{name: a, manifest: '{{ values.token }}'}]",
    Some("hunter2")
)]
fn an_error_never_shows_a_secret(#[case] text: &str, #[case] token: Option<&str>) {
    let error = Folder::new().plan(text, token.map(|token| ("token", token)).as_slice()).unwrap_err();
    let shown = format!("{} {error:?}", report(&error));
    assert!(!shown.to_lowercase().contains("hunter2"), "{shown}");
}
