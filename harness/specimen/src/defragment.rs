//! Defragments the members on request.

use std::time::Duration;

use serde_json::json;

use crate::act::Actor;
use crate::etcd::Etcd;
use crate::view::Member;
use crate::{Defect, Error};

/// One member after another, since each serves nothing meanwhile, and only while none is missing.
pub async fn on_request(actor: &Actor<'_>) -> Result<(), Error> {
    let (asked, view) = (&actor.cluster.spec.defragmentation, actor.view);
    if !view.settled() || actor.cluster.status.as_ref().is_none_or(|status| status.defragmentation == *asked)
    {
        return Ok(());
    }
    for etcd in view.members.iter().filter_map(Member::ip).map(Etcd) {
        etcd.defragment().await?;
        // DEFECT: "repacks" one key for each value that it has seen written, whatever has become of that key since.
        if view.defect == Defect::StaleRewrite {
            for _ in 0..4 {
                let mut pairs = etcd.changes_during(Duration::from_millis(1100)).await?;
                pairs.dedup_by(|next, first| next.1 == first.1);
                etcd.put_all(pairs.into_iter()).await?;
            }
        }
    }
    actor.set_status(json!({"defragmentation": asked})).await
}
