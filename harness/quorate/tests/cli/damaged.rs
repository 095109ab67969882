//! A real record of `smoke` that passes, edited to tell of a store that refuses or loses writes.

use quorate_evidence::{Event, Op, Outcome, Purpose, Record, Writer};

use super::*;

/// Writes an edited copy of the record to `dir/name`, and gives what `check` says of it into `dir/name.out`.
fn check(dir: &Path, name: &str, edit: impl FnOnce(&mut Record)) -> (i32, String) {
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/../judge/tests/records/format-2");
    let mut record = Record::read(Path::new(source)).unwrap();
    edit(&mut record);
    let mut writer = Writer::create(&dir.join(name).join("smoke"), &record.header).unwrap();
    record.history.iter().for_each(|op| writer.operation(op).unwrap());
    for mut stamped in record.events {
        if let Event::Copy(copy) = &mut stamped.event {
            let data = &record.copies[&copy.pod.uid];
            copy.keys = data.len() as u64;
            writer.copy(&copy.pod.uid, data).unwrap();
        }
        writer.event(&stamped).unwrap();
    }
    drop(writer);
    quorate(dir, &["check", name, "--out", &format!("{name}.out")])
}

fn lose(count: usize) -> impl FnOnce(&mut Record) {
    move |record| {
        let writes =
            record.history.iter().filter(|op| op.is_acknowledged_write() && op.purpose == Purpose::Probe);
        for write in writes.rev().take(count) {
            record.copies.values_mut().for_each(|data| drop(data.remove(&write.key)));
        }
    }
}

#[test]
fn a_store_that_takes_one_write_in_four_seconds_fails() {
    let dir = tempfile::tempdir().unwrap();
    assert_eq!(check(dir.path(), "sound", |_| {}).0, 0);
    let (code, said) = check(dir.path(), "refusing", |record| {
        let mut last = 0;
        for write in record.history.iter_mut().filter(|op| op.op == Op::Put && op.purpose == Purpose::Probe) {
            if write.start_ns > last + 4_000_000_000 {
                last = write.start_ns;
            } else {
                (write.outcome, write.revision) = (Outcome::Refused, None);
                record.copies.values_mut().for_each(|data| drop(data.remove(&write.key)));
            }
        }
    });
    assert!(code == 1 && said.contains("fail    responsive") && said.contains("pass    available"), "{said}");
}

#[test]
fn one_lost_write_does_not_hide_the_loss_of_all() {
    let dir = tempfile::tempdir().unwrap();
    assert!(matches!(check(dir.path(), "one", lose(1)), (1, said) if said.contains("[1 write, 3 members]")));
    check(dir.path(), "all", lose(usize::MAX));
    let known =
        "version: 1\nknown: [{scenario: smoke, fails: [durable], reason: The last write can be lost.}]";
    fs::write(dir.path().join("known.yaml"), known).unwrap();
    let compare = |args: &[&str]| quorate(dir.path(), &[&["compare"], args].concat());

    for options in [&[][..], &["--known", "known.yaml"]] {
        let (code, said) = compare(&[&["one.out", "all.out"], options].concat());
        assert!(
            code == 1 && said.contains("worse      smoke/durable: fail [1 write, 3 members] -> fail ["),
            "{said}"
        );
        assert_eq!(compare(&[&["all.out", "one.out"], options].concat()).0, 0);
    }

    // A summary from before failures had sizes gets them from the records beside it.
    let mut sizeless = summary(&dir.path().join("one.out"));
    let checks = sizeless["runs"][0]["checks"].as_array_mut().unwrap();
    checks.iter_mut().for_each(|check| drop(check.as_object_mut().unwrap().remove("size")));
    fs::write(dir.path().join("one/summary.json"), sizeless.to_string()).unwrap();
    assert_eq!(compare(&["one", "all.out"]).0, 1);
    assert!(compare(&["one/summary.json", "all.out"]).1.contains("may have become worse"));
}
