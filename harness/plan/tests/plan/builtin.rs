//! What ships with quorate, and choosing among it.

use std::path::Path;

use quorate_plan::{Content, builtin_profiles, builtin_scenarios, scenario_schema, validate};
use rstest::rstest;
use serde_json::json;

use super::*;

const STEPS: &str = "steps: [{hold: 1s}]\n";

fn names(asked: &[&str]) -> Result<Vec<String>, Error> {
    let selected = select(&asked.iter().map(|name| name.to_string()).collect::<Vec<_>>())?;
    Ok(selected.into_iter().map(|scenario| scenario.name).collect())
}

#[test]
fn every_scenario_renders_with_every_profile() {
    let (scenarios, profiles) = (builtin_scenarios().unwrap(), builtin_profiles().unwrap());
    assert!(scenarios.len() >= 4 && profiles.len() >= 2);
    assert!(scenarios.windows(2).all(|pair| pair[0].name < pair[1].name), "a name is used twice");
    for scenario in &scenarios {
        for profile in &profiles {
            let subject = render(&Plan::new(scenario, profile, &[], None).unwrap());
            assert_eq!(
                subject.resource.pointer(&subject.size_field.unwrap()),
                Some(&json!(scenario.members))
            );
        }
    }
}

#[test]
fn every_shipped_file_is_valid_and_named_for_its_content() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let themes = fs::read_dir(root.join("suites")).unwrap().map(|entry| entry.unwrap().path());
    for folder in themes.filter(|path| path.is_dir()).chain([root.join("kind-configs")]) {
        for file in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            if file.extension().is_some_and(|extension| extension == "yaml") {
                let what = validate(&file).unwrap();
                assert_eq!(what.rsplit(' ').next(), file.file_stem().unwrap().to_str());
            }
        }
    }
}

#[rstest]
fn the_statefulset_follows_its_switches(#[values(false, true)] tls: bool, #[values(false, true)] auth: bool) {
    let set = pairs(&[("tls", &tls.to_string()), ("auth", &auth.to_string())]);
    let profile = Profile::find("etcd-statefulset").unwrap();
    let subject = render(&Plan::new(&builtin("smoke"), &profile, &set, None).unwrap());
    let container = &subject.resource["spec"]["template"]["spec"]["containers"][0];
    assert_eq!(container["image"], "local/store:abc");
    assert_eq!(container["command"].as_array().unwrap().contains(&json!("--client-cert-auth")), tls);
    assert_eq!(subject.connect.tls.map(|tls| tls.server_name), tls.then(|| "{pod}.store.ns.svc".to_owned()));
    assert_eq!(subject.connect.login.is_some(), auth);
    assert_eq!(subject.secrets.iter().any(|secret| matches!(secret.content, Content::Password { .. })), auth);
    assert_eq!(subject.secrets.len(), usize::from(tls) + usize::from(auth));
    assert_eq!(subject.extras[1]["spec"]["minAvailable"], 2);
}

#[test]
fn the_published_schema_is_current() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let schema: serde_json::Value = serde_json::from_str(&scenario_schema()).unwrap();
    assert_eq!(schema["required"], json!(["version", "name", "steps"]));
    // A packaged crate has no docs folder.
    if !root.join("Cargo.toml.orig").exists() {
        let published = quorate_plan::read_text(&root.join("../../docs/scenario.schema.json")).unwrap();
        let update = "cargo run -p quorate-plan --example schema > docs/scenario.schema.json";
        assert!(published == scenario_schema(), "run: {update}");
    }
}

#[test]
fn the_manuals_first_examples_are_valid() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    if root.join("Cargo.toml.orig").exists() {
        return;
    }
    let folder = Folder::new();
    folder.write("chart/Chart.yaml", "name: chart");
    for (page, expected) in [("scenarios", "scenario two-drains"), ("profiles", "profile my-operator")] {
        let page = quorate_plan::read_text(&root.join(format!("../../docs/{page}.md"))).unwrap();
        let example = page.split("```").nth(1).unwrap().strip_prefix("yaml\n").unwrap();
        assert_eq!(validate(&folder.write("example.yaml", example)).unwrap(), expected);
    }
}

#[test]
fn each_scenario_is_selected_once_in_the_order_asked() {
    let copy = concat!(env!("CARGO_MANIFEST_DIR"), "/suites/drains/smoke.yaml");
    let selected = names(&["smoke", "conformance", copy]).unwrap();
    assert_eq!(selected[0], "smoke");
    assert_eq!(selected.len(), names(&["conformance"]).unwrap().len());
}

#[test]
fn a_folder_gives_its_scenarios_and_nothing_else() {
    let folder = Folder::new();
    folder.write("b.yml", format!("version: 1\nname: two\n{STEPS}"));
    folder.write("a/deep.yaml", format!("version: 1\nname: one\n{STEPS}"));
    folder.write("profile.yaml", PROFILE);
    folder.write("kind.yaml", "kind: Cluster\n");
    folder.write("operator.yaml", "apiVersion: v1\n---\napiVersion: v1\n");
    for ignored in ["notes.md", ".hidden.yaml", "chart/Chart.yaml", "chart/templates/pod.yaml"] {
        folder.write(ignored, "{{- not YAML");
    }
    #[cfg(unix)]
    std::os::unix::fs::symlink(folder.path(""), folder.path("a/loop")).unwrap();
    assert_eq!(names(&[folder.path("").to_str().unwrap()]).unwrap(), ["one", "two"]);

    folder.write("slip.yaml", "version: 1\nname: three\nstep: []\n");
    let error = names(&[folder.path("").to_str().unwrap()]).unwrap_err();
    assert_refused(&error, "slip.yaml:3", "unknown key `step`", "steps");
}

#[test]
fn two_scenarios_cannot_share_a_name() {
    let folder = Folder::new();
    let path = folder.write("s.yaml", format!("version: 1\nname: smoke\n{STEPS}"));
    let error = names(&["smoke", path.to_str().unwrap()]).unwrap_err();
    assert_refused(&error, "s.yaml:2", "is also called `smoke`", "");
}

#[test]
fn an_unknown_or_empty_selection_is_refused() {
    let refusal = |asked| names(asked).unwrap_err().to_string();
    assert!(refusal(&["smkoe"]).ends_with("(did you mean `smoke`?)"));
    assert!(refusal(&["conformence"]).ends_with("(did you mean `conformance`?)"));
    assert_eq!(refusal(&[]), "no scenario was selected");
    let folder = Folder::new();
    assert!(
        names(&[folder.path("").to_str().unwrap()]).unwrap_err().to_string().ends_with("holds no scenario")
    );
    assert!(Profile::find("speciman").unwrap_err().to_string().ends_with("(did you mean `specimen`?)"));
}

#[test]
fn a_file_of_the_other_form_is_called_what_it_is() {
    let folder = Folder::new();
    let error = names(&[folder.write("p.yaml", PROFILE).to_str().unwrap()]).unwrap_err();
    assert_refused(&error, "p.yaml:1", "this is a profile, not a scenario", "");
    let error = Profile::find(folder.write("s.yaml", STEPS).to_str().unwrap()).unwrap_err();
    assert_refused(&error, "s.yaml:1", "this is a scenario, not a profile", "");
}
