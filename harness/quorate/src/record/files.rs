//! A record's files as text: appending to its logs, and masking all of them once every secret is known.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::Path;

use quorate_evidence::input::files_below;
use quorate_evidence::{COPIES_FOLDER, EVENTS_FILE, HEADER_FILE, HISTORY_FILE, Header, Operation, Stamped};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::util::secrets::{mask, masked, may_be_in};

pub struct TextFile(File);

impl TextFile {
    pub(super) fn open(dir: &Path, name: &str) -> io::Result<Self> {
        let path = dir.join(&*mask(name));
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        File::options().create(true).append(true).open(path).map(Self)
    }

    /// Takes whole lines, or a secret could be split between two calls.
    pub fn append(&mut self, lines: &str) -> io::Result<()> {
        self.0.write_all(mask(lines).as_bytes())
    }

    pub fn size(&self) -> io::Result<u64> {
        Ok(self.0.metadata()?.len())
    }
}

/// An operator can print a secret, or put it in a label, before it stores it in a Secret.
pub(super) fn mask_again(dir: &Path) -> io::Result<()> {
    for file in files_below(dir, |_| true).map_err(|(_, cause)| cause)? {
        match file.strip_prefix(dir).unwrap_or(&file) {
            name if name == HEADER_FILE => {
                let header: Header = serde_json::from_slice(&fs::read(&file)?)?;
                let again = masked(header.clone());
                if again != header {
                    replace(&file, [Ok(serde_json::to_string_pretty(&again)?)].into_iter())?;
                }
            }
            name if name == EVENTS_FILE => mask_lines(&file, mask_json::<Stamped>)?,
            name if name == HISTORY_FILE => mask_lines(&file, mask_json::<Operation>)?,
            name if name.starts_with(COPIES_FOLDER) => mask_lines(&file, mask_json::<(String, String)>)?,
            _ => mask_lines(&file, |line| mask(line).into_owned())?,
        }
    }
    Ok(())
}

fn mask_json<T: Serialize + DeserializeOwned>(line: &str) -> String {
    let again = serde_json::from_str::<T>(line).and_then(|item| serde_json::to_string(&masked(item)));
    again.unwrap_or_else(|_| mask(line).into_owned())
}

fn mask_lines(file: &Path, masked: fn(&str) -> String) -> io::Result<()> {
    let lines = || File::open(file).map(|file| BufReader::new(file).lines());
    let again = |line: &String| may_be_in(line).then(|| masked(line)).filter(|again| again != line);
    if lines()?.map_while(Result::ok).any(|line| again(&line).is_some()) {
        replace(file, lines()?.map(|line| line.map(|line| again(&line).unwrap_or(line))))?;
    }
    Ok(())
}

fn replace(file: &Path, mut lines: impl Iterator<Item = io::Result<String>>) -> io::Result<()> {
    let mut new = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(file))?;
    new.as_file().set_permissions(fs::metadata(file)?.permissions())?;
    let mut writer = BufWriter::new(&mut new);
    lines.try_for_each(|line| writeln!(writer, "{}", line?))?;
    writer.flush()?;
    drop(writer);
    Ok(new.persist(file).map(drop)?)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use quorate_evidence::{Ending, Event, Record};

    use super::*;
    use crate::record::Recorder;

    #[test]
    fn a_secret_that_is_learnt_late_is_taken_out_of_every_file() {
        let (dir, mut header) = (tempfile::tempdir().unwrap(), Header::new("smoke", "mine", 3));
        header.rerun = "quorate run --set a=LearntLate".into();
        let recorder = Recorder::create(dir.path(), &header, Arc::new(|_| {})).unwrap();
        recorder.event(Event::NodeGone("LearntLate".into()));
        recorder.text_file("logs/pod/etcd-0.log").unwrap().append("with LearntLate\n").unwrap();
        crate::util::secrets::add("LearntLate");
        assert_eq!(recorder.end(Ending::Finished), None);

        let record = Record::read(dir.path()).unwrap();
        assert_eq!(record.header.rerun, "quorate run --set a=[secret]");
        assert_eq!(record.events[0].event, Event::NodeGone("[secret]".into()));
        assert_eq!(fs::read_to_string(dir.path().join("logs/pod/etcd-0.log")).unwrap(), "with [secret]\n");
    }
}
