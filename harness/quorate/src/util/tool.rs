//! Running the programs that quorate drives. Arguments are passed as they are, and no shell interprets them.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, Command};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("`{0}` is not installed: `quorate doctor` says how to get it")]
    Missing(String),
    #[error("cannot run `{0}`: {1}")]
    Io(String, io::Error),
    #[error("`{0}` did not finish within {within}", within = crate::util::span(*.1))]
    Timeout(String, Duration),
    #[error("`{command}` failed: {said}")]
    Failed { command: String, said: String },
}

/// One call of a program, with a deadline.
pub struct Tool {
    command: Command,
    input: Option<Vec<u8>>,
    deadline: Duration,
    name: Option<String>,
    lock: Option<File>,
    is_stoppable: bool,
}

pub fn docker<S: AsRef<OsStr>>(args: impl IntoIterator<Item = S>) -> Tool {
    Tool::new("docker").args(args)
}

/// Runs a program that downloads something. Registries and servers refuse now and then, and a run should not end for that.
pub async fn download(tool: impl Fn() -> Tool) -> Result<String, Error> {
    let pauses = ExponentialBuilder::new().with_min_delay(Duration::from_secs(2)).with_max_times(2);
    (|| tool().run()).retry(pauses).when(|error| matches!(error, Error::Failed { .. })).await
}

/// Opens the file of [`Tool::holding`], which can be locked once no such program runs.
pub fn open_lock(path: &Path) -> io::Result<File> {
    File::options().read(true).append(true).create(true).open(path)
}

impl Tool {
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        let mut command = Command::new(program);
        // In a group of its own, so that Ctrl-C reaches quorate alone and does not cut a clean-up short.
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
        let deadline = Duration::from_secs(120);
        Self { command, input: None, deadline, name: None, lock: None, is_stoppable: true }
    }

    pub fn args<S: AsRef<OsStr>>(mut self, args: impl IntoIterator<Item = S>) -> Self {
        self.command.args(args);
        self
    }

    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn in_folder(mut self, folder: &Path) -> Self {
        self.command.current_dir(folder);
        self
    }

    pub fn input(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.command.stdin(Stdio::piped());
        self.input = Some(bytes.into());
        self
    }

    pub fn input_file(mut self, file: File) -> Self {
        self.command.stdin(file);
        self
    }

    pub fn output_file(mut self, file: File) -> Self {
        self.command.stdout(file);
        self
    }

    /// Holds a shared lock on a file until the program and all of its descendants have ended.
    pub fn holding(mut self, lock: &Path) -> io::Result<Self> {
        self.lock.insert(open_lock(lock)?).lock_shared()?;
        Ok(self)
    }

    /// Lets it run on if it is abandoned. The engine finishes a creation whose client was stopped, and tells no one.
    pub fn unstoppable(mut self) -> Self {
        self.is_stoppable = false;
        self
    }

    pub fn within(mut self, deadline: Duration) -> Self {
        self.deadline = deadline;
        self
    }

    /// What errors call it, in place of its first words.
    pub fn called(mut self, name: &str) -> Self {
        self.name = Some(name.to_owned());
        self
    }

    /// Starts it with pipes on all three streams. It is killed when the handle is dropped.
    pub fn start(mut self) -> io::Result<Child> {
        self.command.stdin(Stdio::piped()).kill_on_drop(true).spawn()
    }

    /// Hands on each line that it prints, for as long as it runs. Its input stays open until this is dropped.
    pub async fn follow(mut self, mut take: impl FnMut(&str)) -> io::Result<()> {
        let mut child = self.command.stdin(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let mut group = Group::of(&child);
        let mut lines = BufReader::new(child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?).lines();
        while let Some(line) = lines.next_line().await? {
            take(&line);
        }
        child.wait().await?;
        group.0 = None;
        Ok(())
    }

    /// Runs it to its end and returns what it printed, trimmed. If this is dropped, the program is stopped.
    pub async fn run(mut self) -> Result<String, Error> {
        let standard = self.command.as_std();
        let program = standard.get_program().to_string_lossy().into_owned();
        let words = standard.get_args().take(2).map(|word| format!(" {}", word.to_string_lossy()));
        let command = self.name.clone().unwrap_or_else(|| program.clone() + &words.collect::<String>());
        tracing::debug!(command, "running");

        let through_shell =
            self.lock.take().map(|lock| self.command = with_inherited(&self.command, lock)).is_some();
        let mut child = self.command.spawn().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound if self.name.is_none() => Error::Missing(program.clone()),
            _ => Error::Io(command.clone(), error),
        })?;
        drop(self.command);
        let mut group = if self.is_stoppable { Group::of(&child) } else { Group(None) };
        let stdin = child.stdin.take();
        let feed = async {
            if let (Some(mut stdin), Some(input)) = (stdin, &self.input) {
                // A program that stops reading says why through its exit status.
                let _ = stdin.write_all(input).await;
            }
        };
        let ((), output) =
            tokio::time::timeout(self.deadline, async { tokio::join!(feed, child.wait_with_output()) })
                .await
                .map_err(|_| Error::Timeout(command.clone(), self.deadline))?;
        group.0 = None;

        let output = output.map_err(|error| Error::Io(command.clone(), error))?;
        if output.status.success() {
            return Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned());
        }
        let said = gist(&String::from_utf8_lossy(&output.stderr));
        if through_shell
            && output.status.code() == Some(127)
            && said.contains(&format!("{program}: not found"))
        {
            return Err(Error::Missing(program));
        }
        Err(Error::Failed { command, said: if said.is_empty() { output.status.to_string() } else { said } })
    }
}

/// The same call, with `file` on a descriptor that programs pass on to their children. They replace standard input.
fn with_inherited(command: &Command, file: File) -> Command {
    let command = command.as_std();
    let mut shell =
        Tool::new("/bin/sh").args(["-c", r#"exec "$@" 9<&0 </dev/null"#, "sh"]).input_file(file).command;
    shell.arg(command.get_program()).args(command.get_args());
    shell.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    if let Some(folder) = command.get_current_dir() {
        shell.current_dir(folder);
    }
    shell
}

/// A process group that quorate started, and stops if it is abandoned.
struct Group(Option<Pid>);

impl Group {
    fn of(child: &Child) -> Self {
        Self(child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)))
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if let Some(group) = self.0 {
            let _ = kill_process_group(group, Signal::TERM);
        }
    }
}

/// What a failed program said, from its first line that announces an error: kind and apt print much before it.
fn gist(stderr: &str) -> String {
    let stderr = &without_go_stack(stderr);
    let announces =
        |line: &&str| ["ERROR", "Error", "error", "E: "].iter().any(|start| line.starts_with(start));
    let Some((first, rest)) =
        stderr.lines().find(announces).and_then(|line| Some((line, stderr.split_once(line)?.1)))
    else {
        return last_lines(stderr, 8);
    };
    last_lines(&format!("{first}\n{}", last_lines(rest, 8)), 2)
}

/// kubeadm follows its error with a stack trace: for each frame a function, and its indented place.
fn without_go_stack(text: &str) -> String {
    let is_place = |line: &str| line.starts_with('\t') && (line.contains(".go:") || line.contains(".s:"));
    let mut kept = Vec::new();
    for line in text.lines() {
        if is_place(line) {
            kept.pop();
        } else {
            kept.push(line);
        }
    }
    kept.join("\n")
}

/// The last `count` lines that say anything, as one.
pub fn last_lines(text: &str, count: usize) -> String {
    let lines: Vec<&str> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    lines[lines.len().saturating_sub(count)..].join(" | ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn arguments_stay_text() {
        let hostile = "$(false) `false`; \"'";
        assert_eq!(Tool::new("printf").args(["%s", hostile]).run().await.unwrap(), hostile);
    }

    #[tokio::test]
    async fn a_failure_carries_the_programs_own_words() {
        let error = Tool::new("sh")
            .input("echo working >&2; echo ERROR: no image >&2; echo why >&2; exit 1")
            .run()
            .await
            .unwrap_err();
        assert_eq!(error.to_string(), "`sh` failed: ERROR: no image | why");
    }

    #[tokio::test]
    async fn a_program_that_holds_a_lock_keeps_its_folder() {
        let lock = tempfile::NamedTempFile::new().unwrap();
        let pwd = Tool::new("pwd").in_folder(Path::new("/")).holding(lock.path()).unwrap();
        assert_eq!(pwd.run().await.unwrap(), "/");
    }

    #[tokio::test]
    async fn a_lock_is_held_until_the_last_descendant_has_ended() {
        let dir = tempfile::tempdir().unwrap();
        let (path, pipe) = (dir.path().join("lock"), dir.path().join("pipe"));
        let script = r#"mkfifo "$0"; cat "$0" </dev/null >/dev/null 2>&1 &"#;
        Tool::new("sh").args(["-c", script]).arg(&pipe).holding(&path).unwrap().run().await.unwrap();
        let again = File::open(&path).unwrap();
        let was_held = again.try_lock().is_err();
        std::fs::write(pipe, "").unwrap();
        again.lock().unwrap();
        assert!(was_held);

        drop(again);
        let missing = Tool::new("quorate-no-such-program").holding(&path).unwrap();
        assert!(matches!(missing.run().await, Err(Error::Missing(_))));
    }

    #[test]
    fn a_stack_trace_does_not_crowd_out_the_cause() {
        let frames = "main.main\n\tcmd/kubeadm.go:25\nruntime.goexit\n\truntime/asm_amd64.s:1693\n".repeat(4);
        assert_eq!(
            gist(&format!("ERROR: init failed\nerror: why\n{frames}")),
            "ERROR: init failed | error: why"
        );
    }

    #[tokio::test]
    async fn a_missing_program_and_a_hung_one_are_told_apart() {
        assert!(matches!(Tool::new("quorate-no-such-program").run().await, Err(Error::Missing(_))));
        let hung = Tool::new("sleep").arg("600").within(Duration::from_millis(10));
        assert!(matches!(hung.run().await, Err(Error::Timeout(..))));
    }
}
