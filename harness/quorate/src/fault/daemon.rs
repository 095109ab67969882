//! A script that runs in a node for as long as its fault is held, as a unit of systemd that no reboot outlasts.

use super::Undo;
use crate::cluster::Node;
use crate::util::tool::Tool;

/// From a file, since systemd would expand the script's variables. A stop lets the command in the foreground finish.
const START: &str = r#"
{ echo 'trap "exit 0" TERM'; cat; } >"/run/$1"
systemd-run --quiet --unit="$1" --property=KillMode=mixed --property=RuntimeMaxSec=2d --property=TimeoutStopSec=20 \
  --property=StandardError="file:/run/$1.log" /bin/sh -e "/run/$1" "$@"
"#;

const STOP: &str = r#"
said=$(! systemctl is-failed --quiet "$1" || { echo "it ended before its heal:"; tail -n 3 "/run/$1.log"; })
systemctl stop "$1" 2>/dev/null || ! systemctl is-active --quiet "$1"
systemctl reset-failed "$1" 2>/dev/null || true
rm -f "/run/$1" "/run/$1.log"
"#;

/// A fault that ended early has proved less than its record says.
const REPORT: &str = r#"
[ -z "$said" ] || { echo "error:" $said >&2; exit 1; }
"#;

/// Each of its scripts has the unit's name as `$1`, and then the arguments.
pub(super) struct Daemon {
    node: Node,
    args: Vec<String>,
}

impl Daemon {
    pub fn new(node: &Node, args: impl IntoIterator<Item = impl ToString>) -> Self {
        let name = format!("quorate-fault-{:.8}", crate::util::random_token());
        let args = [name].into_iter().chain(args.into_iter().map(|it| it.to_string()));
        Self { node: node.clone(), args: args.collect() }
    }

    /// Stops it, and then removes what it has left.
    pub fn undo(&self, clean_up: &str) -> Undo {
        Undo::Script(self.node.clone(), [STOP, clean_up, REPORT].concat(), self.args.clone())
    }

    pub fn start(&self, script: &str) -> Tool {
        self.beside(START).input(script)
    }

    /// Runs another script with the same arguments.
    pub fn beside(&self, script: &str) -> Tool {
        self.node.script(script).args(&self.args)
    }
}
