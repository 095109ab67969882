//! Encodings, YAML's corners, and manifests.

use quorate_plan::{parse_objects, read_objects, read_text, validate};
use rstest::rstest;
use serde_json::json;

use super::*;

const OBJECT: &str = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\n";

#[rstest]
fn every_encoding_reads_the_same(
    #[values("utf8", "le", "be")] encoding: &str,
    #[values("", "\u{feff}")] mark: &str,
    #[values("\n", "\r\n")] end: &str,
) {
    let plain = format!("{SCENARIO}about: é🦀\nsteps:\n- hodl: 1s\n");
    let text = format!("{mark}{}", plain.replace('\n', end));
    let bytes = match encoding {
        "le" => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "be" => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => text.into_bytes(),
    };
    let folder = Folder::new();
    let path = folder.write("s.yaml", bytes);
    assert_eq!(read_text(&path).unwrap(), plain);
    assert_refused(&validate(&path).unwrap_err(), "s.yaml:5:3", "`hodl`", "hold");
}

#[rstest]
#[case::latin1(b"caf\xe9".to_vec(), "not text")]
#[case::half_a_unit(b"\xff\xfea".to_vec(), "not text")]
#[case::large(vec![b'a'; (1 << 20) + 1], "larger than 1 MiB")]
fn what_is_not_small_text_is_refused(#[case] bytes: Vec<u8>, #[case] cause: &str) {
    assert_refused(&read_text(&Folder::new().write("f", bytes)).unwrap_err(), "f", cause, "");
}

#[test]
fn a_folder_of_manifests_is_read_in_order() {
    let folder = Folder::new();
    let object = |name| json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}});
    folder.write("1.yaml", format!("---\n# nothing\n---\n{OBJECT}---\n{}\n---\n", object("b")));
    folder.write("2.json", json!({"kind": "List", "items": [object("c"), object("d")]}).to_string());
    folder.write("3/large.yml", format!("{}\n# {}", object("e"), "x".repeat(2 << 20)));
    folder.write("README.md", "# Not a manifest");
    assert_eq!(read_objects(&folder.path("")).unwrap(), ["a", "b", "c", "d", "e"].map(object));
    assert_refused(&read_objects(&folder.path("absent")).unwrap_err(), "absent", "cannot be read", "");
}

#[rstest]
#[case("{a: &a {x: 1, y: 1}, b: {y: 2, <<: *a}}", json!({"a": {"x": 1, "y": 1}, "b": {"x": 1, "y": 2}}))]
#[case("{<<: [{x: 1}, {x: 2, y: 2}]}", json!({"x": 1, "y": 2}))]
#[case("[0644, '0644', \"0644\", !!str 0644, 089]", json!([420, "0644", "0644", "0644", "089"]))]
#[case("[no, No, NO, n, off, yes, Y, on, &a On, *a]", json!([false, false, false, false, false, true, true, true, true, true]))]
#[case("['no', \"off\", !!str yes, nO, no way]", json!(["no", "off", "yes", "nO", "no way"]))]
#[case("{on: 010}", json!({"on": 8}))]
#[case("{80: a, true: b}", json!({"80": "a", "true": "b"}))]
fn yaml_is_read_as_kubectl_would(#[case] spec: &str, #[case] expected: serde_json::Value) {
    assert_eq!(parse_objects("m", &format!("{OBJECT}spec: {spec}")).unwrap()[0]["spec"], expected);
}

/// The second document starts on line 5.
#[rstest]
#[case("kind: Pod\nmetadata: {name: hunter2}", 5, "needs `apiVersion`")]
#[case("apiVersion: v1\nkind: Secret\nmetadata: {x: hunter2}", 7, "needs `metadata.name`")]
#[case("kind: List\nitems:\n- hunter2", 7, "expected a Kubernetes object, but found text")]
#[case("a: !!int hunter2", 5, "does not fit")]
#[case("a: !hunter2", 5, "tags")]
#[case("a: *hunter2", 5, "unknown anchor")]
#[case("a: hunter2: b", 5, "not valid YAML")]
#[case("a: .nan", 5, "not a finite number")]
#[case("<<: hunter2", 5, "takes a mapping")]
fn a_bad_manifest_is_refused_unquoted(#[case] text: &str, #[case] line: u32, #[case] cause: &str) {
    let error = parse_objects("/m.yaml", &format!("{OBJECT}---\n{text}\n")).unwrap_err();
    assert_refused(&error, &format!("m.yaml:{line}"), cause, "");
    assert!(!format!("{} {error:?}", report(&error)).contains("hunter2"));
}

fn laughs() -> String {
    let level = |n: usize| format!("a{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(9));
    format!("a0: &a0 lol\n{}", (1..30).map(level).collect::<String>())
}

#[rstest]
#[case::many_aliases(laughs(), "aliases expand")]
#[case::large_aliases(format!("a: &a {}\nb: [{}]", "x".repeat(100_000), "*a, ".repeat(50_000)), "aliases expand")]
#[case::cycle("a: &a [*a]".to_owned(), "nested too deeply")]
#[case::brackets("[".repeat(500_000), "nested too deeply")]
#[case::quoted_brackets(format!("a: {}", "[\"]\",".repeat(100_000)), "the limit is 128 levels")]
#[case::tag_before_a_comma("a: [!b, c]".to_owned(), "tags are not supported")]
#[case::dashes("- ".repeat(10_000), "nested too deeply")]
fn a_file_that_would_explode_is_refused(#[case] text: String, #[case] cause: &str) {
    assert_refused(&validate(&Folder::new().write("s.yaml", text)).unwrap_err(), "s.yaml", cause, "");
}

#[test]
fn brackets_in_comments_and_in_text_are_no_nesting() {
    let brackets = "[{".repeat(3_000);
    let objects =
        parse_objects("m", &format!("# {brackets}\n{OBJECT}a: '{brackets}'\nb: |\n  {brackets}")).unwrap();
    assert_eq!([&objects[0]["a"], &objects[0]["b"]], [&json!(brackets); 2]);
}

#[rstest]
fn no_does_not_waive_a_check(#[values("no", "off", "N", "false", "'no'", "\"False\"")] word: &str) {
    let error = Folder::new().scenario(&format!("steps: [hold: 1s]\nchecks:\n  durable: {{waive: {word}}}"));
    assert_refused(&error.unwrap_err(), "s.yaml:5", "in `waive`: expected", "");
}

#[rstest]
#[case("step: [hold: 1s]\nstore: memory")]
#[case("Steps: [hold: 1s]\nimages: 3")]
#[case("actions: [hold: 1s]\nstore: memory")]
#[case("stpes: [hold: 1s]\nkind: drain")]
fn a_scenario_with_slips_is_not_left_out_of_a_folder(#[case] rest: &str) {
    let folder = Folder::new();
    folder.write("good.yaml", "version: 1\nname: good\nsteps: [hold: 1s]");
    folder.write("s.yaml", format!("{SCENARIO}{rest}"));
    let error = select(&[folder.path("").display().to_string()]).unwrap_err().to_string();
    assert!(error.contains("s.yaml:"), "{error}");
}

#[test]
fn a_zone_may_be_a_number() {
    let folder = Folder::new();
    let worker = |zone: u32| format!("{{role: worker, labels: {{topology.kubernetes.io/zone: {zone}}}}}");
    let nodes = [1, 2, 3].map(worker).join(", ");
    folder.write(
        "k.yaml",
        format!("{{kind: Cluster, apiVersion: kind.x-k8s.io/v1alpha4, nodes: [{{}}, {nodes}]}}"),
    );
    let scenario =
        folder.scenario("cluster: ./k.yaml\nsteps: [node-stop: {node: {zone-of: leader}}]").unwrap();
    assert_eq!(Vec::from_iter(scenario.cluster.zones.values()), ["1", "2", "3"]);
}
