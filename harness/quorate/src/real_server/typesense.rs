//! The Typesense client.

use std::time::Duration;

use super::*;

/// Alone, or with these peers, which do not exist.
async fn start(nodes: Option<&str>) -> Server {
    let image =
        cached_or_present(Stock::Typesense).await.expect("no Typesense image: run the tests with ci/test");
    let name = split(&image);
    let command = ["--data-dir=/tmp", "--api-key=right", "--peering-address=127.0.0.1"];
    let request = GenericImage::new(name.repository, name.tag)
        .with_wait_for(WaitFor::message_on_either_std("Typesense has started listening"))
        .with_cmd(command.into_iter().chain(nodes.map(|_| "--nodes=/tmp/nodes")))
        .with_copy_to("/tmp/nodes", nodes.unwrap_or_default().as_bytes().to_vec());
    Server::behind_relay(request, 8108).await
}

fn connect(server: &Server, key: &str) -> Arc<dyn StoreClient> {
    client(StoreKind::Typesense)(server.route.clone(), Some((String::new(), key.into())))
}

async fn serving(server: &Server) -> Arc<dyn StoreClient> {
    let member = connect(server, "right");
    for _ in 0..600 {
        if member.view().await.is_ok_and(|view| view.serving) {
            member.put(SENTINEL.into(), "v".into()).await.unwrap();
            return member;
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    panic!("it never served: {:?}", member.view().await);
}

#[tokio::test]
async fn documents_are_written_read_back_and_exported() {
    let server = start(None).await;
    let member = serving(&server).await;
    let before = member.view().await.unwrap();
    assert!(
        before.claims_lead() && before.sentinel && before.version.starts_with("Typesense "),
        "{before:?}"
    );

    let expected: Data = (0..60).map(|number| (format!("in/{number}"), format!("\"{number}\n"))).collect();
    let mark = member.catch_up().await.unwrap();
    futures::future::try_join_all(
        expected.iter().map(|(key, value)| member.put(key.clone(), value.clone().into())),
    )
    .await
    .unwrap();
    assert_eq!(member.catch_up().await.unwrap(), mark + 60);
    assert_eq!(member.export("in/").await.unwrap(), expected);
    assert_eq!(member.get("in/none".into(), Reads::Local).await.unwrap().value, None);
    assert!(member.view().await.unwrap().committed >= before.committed + 60);

    for (key, word) in [("w/1", "early"), ("w/2", "early"), ("w/3", "early"), ("w/2", "revised")] {
        member.put(key.into(), word.into()).await.unwrap();
    }
    member.delete("w/3".into()).await.unwrap();
    let words = Data::from([("w/1".into(), "early".into()), ("w/2".into(), "revised".into())]);
    assert_eq!(member.extras().search.unwrap().search(&["early", "revised"]).await.unwrap(), words);
    assert_eq!(member.export("w/").await.unwrap(), words);

    let refusal = connect(&server, "wrong").put("k".into(), "v".into()).await.unwrap_err();
    assert_eq!((refusal.outcome, &refusal.cause[..3]), (Outcome::Refused, "401"));
    assert_eq!(member.get("k".into(), Reads::Local).await.unwrap().value, None);

    server.container.pause().await.unwrap();
    assert_eq!(member.put("sent".into(), "v".into()).await.unwrap_err().outcome, Outcome::Unknown);
    server.container.unpause().await.unwrap();
    server.container.stop_with_timeout(Some(0)).await.unwrap();
    assert_eq!(member.put("unsent".into(), "v".into()).await.unwrap_err().outcome, Outcome::Refused);
}

#[tokio::test]
async fn a_member_without_a_majority_answers_but_refuses_writes() {
    let server = start(Some("127.0.0.1:8107:8108,127.0.0.1:7107:7108,127.0.0.1:6107:6108")).await;
    let member = connect(&server, "right");
    let view = member.view().await.unwrap();
    assert!(view.leader.is_none() && !view.serving, "{view:?}");
    assert_eq!(member.put("k".into(), "v".into()).await.unwrap_err().outcome, Outcome::Refused);
    member.catch_up().await.unwrap_err();
}
