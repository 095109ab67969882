//! Bytes to text, and text that is safe to show.

use std::io::{self, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

/// A stream of UTF-8 or UTF-16 as UTF-8. Invalid UTF-8 is passed on, since replacing it could make two values equal.
pub fn decoded(mut input: impl Read) -> io::Result<impl Read> {
    let mut head = Vec::new();
    input.by_ref().take(2).read_to_end(&mut head)?;
    // Format 1 promises UTF-16 without a byte order mark, which its first ASCII character gives away.
    let mark: &[u8] = match head[..] {
        [1..=127, 0] => b"\xFF\xFE",
        [0, 1..=127] => b"\xFE\xFF",
        _ => b"",
    };
    let bytes = mark.chain(Cursor::new(head)).chain(input);
    Ok(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes))
}

/// All of a stream of UTF-8, unless it is longer than `mib` MiB.
pub fn read_text(input: impl Read, mib: u64) -> io::Result<String> {
    let mut bytes = Vec::new();
    // Counted while reading, since a pipe has no size to ask for.
    if input.take((mib << 20) + 1).read_to_end(&mut bytes)? as u64 > mib << 20 {
        let cause = format!("the file is larger than {mib} MiB");
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, cause));
    }
    // UTF-16 that was cut within a character ends in U+FFFD.
    String::from_utf8(bytes)
        .ok()
        .filter(|text| !text.ends_with(char::REPLACEMENT_CHARACTER))
        .ok_or_else(|| io::Error::new(io::ErrorKind::InvalidData, "not text in UTF-8 or UTF-16"))
}

/// Text that is safe for a terminal and for XML: whatever either would act on or forbid is spelt out.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\n' | '\t' => safe.push(character),
            '\u{FFFE}' | '\u{FFFF}' => safe.extend(character.escape_unicode()),
            _ if character.is_control() => safe.extend(character.escape_unicode()),
            _ => safe.push(character),
        }
    }
    safe
}
