//! The command line, with no engine in reach: PATH is empty, so nothing here can create a cluster.
#![allow(clippy::unwrap_used)]

mod damaged;
mod explore;
mod hosts;
mod output;
mod release;
mod resume;
mod secrets;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use rstest::rstest;
use serde_json::Value;

/// The exit code, and all that was printed.
fn quorate(dir: &Path, args: &[&str]) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_quorate"));
    let output =
        command.args(args).current_dir(dir).env_clear().env("PATH", "").env("HOME", dir).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

/// Runs a script in `dir`, with the program as `$QUORATE` and the judge's stored records in `$RECORDS`.
fn shell(dir: &Path, script: &str) -> (i32, String) {
    let mut command = Command::new("sh");
    command.args(["-ec", script]).current_dir(dir).env("QUORATE", env!("CARGO_BIN_EXE_quorate"));
    let output = command
        .env("RECORDS", concat!(env!("CARGO_MANIFEST_DIR"), "/../judge/tests/records"))
        .output()
        .unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

/// Every file and folder below `dir`, with its content.
fn tree(dir: &Path) -> BTreeMap<PathBuf, String> {
    let paths = walkdir::WalkDir::new(dir).into_iter().map(|entry| entry.unwrap().into_path());
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap_or_default())).collect()
}

fn summary(out: &Path) -> Value {
    serde_json::from_slice(&fs::read(out.join("summary.json")).unwrap()).unwrap()
}

#[rstest]
#[case::misspelt_key("  - drain: {node: {hosting: leader}, timout: 5s}", "timeout")]
#[case::bad_duration("  - hold: 5", "5s")]
#[case::impossible_target("  - drain: {node: {worker: 7}}", "3")]
#[case::misspelt_role("  - pod-kill: {member: leeder}", "leader")]
fn a_bad_scenario_is_refused_with_its_place_and_a_suggestion(#[case] step: &str, #[case] suggestion: &str) {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("mine.yaml"), format!("version: 1\nname: mine\nabout: x\nsteps:\n{step}\n"))
        .unwrap();
    for command in ["run", "validate"] {
        let (code, said) = quorate(dir.path(), &[command, "mine.yaml"]);
        let line =
            said.lines().find(|line| line.contains("mine.yaml:5:")).unwrap_or_else(|| panic!("{said}"));
        assert!(
            code == 2
                && (line.contains(suggestion)
                    || said.split("help:").nth(1).is_some_and(|it| it.contains(suggestion))),
            "{said}"
        );
    }
    assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 1, "a run was begun");
}

#[test]
fn a_bad_profile_is_refused_likewise() {
    let dir = tempfile::tempdir().unwrap();
    let profile =
        fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../suites/operators/specimen.yaml"))
            .unwrap();
    let line = profile.lines().position(|line| line == "  container: etcd").unwrap() + 1;
    fs::write(dir.path().join("op.yaml"), profile.replace("  container: etcd", "  contianer: etcd")).unwrap();
    let (code, said) = quorate(dir.path(), &["run", "smoke", "--operator", "op.yaml"]);
    assert!(
        code == 2 && said.contains(&format!("op.yaml:{line}:")) && said.contains("did you mean `container`"),
        "{said}"
    );
}

#[rstest]
#[case(&["--help"], 0, "Exit codes")]
#[case(&["list"], 0, "etcd-statefulset")]
#[case(&["schema"], 0, "\"$schema\"")]
#[case(&[], 64, "Usage")]
#[case(&["run", "--set", "novalue"], 64, "KEY=VALUE")]
#[case(&["run", "smok"], 2, "did you mean `smoke`")]
#[case(&["run", "smoke", "--set", "defect=no-budgte"], 2, "no-budget")]
#[case(&["check", "."], 2, "not a run's output")]
#[case(&["check", "nowhere"], 2, "nowhere")]
#[case(&["clean"], 2, "no Docker engine answers")]
#[case(&["doctor"], 2, "missing  kind: not on PATH\n         install 0.31")]
#[case(&["preflight", "node"], 2, "the kubeconfig is unusable")]
fn exit_codes(#[case] args: &[&str], #[case] code: i32, #[case] text: &str) {
    let (found, said) = quorate(tempfile::tempdir().unwrap().path(), args);
    assert!(found == code && said.contains(text), "exit {found}: {said}");
}

#[test]
fn a_failed_set_up_writes_reports_and_moves_earlier_ones_aside() {
    let dir = tempfile::tempdir().unwrap();
    let out = dir.path().join("out");
    for scenario in ["kill-all", "smoke"] {
        assert_eq!(quorate(dir.path(), &["run", scenario, "--out", "out", "--seed", "7"]).0, 2);
    }
    let run = &summary(&out)["runs"][0];
    assert_eq!((&run["scenario"], &run["verdict"]), (&"smoke".into(), &"error".into()));
    assert_eq!(run["rerun"], "quorate run smoke --operator specimen --seed 7");
    assert!(fs::read_to_string(out.join("junit.xml")).unwrap().contains("`docker` is not installed"));
    assert!(out.join("_earlier/1/kill-all/run.json").exists());

    let (code, said) = quorate(dir.path(), &["check", "out"]);
    assert!(code == 2 && said.contains("smoke") && !said.contains("kill-all"), "{said}");
}

#[test]
fn a_run_in_which_everything_is_skipped_has_no_verdict() {
    let dir = tempfile::tempdir().unwrap();
    let scenario = "version: 1\nname: mine\nabout: x\nstore: {storage: memory}\nsteps: [{hold: 1s}]\n";
    fs::write(dir.path().join("mine.yaml"), scenario).unwrap();
    let (code, said) =
        quorate(dir.path(), &["run", "mine.yaml", "--operator", "etcd-statefulset", "--out", "out"]);
    assert!(code == 2 && said.contains("cannot keep data in memory"), "{said}");
    assert_eq!(summary(&dir.path().join("out"))["runs"][0]["verdict"], "skipped");
}

#[test]
fn preflight_knows_the_members_of_built_in_profiles() {
    let dir = tempfile::tempdir().unwrap();
    let pod = |number: u32| {
        serde_json::json!({
            "apiVersion": "v1", "kind": "Pod",
            "metadata": {"name": format!("db-{number}"), "namespace": "n", "labels": {"specimen.quorate.test/cluster": "db"}},
            "spec": {"nodeName": format!("node-{number}"), "containers": [{"name": "etcd", "image": "etcd"}]},
            "status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]},
        })
    };
    let list = serde_json::json!({"apiVersion": "v1", "kind": "List", "items": [pod(0), pod(1), pod(2)]});
    fs::write(dir.path().join("pods.json"), list.to_string()).unwrap();
    let exit = |nodes: &str| quorate(dir.path(), &["preflight", nodes, "pods.json", "--force"]).0;
    assert_eq!((exit("node-0"), exit("node-0,node-1")), (0, 1));
}
