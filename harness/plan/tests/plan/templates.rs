//! Templates and `--set`.

use quorate_plan::validate;
use rstest::rstest;
use serde_json::{Value, json};

use super::*;

const VALUES: &str =
    "values: {text: a, on: true, a-count: 2, nothing: null, list: [x, 'y'], map: {k: 1}, mode: fast}\n";
const CHOICES: &str = "choices: {mode: [fast, careful]}\n";

/// A profile with `leaf` on line 13.
fn with_leaf(leaf: &str) -> String {
    format!(
        "{VALUES}{CHOICES}extras:\n- apiVersion: v1\n  kind: X\n  metadata: {{name: x}}\n  spec:\n    leaf: {leaf}\n"
    )
}

fn leaf(leaf: &str, set: &[(&str, &str)]) -> Option<Value> {
    render(&Folder::new().plan(&with_leaf(leaf), set).unwrap()).extras[0]["spec"].get("leaf").cloned()
}

#[rstest]
#[case("'{{ values.a_count + 1 }}'", json!(3))]
#[case("'{{ values.on }}'", json!(true))]
#[case("'{{- values.map -}}'", json!({"k": 1}))]
#[case("\"{{ {'a': {'b': '}}'}} }}\"", json!({"a": {"b": "}}"}}))]
#[case("'{{ members | string }}'", json!("3"))]
#[case("'{{ members }}{{ members }}'", json!("33"))]
#[case("'--on={{ values.on }}'", json!("--on=true"))]
#[case("\"{{ name }}.{{ namespace }} {{ storage }}\\n\"", json!("store.ns persistent\n"))]
#[case("'{% raw %}{{ go }}{% endraw %}'", json!("{{ go }}"))]
#[case("[a, '{{ values.nothing }}', '{{ 1 if false }}', b]", json!(["a", "b"]))]
#[case("[a, {$items: [b, {$items: '{{ values.list }}'}]}, {$when: false, $items: [c]}]", json!(["a", "b", "x", "y"]))]
#[case("{$when: members > 2, $ref: kept, kept: null}", json!({"$ref": "kept", "kept": null}))]
#[case("[{$when: '{{ not values.on }}', a: '{{ unseen }}'}]", json!([]))]
fn a_leaf_is_rendered(#[case] text: &str, #[case] expected: Value) {
    assert_eq!(leaf(text, &[]), Some(expected));
}

#[rstest]
fn a_key_is_dropped(#[values("'{{ values.nothing }}'", "{$when: values.nothing, a: 1}")] text: &str) {
    assert_eq!(leaf(text, &[]), None);
}

#[rstest]
#[case("3.10")]
#[case("true")]
#[case("")]
#[case("{{ 7 * 7 }}")]
#[case("{% for")]
#[case("x\nkind: Secret\n---\n")]
#[case("\"'}], <b>&amp; *a # $when")]
fn text_from_set_stays_text(#[case] text: &str) {
    let found = leaf("['{{ values.text }}', '<{{ values.text }}>']", &[("text", text)]);
    assert_eq!(found, Some(json!([text, format!("<{text}>")])));
}

#[test]
fn set_takes_the_type_of_the_default_and_the_last_wins() {
    let set = [("on", "false"), ("a-count", "5"), ("a-count", "-7"), ("nothing", "1"), ("mode", "careful")];
    let found = leaf("'{{ [values.on, values.a_count, values.nothing, values.mode] }}'", &set);
    assert_eq!(found, Some(json!([false, -7, "1", "careful"])));
}

#[rstest]
#[case("txet", "a", "profile `test` has no such value (did you mean `text`?)")]
#[case("on", "True", "expected `true` or `false` (did you mean `true`?)")]
#[case("a-count", "2.5", "expected a whole number")]
#[case("list", "a", "a list can be changed only in the profile")]
#[case("mode", "carefull", "`carefull` is not one of the choices (did you mean `careful`?)")]
fn a_bad_set_is_refused(#[case] key: &str, #[case] value: &str, #[case] cause: &str) {
    let error = Folder::new().plan(&with_leaf("1"), &[(key, value)]).unwrap_err();
    assert_eq!(error.to_string(), format!("--set {key}: {cause}"));
}

#[rstest]
#[case("'{{ values.txet }}'", "`values.txet`", "values.text")]
#[case("'a {{ nmae }}'", "`nmae`", "name")]
#[case("'{{ values.a-count }}'", "`values.a`", "values.a_count")]
#[case("'{{ [values.txet] }}'", "undefined", "")]
#[case("'a {{ values.nothing }}'", "none is not text", "")]
#[case("'{{ name'", "syntax error", "")]
#[case("'{{ name | shout }}'", "unknown filter", "")]
#[case("'{{ 1 // 0 }}'", "in the template", "")]
#[case("'{% include \"other\" %}'", "in the template", "")]
#[case("{{ name }}", "put quotes around", "")]
#[case("{'{{ name }}': 1}", "a key is not a template", "")]
#[case("{$when: values.onn}", "`values.onn`", "values.on")]
#[case("{$when: 'a }} b'}", "one expression", "")]
#[case("{$when: [a]}", "not a list", "")]
#[case("{$wehn: values.on}", "`$wehn`", "$when")]
#[case("{$items: [a]}", "in an item of a list", "")]
#[case("[{$items: [a], b: 1}]", "beside `$items`", "")]
#[case("[{$items: '{{ name }}'}]", "takes a list", "")]
#[case("'{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}'", "too much work", "")]
#[case("'{% for a in range(9999) %}{{ name * 9999 }}{% endfor %}'", "too much data", "")]
#[case("'{{ [range(9999)] * 9999 }}'", "too much data", "")]
#[case("'{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}'", "recursion", "")]
fn a_bad_template_is_refused(#[case] text: &str, #[case] cause: &str, #[case] suggestion: &str) {
    assert_refused(&Folder::new().plan(&with_leaf(text), &[]).unwrap_err(), "p.yaml:13", cause, suggestion);
}

#[test]
fn a_line_is_found_after_items_are_dropped_and_spliced() {
    let text = "\
ready:
  - {$when: false, condition: Dropped}
  - $items:
      - {$when: false, condition: Dropped}
      - {condition: Fine}
      - condition: Ready
        raeson: Slip
";
    assert_refused(&Folder::new().plan(text, &[]).unwrap_err(), "p.yaml:12:9", "`raeson`", "reason");
}

#[rstest]
#[case("not values.on", "with `--set on=false`")]
#[case("values.mode == 'careful'", "with `--set mode=careful`")]
#[case("storage == 'memory'", "with memory storage")]
fn validate_looks_behind_when(#[case] when: &str, #[case] note: &str) {
    let folder = Folder::new();
    let text =
        format!("{VALUES}{CHOICES}can: [persistent, memory]\nready:\n- $when: {when}\n  conditon: Ready\n");
    assert!(render(&folder.plan(&text, &[]).unwrap()).ready.is_empty());
    assert_refused(&validate(&folder.path("p.yaml")).unwrap_err(), "p.yaml:11", note, "condition");
}

#[test]
fn no_is_false_and_the_text_false_is_no_condition() {
    let profile =
        |value: &str| with_leaf("{$when: values.on, a: 1}").replace("on: true", &format!("on: {value}"));
    let folder = Folder::new();
    for set in [&[][..], &[("on", "false")]] {
        assert_eq!(render(&folder.plan(&profile("no"), set).unwrap()).extras[0]["spec"], json!({}));
    }
    assert_refused(
        &folder.plan(&profile("''"), &[("on", "false")]).unwrap_err(),
        "p.yaml:13",
        "count as true",
        "",
    );
}

#[rstest]
#[case::sum("{{ members", " + members", " }}", 249)]
#[case::numbers("x{{ 1", "+1", " }}", 499)]
#[case::filters("{{ name", " | lower", " }}", 249)]
#[case::calls("{{ name", "[0]", " }}", 249)]
#[case::branches("{% if false %}", "{% elif false %}", "{% endif %}", 50)]
fn a_chain_is_rendered_up_to_its_limit_and_refused_beyond(
    #[case] start: &str,
    #[case] link: &str,
    #[case] end: &str,
    #[case] longest: usize,
) {
    let plan =
        |links: usize| Folder::new().plan(&with_leaf(&format!("'{start}{}{end}'", link.repeat(links))), &[]);
    plan(longest).unwrap();
    assert_refused(&plan(50_000).unwrap_err(), "p.yaml:13", "the limits are 500", "");
}
