//! Writing a record, and reading it back whole, cut short or damaged.

use std::fs;

use quorate_evidence::{
    Check, Data, Ending, Event, FORMAT, FinalCopy, Header, Operation, Planned, PodRef, Record, Stamped,
    Writer,
};
use tempfile::TempDir;

const EVENTS: &str = "events.jsonl";
const HISTORY: &str = "history.jsonl";
const COPY: &str = "copies/uid-1.jsonl";

fn record() -> Record {
    let mut header = Header::new("smoke", "specimen", 3);
    header.seed = u64::MAX;
    header.checks = vec![Planned { check: Check::DrainEnds, waived: Some("a reason".into()) }];
    let mut record = Record::new(header);
    let data = Data::from([("a".into(), "1".into()), ("b\n".into(), "\"é\0".into())]);
    for (key, value) in &data {
        let mut put = Operation::default();
        (put.key, put.value) = (key.clone(), Some(value.clone()));
        record.history.push(put);
    }
    let pod = PodRef { name: "store-0".into(), uid: "uid-1".into() };
    record.copies.insert(pod.uid.clone(), data);
    let events = [
        Event::Heartbeat,
        Event::HarnessError("two\nlines, é".into()),
        Event::Copy(FinalCopy { pod, view: None, keys: 2, error: None, found: None }),
        Event::Ended { how: Ending::Interrupted("SIGINT".into()), operations: 2 },
    ];
    record.events = events.into_iter().zip(1..).map(|(event, at_ns)| Stamped { at_ns, event }).collect();
    record
}

fn written() -> TempDir {
    let (dir, record) = (TempDir::new().expect("a folder"), record());
    let mut writer = Writer::create(dir.path(), &record.header).expect("a new record");
    record.history.iter().for_each(|operation| writer.operation(operation).expect("an operation"));
    record.copies.iter().for_each(|(uid, data)| writer.copy(uid, data).expect("a copy"));
    record.events.iter().for_each(|event| writer.event(event).expect("an event"));
    dir
}

fn edit(dir: &TempDir, file: &str, change: impl Fn(&str) -> String) {
    let path = dir.path().join(file);
    fs::write(&path, change(&fs::read_to_string(&path).expect("the file"))).expect("the edit");
}

#[track_caller]
fn refused(file: &str, change: impl Fn(&str) -> String, message: &str) {
    let dir = written();
    edit(&dir, file, change);
    let error = Record::read(dir.path()).expect_err("the damage is noticed").to_string();
    assert!(error.starts_with(&format!("{}{message}", dir.path().join(file).display())), "{error}");
}

#[test]
fn a_record_reads_back_as_it_was_written() {
    assert_eq!(Record::read(written().path()).unwrap(), record());
}

#[test]
fn events_cut_at_any_byte_give_the_whole_lines_before_it() {
    let dir = written();
    let bytes = fs::read(dir.path().join(EVENTS)).unwrap();
    for cut in 0..bytes.len() {
        fs::write(dir.path().join(EVENTS), &bytes[..cut]).unwrap();
        let whole = bytes[..=cut].iter().filter(|byte| **byte == b'\n').count();
        assert_eq!(Record::read(dir.path()).unwrap().events, record().events[..whole], "cut at {cut}");
    }
}

#[test]
fn a_damaged_line_is_named() {
    refused(EVENTS, |text| text.replace("trouble", "trubble"), ":2: unknown variant `trubble`");
    refused(HISTORY, |text| text.replacen('}', "", 1), ":1: ");
    refused(COPY, |text| text.replace("\"1\"", "1"), ":1: invalid type");
    refused("run.json", |text| text.replace("\"smoke\"", "3"), ":3: invalid type");
}

#[test]
fn time_that_runs_backwards_is_named_by_its_line_in_the_file() {
    refused(
        EVENTS,
        |text| format!("\n{}", text.replace("\"at_ns\":3", "\"at_ns\":0")),
        ":4: time runs backwards",
    );
}

#[test]
fn a_finished_record_that_lacks_a_line_is_refused() {
    for file in [HISTORY, COPY] {
        let message = ": holds 1 lines, but the run wrote 2";
        refused(file, |text| text.split_inclusive('\n').skip(1).collect(), message);
        refused(file, |text| text[..text.len() - 3].to_owned(), message);
    }
}

#[test]
fn a_missing_file_is_named() {
    for file in ["run.json", EVENTS, HISTORY, COPY] {
        let dir = written();
        fs::remove_file(dir.path().join(file)).unwrap();
        assert!(Record::read(dir.path()).unwrap_err().to_string().contains(file));
    }
}

#[test]
fn a_newer_format_is_refused_whatever_else_it_holds() {
    refused(
        "run.json",
        |_| format!("{{\"format\": {}}}", FORMAT + 1),
        &format!(": format {} is not", FORMAT + 1),
    );
}

#[test]
fn byte_order_marks_and_crlf_change_nothing() {
    let dir = written();
    for file in ["run.json", EVENTS, HISTORY, COPY] {
        edit(&dir, file, |text| format!("\u{feff}{}\r\n", text.replace('\n', "\r\n")));
    }
    assert_eq!(Record::read(dir.path()).unwrap(), record());
}

#[test]
fn a_uid_cannot_lead_out_of_the_folder() {
    for uid in ["../history", "a/b", ""] {
        refused(EVENTS, |text| text.replace("uid-1", uid), ":3: not a pod's UID");
        let dir = TempDir::new().unwrap();
        assert!(Writer::create(dir.path(), &record().header).unwrap().copy(uid, &Data::new()).is_err());
    }
}

#[test]
fn after_a_failed_write_nothing_more_is_written() {
    let dir = TempDir::new().unwrap();
    let mut writer = Writer::create(dir.path(), &record().header).unwrap();
    fs::remove_dir(dir.path().join("copies")).unwrap();
    assert!(writer.copy("uid-1", &Data::new()).is_err());
    assert!(writer.event(&record().events[0]).is_err() && writer.failure().is_some());
    assert_eq!(Record::read(dir.path()).unwrap().events, []);
}

#[test]
fn a_record_is_never_written_over() {
    let dir = written();
    assert!(Writer::create(dir.path(), &record().header).is_err());
    assert_eq!(Record::read(dir.path()).unwrap(), record());
}
