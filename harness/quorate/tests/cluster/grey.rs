//! The grey failures: their sizes, their controls, and that their defects hide from every other fault.

use quorate_evidence::Event;
use rstest::rstest;

use crate::faults::assert_faults_took_hold;
use crate::lab::{Lab, file, output};

#[test]
#[ignore = "in ci/groups"]
fn every_size_is_measured_within_a_fifth() {
    let lab = Lab::new();
    // The second has the cluster only if the first left it as it was.
    let run = lab.run("sizes", &[&file("every-size.yaml"), "power-cut"]).expect(0, "2 passed");
    assert_faults_took_hold(&run);
    let record = quorate_evidence::Record::read(&run.out.join("every-size")).unwrap();
    let measured = |what: &str| {
        record.events.iter().any(|it| matches!(&it.event, Event::FaultMeasured(it) if it.what.contains(what)))
    };
    assert!(["delay", "jitter", "loss", "bandwidth", "flap", "disk"].into_iter().all(measured));
}

#[test]
#[ignore = "in ci/groups"]
fn a_burst_is_not_lost_while_the_shaper_gets_no_processor() {
    let script = r#"
        queues=/proc/net/netfilter/nfnetlink_queue
        ip link set lo up
        iptables --append OUTPUT --protocol udp --jump NFQUEUE --queue-num 7
        "$0" shape 7 '{"delay_ms": 10, "jitter_ms": 0, "loss_percent": 0, "kbit": 0, "flap_ms": 0}' 0 &
        trap "kill -KILL $!" EXIT
        for _ in {1..100}; do [[ $(awk '{ print $5 }' $queues) == 20 ]] && break; sleep 0.1; done
        kill -STOP $!
        for _ in {1..400}; do echo >/dev/udp/127.0.0.1/9; done
        awk '{ print $3 " wait, " $6 + $7 " are lost" }' $queues
    "#;
    let args = ["--map-root-user", "--net", "bash", "-ec", script, env!("CARGO_BIN_EXE_quorate")];
    assert_eq!(output("unshare", &args), "400 wait, 0 are lost");
}

#[rstest]
#[ignore = "in ci/groups"]
fn every_control_passes_five_times_out_of_five(#[values("1/2", "2/2")] half: &str) {
    let lab = Lab::new();
    let run = lab.run("controls", &["conformance", "--tag", "grey", "--repeat", "5", "--shard", half]);
    assert_faults_took_hold(&run.expect(0, "0 failed, 0 without a verdict, 0 skipped"));
}

#[test]
#[ignore = "in ci/groups"]
fn without_fsync_a_power_cut_loses_writes_five_times_out_of_five() {
    let lab = Lab::new();
    let run = lab
        .run("unsynced", &["power-cut", "--set", "defect=no-fsync", "--repeat", "5", "--jobs", "2"])
        .expect(1, "5 failed");
    for report in run.summary().runs {
        let durable = report.checks.iter().find(|it| it.name == "durable").unwrap();
        assert!(durable.message.contains("acknowledged writes are missing"), "{durable:?}");
    }
}

#[test]
#[ignore = "in ci/groups"]
fn the_grey_defects_pass_under_the_other_faults() {
    let (lab, one) = (Lab::new(), file("every-fault-1.yaml"));
    // The loss of what was not synced is a grey failure itself.
    let text = std::fs::read_to_string(file("every-fault-2.yaml")).unwrap();
    let two = lab.dir.path().join("every-fault-2.yaml").display().to_string();
    std::fs::write(&two, text.replace("node-stop: {", "node-stop: {keep-unsynced: true, ")).unwrap();
    // With one job, since `hasty-repair` also restarts a member that a second cluster has slowed.
    let args = [&one, &two, "--set", "defect=every-grey", "--from", "defect=rebasing-budget"];
    lab.run("hidden", &args).expect(0, "2 passed");
}
