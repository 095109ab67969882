//! `quorate clean`.

use super::{Exit, complain, problem, say};
use crate::lease::{self, Home, Lease, is_kept};
use crate::{cluster, fault, tool};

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
        Ok(()) if abandoned.iter().all(|lease| spare_kept && is_kept(&lease.dir)) => say("nothing to remove"),
        Ok(()) => {}
        // A run on an existing cluster needs no Docker.
        Err(lease::Error::NoEngine(tool::Error::Missing(_))) if !abandoned.is_empty() => {}
        Err(error) => fail(error.to_string()),
    }
    for lease in abandoned {
        let done = match spare_kept && is_kept(&lease.dir) {
            // Its other faults are undone by the run that takes it over.
            true => fault::undo_local(&lease.dir).await.map_err(cluster::Error::from),
            false => cluster::dispose(&lease, give_up).await.map(|()| say(format!("removed {}", lease.name))),
        };
        if let Err(error) = done {
            fail(format!("{}, which {} keeps track of: {error}", lease.name, lease.dir.display()));
        }
    }
    Ok(exit)
}

async fn in_engine(spare_kept: bool, abandoned: &mut Vec<Lease>) -> Result<(), lease::Error> {
    let home = Home::of_engine().await?;
    let (unheld, held) = home.unheld(|_| true)?;
    abandoned.extend(unheld);
    tell_of(&held, "a run in progress holds it");
    let (strays, foreign) = home.strays(spare_kept).await?;
    abandoned.extend(strays);
    tell_of(&foreign, "it is in use or kept under another QUORATE_HOME");
    Ok(())
}

fn tell_of(names: &[String], reason: &str) {
    names.iter().for_each(|name| say(format!("left {name} alone: {reason}")));
}
