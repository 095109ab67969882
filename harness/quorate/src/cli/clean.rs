//! `quorate clean`.

use super::{Exit, complain, problem, say};
use crate::cluster::{self, is_kept, undo_abandoned};
use crate::lease::{self, Home};
use crate::tool;

pub async fn clean(spare_kept: bool) -> miette::Result<Exit> {
    let unheld = |home: Home| home.unheld(|dir| !(spare_kept && is_kept(dir)));
    let (mut abandoned, mut held) = Home::of_contexts().and_then(unheld).map_err(problem)?;
    let mut exit = Exit::PASSED;
    match Home::of_engine().await.and_then(unheld) {
        Ok((more, also_held)) => {
            abandoned.extend(more);
            held.extend(also_held);
        }
        // A run on an existing cluster needs no Docker.
        Err(lease::Error::NoEngine(tool::Error::Missing(_))) if !abandoned.is_empty() => {}
        Err(error) => {
            complain(&problem(error));
            exit = Exit::NO_VERDICT;
        }
    }
    held.iter().for_each(|name| say(format!("left {name} alone: a run in progress holds it")));
    if abandoned.is_empty() && exit == Exit::PASSED {
        say("nothing to remove");
    }
    for lease in abandoned {
        let (name, dir) = (lease.name.clone(), lease.dir.clone());
        let remove = async {
            undo_abandoned(&lease).await?;
            Ok::<(), cluster::Error>(lease.remove().await?)
        };
        match remove.await {
            Ok(()) => say(format!("removed {name}")),
            Err(error) => {
                complain(&problem(format!(
                    "cannot remove {name}, which {} keeps track of: {error}",
                    dir.display()
                )));
                exit = Exit::NO_VERDICT;
            }
        }
    }
    Ok(exit)
}
