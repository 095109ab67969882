//! `run`: a command of the user's, on this machine or in nodes. Its exit code tells whether it took hold.

use std::path::{Path, PathBuf};
use std::time::Duration;

use futures::future::try_join_all;
use quorate_evidence::Event;
use quorate_plan::Run;
use serde::{Deserialize, Serialize};

use super::{Error, Nemesis, Undo};
use crate::cluster::Node;
use crate::tool::{self, Tool, docker, last_lines};

/// All that it takes to run a command, also from another process.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Command {
    words: Vec<String>,
    node: Option<Node>,
    folder: PathBuf,
    variables: Vec<(String, String)>,
    pub timeout: Duration,
}

impl std::fmt::Display for Command {
    /// Without its arguments, since `clean` does not know the secrets among them.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "a command in {}", self.folder.display())
    }
}

impl Command {
    pub fn is_local(&self) -> bool {
        self.node.is_none()
    }

    fn tool(&self) -> Tool {
        let tool = match (&self.node, self.words.split_first()) {
            (None, Some((program, args))) => {
                let tool = Tool::new(program).args(args).in_folder(&self.folder);
                self.variables.iter().fold(tool, |tool, (name, value)| tool.env(name, value))
            }
            (node, _) => {
                // The kubeconfig is a file of this machine.
                let variables = self.variables.iter().filter(|(name, _)| name != "KUBECONFIG");
                let variables = variables.map(|(name, value)| format!("--env={name}={value}"));
                docker(["exec"]).args(variables).args(node.iter().map(|it| &it.0)).args(&self.words)
            }
        };
        tool.within(self.timeout).called(self.words.first().map_or("", String::as_str))
    }

    pub async fn undo(&self) -> Result<(), tool::Error> {
        match &self.node {
            Some(node) => node.unless_stopped(self.tool()).await,
            None => self.tool().run().await.map(drop),
        }
    }
}

/// `folder` is the scenario's.
pub async fn run(nemesis: &Nemesis<'_>, step: &str, run: &Run, folder: &Path) -> Result<(), Error> {
    let places: Vec<Option<Node>> = match &run.node {
        Some(target) => nemesis.nodes_with(target, step).await?.into_iter().map(Some).collect(),
        None => vec![None],
    };
    let folder = std::path::absolute(folder).map_err(|error| Error::Io(folder.to_owned(), error))?;
    let variables = [
        ("KUBECONFIG", &*nemesis.cluster.kubeconfig.to_string_lossy()),
        ("QUORATE_CLUSTER", &nemesis.cluster.name),
        ("QUORATE_NAMESPACE", nemesis.namespace),
        ("QUORATE_STORE", &nemesis.subject.name),
    ]
    .map(|(name, value)| (name.to_owned(), value.to_owned()));
    let commands = |words: &[String]| -> Vec<Command> {
        let command = |node| Command {
            words: words.to_vec(),
            node,
            folder: folder.clone(),
            variables: variables.to_vec(),
            timeout: run.timeout,
        };
        places.iter().cloned().map(command).collect()
    };

    let program = run.command.first().cloned().unwrap_or_default();
    let id = nemesis.begin(step, "run", program.clone());
    if !run.undo.is_empty() {
        nemesis.plan_undo(id, &Undo::Each(commands(&run.undo).into_iter().map(Undo::Run).collect()))?;
    }
    let runs: Vec<_> = commands(&run.command).iter().map(|command| command.tool().run()).collect();
    let printed = try_join_all(runs).await.map_err(|error| Error::Unconfirmed(error.to_string()))?;
    nemesis.recorder.event(Event::FaultConfirmed(id));
    for text in printed.iter().filter(|text| !text.is_empty()) {
        // Masked before it is cut, or half a secret could be left.
        let tail = last_lines(&crate::secrets::mask(text), 5);
        nemesis.recorder.event(Event::Note(format!("{program} of step {step} printed: {tail:.1000}")));
    }
    if run.undo.is_empty() {
        nemesis.recorder.event(Event::FaultHealed(id));
    }
    Ok(())
}
