//! The crate's one error: a place, a cause, and what to do about it.

use std::fmt::{self, Write};

use miette::{
    Diagnostic, LabeledSpan, MietteError, MietteSpanContents, SourceCode, SourceSpan, SpanContents,
};

/// Opens a suggestion.
pub(crate) const GUESS: &str = " (did you mean ";

/// Why a file or an argument was refused.
///
/// `Display` gives one complete line, ``FILE:LINE:COLUMN: cause (did you mean `x`?)``. As a
/// [`Diagnostic`] it adds the help and the offending line, unless the file may hold a secret.
#[derive(Debug, Clone)]
pub struct Error(Box<Inner>);

#[derive(Debug, Clone, Default)]
struct Inner {
    place: String,
    cause: String,
    suggestion: Option<String>,
    help: Option<String>,
    snippet: Option<Snippet>,
}

impl Error {
    /// `place` is a file or an argument, or empty where the cause says it all.
    pub(crate) fn new(place: impl fmt::Display, cause: impl Into<String>) -> Self {
        Self(Box::new(Inner { place: place.to_string(), cause: cause.into(), ..Inner::default() }))
    }

    /// Advice that does not fit on the error's one line.
    pub fn help_text(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    pub(crate) fn with_help(mut self, help: impl Into<Option<String>>) -> Self {
        self.0.help = help.into();
        self
    }

    pub(crate) fn with_suggestion(mut self, suggestion: Option<String>) -> Self {
        self.0.suggestion = suggestion;
        self
    }

    /// Suggests the option nearest to `word`, and lists them all in the help.
    pub(crate) fn among(self, word: &str, options: &[impl AsRef<str>]) -> Self {
        self.with_suggestion(nearest(word, options)).with_help(one_of(options))
    }

    /// Shows one line of `text`; `line` and `column` count from 1.
    pub(crate) fn with_snippet(mut self, name: &str, text: &str, line: usize, column: usize) -> Self {
        let line = line.saturating_sub(1);
        self.0.snippet = text.lines().nth(line).filter(|text| text.len() <= 400).map(|text| {
            let text: String = text.chars().map(|c| if c.is_control() { ' ' } else { c }).collect();
            let start = text.char_indices().nth(column.saturating_sub(1)).map_or(text.len(), |(at, _)| at);
            let rest = &text[start..];
            let length = rest.find([' ', ',', ':', '}', ']']).unwrap_or(rest.len());
            Snippet { name: name.to_owned(), span: (start, length).into(), text, line }
        });
        self
    }

    /// Blames `flag` for an error about values that it gave, though they were read as if by `--set`.
    pub(crate) fn about_flag(mut self, flag: &str) -> Self {
        match self.0.place.strip_prefix("--set") {
            Some(key) => self.0.place = format!("{flag}{key}"),
            None if self.0.place.is_empty() => flag.clone_into(&mut self.0.place),
            None => return self.noting(&format!("with the values of `{flag}`")),
        }
        self
    }

    /// Adds to the cause what the file itself cannot show, such as the values in force.
    pub(crate) fn noting(mut self, note: &str) -> Self {
        self.0.cause = format!("{}, {note}", self.0.cause);
        self
    }

    /// Removes every one of `secrets`, which a template may have put anywhere.
    pub(crate) fn redact(mut self, secrets: &[String]) -> Self {
        let inner = &mut *self.0;
        let letters = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        for secret in secrets {
            // A scalar's guess is its input tidied up, which gives a secret away just as well.
            if let Some((cause, guess)) = inner.cause.rsplit_once(GUESS)
                && letters(guess).contains(&letters(secret))
            {
                inner.cause = cause.to_owned();
            }
            inner.cause = inner.cause.replace(secret, "***");
            inner.place = inner.place.replace(secret, "***");
            inner.help = inner.help.take().map(|help| help.replace(secret, "***"));
            inner.suggestion.take_if(|suggestion| suggestion.contains(secret));
            inner.snippet.take_if(|snippet| snippet.text.contains(secret));
        }
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.0.place.is_empty() {
            write!(f, "{}: ", OneLine(&self.0.place))?;
        }
        write!(f, "{}", OneLine(&self.0.cause))?;
        match &self.0.suggestion {
            Some(suggestion) => write!(f, "{GUESS}`{}`?)", OneLine(suggestion)),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Error {}

impl Diagnostic for Error {
    fn help(&self) -> Option<Box<dyn fmt::Display + '_>> {
        Some(Box::new(self.help_text()?))
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(self.0.snippet.as_ref()?)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        let label = LabeledSpan::new_primary_with_span(None, self.0.snippet.as_ref()?.span);
        Some(Box::new(std::iter::once(label)))
    }
}

/// Quoted input must not break the line, steer the terminal or fill the screen.
struct OneLine<'a>(&'a str);

impl fmt::Display for OneLine<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut chars = self.0.chars();
        for c in chars.by_ref().take(1000) {
            if c.is_control() { write!(f, "{}", c.escape_default())? } else { f.write_char(c)? }
        }
        if chars.next().is_some() { f.write_str("...") } else { Ok(()) }
    }
}

/// The offending line alone: its neighbours were never looked at, and may hold anything.
#[derive(Debug, Clone)]
struct Snippet {
    name: String,
    text: String,
    line: usize,
    span: SourceSpan,
}

impl SourceCode for Snippet {
    fn read_span<'a>(
        &'a self,
        _: &SourceSpan,
        _: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let (bytes, whole) = (self.text.as_bytes(), (0, self.text.len()).into());
        let column = self.span.offset();
        Ok(Box::new(MietteSpanContents::new_named(self.name.clone(), bytes, whole, self.line, column, 1)))
    }
}

/// The option that `word` is most likely a slip for, if any is close.
pub(crate) fn nearest(word: &str, options: &[impl AsRef<str>]) -> Option<String> {
    if word.len() > 100 {
        return None;
    }
    let word = word.to_lowercase();
    let scored = options.iter().map(AsRef::as_ref).filter_map(|option| {
        let lower = option.to_lowercase();
        let distance = strsim::damerau_levenshtein(&word, &lower);
        let close = distance <= (word.len().max(lower.len()) / 3).clamp(1, 3);
        let part = word.len().min(lower.len()) >= 3 && (lower.contains(&word) || word.contains(&lower));
        (close || part).then_some((distance, option))
    });
    scored.min_by_key(|(distance, _)| *distance).map(|(_, option)| option.to_owned())
}

/// Help that lists `options`.
pub(crate) fn one_of(options: &[impl AsRef<str>]) -> Option<String> {
    let options: Vec<_> = options.iter().map(|option| format!("`{}`", option.as_ref())).collect();
    (!options.is_empty()).then(|| format!("expected one of {}", options.join(", ")))
}
