//! Rules in an nftables table that belongs to one fault.

use super::Undo;
use crate::cluster::Node;
use crate::util::tool::Tool;

/// Removes a table, whether or not it is there.
const REMOVE: &str = r#"nft "add table ip $1; delete table ip $1""#;

pub(super) struct Table(pub String);

impl Table {
    pub fn new() -> Self {
        Self(format!("quorate_{:.8}", crate::util::random_token()))
    }

    pub fn undo(&self, node: &Node) -> Undo {
        Undo::script(node, REMOVE, &[&self.0])
    }

    /// Adds rules, each at its hook. They see a packet after a Service's address has been translated.
    pub fn add<'a>(&self, node: &Node, rules: impl IntoIterator<Item = (&'a str, String)>) -> Tool {
        let (table, mut script) = (&self.0, format!("add table ip {}\n", self.0));
        for (hook, rule) in rules {
            script += &format!(
                "add chain ip {table} at_{hook} {{ type filter hook {hook} priority -10; }}
                 add rule ip {table} at_{hook} {rule}\n"
            );
        }
        node.exec(["nft", "--file", "-"]).input(script)
    }
}
