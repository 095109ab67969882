//! A sliding view of a stream. serde_json is several times faster on a slice than on a reader.

use std::io::{self, Read};

use serde_json::Deserializer;
use serde_json::de::SliceRead;
use serde_json::value::RawValue;

use super::{Fault, LIMIT_MIB};

/// How much is kept ahead of the cursor. Few objects are larger, so few are parsed twice.
const AHEAD: usize = 128 << 10;

pub(super) struct Window<'r> {
    source: &'r mut dyn Read,
    buffer: Vec<u8>,
    cursor: usize,
    exhausted: bool,
    /// Line ends that have left the buffer.
    lines: usize,
}

impl<'r> Window<'r> {
    pub fn new(source: &'r mut dyn Read) -> Self {
        Self { source, buffer: Vec::new(), cursor: 0, exhausted: false, lines: 0 }
    }

    pub fn ahead(&self) -> &[u8] {
        &self.buffer[self.cursor..]
    }

    pub fn advance(&mut self, bytes: usize) {
        self.cursor += bytes;
    }

    /// The cursor's line, from 1.
    pub fn line(&self) -> usize {
        // Summing bytes over short runs compiles to vector code.
        let run = |run: &[u8]| usize::from(run.iter().map(|&byte| u8::from(byte == b'\n')).sum::<u8>());
        1 + self.lines + self.buffer[..self.cursor].chunks(128).map(run).sum::<usize>()
    }

    fn fill(&mut self) -> io::Result<()> {
        self.lines = self.line() - 1;
        self.buffer.drain(..self.cursor);
        self.cursor = 0;
        let start = self.buffer.len();
        self.buffer.resize(start + start.max(8 * AHEAD), 0);
        let mut end = start;
        while end < self.buffer.len() && !self.exhausted {
            match self.source.read(&mut self.buffer[end..]) {
                Ok(0) => self.exhausted = true,
                Ok(bytes) => end += bytes,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        self.buffer.truncate(end);
        Ok(())
    }

    /// Moves to the next token and returns its first byte. Joined files have byte order marks in between.
    pub fn peek(&mut self) -> io::Result<Option<u8>> {
        loop {
            if self.ahead().len() < AHEAD && !self.exhausted {
                self.fill()?;
            }
            match self.ahead() {
                [0xef, 0xbb, 0xbf, ..] => self.advance(3),
                [byte, ..] if byte.is_ascii_whitespace() => self.advance(1),
                ahead => return Ok(ahead.first().copied()),
            }
        }
    }

    /// Consumes the next token if it is this one.
    pub fn eat(&mut self, token: u8) -> io::Result<bool> {
        let found = self.peek()? == Some(token);
        self.advance(usize::from(found));
        Ok(found)
    }

    pub fn expect(&mut self, token: u8) -> Result<(), Fault> {
        if self.eat(token)? { Ok(()) } else { Err(self.unexpected(&format!("`{}`", char::from(token)))) }
    }

    pub fn unexpected(&self, wanted: &str) -> Fault {
        match self.ahead() {
            [] => cut_short(),
            _ => Fault::Invalid(format!("line {}: invalid JSON: expected {wanted}", self.line())),
        }
    }

    /// Consumes one JSON value and returns its text.
    pub fn value(&mut self) -> Result<String, Fault> {
        self.peek()?;
        loop {
            let mut parser = Deserializer::from_slice(self.ahead());
            let parsed = <serde::de::IgnoredAny as serde::Deserialize>::deserialize(&mut parser);
            let length = consumed(parser);
            if length as u64 > LIMIT_MIB << 20 {
                let line = self.line();
                return Err(Fault::Invalid(format!("line {line}: an object is larger than {LIMIT_MIB} MiB")));
            }
            // A number or a word that touches the edge may go on beyond it.
            if length >= self.ahead().len() && !self.exhausted {
                self.fill()?;
                continue;
            }
            return match parsed {
                Ok(_) => {
                    let text = String::from_utf8_lossy(&self.ahead()[..length]).into_owned();
                    self.advance(length);
                    Ok(text)
                }
                Err(error) if error.is_eof() => Err(cut_short()),
                Err(error) => {
                    let text = error.to_string();
                    let problem = text.split(" at line ").next().unwrap_or_default();
                    let line = self.line() + error.line().saturating_sub(1);
                    Err(Fault::Invalid(format!("line {line}: invalid JSON: {problem}")))
                }
            };
        }
    }

    /// The whole input, from its first line.
    pub fn into_reader(self) -> impl Read + 'r {
        io::Cursor::new(self.buffer).chain(self.source)
    }
}

/// How many bytes a parser has read.
pub(super) fn consumed(parser: Deserializer<SliceRead<'_>>) -> usize {
    parser.into_iter::<&RawValue>().byte_offset()
}

fn cut_short() -> Fault {
    Fault::Invalid("the JSON ends early; the file was cut short".into())
}
