//! Engines other than the plain local one.

use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rstest::rstest;
use tempfile::TempDir;

use crate::lab::{Lab, file, output};

const HOST: &str = "tcp://10.213.0.2:2375";

/// It needs root, and the private engine's `dockerd` and network namespace.
struct SecondEngine {
    script: Child,
    _dir: TempDir,
}

impl SecondEngine {
    fn start(settings: &str) -> Self {
        let dir = tempfile::tempdir().unwrap();
        std::fs::write(dir.path().join("daemon.json"), settings).unwrap();
        let script =
            Command::new(file("second-engine")).arg(dir.path()).stdin(Stdio::piped()).spawn().unwrap();
        let (log, engine) = (dir.path().join("log"), Self { script, _dir: dir });
        let answers = |_| {
            std::thread::sleep(Duration::from_millis(200));
            Command::new("docker").args(["--host", HOST, "version"]).output().unwrap().status.success()
        };
        assert!((0..300).any(answers), "{:?}", std::fs::read_to_string(log));
        let names = "docker images --format '{{.Repository}}:{{.Tag}}' 'quorate.local/etcd-*' && \
                     docker images --format '{{.Repository}}:{{.Tag}}' 'quorate.local/node:1.34-*'";
        output("sh", &["-ec", &format!("docker save $({names}) | docker --host {HOST} load")]);
        engine
    }
}

impl Drop for SecondEngine {
    fn drop(&mut self) {
        drop(self.script.stdin.take());
        let _ = self.script.wait();
    }
}

#[rstest]
#[ignore = "in ci/groups"]
#[case::with_a_low_mtu(r#"{"mtu": 1280}"#, "1280", "Backing Filesystem")]
#[ignore = "in ci/groups"]
#[case::with_the_containerd_store(
    r#"{"features": {"containerd-snapshotter": true}}"#,
    "1500",
    "io.containerd.snapshotter"
)]
fn smoke_passes_on_an_engine_in_another_network(
    #[case] settings: &str,
    #[case] mtu: &str,
    #[case] store: &str,
) {
    let mut lab = Lab::new();
    let _engine = SecondEngine::start(settings);
    let docker = |args: &[&str]| output("docker", &[&["--host", HOST], args].concat());
    assert!(docker(&["info"]).contains(store));
    lab.variables.push(("DOCKER_HOST", HOST.to_owned()));

    let run = lab.run("new", &["smoke", "--keep"]).expect(0, "PASS smoke");
    let cluster = run.cluster();
    assert_eq!(docker(&["exec", &format!("{cluster}-worker"), "cat", "/sys/class/net/eth0/mtu"]), mtu);
    let published = docker(&["port", &format!("{cluster}-control-plane")]);
    assert!(published.lines().all(|line| line.contains("-> 127.0.0.1:")), "{published}");
    let command =
        run.said.split_once(&format!("kept the cluster {cluster}: docker ")).unwrap().1.lines().next();
    assert!(docker(&Vec::from_iter(command.unwrap().split(' '))).contains("quorate-relay"));

    assert!(lab.run("again", &["smoke"]).expect(0, "PASS smoke").report().environment.reused);
    lab.clean();
    assert_eq!(docker(&["ps", "--all", "--quiet"]), "");
}
