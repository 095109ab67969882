//! `quorate clean`.

use super::{Exit, complain, problem, say};
use crate::cluster::{self, is_kept, undo_abandoned};
use crate::lease::Home;

pub async fn clean(spare_kept: bool) -> miette::Result<Exit> {
    let unheld = |home: Home| home.unheld(|dir| !(spare_kept && is_kept(dir)));
    let (mut abandoned, mut held) = Home::of_contexts().and_then(unheld).map_err(problem)?;
    match Home::of_engine().await.and_then(unheld) {
        Ok((more, also_held)) => {
            abandoned.extend(more);
            held.extend(also_held);
        }
        // A run on an existing cluster needs no engine.
        Err(_) if !abandoned.is_empty() => {}
        Err(error) => return Err(problem(error)),
    }
    held.iter().for_each(|name| say(format!("left {name} alone: a run in progress holds it")));
    if abandoned.is_empty() {
        say("nothing to remove");
    }
    let mut exit = Exit::PASSED;
    for lease in abandoned {
        let name = lease.name.clone();
        let remove = async {
            undo_abandoned(&lease).await?;
            Ok::<(), cluster::Error>(lease.remove().await?)
        };
        match remove.await {
            Ok(()) => say(format!("removed {name}")),
            Err(error) => {
                complain(&problem(format!("cannot remove {name}: {error}")));
                exit = Exit::NO_VERDICT;
            }
        }
    }
    Ok(exit)
}
