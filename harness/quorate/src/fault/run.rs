//! `run`: a command of the user's, on this machine or in nodes. Its exit code tells whether it took hold.

use std::path::Path;

use futures::future::try_join_all;
use quorate_evidence::Event;
use quorate_plan::action::Run;

use super::{Confirmed, Error, Fault, StepContext, Undo, Victims};
use crate::cluster::Node;
use crate::undo::Command;
use crate::util::secrets::mask;
use crate::util::tool::last_lines;

impl Fault for Run {
    async fn inject(&self, cx: &StepContext<'_>) -> Result<Confirmed, Error> {
        let places: Vec<Option<Node>> = match &self.node {
            Some(target) => cx.nodes_with(target).await?.into_iter().map(Some).collect(),
            None => vec![None],
        };
        let folder =
            cx.plan.scenario.path.as_deref().and_then(Path::parent).filter(|it| !it.as_os_str().is_empty());
        let folder = folder.unwrap_or(Path::new("."));
        let folder = std::path::absolute(folder).map_err(|error| Error::Io(folder.to_owned(), error))?;
        let variables = [
            ("KUBECONFIG", &*cx.cluster.kubeconfig.to_string_lossy()),
            ("QUORATE_CLUSTER", &cx.cluster.name),
            ("QUORATE_NAMESPACE", cx.namespace),
            ("QUORATE_STORE", &cx.profile.name),
        ]
        .map(|(name, value)| (name.to_owned(), value.to_owned()));
        let commands = |words: &[String]| -> Vec<Command> {
            let command = |node| Command {
                words: words.to_vec(),
                node,
                folder: folder.clone(),
                variables: variables.to_vec(),
                timeout: self.timeout.0,
            };
            places.iter().cloned().map(command).collect()
        };

        let program = self.command.first().cloned().unwrap_or_default();
        let undo = self.undo.as_ref().map(|words| Undo::each(commands(words), Undo::Run));
        let fault = cx.start(self, Victims::none(&program), undo)?;
        let mut runs = Vec::new();
        for command in commands(&self.command) {
            let tool =
                if command.node.is_none() { cx.journal.watched(command.tool())? } else { command.tool() };
            runs.push(tool.run());
        }
        let printed = try_join_all(runs).await.map_err(Error::Command)?;
        let fault = fault.confirm_by_answer();
        for text in printed.iter().filter(|text| !text.is_empty()) {
            // Masked before it is cut, or half a secret could be left.
            let tail = last_lines(&mask(text), 5);
            cx.recorder.event(Event::Note(format!("{program} of step {} printed: {tail:.1000}", cx.step)));
        }
        Ok(fault)
    }
}
