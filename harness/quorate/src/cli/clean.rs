//! `quorate clean`.

use super::{Exit, complain, problem, say};
use crate::provision;
use crate::util::engine;
use crate::util::owned::{self, Home, OwnedResources, at, is_kept};
use crate::util::tool;

pub async fn clean(spare_kept: bool, give_up: bool) -> miette::Result<Exit> {
    let (mut abandoned, held) =
        Home::of_contexts().and_then(|home| home.unheld(|_| true)).map_err(problem)?;
    tell_of(&held, "a run in progress holds it");
    let mut exit = Exit::PASSED;
    let mut fail = |error: String| {
        complain(&problem(error));
        exit = Exit::NO_VERDICT;
    };
    match in_engine(spare_kept, &mut abandoned).await {
        Ok(0) if abandoned.iter().all(|owned| spare_kept && is_kept(&owned.dir)) => say("nothing to remove"),
        Ok(_) => {}
        // A run on an existing cluster needs no Docker.
        Err(owned::Error::Engine(engine::Error::Silent(tool::Error::Missing(_))))
            if !abandoned.is_empty() => {}
        Err(error) => fail(error.to_string()),
    }
    for owned in abandoned {
        let done = match spare_kept && is_kept(&owned.dir) {
            // Its other faults are undone by the run that takes it over.
            true => provision::undo_local(&owned).await,
            false => {
                provision::dispose(&owned, give_up).await.map(|()| say(format!("removed {}", owned.name)))
            }
        };
        if let Err(error) = done {
            fail(format!("{}, which {} keeps track of: {error}", owned.name, owned.dir.display()));
        }
    }
    Ok(exit)
}

/// Adds to `abandoned`, and removes and counts the saved clusters.
async fn in_engine(spare_kept: bool, abandoned: &mut Vec<OwnedResources>) -> Result<usize, owned::Error> {
    let home = Home::of_engine().await?;
    let (unheld, held) = home.unheld(|_| true)?;
    abandoned.extend(unheld);
    tell_of(&held, "a run in progress holds it");
    let (strays, foreign) = home.strays(spare_kept).await?;
    abandoned.extend(strays);
    tell_of(&foreign, "it is in use or kept under another QUORATE_HOME");
    let saved = if spare_kept { Vec::new() } else { home.saved()? };
    for (name, dir) in &saved {
        std::fs::remove_dir_all(dir).map_err(at(dir))?;
        say(format!("removed the saved state of {name}"));
    }
    Ok(saved.len())
}

fn tell_of(names: &[String], reason: &str) {
    names.iter().for_each(|name| say(format!("left {name} alone: {reason}")));
}
