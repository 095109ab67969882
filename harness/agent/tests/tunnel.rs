//! The tunnel, over a pipe in memory and real sockets on loopback.

#![allow(clippy::unwrap_used)]

use std::net::SocketAddr;

use quorate_agent::tunnel::{Entrance, serve};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

async fn entrance() -> Entrance {
    let (near, far) = tokio::io::duplex(4096);
    tokio::spawn(serve(far));
    Entrance::over(near).await.unwrap()
}

async fn listen() -> (SocketAddr, TcpListener) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    (listener.local_addr().unwrap(), listener)
}

async fn lead_to(entrance: &Entrance, port: u16) -> SocketAddr {
    let ((address, listener), entrance) = (listen().await, entrance.clone());
    tokio::spawn(async move { entrance.forward(listener, port).await });
    address
}

#[tokio::test]
async fn connections_that_nobody_reads_do_not_hold_up_another() {
    let (entrance, (stalled, _never_accepts), (echo, echoes)) =
        (entrance().await, listen().await, listen().await);
    tokio::spawn(async move {
        let (mut from, mut to) = echoes.accept().await.unwrap().0.into_split();
        tokio::io::copy(&mut from, &mut to).await
    });
    let stalled = lead_to(&entrance, stalled.port()).await;
    let mut held = Vec::new();
    for _ in 0..4 {
        let mut client = TcpStream::connect(stalled).await.unwrap();
        let fill = std::time::Duration::from_millis(200);
        while tokio::time::timeout(fill, client.write_all(&[0; 1 << 20])).await.is_ok() {}
        held.push(client);
    }

    let (mut from, mut to) =
        TcpStream::connect(lead_to(&entrance, echo.port()).await).await.unwrap().into_split();
    let sent = Vec::from_iter((0..3_000_000_u32).map(|it| it as u8));
    let mut received = Vec::new();
    let send = async { to.write_all(&sent).await.and(to.shutdown().await) };
    tokio::try_join!(send, from.read_to_end(&mut received)).unwrap();
    assert!(received == sent);
}

#[tokio::test]
async fn a_port_on_which_nothing_listens_closes_the_connection() {
    let closed = listen().await.0.port();
    let mut client = TcpStream::connect(lead_to(&entrance().await, closed).await).await.unwrap();
    assert_eq!(client.read(&mut [0]).await.unwrap(), 0);
}

#[tokio::test]
async fn a_far_end_that_has_gone_is_noticed_at_once() {
    let (near, _) = tokio::io::duplex(64);
    assert!(Entrance::over(near).await.is_err());
}
