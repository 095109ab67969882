//! The crate as its users meet it: files in, a plan or a refusal out. One binary, to link once.

#![allow(clippy::unwrap_used, reason = "the helpers of tests may panic as tests do")]

mod builtin;
mod changes;
mod faults;
mod files;
mod install;
mod mutation;
mod operations;
mod profiles;
mod releases;
mod resources;
mod scenarios;
mod templates;
mod volumes;

use std::fs;
use std::path::PathBuf;

use miette::{GraphicalReportHandler, GraphicalTheme};
use quorate_plan::{Error, ImageName, Plan, Profile, RenderedProfile, Scenario, select};

/// Lines 1 and 2 of a scenario.
const SCENARIO: &str = "version: 1\nname: test\n";

/// Lines 1 to 5 of a profile.
const PROFILE: &str = "\
version: 1
name: test
store: etcd
resource: {apiVersion: example.test/v1, kind: Store, metadata: {name: '{{ name }}'}, spec: {size: '{{ members }}'}}
members: {selector: {app: '{{ name }}'}, container: etcd, port: 2379}
";

struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// Loads [`SCENARIO`] followed by `rest`.
    fn scenario(&self, rest: &str) -> Result<Scenario, Error> {
        let path = self.write("s.yaml", format!("{SCENARIO}{rest}"));
        select(&[path.display().to_string()]).map(|mut all| all.remove(0))
    }

    /// Loads [`PROFILE`] followed by `rest`.
    fn profile(&self, rest: &str) -> Result<Profile, Error> {
        Profile::find(self.write("p.yaml", format!("{PROFILE}{rest}")).to_str().unwrap())
    }

    fn plan(&self, rest: &str, set: &[(&str, &str)]) -> Result<Plan, Error> {
        Plan::new(&builtin("smoke"), &self.profile(rest)?, &pairs(set), None)
    }
}

fn builtin(name: &str) -> Scenario {
    select(&[name.to_owned()]).unwrap().remove(0)
}

fn pairs(set: &[(&str, &str)]) -> Vec<(String, String)> {
    set.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect()
}

fn render(plan: &Plan) -> RenderedProfile {
    let name = |role| ImageName { repository: format!("local/{role}"), tag: "abc".to_owned() };
    plan.render("ns", &plan.images.keys().map(|role| (role.clone(), name(role))).collect()).unwrap()
}

/// All that a terminal would show.
fn report(error: &Error) -> String {
    let mut text = String::new();
    let handler = GraphicalReportHandler::new_themed(GraphicalTheme::none()).with_width(500);
    handler.render_report(&mut text, error).unwrap();
    text
}

/// `place` is `FILE:LINE`, or `FILE:LINE:COLUMN`. An empty `suggestion` means that there is none.
#[track_caller]
fn assert_refused(error: &Error, place: &str, cause: &str, suggestion: &str) {
    let line = error.to_string();
    assert!(line.contains(&format!("/{place}:")), "not at {place}: {line}");
    assert!(line.contains(cause), "not about {cause}: {line}");
    assert_eq!(line.lines().count(), 1, "{line}");
    let found = line.split_once("(did you mean `").map_or("", |(_, rest)| rest.trim_end_matches("`?)"));
    assert_eq!(found, suggestion, "{line}");
}
