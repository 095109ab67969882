//! What the harness and the proxy say to each other, in lines of JSON.

use std::io;
use std::net::IpAddr;

use quorate_evidence::Verb;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::io::{AsyncBufRead, AsyncWrite, AsyncWriteExt, Lines};

/// The harness's first line.
#[derive(Clone, Serialize, Deserialize)]
pub struct Greeting {
    /// The proxy's token.
    pub token: String,
    /// The store's namespace. Nothing outside it is reported.
    pub namespace: String,
    /// The namespace whose service accounts are the operator.
    pub operator: String,
}

/// Each later line of the harness. All that it orders ends with its connection.
#[derive(Debug, Serialize, Deserialize)]
pub enum Order {
    /// Decides on the oldest [`Report::Stored`] that is still open.
    Answer(Fate),
    /// Keeps the events of this resource from the operator, or ceases to.
    Hold(String, Option<Hold>),
}

/// What becomes of the answer to a write.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fate {
    /// The operator gets it.
    Deliver,
    /// The operator gets an error in its place.
    Lose,
    /// The operator's pod gets no answer to this or any later request.
    Cut,
}

/// How a watch is held. It begins with the first event in the store's namespace.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Hold {
    /// Every event comes late.
    Delay,
    /// The same, until an object has a second event. Its first is then dropped, as a new list would drop it.
    DropOne,
}

/// A line of the proxy's.
#[derive(Debug, Serialize, Deserialize)]
pub enum Report {
    /// The greeting was accepted.
    Ready,
    /// The operator has made its first request from this address.
    Caller(IpAddr),
    /// The server has stored a write, and the operator does not know yet.
    Stored(Box<Stored>),
    /// A watch of the operator's on this resource had an event for the object of this name.
    Event(String, String, Delivery),
}

/// What became of a watch's event.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Delivery {
    /// It went to the operator at once.
    Sent,
    /// It waits for the end of a hold.
    Held,
    /// It was held, and will never be sent.
    Dropped,
}

/// A write of the operator's.
#[derive(Debug, Serialize, Deserialize)]
pub struct Stored {
    /// What it did.
    pub verb: Verb,
    /// The plural of the object's kind.
    pub resource: String,
    /// The object's name. Empty for a whole collection.
    pub name: String,
    /// Whether it went to the status.
    pub is_status: bool,
    /// The object just before an update, if the operator may read it.
    pub before: Value,
    /// The server's answer.
    pub after: Value,
}

/// Writes one line.
pub async fn send(to: &mut (impl AsyncWrite + Unpin), line: &impl Serialize) -> io::Result<()> {
    to.write_all(format!("{}\n", serde_json::to_string(line)?).as_bytes()).await
}

/// Reads one line. It may be cancelled without loss.
pub async fn receive<T: DeserializeOwned>(from: &mut Lines<impl AsyncBufRead + Unpin>) -> io::Result<T> {
    Ok(serde_json::from_str(&from.next_line().await?.ok_or(io::ErrorKind::UnexpectedEof)?)?)
}
