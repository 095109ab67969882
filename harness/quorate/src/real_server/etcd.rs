//! The etcd client. `QUORATE_TEST_ETCD` names the image of another version to test it on.

use serde_json::Value;
use testcontainers::core::{CmdWaitFor, ExecCommand};

use super::*;

impl Server {
    async fn start(flags: &[&str], tls: Option<&Value>) -> Self {
        let image = std::env::var("QUORATE_TEST_ETCD")
            .ok()
            .or(cached_or_present(Stock::Etcd).await)
            .expect("no engine, or no etcd image in it: run the tests with ci/test");
        let (name, scheme) = (split(&image), if tls.is_some() { "https" } else { "http" });
        let urls = [
            format!("--listen-client-urls={scheme}://0.0.0.0:2379"),
            format!("--advertise-client-urls={scheme}://localhost:2379"),
        ];
        let command = ["/usr/local/bin/etcd", "--data-dir=/tmp/etcd", &urls[0], &urls[1]];
        let mut request = GenericImage::new(name.repository, name.tag)
            .with_wait_for(WaitFor::message_on_stderr("serving client traffic"))
            .with_cmd(command.into_iter().chain(flags.iter().copied()));
        for (file, content) in tls.and_then(Value::as_object).into_iter().flatten() {
            request =
                request.with_copy_to(format!("/tmp/{file}"), content.as_str().unwrap().as_bytes().to_vec());
        }
        // The second port is for a learner beside it.
        Self::behind_relay(request.with_mapped_port(0, 2381.into()), 2379).await
    }

    async fn member(&self, password: Option<&str>) -> Arc<dyn StoreClient> {
        let member = client(StoreKind::Etcd)(
            self.route.clone(),
            password.map(|password| ("root".into(), password.into())),
        );
        member.view().await.unwrap();
        member
    }

    async fn etcdctl(&self, args: &[&str]) {
        let command = ExecCommand::new(["/usr/local/bin/etcdctl"].iter().chain(args).copied());
        self.container.exec(command.with_cmd_ready_condition(CmdWaitFor::exit_code(0))).await.unwrap();
    }
}

/// An operator's backups and restores run these from the store's image.
#[tokio::test]
async fn the_image_has_the_tools_that_are_published_with_etcd() {
    let server = Server::start(&[], None).await;
    for tool in ["etcdctl", "etcdutl"] {
        let command = ExecCommand::new([tool, "version"]).with_cmd_ready_condition(CmdWaitFor::exit_code(0));
        assert!(server.container.exec(command).await.is_ok(), "{tool}");
    }
}

#[tokio::test]
async fn writes_are_read_back_and_exported_over_several_pages() {
    let server = Server::start(&[], None).await;
    let member = server.member(None).await;
    let view = member.view().await.unwrap();
    assert!(view.claims_lead() && view.serving && view.alarms.is_empty(), "{view:?}");
    assert_eq!(view.voters, [view.id]);

    let expected: Data = (0..450).map(|number| (format!("in/{number}"), number.to_string())).collect();
    let before = member.catch_up().await.unwrap();
    let puts = expected.iter().map(|(key, value)| member.put(key.clone(), value.clone().into()));
    futures::future::try_join_all(puts).await.unwrap();
    member.put("in0".into(), "outside the prefix".into()).await.unwrap();

    assert_eq!(member.catch_up().await.unwrap(), before + 451);
    assert_eq!(member.get("in/7".into(), Reads::Consensus).await.unwrap().value, Some("7".into()));
    assert_eq!(member.get("in/none".into(), Reads::Consensus).await.unwrap().value, None);
    assert_eq!(member.export("in/").await.unwrap(), expected);
}

#[tokio::test]
async fn a_swap_needs_the_expected_value_and_otherwise_says_what_it_found() {
    let server = Server::start(&[], None).await;
    let member = server.member(None).await;
    let cas = async |expect: Option<&str>, value: &str| {
        let reply = member
            .extras()
            .swap
            .unwrap()
            .cas("k".into(), expect.map(String::from), value.into())
            .await
            .unwrap();
        (reply.swapped.unwrap(), reply.value, reply.revision.unwrap())
    };
    assert_eq!(cas(Some("none"), "a").await, (false, None, 1));
    assert_eq!(cas(None, "b").await, (true, None, 2));
    assert_eq!(cas(None, "c").await, (false, Some("b".into()), 2));
    assert_eq!(cas(Some("b"), "d").await, (true, None, 3));
    assert_eq!(member.get("k".into(), Reads::Local).await.unwrap().value, Some("d".into()));

    assert!(!member.view().await.unwrap().sentinel);
    member.put(SENTINEL.into(), "v".into()).await.unwrap();
    assert!(member.view().await.unwrap().sentinel);
}

#[tokio::test]
async fn a_write_that_was_sent_is_unknown_and_one_that_was_not_is_refused() {
    let server = Server::start(&[], None).await;
    let member = server.member(None).await;
    server.container.pause().await.unwrap();
    assert_eq!(member.put("k/sent".into(), "v".into()).await.unwrap_err().outcome, Outcome::Unknown);
    // An unanswered question drops the connection.
    member.view().await.unwrap_err();
    assert_eq!(member.put("k/unsent".into(), "v".into()).await.unwrap_err().outcome, Outcome::Refused);

    server.container.unpause().await.unwrap();
    member.view().await.unwrap();
    assert_eq!(member.get("k/unsent".into(), Reads::Consensus).await.unwrap().value, None);
}

#[tokio::test]
async fn an_oversized_write_is_refused_and_absent() {
    let server = Server::start(&["--max-request-bytes=1024"], None).await;
    let member = server.member(None).await;
    let failure = member.put("k".into(), vec![b'x'; 2048]).await.unwrap_err();
    assert_eq!(
        (failure.outcome, failure.cause.as_str()),
        (Outcome::Refused, "etcdserver: request is too large")
    );
    assert_eq!(member.get("k".into(), Reads::Consensus).await.unwrap().value, None);
}

#[tokio::test]
async fn a_full_store_leaves_the_outcome_unknown_and_shows_its_alarm() {
    let server = Server::start(&["--quota-backend-bytes=1"], None).await;
    let member = server.member(None).await;
    assert_eq!(member.put("k".into(), "v".into()).await.unwrap_err().outcome, Outcome::Unknown);
    assert!(member.view().await.unwrap().alarms.concat().contains("NOSPACE"));
}

#[tokio::test]
async fn a_password_is_used_once_authentication_is_turned_on() {
    let server = Server::start(&["--bcrypt-cost=4"], None).await;
    let member = server.member(Some("right")).await;
    member.put("before".into(), "v".into()).await.unwrap();
    server.etcdctl(&["user", "add", "root:right"]).await;
    server.etcdctl(&["auth", "enable"]).await;

    assert_eq!(member.put("between".into(), "v".into()).await.unwrap_err().outcome, Outcome::Refused);
    assert!(member.view().await.unwrap().serving);
    assert_eq!(member.get("between".into(), Reads::Consensus).await.unwrap().value, None);
    member.put("after".into(), "v".into()).await.unwrap();

    let stranger = client(StoreKind::Etcd)(server.route.clone(), Some(("root".into(), "wrong".into())));
    assert!(stranger.view().await.unwrap_err().contains("authentication failed"));
}

#[tokio::test]
async fn a_member_that_cannot_log_anyone_in_for_lack_of_a_quorum_is_alive_and_not_serving() {
    let server = Server::start(&["--bcrypt-cost=4"], None).await;
    server.etcdctl(&["user", "add", "root:right"]).await;
    server.etcdctl(&["auth", "enable"]).await;
    let member = server.member(Some("right")).await;
    let id = member.view().await.unwrap().id;
    // A second voter that never starts.
    server.etcdctl(&["--user=root:right", "member", "add", "absent", "--peer-urls=http://127.0.0.1:1"]).await;

    server.container.pause().await.unwrap();
    member.view().await.unwrap_err();
    member.view().await.unwrap_err();
    server.container.unpause().await.unwrap();
    let view = member.view().await.unwrap();
    assert_eq!((&view.id, view.serving), (&id, false));
    assert_eq!(server.member(Some("right")).await.view().await.unwrap().id, id, "also to a new client");
}

#[rstest::rstest]
#[tokio::test]
async fn a_learner_answers_as_one(#[values(None, Some("right"))] password: Option<&str>) {
    let server = Server::start(&["--bcrypt-cost=4"], None).await;
    server.etcdctl(&["member", "add", "second", "--learner", "--peer-urls=http://localhost:2382"]).await;
    if password.is_some() {
        server.etcdctl(&["user", "add", "root:right"]).await;
        server.etcdctl(&["auth", "enable"]).await;
    }
    let learner = [
        "/usr/local/bin/etcd",
        "--name=second",
        "--data-dir=/tmp/second",
        "--initial-cluster-state=existing",
        "--initial-cluster=default=http://localhost:2380,second=http://localhost:2382",
        "--initial-advertise-peer-urls=http://localhost:2382",
        "--listen-peer-urls=http://localhost:2382",
        "--advertise-client-urls=http://localhost:2381",
        "--listen-client-urls=http://0.0.0.0:2381",
    ];
    let serving = CmdWaitFor::message_on_stderr("serving client traffic");
    let _running =
        server.container.exec(ExecCommand::new(learner).with_cmd_ready_condition(serving)).await.unwrap();

    let mut route = server.route.clone();
    route.address.set_port(server.container.get_host_port_ipv4(2381).await.unwrap());
    let view =
        client(StoreKind::Etcd)(route, password.map(|it| ("root".into(), it.into()))).view().await.unwrap();
    assert!(view.is_learner() && !view.serving, "{view:?}");
    assert_eq!(server.member(password).await.view().await.unwrap().learners, [view.id]);
}

#[tokio::test]
async fn tls_checks_both_sides() {
    let ours = crate::install::certificates(&["one.store".to_owned()]).unwrap();
    let theirs = crate::install::certificates(&["one.store".to_owned()]).unwrap();
    let flags = [
        "--client-cert-auth",
        "--trusted-ca-file=/tmp/ca.crt",
        "--cert-file=/tmp/tls.crt",
        "--key-file=/tmp/tls.key",
    ];
    let server = Server::start(&flags, Some(&ours)).await;
    let pem = |set: &Value, key: &str| set[key].as_str().unwrap().as_bytes().to_vec();
    let view = async |name: &str, authority: &Value, identity: Option<&Value>| {
        let identity = identity.map(|set| (pem(set, "client.crt"), pem(set, "client.key")));
        let material = TlsMaterial { server_name: name.into(), ca: pem(authority, "ca.crt"), identity };
        client(StoreKind::Etcd)(
            Route { tls: Some(Tls::new(&material).unwrap()), ..server.route.clone() },
            None,
        )
        .view()
        .await
    };
    assert!(view("{pod}.store", &ours, Some(&ours)).await.unwrap().serving);
    assert!(view("other.store", &ours, Some(&ours)).await.unwrap_err().contains("not valid for name"));
    assert!(
        view("{pod}.store", &theirs, Some(&ours)).await.unwrap_err().contains("invalid peer certificate")
    );
    view("{pod}.store", &ours, None).await.unwrap_err();

    // Through a Service, only a name that depends on the pod goes unchecked.
    let connects = async |name: &str, authority: &Value| {
        let identity = Some((pem(&ours, "client.crt"), pem(&ours, "client.key")));
        let material = TlsMaterial { server_name: name.into(), ca: pem(authority, "ca.crt"), identity };
        let tls = Some(Tls::new(&material).unwrap().for_any_member());
        Route { tls, pod: "service".into(), ..server.route.clone() }.open("h2").await.is_ok()
    };
    assert!(connects("{pod}.store", &ours).await);
    assert!(!connects("{pod}.store", &theirs).await && !connects("other.store", &ours).await);
}
