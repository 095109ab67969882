//! Input as people save it.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;
use std::time::SystemTime;

use quorate_preflight::{Flags, Snapshot, Verdict, predict};
use rstest::rstest;
use serde_json::{Value, json};

use crate::kit::*;

/// A pod and the budget that blocks it, so that losing either shows.
fn objects() -> [Value; 2] {
    [pod("web-0", "a"), budget("web", json!({"minAvailable": 1}), 1, 1, 1)]
}

fn list(items: &[Value]) -> Value {
    json!({"apiVersion": "v1", "items": items, "kind": "List"})
}

fn pretty() -> String {
    format!("{:#}\n", list(&objects()))
}

fn yaml(value: &Value) -> String {
    serde_yaml::to_string(value).unwrap()
}

/// The API server's typed lists, whose items have no kind.
fn typed(kind_first: bool) -> String {
    let list = |mut item: Value| {
        let fields = item.as_object_mut().unwrap();
        let (version, kind) = (fields.remove("apiVersion").unwrap(), fields.remove("kind").unwrap());
        let of = format!(r#""apiVersion": {version}, "kind": "{}List""#, kind.as_str().unwrap());
        if kind_first {
            format!(r#"{{{of}, "items": [{item}]}}"#)
        } else {
            format!(r#"{{"items": [{item}], {of}}}"#)
        }
    };
    objects().map(list).concat()
}

fn kind_last() -> String {
    let item = |o: Value| {
        format!(
            r#"{{"status": {}, "spec": {}, "metadata": {}, "kind": {}}}"#,
            o["status"], o["spec"], o["metadata"], o["kind"]
        )
    };
    format!("[{}]", objects().map(item).join(","))
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.replace('\n', "\r\n").encode_utf16().flat_map(bytes).collect()
}

fn verdicts(snapshot: &Snapshot) -> Vec<Verdict> {
    let prediction = predict(snapshot, &["a".into()], &Flags::default(), SystemTime::now()).unwrap();
    prediction.nodes[0].pods.iter().map(|row| row.verdict).collect()
}

fn among_others() -> String {
    let [pod, budget] = objects();
    let service = object("v1", "Service", "web").with(json!({"spec": {"selector": 7}}));
    let longhorn = object("longhorn.io/v1beta2", "Node", "a").with(json!({"status": {"conditions": {}}}));
    let huge = object("v1", "ConfigMap", "huge").with(json!({"data": {"blob": "é".repeat(1 << 20)}}));
    list(&[service, pod.clone(), huge, longhorn, list(&[budget]), pod]).to_string()
}

#[rstest]
#[case::list(pretty().into())]
#[case::single_objects(objects().map(|object| object.to_string()).join("\n").into())]
#[case::typed_lists(typed(true).into())]
#[case::typed_lists_with_sorted_keys(typed(false).into())]
#[case::kind_last(kind_last().into())]
#[case::among_other_kinds(among_others().into())]
#[case::yaml_list(yaml(&list(&objects())).into())]
#[case::yaml_documents(format!("# saved\n---\n{}---\n", objects().map(|object| yaml(&object)).join("---\n")).into())]
#[case::flow_yaml(pretty().replacen("\"apiVersion\"", "apiVersion", 1).into())]
#[case::bom_and_crlf(format!("\u{feff}{0}\u{feff}{0}", pretty().replace('\n', "\r\n")).into())]
#[case::powershell(utf16(&format!("\u{feff}{}", pretty()), u16::to_le_bytes))]
#[case::utf16_without_bom(utf16(&yaml(&list(&objects())), u16::to_be_bytes))]
fn forms_that_are_read(#[case] bytes: Vec<u8>) {
    let mut snapshot = Snapshot::default();
    snapshot.read("saved", &bytes[..]).unwrap();
    assert_eq!(verdicts(&snapshot), [Verdict::Wait]);
}

fn malformed() -> Value {
    list(&[node("a"), pod("web-0", "a").with(json!({"spec": {"nodeName": 7}}))])
}

#[rstest]
#[case::table("NAMESPACE   NAME    READY\nns   web-0   1/1\n".into(), "table output")]
#[case::table_without_header("ns   web-0   1/1   Running   0   5m\n".into(), "table output")]
#[case::describe("Name:         web-0\n".into(), "kubectl describe")]
#[case::names("pod/web-0\n".into(), "not a Kubernetes object")]
#[case::empty(" \n".into(), "empty")]
#[case::cut_short(pretty()[..500].into(), "cut short")]
#[case::syntax(pretty().replacen("\"Pod\"", "Pod", 1), "line 6: invalid JSON")]
#[case::malformed_json(malformed().to_string(), "item 2: Pod ns/web-0 is malformed: spec.nodeName")]
#[case::malformed_yaml(yaml(&malformed()), "Pod ns/web-0 is malformed: spec.nodeName")]
#[case::kindless_item(list(&[json!({"metadata": {"name": "x"}})]).to_string(), "object x is malformed: it has no kind")]
#[case::misspelt_kind(pretty().replace("\"Pod\"", "\"pod\""), "a kind is spelt like Pod")]
#[case::appended_yaml(yaml(&list(&objects())).repeat(2), "put a line `---`")]
#[case::cut_yaml(yaml(&list(&objects())).replace("kind: List\n", ""), "cut short")]
#[case::cut_kind(yaml(&list(&objects())).replace("kind: List\n", "kind: Li"), "cut short")]
#[case::cut_after_one_line("apiVersion: v1\n".into(), "cut short")]
#[case::cut_pod(yaml(&objects()[0]).replace("  phase: Running\n", ""), "cut short")]
#[case::aliases(format!("a: &a {}\nb: [{}]", "x".repeat(100_000), "*a,".repeat(40_000)), "the limit for this file is")]
#[case::brackets(format!("kind: Pod\na: {}", "[".repeat(200_000)), "the limit is 128 levels")]
#[case::forbidden(json!({"apiVersion": "v1", "kind": "Status", "message": "forbidden"}).to_string(), "forbidden")]
fn forms_that_are_named(#[case] text: String, #[case] message: &str) {
    let error = Snapshot::default().read("saved", text.as_bytes()).unwrap_err().to_string();
    assert!(error.starts_with("saved: ") && error.contains(message), "{error}");
}

#[test]
fn a_list_larger_than_the_buffer_loses_nothing() {
    let padding = json!({"metadata": {"annotations": {"note": "x".repeat(9_000)}}});
    let pods: Vec<_> = (0..300).map(|n| pod(&format!("web-{n}"), "a").with(padding.clone())).collect();
    let mut snapshot = Snapshot::default();
    snapshot.read("saved", list(&pods).to_string().as_bytes()).unwrap();
    assert_eq!(verdicts(&snapshot).len(), 300);
}

#[test]
fn the_newer_copy_counts_in_either_order() {
    let [pod, blocking] = objects();
    let version = |version: &str| json!({"metadata": {"resourceVersion": version}});
    let (old, new) =
        (budget("web", json!({"minAvailable": 0}), 1, 1, 0).with(version("9")), blocking.with(version("10")));
    assert_eq!(verdicts(&snapshot(&[pod.clone(), old.clone(), new.clone()])), [Verdict::Wait]);
    assert_eq!(verdicts(&snapshot(&[new, old, pod])), [Verdict::Wait]);
}

#[test]
fn folders_are_searched_and_strangers_left_out() {
    let folder = tempfile::tempdir().unwrap();
    let mut snapshot = Snapshot::default();
    assert!(snapshot.read_path(folder.path()).is_err());
    let [pod, budget] = objects();
    fs::create_dir(folder.path().join("ns")).unwrap();
    fs::write(folder.path().join("pods.JSON"), pod.to_string()).unwrap();
    fs::write(folder.path().join("ns/pdb.yml"), yaml(&budget)).unwrap();
    fs::write(folder.path().join("values.yaml"), "replicas: 3").unwrap();
    fs::write(folder.path().join("logs.txt"), "{").unwrap();
    snapshot.read_path(folder.path()).unwrap();
    assert_eq!(verdicts(&snapshot), [Verdict::Wait]);
}

#[test]
fn an_endless_input_is_refused() {
    let error = Snapshot::default().read("zeros", std::io::repeat(0)).unwrap_err().to_string();
    assert!(error.contains("larger than 64 MiB"), "{error}");
}

#[test]
fn a_linked_folder_is_read_and_a_loop_of_links_ends() {
    let (folder, [pod, budget]) = (tempfile::tempdir().unwrap(), objects());
    let [dump, real] = ["dump", "real"].map(|name| folder.path().join(name));
    for (folder, object) in [(&dump, pod), (&real, budget)] {
        fs::create_dir(folder).unwrap();
        fs::write(folder.join("object.json"), object.to_string()).unwrap();
    }
    symlink("../real", dump.join("more")).unwrap();
    symlink("../dump", real.join("back")).unwrap();
    symlink("an editor's lock", dump.join(".#object.json")).unwrap();
    let mut snapshot = Snapshot::default();
    snapshot.read_path(&dump).unwrap();
    assert_eq!(verdicts(&snapshot), [Verdict::Wait]);
}

#[rstest]
#[case("ln -s nowhere more", "more")]
#[case("mkfifo pdb.json", "it is a pipe")]
#[case("echo | gzip >pdb.json.gz", "compressed")]
#[case("echo apiVersion: v1 >pdb.yaml", "cut short")]
#[case("printf apiVer >pdb.yaml", "not a Kubernetes object")]
fn what_cannot_be_read_in_a_folder_is_an_error(#[case] script: &str, #[case] cause: &str) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("pod.json"), objects()[0].to_string()).unwrap();
    assert!(Command::new("sh").args(["-c", script]).current_dir(&folder).status().unwrap().success());
    let error = Snapshot::default().read_path(folder.path()).unwrap_err().to_string();
    assert!(error.contains(cause), "{error}");
}

#[test]
fn a_list_needs_its_last_page() {
    let page = |name: &str, token: &str| json!({"apiVersion": "v1", "kind": "PodList", "metadata": {"continue": token}, "items": [pod(name, "a")]});
    let error = text(&[page("web-0", "more")], "a", &[]).unwrap_err().to_string();
    assert!(error.contains("the last page of a PodList"), "{error}");
    assert_eq!(run(&[page("web-0", "more"), page("web-1", "")], "a").verdicts().len(), 2);
}

#[test]
fn a_name_cannot_steer_the_terminal() {
    let (_, report) = text(&[pod("\u{1b}[2Jweb-0", "a")], "a", &[]).unwrap();
    assert!(report.contains(r"\u{1b}[2Jweb-0") && !report.contains('\u{1b}'), "{report}");
}
