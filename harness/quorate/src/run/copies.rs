//! Reading each member's own copy of the data, once the writes have stopped.

use futures::future::{OptionFuture, join_all};
use quorate_evidence::{Data, Event, FinalCopy, MemberView};

use crate::observe::{MemberHandle, MemberRegistry};
use crate::record::Recorder;
use crate::workload::{COPIED, WORDS};

/// A write of unknown outcome can commit while the copies are read, and would make equal members differ.
/// Copies count only if no member moved meanwhile. Nothing new is being written, so a few passes are enough.
const PASSES: usize = 5;

struct Reading {
    view: Option<MemberView>,
    /// How far the member had come, what it held, and what its searches found.
    copy: Result<(i64, Data, Option<Data>), String>,
}

pub(super) async fn read(registry: &MemberRegistry, recorder: &Recorder) {
    let members = registry.members();
    let mut readings = Vec::new();
    for _ in 0..PASSES {
        readings = join_all(members.iter().map(|member| read_one(member, recorder))).await;
        let looks = members.iter().zip(&mut readings).map(|(member, it)| void_if_moved(member, it));
        if !join_all(looks).await.contains(&true) {
            break;
        }
    }
    for (member, Reading { view, copy }) in members.into_iter().zip(readings) {
        let keys = copy.as_ref().map_or(0, |(_, data, _)| {
            recorder.copy(&member.pod.uid, data);
            data.len() as u64
        });
        let (error, found) = (copy.as_ref().err().cloned(), copy.ok().and_then(|(.., found)| found));
        recorder.event(Event::Copy(FinalCopy { pod: member.pod, view, keys, found, error }));
    }
}

async fn read_one(member: &MemberHandle, recorder: &Recorder) -> Reading {
    let view = member.view(recorder).await;
    let copy = async {
        view.as_ref().map_err(Clone::clone)?;
        let mark = member.client.catch_up().await.map_err(|cause| format!("it did not catch up: {cause}"))?;
        let mut data = Data::new();
        for prefix in COPIED {
            data.extend(member.client.export(prefix).await?);
        }
        let search = member.client.extras().search.map(|it| it.search(&WORDS));
        Ok((mark, data, OptionFuture::from(search).await.transpose()?))
    };
    Reading { copy: copy.await, view: view.ok() }
}

async fn void_if_moved(member: &MemberHandle, reading: &mut Reading) -> bool {
    let Ok((before, ..)) = &reading.copy else { return false };
    let after = member.client.catch_up().await;
    let moved = after.as_ref() != Ok(before);
    if moved {
        let changing = || "its data kept changing after the writes had stopped".to_owned();
        reading.copy = Err(after.err().unwrap_or_else(changing));
    }
    moved
}
