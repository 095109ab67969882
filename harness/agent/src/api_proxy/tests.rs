//! The proxy between a client and a server that the test plays, byte by byte.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use futures::FutureExt;
use quorate_evidence::Verb;
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream, Lines, duplex};

use super::*;

type Harness = Lines<BufReader<DuplexStream>>;

struct Peer(DuplexStream);

impl Peer {
    async fn say(&mut self, text: &str) {
        self.0.write_all(text.as_bytes()).await.unwrap();
    }

    async fn until(&mut self, end: &str) -> String {
        let mut heard = String::new();
        while !heard.ends_with(end) {
            heard.push(self.0.read_u8().await.unwrap().into());
        }
        heard
    }

    /// Once every task has done all that it can.
    async fn hears_nothing(&mut self) -> bool {
        for _ in 0..100 {
            tokio::task::yield_now().await;
        }
        self.0.read_u8().now_or_never().is_none()
    }

    async fn ask(&mut self, what: &str, account: &str) {
        let claims = BASE64_URL_SAFE_NO_PAD
            .encode(json!({"sub": format!("system:serviceaccount:{account}:sa")}).to_string());
        self.say(&format!("{what} HTTP/1.1\r\nauthorization: Bearer a.{claims}.c\r\n\r\n")).await;
    }

    async fn answer(&mut self, body: &str) -> String {
        let request = self.until("\r\n\r\n").await;
        self.say(&format!("HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{body}", body.len())).await;
        request
    }

    async fn event(&mut self, name: &str, version: u32) {
        let line =
            json!({"object": {"metadata": {"name": name, "namespace": "store", "z": version}}}).to_string();
        self.say(&format!("{:x}\r\n{line}\n\r\n", line.len() + 1)).await;
    }
}

fn connect(sessions: &Sessions) -> (Peer, Peer) {
    let ((client, near), (far, server)) = (duplex(1 << 16), duplex(1 << 16));
    tokio::spawn(forward::connection(near, far, [10, 0, 0, 1].into(), sessions.clone()));
    (Peer(client), Peer(server))
}

async fn greet(sessions: &Sessions, token: &str) -> io::Result<Harness> {
    let (mut near, far) = duplex(1 << 16);
    tokio::spawn(sessions.clone().obey(far, "token".into()));
    send(&mut near, &Greeting { token: token.into(), namespace: "store".into(), operator: "op".into() })
        .await?;
    let mut harness = BufReader::new(near).lines();
    receive::<Report>(&mut harness).await.map(|_| harness)
}

async fn next_write(harness: &mut Harness) -> Stored {
    loop {
        if let Report::Stored(write) = receive(harness).await.unwrap() {
            return *write;
        }
    }
}

async fn decide(harness: &mut Harness, fate: Fate) {
    let write = next_write(harness).await;
    assert_eq!((write.verb, write.name.as_str()), (Verb::Delete, "p"));
    send(harness.get_mut(), &Order::Answer(fate)).await.unwrap();
}

const DELETE: &str = "DELETE /api/v1/namespaces/store/pods/p";

#[tokio::test]
async fn a_write_is_stored_under_the_operators_name_whatever_becomes_of_its_answer() {
    let sessions = Sessions::default();
    assert!(greet(&sessions, "wrong").await.is_err());
    let (mut harness, (mut client, mut server)) =
        (greet(&sessions, "token").await.unwrap(), connect(&sessions));
    for (fate, status) in [(Fate::Deliver, "200 OK"), (Fate::Lose, "500 Internal Server Error")] {
        client.ask(DELETE, "op").await;
        let request = server.answer("{}").await;
        assert!(
            request.contains("authorization: Bearer a.") && request.contains("x-forwarded-for: 10.0.0.1")
        );
        assert!(client.hears_nothing().await);
        decide(&mut harness, fate).await;
        assert!(client.until("}").await.contains(status));
    }

    client.ask(DELETE, "op").await;
    server.answer("{}").await;
    decide(&mut harness, Fate::Cut).await;
    assert!(client.hears_nothing().await);
    let (mut client, mut server) = connect(&sessions);
    client.ask("GET /version", "op").await;
    assert!(server.hears_nothing().await);
}

#[tokio::test]
async fn what_is_not_the_operators_write_passes_unasked_and_so_does_all_once_the_harness_is_gone() {
    let sessions = Sessions::default();
    let (mut harness, (mut client, mut server)) =
        (greet(&sessions, "token").await.unwrap(), connect(&sessions));
    let same = r#"{"metadata":{"resourceVersion":"1"}}"#;
    for (what, account, calls) in [
        (DELETE, "other", 1),
        ("DELETE /api/v1/namespaces/other/pods/p", "op", 1),
        ("PATCH /api/v1/namespaces/store/pods/p", "op", 2),
    ] {
        client.ask(what, account).await;
        for _ in 0..calls {
            server.answer(same).await;
        }
        client.until(same).await;
    }
    client.ask(DELETE, "op").await;
    server.answer("{}").await;
    assert!(matches!(receive(&mut harness).await.unwrap(), Report::Caller(_)));
    assert_eq!(next_write(&mut harness).await.verb, Verb::Delete);
    drop(harness);
    assert!(client.until("{}").await.contains("200 OK"));
}

#[tokio::test]
async fn an_upgraded_connection_carries_bytes_both_ways() {
    let (mut client, mut server) = connect(&Sessions::default());
    let upgrade = "HTTP/1.1\r\nconnection: Upgrade\r\nupgrade: SPDY/3.1\r\n\r\n";
    client.say(&format!("POST /api/v1/namespaces/store/pods/p/exec {upgrade}")).await;
    server.until("\r\n\r\n").await;
    server.say(&upgrade.replace("HTTP/1.1", "HTTP/1.1 101 Switching Protocols")).await;
    client.until("\r\n\r\n").await;
    client.say("in").await;
    server.say("out").await;
    assert_eq!((server.until("in").await, client.until("out").await), ("in".into(), "out".into()));
}

async fn held_watch(hold: Hold) -> (Harness, Peer, Peer) {
    let sessions = Sessions::default();
    let (mut client, mut server) = connect(&sessions);
    client.ask("GET /api/v1/pods?watch=true", "op").await;
    server.until("\r\n\r\n").await;
    server.say("HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n").await;
    client.until("\r\n\r\n").await;
    let mut harness = greet(&sessions, "token").await.unwrap();
    send(harness.get_mut(), &Order::Hold("pods".into(), Some(hold))).await.unwrap();
    assert!(client.hears_nothing().await);
    server.event("a", 1).await;
    server.event("b", 2).await;
    assert!(client.hears_nothing().await);
    server.event("a", 3).await;
    (harness, client, server)
}

fn versions(heard: &str) -> String {
    heard.split("\"z\":").skip(1).map(|rest| &rest[..1]).collect()
}

#[tokio::test]
async fn a_held_watch_catches_up_in_order_even_if_the_server_has_ended_it() {
    let (mut harness, mut client, mut server) = held_watch(Hold::Delay).await;
    server.say("0\r\n\r\n").await;
    assert!(client.hears_nothing().await);
    send(harness.get_mut(), &Order::Hold("pods".into(), None)).await.unwrap();
    assert_eq!(versions(&client.until("\r\n0\r\n\r\n").await), "123");
}

#[tokio::test]
async fn only_one_event_is_dropped_and_only_once_a_later_one_replaces_it() {
    let (_harness, mut client, mut server) = held_watch(Hold::DropOne).await;
    server.event("a", 4).await;
    server.event("a", 5).await;
    assert_eq!(versions(&client.until("\"z\":5").await), "2345");
}

#[tokio::test]
async fn the_removal_of_the_last_finalizer_is_a_write() {
    let sessions = Sessions::default();
    let (mut harness, (mut client, mut server)) =
        (greet(&sessions, "token").await.unwrap(), connect(&sessions));
    client.ask("PUT /api/v1/namespaces/store/pods/p", "op").await;
    server.answer(r#"{"metadata":{"resourceVersion":"1","finalizers":["a"]}}"#).await;
    server.answer(r#"{"metadata":{"resourceVersion":"1"}}"#).await;
    assert_eq!(next_write(&mut harness).await.verb, Verb::Update);
}
