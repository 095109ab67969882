//! The connection of the harness, and what it has ordered.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io;
use std::net::IpAddr;

use subtle::ConstantTimeEq;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, BufReader};
use tokio::sync::{mpsc, oneshot, watch};

use super::wire::{Fate, Greeting, Hold, Order, Report, Stored, receive, send};

pub(super) struct Session {
    pub namespace: String,
    pub operator: String,
    pub holds: BTreeMap<String, Hold>,
    callers: BTreeSet<IpAddr>,
    cut: BTreeSet<IpAddr>,
    reports: mpsc::UnboundedSender<(Report, Option<oneshot::Sender<Fate>>)>,
}

impl Session {
    pub fn report(&self, report: Report) {
        let _ = self.reports.send((report, None));
    }
}

/// The session of the harness that connected last, for as long as it stays.
#[derive(Clone, Default)]
pub(super) struct Sessions(pub watch::Sender<Option<Session>>);

impl Sessions {
    pub async fn obey(self, harness: impl AsyncRead + AsyncWrite, token: String) -> io::Result<()> {
        let (from, mut to) = tokio::io::split(harness);
        let mut from = BufReader::new(from).lines();
        let Greeting { token: shown, namespace, operator } = receive(&mut from).await?;
        if !bool::from(shown.as_bytes().ct_eq(token.as_bytes())) {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        let (reports, mut outbox) = mpsc::unbounded_channel();
        let session =
            Session { namespace, operator, holds: [].into(), callers: [].into(), cut: [].into(), reports };
        session.report(Report::Ready);
        self.0.send_replace(Some(session));

        let mut open: VecDeque<oneshot::Sender<Fate>> = VecDeque::new();
        let talk = async {
            loop {
                tokio::select! {
                    order = receive(&mut from) => match order? {
                        Order::Answer(fate) => drop(open.pop_front().map(|write| write.send(fate))),
                        Order::Hold(resource, Some(hold)) => self.change(|it| _ = it.holds.insert(resource, hold)),
                        Order::Hold(resource, None) => self.change(|it| _ = it.holds.remove(&resource)),
                    },
                    next = outbox.recv() => {
                        // A later session has replaced this one.
                        let Some((report, write)) = next else { return Ok(()) };
                        open.extend(write);
                        send(&mut to, &report).await?;
                    }
                }
            }
        };
        let result: io::Result<()> = talk.await;
        outbox.close();
        self.0.send_modify(|session| drop(session.take_if(|it| it.reports.is_closed())));
        result
    }

    fn change(&self, change: impl FnOnce(&mut Session)) {
        self.0.send_modify(|session| session.as_mut().map_or((), change));
    }

    fn is(&self, holds: impl FnOnce(&Session) -> bool) -> bool {
        self.0.borrow().as_ref().is_some_and(holds)
    }

    /// Whether the harness wants to hear of the writes that the accounts of one namespace make in another.
    pub fn concerns(&self, account: &str, namespace: &str) -> bool {
        self.is(|it| it.namespace == namespace && it.operator == account)
    }

    pub fn note_caller(&self, account: &str, peer: IpAddr) {
        if self.is(|it| it.operator == account && !it.callers.contains(&peer)) {
            self.change(|it| {
                it.callers.insert(peer);
                it.report(Report::Caller(peer));
            });
        }
    }

    pub fn is_cut(&self, peer: IpAddr) -> bool {
        self.is(|it| it.cut.contains(&peer))
    }

    pub async fn ask(&self, peer: IpAddr, write: Stored) -> Fate {
        let (answer, fate) = oneshot::channel();
        let question = (Report::Stored(Box::new(write)), Some(answer));
        drop(self.0.borrow().as_ref().map(|it| it.reports.send(question)));
        let fate = fate.await.unwrap_or(Fate::Deliver);
        if fate == Fate::Cut {
            self.change(|it| _ = it.cut.insert(peer));
        }
        fate
    }
}
