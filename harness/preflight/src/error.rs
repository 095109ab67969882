//! Why there is no verdict.

use std::io;

/// Why there is no verdict. Each message is complete, with its cause and any remedy.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file or folder could not be opened or read.
    #[error("cannot read {input}: {cause}")]
    Read {
        /// The path, or "standard input".
        input: String,
        /// What the system said.
        cause: io::Error,
    },
    /// An input is not what `kubectl get -o json` or `-o yaml` prints.
    #[error("{input}: {problem}")]
    Input {
        /// The path, or "standard input".
        input: String,
        /// What is wrong, and where.
        problem: String,
    },
    /// An object of a kind that matters has the wrong shape.
    #[error("{object} is malformed: {problem}")]
    Malformed {
        /// Its kind and name, as far as they are known.
        object: String,
        /// The field, and what is wrong with it.
        problem: String,
    },
    /// Neither a Node nor any pod has this node name.
    #[error("node {node:?} appears nowhere in the input; {hint}")]
    UnknownNode {
        /// The name asked for.
        node: String,
        /// The closest names that do appear.
        hint: String,
    },
    /// The input lacks something without which any verdict would be empty.
    #[error("{0}")]
    Missing(String),
    /// A label selector does not parse.
    #[error("invalid selector {selector:?}: {problem}")]
    Selector {
        /// The selector as given.
        selector: String,
        /// What is wrong with it.
        problem: String,
    },
    /// The report could not be written.
    #[error("cannot write the report: {0}")]
    Write(io::Error),
}
