//! However and whenever a run ends, nothing is left once it, or else `clean`, has finished.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime};

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rstest::rstest;
use rustix::process::Signal;
use walkdir::WalkDir;

use crate::lab::{Lab, Run, file, inventory, output};
use crate::saved::REVIVED;
use crate::volumes::assert_no_devices_are_left;

const VERDICT: &str = " all-held on etcd-statefulset in ";

/// Whether a run may start from a saved cluster, a line that it prints, and for how many milliseconds after that a
/// signal may come. Together they reach from either start to the end of the teardown.
const MOMENTS: [(bool, &str, u64); 10] = [
    (false, "all-held on", 1_500),
    (false, "creating the cluster", 2_000),
    (false, "creating the cluster", 6_000),
    (false, "creating the cluster", 15_000),
    (false, "loading images", 15_000),
    (false, "waiting for the workers", 15_000),
    (false, "step 1:", 5_000),
    (true, "step 4:", 12_000),
    (true, VERDICT, 2_500),
    (true, REVIVED, 10_000),
];

/// What the machine had before a run.
struct Before {
    time: String,
    inventory: BTreeSet<String>,
}

fn now() -> String {
    humantime::format_rfc3339_nanos(SystemTime::now()).to_string()
}

impl Before {
    fn now() -> Self {
        Self { time: now(), inventory: inventory() }
    }

    fn assert_nothing_is_left(&self, lab: &Lab) {
        assert_eq!(inventory(), self.inventory);
        assert_no_devices_are_left();
        let span = [format!("--since={}", self.time), format!("--until={}", now())];
        let ids = output(
            "docker",
            &["events", "--filter=event=destroy", "--format={{.Actor.ID}}", &span[0], &span[1]],
        );
        let paths = |root: &Path, depth: usize| WalkDir::new(root).max_depth(depth).into_iter().flatten();
        let is_theirs = |name: &str| ids.lines().any(|id| name.contains(id));
        let groups =
            paths(Path::new("/sys/fs/cgroup"), 3).filter(|it| is_theirs(&it.file_name().to_string_lossy()));
        // The homes themselves are empty folders, but for the saved clusters, which `saved.rs` tests.
        let files = paths(lab.dir.path(), 2).filter(|it| it.depth() == 2 || it.file_type().is_file());
        let files = files.filter(|it| it.file_name() != "saved");
        assert_eq!(Vec::from_iter(groups.chain(files).map(|it| it.into_path())), Vec::<&Path>::new());
    }
}

fn start(lab: &Lab, name: &str) -> Run {
    lab.start(name, &[&file("all-held.yaml"), "--operator", "etcd-statefulset"])
}

#[rstest]
#[ignore = "in ci/groups"]
fn ten_runs_ended_at_random_moments(
    #[values(Signal::INT, Signal::TERM, Signal::HUP, Signal::KILL)] signal: Signal,
) {
    let (lab, mut random) = (Lab::new(), StdRng::seed_from_u64(signal.as_raw() as u64));
    for (number, (is_saved, line, longest)) in MOMENTS.into_iter().enumerate() {
        if !is_saved {
            lab.clean();
        }
        let (before, delay) = (Before::now(), random.random_range(0..longest));
        let mut run = start(&lab, &number.to_string());
        run.until(line);
        std::thread::sleep(Duration::from_millis(delay));
        println!("{signal:?}, {delay} ms after `{line}`");
        run.signal(signal);
        let run = run.finish();
        if signal == Signal::KILL {
            assert!(lab.command(&["clean", "--spare-kept"]).status().unwrap().success());
        } else {
            // Any earlier, a run that ends by itself has ignored the signal, as it does SIGHUP under `nohup`.
            let had_ended = line == VERDICT
                && run.said.contains("reports: ")
                && !run.said.contains("stopping and cleaning up");
            assert!(had_ended || run.code == Some(128 + signal.as_raw()), "exit {:?}", run.code);
            assert!(!run.report().checks[0].message.contains("never started"));
        }
        before.assert_nothing_is_left(&lab);
    }
}

#[test]
#[ignore = "in ci/groups"]
fn after_kill_9_the_reports_name_the_step_and_clean_needs_no_record_to_find_the_cluster() {
    let (lab, before) = (Lab::new(), Before::now());
    let mut run = start(&lab, "killed");
    run.until("step 3:");
    let stranger = tempfile::tempdir().unwrap();
    let clean_from_another_home = || {
        let output = lab.command(&["clean"]).env("QUORATE_HOME", stranger.path()).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    assert!(clean_from_another_home().contains(&format!("left {} alone", run.cluster())));
    run.until("step 4:");
    run.signal(Signal::KILL);
    let run = run.finish();
    let message = &run.report().checks[0].message;
    assert!(message.contains("stops short") && message.contains(" step "), "{message}");

    assert!(lab.dir.path().join("held").exists() && output("losetup", &["--all"]).contains("quorate-pvc-"));
    assert!(clean_from_another_home().contains(&format!("removed {}", run.cluster())));
    lab.clean();
    before.assert_nothing_is_left(&lab);
}

/// Returns once a run's worker has booted.
fn await_worker(run: &mut Run) -> String {
    run.until("loading images");
    format!("{}-worker", run.cluster())
}

#[rstest]
#[ignore = "in ci/groups"]
fn clean_finds_a_cluster_whose_home_is_gone_but_spares_its_run(
    #[values(false, true)] loses_its_network: bool,
) {
    let (lab, before) = (Lab::new(), Before::now());
    let mut run = start(&lab, "homeless");
    let worker = await_worker(&mut run);
    run.signal(Signal::STOP);
    fs::remove_dir_all(lab.dir.path()).and_then(|()| fs::create_dir(lab.dir.path())).unwrap();
    assert!(lab.clean().contains(&format!("left {} alone", run.cluster())));
    run.signal(Signal::KILL);
    let cluster = run.finish().cluster();
    if loses_its_network {
        output("docker", &["stop", "--time=0", &worker, &format!("{cluster}-control-plane")]);
        output("docker", &["network", "rm", &cluster]);
    }
    lab.clean();
    before.assert_nothing_is_left(&lab);
}

#[test]
#[ignore = "in ci/groups"]
fn a_node_with_a_frozen_process_is_removed() {
    const FREEZE: &str = r#"
sleep 1000 >/dev/null 2>&1 &
if [ -d /sys/fs/cgroup/freezer ]; then set -- /sys/fs/cgroup/freezer/cold freezer.state FROZEN
else set -- /sys/fs/cgroup/cold cgroup.freeze 1; fi
mkdir "$1" && echo $! >"$1/cgroup.procs" && echo "$3" >"$1/$2"
"#;
    let (lab, before) = (Lab::new(), Before::now());
    let mut run = start(&lab, "frozen");
    output("docker", &["exec", &await_worker(&mut run), "sh", "-c", FREEZE]);
    run.signal(Signal::TERM);
    assert_eq!(run.finish().code, Some(143));
    before.assert_nothing_is_left(&lab);
}
