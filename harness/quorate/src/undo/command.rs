//! A command of the user's, on this machine or in a node.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::cluster::Node;
use crate::util::tool::{self, Tool, docker};

/// All that it takes to run a command, also from another process.
#[derive(Debug, Serialize, Deserialize)]
pub struct Command {
    pub words: Vec<String>,
    pub node: Option<Node>,
    pub folder: PathBuf,
    pub variables: Vec<(String, String)>,
    pub timeout: Duration,
}

impl Command {
    pub fn tool(&self) -> Tool {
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
