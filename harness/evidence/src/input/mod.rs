//! Reading users' files. Every command does so through this module, and so has the same rules and limits.

mod limits;
mod text;
mod walk;
mod yaml;

pub use text::{decoded, printable, read_text};
pub use walk::{files_below, has_extension};
pub use yaml::{YamlError, boolean, parse_yaml};
