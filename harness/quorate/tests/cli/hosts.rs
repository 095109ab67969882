//! Hosts that cannot work, versions of Kubernetes, and proxies.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use super::*;

/// Runs quorate beside a `docker` and a `kind` that only describe themselves.
fn beside(version: &str, info: &str, kind: &str, args: &str) -> (i32, String) {
    let dir = tempfile::tempdir().unwrap();
    let mut whole = serde_json::json!({"ID": "a", "OSType": "linux", "Architecture": std::env::consts::ARCH});
    whole.as_object_mut().unwrap().extend(serde_json::from_str::<serde_json::Map<_, _>>(info).unwrap());
    let docker =
        format!("case $1 in *version) echo '{version}' ;; info) echo '{whole}' ;; *) exit 1 ;; esac");
    for (name, script) in [("docker", docker), ("kind", format!("echo kind {kind} go1"))] {
        // Written by another process: a thread of this one could still hold the file open when it is run.
        shell(dir.path(), &format!("cat >{name} <<'END'\n#!/bin/sh\n{script}\nEND"));
        fs::set_permissions(dir.path().join(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
    shell(dir.path(), &format!("PATH=$PWD:$PATH QUORATE_HOME=$PWD $QUORATE {args}"))
}

#[rstest]
#[case("Podman Engine", "{}", "v0.31.0", "the engine is Podman")]
#[case("Docker", r#"{"OSType": "windows"}"#, "v0.31.0", "switch it to Linux containers")]
#[case(
    "Docker",
    r#"{"SecurityOptions": ["name=rootless"], "CgroupVersion": "1"}"#,
    "v0.31.0",
    "needs cgroup v2"
)]
#[case("Docker", r#"{"Architecture": "s390x"}"#, "v0.31.0", "give --agent-image")]
#[case("Docker", "{}", "v0.20.0", "kind v0.20.0 is older than 0.27")]
fn a_host_that_cannot_work_is_refused_with_the_way_out(
    #[case] version: &str,
    #[case] info: &str,
    #[case] kind: &str,
    #[case] cause: &str,
    #[values("doctor", "run smoke")] command: &str,
) {
    let (code, said) = beside(version, info, kind, command);
    assert!(code == 2 && said.contains(cause), "exit {code}: {said}");
}

#[test]
fn an_engine_of_another_architecture_will_do_with_an_agent_image() {
    let (code, said) =
        beside("Docker", r#"{"Architecture": "s390x"}"#, "v0.31.0", "doctor --agent-image mine");
    assert_eq!(code, 0, "{said}");
}

#[test]
fn each_version_has_its_own_runs_and_clusters() {
    let dir = tempfile::tempdir().unwrap();
    let args = [
        "run",
        "smoke",
        "--kubernetes",
        "1.29,v1.31.4",
        "--kubernetes",
        "1.29",
        "--repeat",
        "2",
        "--out",
        "out",
    ];
    let (_, said) = quorate(dir.path(), &[&args[..], &["--dry-run"]].concat());
    assert!(said.contains("Kubernetes 1.31.4, ") && said.contains("4 runs on 2 new clusters"), "{said}");

    quorate(dir.path(), &args);
    let last = &summary(&dir.path().join("out"))["runs"][3];
    assert!(last["rerun"].as_str().unwrap().ends_with("--kubernetes 1.31.4"), "{last}");
    assert!(dir.path().join("out/smoke.2@1.31.4/run.json").exists());
}

#[rstest]
#[case(&["run", "--kubernetes", "1.28"], "1.29 and later")]
#[case(&["run", "--kubernetes", "1.31", "--node-image", "mine"], "cannot be used with")]
#[case(&["explore", "--kubernetes", "1.31,1.32"], "takes one version")]
fn a_version_that_cannot_be_had_is_a_mistake_of_usage(#[case] args: &[&str], #[case] cause: &str) {
    let (code, said) = quorate(tempfile::tempdir().unwrap().path(), args);
    assert!(code == 64 && said.contains(cause), "exit {code}: {said}");
}

#[rstest]
#[case::through_the_proxy("", "CONNECT 127.0.0.1:")]
#[case::exempt("127.0.0.1", "GET /")]
fn a_live_preflight_takes_the_proxy_unless_its_server_is_exempt(#[case] exempt: &str, #[case] request: &str) {
    let (dir, listener) = (tempfile::tempdir().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
    let address = listener.local_addr().unwrap();
    let first_line = std::thread::spawn(move || BufReader::new(listener.accept().unwrap().0).lines().next());
    let kubeconfig = format!(
        "{{current-context: a, contexts: [{{name: a, context: {{cluster: a, user: a}}}}], users: [{{name: a, user: {{}}}}], \
         clusters: [{{name: a, cluster: {{server: 'http://{address}'}}}}]}}"
    );
    fs::write(dir.path().join("config"), kubeconfig).unwrap();
    let script = format!(
        "KUBECONFIG=config HTTPS_PROXY=http://{address} NO_PROXY={exempt} no_proxy= $QUORATE preflight a"
    );
    let (_, said) = shell(dir.path(), &script);
    // Ends the wait if nothing has connected.
    drop(std::net::TcpStream::connect(address));
    let line = first_line.join().unwrap().unwrap_or_else(|| panic!("{said}")).unwrap();
    assert!(line.starts_with(request), "{line}: {said}");
}
