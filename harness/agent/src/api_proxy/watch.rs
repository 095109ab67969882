//! A watch's events, which may be late or have one missing, but never change their order.

use std::collections::VecDeque;

use futures::{StreamExt, TryStreamExt, stream};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::{Bytes, Frame};
use serde::Deserialize;
use tokio_util::codec::{FramedRead, LinesCodec};
use tokio_util::io::StreamReader;

use super::control::{Session, Sessions};
use super::forward::{Body, Error};
use super::wire::{Delivery, Hold, Report};

#[derive(Deserialize)]
struct Event {
    object: Object,
}

#[derive(Deserialize)]
struct Object {
    metadata: Identity,
}

#[derive(Deserialize)]
struct Identity {
    namespace: String,
    name: String,
}

struct Backlog {
    account: String,
    resource: String,
    /// Each with its object's name, if that is in the store's namespace.
    held: Vec<(Option<String>, String)>,
    due: VecDeque<String>,
    /// A hold drops one event, however long its end takes to arrive.
    has_dropped: bool,
}

impl Backlog {
    /// Takes in the server's next line, if there is one, and frees all that the session does not hold.
    fn advance(&mut self, line: Option<String>, session: Option<&Session>) {
        let session = session.filter(|it| it.operator == self.account);
        let hold = session.and_then(|it| it.holds.get(&self.resource)).copied();
        self.has_dropped &= hold.is_some();
        if let Some(line) = line {
            let name = session.and_then(|session| {
                let Identity { namespace, name } = serde_json::from_str::<Event>(&line).ok()?.object.metadata;
                (namespace == session.namespace).then_some(name)
            });
            if let Some((session, name)) = session.zip(name.as_ref()) {
                let report =
                    |how: Delivery| session.report(Report::Event(self.resource.clone(), name.clone(), how));
                let earlier = self.held.iter().position(|(of, _)| of.as_ref() == Some(name));
                if let Some(earlier) = earlier.filter(|_| hold == Some(Hold::DropOne)) {
                    self.held.remove(earlier);
                    self.has_dropped = true;
                    report(Delivery::Dropped);
                }
                report(if hold.is_some() && !self.has_dropped { Delivery::Held } else { Delivery::Sent });
            }
            self.held.push((name, line));
        }
        if hold.is_none() || self.has_dropped || self.held.iter().all(|(name, _)| name.is_none()) {
            self.due.extend(self.held.drain(..).map(|(_, line)| line + "\n"));
        }
    }
}

/// The events of a watch that an account of this namespace has opened, as the sessions let them through.
pub(super) fn follow(events: Body, account: String, resource: String, sessions: &Sessions) -> Body {
    let bytes = StreamReader::new(TryStreamExt::map_err(events.into_data_stream(), std::io::Error::other));
    let lines = FramedRead::new(bytes, LinesCodec::new()).fuse();
    let backlog = Backlog { account, resource, held: Vec::new(), due: VecDeque::new(), has_dropped: false };
    let frames = stream::try_unfold(
        (lines, backlog, sessions.0.subscribe()),
        async |(mut lines, mut backlog, mut orders)| {
            loop {
                if let Some(line) = backlog.due.pop_front() {
                    return Ok::<_, Error>(Some((Frame::data(Bytes::from(line)), (lines, backlog, orders))));
                } else if lines.is_done() && backlog.held.is_empty() {
                    return Ok(None);
                }
                let line = tokio::select! {
                    line = lines.next(), if !lines.is_done() => line.transpose()?,
                    changed = orders.changed() => changed.map(|()| None)?,
                };
                backlog.advance(line, orders.borrow_and_update().as_ref());
            }
        },
    );
    StreamBody::new(frames).boxed_unsync()
}
