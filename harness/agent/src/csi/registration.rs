//! Telling the kubelet of the plugin.
//!
//! On this socket the kubelet gives the socket's path as its HTTP/2 authority, which Rust's HTTP stack refuses. Both of
//! its calls can take the same answer, so this speaks just enough of the protocol to give that, and reads no header.

use std::io;

use prost::Message;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::UnixListener;

use super::wire::PluginInfo;

const PREFACE: usize = 24;
const DATA: u8 = 0;
const HEADERS: u8 = 1;
const SETTINGS: u8 = 4;
const PING: u8 = 6;
/// On settings and pings the same bit is the acknowledgement.
const END_STREAM: u8 = 1;
const END_HEADERS: u8 = 4;
/// `:status: 200` and the content type, and then the trailer, as HPACK literals.
const OK: &[u8] = b"\x88\x0f\x10\x10application/grpc";
const DONE: &[u8] = b"\x00\x0bgrpc-status\x010";

pub(super) async fn serve(listener: UnixListener, info: &PluginInfo) -> io::Result<()> {
    loop {
        let (stream, _) = listener.accept().await?;
        tokio::spawn(converse(stream, info.encode_to_vec()));
    }
}

fn frame(kind: u8, flags: u8, stream: &[u8], payload: &[u8]) -> Vec<u8> {
    [&(payload.len() as u32).to_be_bytes()[1..], &[kind, flags], stream, payload].concat()
}

/// Ends, with an error, when the kubelet hangs up.
async fn converse(mut peer: impl AsyncRead + AsyncWrite + Unpin, answer: Vec<u8>) -> io::Result<()> {
    let message = [&[0][..], &(answer.len() as u32).to_be_bytes(), &answer].concat();
    peer.write_all(&frame(SETTINGS, 0, &[0; 4], &[])).await?;
    peer.read_exact(&mut [0; PREFACE]).await?;
    loop {
        let mut head = [0; 9];
        peer.read_exact(&mut head).await?;
        let [high, middle, low, kind, flags, stream @ ..] = head;
        let mut payload = vec![0; u32::from_be_bytes([0, high, middle, low]) as usize];
        peer.read_exact(&mut payload).await?;
        let reply = match (kind, flags & END_STREAM != 0) {
            (SETTINGS, false) => frame(SETTINGS, END_STREAM, &stream, &[]),
            (PING, false) => frame(PING, END_STREAM, &stream, &payload),
            (DATA, true) => [
                frame(HEADERS, END_HEADERS, &stream, OK),
                frame(DATA, 0, &stream, &message),
                frame(HEADERS, END_HEADERS | END_STREAM, &stream, DONE),
            ]
            .concat(),
            _ => continue,
        };
        peer.write_all(&reply).await?;
    }
}

#[cfg(test)]
mod tests {
    use tonic::codegen::http::uri::PathAndQuery;
    use tonic::transport::Endpoint;
    use tonic_prost::ProstCodec;

    use super::*;

    #[tokio::test]
    async fn a_grpc_client_gets_the_answer_call_after_call() {
        let info = PluginInfo { name: "driver".into(), ..PluginInfo::default() };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (url, answer) = (format!("http://{}", listener.local_addr().unwrap()), info.encode_to_vec());
        tokio::spawn(async move { converse(listener.accept().await.unwrap().0, answer).await });

        let mut client =
            tonic::client::Grpc::new(Endpoint::from_shared(url).unwrap().connect().await.unwrap());
        for _ in 0..2 {
            client.ready().await.unwrap();
            let (path, codec) =
                (PathAndQuery::from_static("/any/Method"), ProstCodec::<(), PluginInfo>::default());
            assert_eq!(client.unary(tonic::Request::new(()), path, codec).await.unwrap().into_inner(), info);
        }
    }
}
