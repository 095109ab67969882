//! The second day: the controls of its checks, and what the specimen has no defect for.

use quorate_judge::Verdict;

use crate::lab::{Lab, output};

#[test]
#[ignore = "in ci/groups"]
fn the_controls_of_its_checks_pass_five_times_out_of_five() {
    let lab = Lab::new();
    let runs = lab
        .run("controls", &["backup-restore", "defragment", "--repeat", "5"])
        .expect(0, "10 passed")
        .summary()
        .runs;
    let passes = |name: &str| {
        runs.iter()
            .flat_map(|run| &run.checks)
            .filter(|it| it.name == name && it.verdict == Verdict::Pass)
            .count()
    };
    assert_eq!(["restored", "updates", "atomic", "watches", "leases"].map(passes), [5, 10, 10, 10, 10]);
}

#[test]
#[ignore = "in ci/groups"]
fn certificates_are_renewed_and_a_member_that_keeps_its_old_one_fails() {
    let lab = Lab::new();
    let args = ["--set", "tls=true", "--keep", "--operator"];
    lab.run(
        "sound",
        &[&["renew-certificates", "rotate-authority"], &args[..], &["etcd-statefulset"]].concat(),
    )
    .expect(0, "2 passed");

    // A kubelet never updates a file that is mounted by itself.
    let mount = |file| format!("              - {{name: tls, mountPath: /tls/{file}, subPath: {file}}}\n");
    let whole = "              - {$when: values.tls, name: tls, mountPath: /tls}\n";
    let profile =
        lab.edited_profile("sub-paths", &[(whole, &["ca.crt", "tls.crt", "tls.key"].map(mount).concat())]);
    let run = lab.run("stale", &[&["renew-certificates"], &args[..], &[&profile]].concat());
    assert_eq!(run.expect(1, "still served its old certificate").with(Verdict::Fail), ["reconciles"]);
}

#[test]
#[ignore = "in ci/groups"]
fn an_upgrade_reaches_every_member_and_one_that_is_ignored_or_eager_fails() {
    let (lab, image) = (Lab::new(), "quorate.local/etcd:v3.4.16");
    let pack = r#"install -D "$ETCD_3_4" "$1/usr/local/bin/etcd" &&
        tar -chP $(ldd "$ETCD_3_4" | grep -o ' /[^ ]*\|/lib[^ ]*ld-[^ ]*' | grep -v tools/) -C "$1" usr/local | docker import - "$2""#;
    output("sh", &["-c", pack, "sh", lab.dir.path().join("image").to_str().unwrap(), image]);
    let run = |scenario: &str, defect: &str| {
        let sets = [
            format!("etcd-image={image}"),
            "next-etcd-image=builtin:etcd".into(),
            format!("defect={defect}"),
        ];
        let sets = sets.iter().flat_map(|set| ["--set", set]);
        lab.run(
            &format!("{scenario}-{defect}"),
            &Vec::from_iter([scenario, "--keep"].into_iter().chain(sets)),
        )
    };
    let sound = run("stalled-upgrade", "none").expect(0, "1 passed");
    assert_eq!(sound.report().environment.versions["store"], "etcd 3.5.16");
    run("stalled-upgrade", "eager-rollout").expect(1, "the operator removed the healthy voter");
    run("upgrade-store", "ignored-rollout").expect(1, "still ran etcd 3.4.16");
}
