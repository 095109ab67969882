//! The relay, over real sockets on loopback.
#![allow(clippy::unwrap_used)]

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::time::Duration;

use quorate_agent::relay::{DialError, Policy, Relay, serve};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

async fn listen(host: &str) -> (TcpListener, SocketAddr) {
    let listener = TcpListener::bind((host, 0)).await.unwrap();
    let address = listener.local_addr().unwrap();
    (listener, address)
}

async fn start(token: &str) -> SocketAddr {
    let (listener, address) = listen("127.0.0.1").await;
    let policy = Policy { token: token.to_owned(), ranges: vec!["127.0.0.1/32".parse().unwrap()] };
    tokio::spawn(serve(listener, policy));
    address
}

fn reason<T>(result: Result<T, DialError>) -> String {
    match result {
        Err(DialError::Declined(reason)) => reason,
        Err(other) => panic!("{other}"),
        Ok(_) => panic!("the relay agreed"),
    }
}

#[tokio::test]
async fn bytes_pass_both_ways_even_when_the_server_speaks_first() {
    let relay = Relay::new(start("token").await, "token".into());
    let (server, address) = listen("127.0.0.1").await;
    let served = tokio::spawn(async move {
        let (mut stream, _) = server.accept().await.unwrap();
        stream.write_all(b"\x00first\n").await.unwrap();
        stream.read_u32().await.unwrap()
    });
    let mut stream = relay.dial(address).await.unwrap();
    stream.write_u32(0xDEAD_0A0A).await.unwrap();
    let mut heard = Vec::new();
    stream.read_to_end(&mut heard).await.unwrap();
    assert_eq!(heard, b"\x00first\n");
    assert_eq!(served.await.unwrap(), 0xDEAD_0A0A);
}

#[tokio::test]
async fn no_connection_comes_from_the_port_of_a_recent_one() {
    let relay = Relay::new(start("token").await, "token".into());
    let (server, address) = listen("127.0.0.1").await;
    let mut ports = BTreeSet::new();
    // Left to itself, Linux is once round its ports after about 3,000.
    for _ in 0..4000 {
        let mut ours = relay.dial(address).await.unwrap();
        let (theirs, from) = server.accept().await.unwrap();
        assert!(ports.insert(from.port()), "{from} came again");
        // A reset frees the port at once, as a connection that gets no answer does.
        for stream in [&ours, &theirs] {
            socket2::SockRef::from(stream).set_linger(Some(Duration::ZERO)).unwrap();
        }
        drop(theirs);
        assert!(ours.read_u8().await.is_err());
    }
}

#[tokio::test]
async fn it_echoes_for_the_right_token_only() {
    let address = start("token").await;
    let mut stream = Relay::new(address, "token".into()).echo().await.unwrap();
    stream.write_u8(7).await.unwrap();
    assert_eq!(stream.read_u8().await.unwrap(), 7);
    for wrong in ["", "toke", "tokens"] {
        assert_eq!(reason(Relay::new(address, wrong.into()).echo().await), "wrong token");
    }
}

#[tokio::test]
async fn an_empty_token_admits_nobody() {
    assert_eq!(reason(Relay::new(start("").await, String::new()).echo().await), "wrong token");
}

#[tokio::test]
async fn it_dials_only_its_ranges() {
    let relay = Relay::new(start("token").await, "token".into());
    let (_server, outside) = listen("127.0.0.2").await;
    assert_eq!(reason(relay.dial(outside).await), "outside the cluster's ranges");
}

#[tokio::test]
async fn it_resolves_no_names() {
    let address = start("token").await;
    let mut stream = TcpStream::connect(address).await.unwrap();
    stream.write_all(format!("token localhost:{}\n", address.port()).as_bytes()).await.unwrap();
    let mut answer = String::new();
    stream.read_to_string(&mut answer).await.unwrap();
    assert_eq!(answer, "no not an address and port\n");
}
