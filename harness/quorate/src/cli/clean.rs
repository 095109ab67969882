//! `quorate clean`.

use super::{Exit, complain, problem, say};
use crate::cluster::is_kept;
use crate::lease::Home;

pub async fn clean(spare_kept: bool) -> miette::Result<Exit> {
    let home = Home::of_engine().await.map_err(problem)?;
    let (abandoned, held) = home.unheld(|dir| !(spare_kept && is_kept(dir))).map_err(problem)?;
    held.iter().for_each(|name| say(format!("left {name} alone: a run in progress holds it")));
    if abandoned.is_empty() {
        say("nothing to remove");
    }
    let mut exit = Exit::PASSED;
    for lease in abandoned {
        let name = lease.name.clone();
        match lease.remove().await {
            Ok(()) => say(format!("removed {name}")),
            Err(error) => {
                complain(&problem(format!("cannot remove {name}: {error}")));
                exit = Exit::NO_VERDICT;
            }
        }
    }
    Ok(exit)
}
