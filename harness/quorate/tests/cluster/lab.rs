//! Running the program, and looking at what it did.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use quorate_evidence::Record;
use quorate_judge::{RunReport, Summary, Verdict};
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

/// Only so that a hang ends. No test asserts how long anything takes.
const SILENCE: Duration = Duration::from_secs(420);

pub fn file(name: &str) -> String {
    format!("{}/tests/files/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// Runs a program that must succeed, and returns what it printed.
pub fn output(program: &str, args: &[&str]) -> String {
    let output = Command::new(program).args(args).output().unwrap();
    assert!(output.status.success(), "{program} {args:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

/// The ID of etcd's image, whether that was pulled or built here.
pub fn etcd_image() -> String {
    let filters = ["--filter=reference=quorate.local/etcd-*", "--filter=reference=gcr.io/*/etcd"];
    output("docker", &[&["images", "--quiet"], &filters[..]].concat()).lines().next().unwrap().to_owned()
}

/// Every container, volume and network in the engine.
pub fn inventory() -> BTreeSet<String> {
    let lists = [
        output("docker", &["ps", "--all", "--format", "container {{.Names}}"]),
        output("docker", &["volume", "ls", "--format", "volume {{.Name}}"]),
        output("docker", &["network", "ls", "--format", "network {{.Name}}"]),
    ];
    lists.iter().flat_map(|list| list.lines()).map(str::to_owned).collect()
}

/// The content of all files below a path.
pub fn all_text(path: &Path) -> String {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| all_text(&entry.unwrap().path())).collect(),
        Err(_) => std::fs::read_to_string(path).unwrap(),
    }
}

/// A test's own home for leases. It has the engine to itself, and cleans up whether or not it passes.
pub struct Lab {
    pub dir: TempDir,
    /// Where its runs look for programs.
    pub path: String,
    /// What else its runs have in their environment.
    pub variables: Vec<(&'static str, String)>,
    /// Outlives the test, as evidence of a failure.
    out: PathBuf,
    _alone: MutexGuard<'static, ()>,
}

impl Lab {
    pub fn new() -> Self {
        static ENGINE: Mutex<()> = Mutex::new(());
        let _alone = ENGINE.lock().unwrap_or_else(PoisonError::into_inner);
        let test = std::thread::current().name().unwrap().replace("::", "-");
        let out = Path::new(env!("CARGO_TARGET_TMPDIR")).join(test);
        let _ = std::fs::remove_dir_all(&out);
        Self {
            dir: tempfile::tempdir().unwrap(),
            path: std::env::var("PATH").unwrap(),
            variables: Vec::new(),
            out,
            _alone,
        }
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_quorate"));
        command.args(args).env("QUORATE_HOME", self.dir.path()).env("PATH", &self.path).stdin(Stdio::null());
        command.env("TMPDIR", self.dir.path()).env("HELD", self.dir.path().join("held"));
        // A run must neither read nor write the user's kubeconfig.
        command.env("KUBECONFIG", self.dir.path().join("users-kubeconfig"));
        // Only the tests of jobs depend on the size of the machine.
        command.env("QUORATE_JOBS", "1");
        command.envs(self.variables.iter().cloned());
        command
    }

    /// Starts `quorate run`, with its output in a folder of this name.
    pub fn start(&self, name: &str, args: &[&str]) -> Run {
        self.spawn("run", name, args)
    }

    pub fn spawn(&self, verb: &str, name: &str, args: &[&str]) -> Run {
        let out = self.out.join(name);
        let (reader, writer) = std::io::pipe().unwrap();
        let mut command = self.command(&[verb, "--out", out.to_str().unwrap()]);
        let child = command.args(args).stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
        let (send, lines) = channel();
        std::thread::spawn(move || {
            BufReader::new(reader).lines().map_while(Result::ok).try_for_each(|line| send.send(line))
        });
        std::fs::create_dir_all(&self.out).unwrap();
        let log = File::create(self.out.join(format!("{name}.log"))).unwrap();
        Run { child, lines, log, said: String::new(), code: None, out }
    }

    pub fn run(&self, name: &str, args: &[&str]) -> Run {
        self.start(name, args).finish()
    }

    /// Writes the profile `etcd-statefulset` with these edits, and gives its path.
    pub fn edited_profile(&self, name: &str, edits: &[(&str, &str)]) -> String {
        self.edited("etcd-statefulset", name, edits)
    }

    /// The same for any built-in profile.
    pub fn edited(&self, profile: &str, name: &str, edits: &[(&str, &str)]) -> String {
        let profile = format!("{}/../../suites/operators/{profile}.yaml", env!("CARGO_MANIFEST_DIR"));
        let edit = |text: String, (old, new): &(&str, &str)| {
            assert!(text.contains(old), "the profile no longer has {old:?}");
            text.replacen(old, new, 1)
        };
        let path = self.dir.path().join(format!("{name}.yaml"));
        std::fs::write(&path, edits.iter().fold(std::fs::read_to_string(profile).unwrap(), edit)).unwrap();
        path.display().to_string()
    }

    pub fn clean(&self) -> String {
        let output = self.command(&["clean"]).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        let _ = self.command(&["clean"]).output();
    }
}

pub struct Run {
    child: Child,
    lines: Receiver<String>,
    /// Not the test's own output, whose start is all that a CI system may show.
    log: File,
    /// All that it has printed so far.
    pub said: String,
    pub code: Option<i32>,
    pub out: PathBuf,
}

impl Run {
    pub fn next_line(&mut self) -> Option<String> {
        let line = self.lines.recv_timeout(SILENCE).ok()?;
        writeln!(self.log, "{line}").unwrap();
        self.said += &format!("{line}\n");
        Some(line)
    }

    /// Waits for a line that contains `text`.
    pub fn until(&mut self, text: &str) -> String {
        std::iter::from_fn(|| self.next_line())
            .find(|line| line.contains(text))
            .unwrap_or_else(|| panic!("it never said `{text}`"))
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn finish(mut self) -> Self {
        while self.next_line().is_some() {}
        // Its output closes as it exits; if it only fell silent, this ends it and the code is none.
        let _ = self.child.kill();
        self.code = self.child.wait().unwrap().code();
        self
    }

    pub fn summary(&self) -> Summary {
        serde_json::from_slice(&std::fs::read(self.out.join("summary.json")).unwrap()).unwrap()
    }

    pub fn report(&self) -> RunReport {
        self.summary().runs.remove(0)
    }

    pub fn record(&self) -> Record {
        Record::read(&self.out.join(self.report().scenario)).unwrap()
    }

    /// The checks of its first scenario that have this verdict.
    pub fn with(&self, verdict: Verdict) -> Vec<String> {
        self.report()
            .checks
            .into_iter()
            .filter(|check| check.verdict == verdict)
            .map(|check| check.name)
            .collect()
    }

    /// The value of an XPath expression over `junit.xml`, by a parser that is not ours.
    pub fn junit(&self, xpath: &str) -> String {
        output("xmllint", &["--xpath", xpath, self.out.join("junit.xml").to_str().unwrap()])
    }

    /// The name of the cluster that it created.
    pub fn cluster(&self) -> String {
        self.said.split("creating the cluster ").nth(1).unwrap().split(' ').next().unwrap().to_owned()
    }

    #[track_caller]
    pub fn expect(self, code: i32, text: &str) -> Self {
        assert_eq!(self.code, Some(code), "see {}", self.out.display());
        assert!(self.said.contains(text), "it never said `{text}`: see {}", self.out.display());
        self
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            let is_news =
                |line: &&str| !["  pass ", "  skipped "].iter().any(|start| line.starts_with(start));
            let news: Vec<&str> = self.said.lines().filter(is_news).collect();
            println!(
                "the end of {}.log:\n{}",
                self.out.display(),
                news[news.len().saturating_sub(50)..].join("\n")
            );
        }
    }
}

/// kubectl inside a cluster's control plane.
pub fn kubectl(cluster: &str, args: &[&str]) -> String {
    let node = format!("{cluster}-control-plane");
    output("docker", &[&["exec", &node, "kubectl", "--kubeconfig=/etc/kubernetes/admin.conf"], args].concat())
}
