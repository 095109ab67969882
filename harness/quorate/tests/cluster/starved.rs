//! On a machine that is short of processors, a sound operator never fails and a defect never passes.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use quorate_judge::{RunReport, Verdict};
use rstest::rstest;

use crate::lab::{Lab, Run, output};

const CGROUPS: &str = "/sys/fs/cgroup";

/// A control group for all nodes that a lab makes. It needs an engine on this machine with the cgroupfs driver.
struct Quota {
    lab: Lab,
    name: String,
}

impl Quota {
    fn new() -> Self {
        let (mut lab, name) = (Lab::new(), format!("quorate-test-{}", std::process::id()));
        let (docker, shim) = (output("sh", &["-c", "command -v docker"]), lab.dir.path().join("docker"));
        let script = format!(
            "#!/bin/sh\n[ \"$1\" = run ] && shift && set -- run --cgroup-parent=/{name} \"$@\"\nexec '{docker}' \"$@\"\n"
        );
        fs::write(&shim, script).unwrap();
        fs::set_permissions(&shim, fs::Permissions::from_mode(0o755)).unwrap();
        lab.path = format!("{}:{}", lab.dir.path().display(), lab.path);
        Self { lab, name }
    }

    /// Holds the nodes to half a core in all, or lets them go.
    fn hold(&self, is_held: bool) {
        let (v1, v2) = (Path::new(CGROUPS).join("cpu").join(&self.name), Path::new(CGROUPS).join(&self.name));
        match v1.exists() {
            true => fs::write(v1.join("cpu.cfs_quota_us"), if is_held { "50000" } else { "-1" }),
            false => fs::write(v2.join("cpu.max"), if is_held { "50000" } else { "max" }),
        }
        .unwrap();
    }

    /// The quota holds from the first step to the verdict. Set-up gives no failure, and might end the run before any fault.
    fn run(&self, name: &str, args: &[&str]) -> Vec<RunReport> {
        let mut run = self.lab.start(name, args);
        while let Some(line) = run.next_line() {
            if line.contains("s step 1: ") {
                self.hold(true);
            } else if line.starts_with("  excused: ") || line.starts_with("  rerun: ") {
                self.hold(false);
            }
        }
        run.finish().summary().runs
    }
}

impl Drop for Quota {
    fn drop(&mut self) {
        let _ = self.lab.command(&["clean"]).output();
        let hierarchies = fs::read_dir(CGROUPS).unwrap().map(|entry| entry.unwrap().path());
        hierarchies
            .chain([PathBuf::from(CGROUPS)])
            .for_each(|root| drop(fs::remove_dir(root.join(&self.name))));
    }
}

fn was_starved(run: &RunReport) -> bool {
    run.notes.iter().any(|note| note.starts_with("the machine was starved"))
}

#[rstest]
#[ignore = "in ci/groups"]
fn no_incident_fails_on_half_a_core(#[values(1, 2, 3)] turn: u32) {
    let runs = Quota::new().run("incidents", &["incidents", "--seed", &turn.to_string()]);
    assert!(runs.len() == 5 && runs.iter().all(|run| run.verdict != Verdict::Fail));
    assert!(runs.iter().any(was_starved), "the quota did not show");
}

#[rstest]
#[ignore = "in ci/groups"]
#[case::budget("rotation", "rebasing-budget")]
#[ignore = "in ci/groups"]
#[case::data("kill-all", "rebootstrap")]
fn no_defect_passes_on_half_a_core(#[case] scenario: &str, #[case] defect: &str) {
    let runs = Quota::new().run(defect, &[scenario, "--set", &format!("defect={defect}"), "--repeat", "3"]);
    assert!(runs.len() == 3 && runs.iter().all(|run| run.verdict > Verdict::Pass));
    assert!(runs.iter().any(was_starved), "the quota did not show");
}

/// Keeps the processors busy with many processes until the run ends, or for at most `time`. Each has its own session,
/// since Linux may give a whole session one share, however many threads it has.
fn finish_on_a_busy_machine(run: Run, time: Duration) -> Run {
    let spin = format!("while ((SECONDS < {})); do :; done", time.as_secs());
    let count = 10 * std::thread::available_parallelism().unwrap().get();
    let busy = Vec::from_iter((0..count).map(|_| Command::new("setsid").args(["bash", "-c", &spin]).spawn()));
    let run = run.finish();
    for mut process in busy.into_iter().map(Result::unwrap) {
        process.kill().unwrap();
        process.wait().unwrap();
    }
    run
}

#[test]
#[ignore = "in ci/groups"]
fn an_online_expansion_does_not_fail_on_a_busy_machine() {
    let lab = Lab::new();
    let mut run = lab.start("busy", &["expand-online"]);
    run.until("step 1");
    let report = finish_on_a_busy_machine(run, Duration::from_secs(90)).report();
    let was_felt = was_starved(&report) || report.checks.iter().any(|it| it.message.contains("was starved"));
    assert_ne!(report.verdict, Verdict::Fail);
    assert!(was_felt, "the load did not show");
}
