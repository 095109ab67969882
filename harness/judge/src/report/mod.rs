//! Views of a record and its verdicts.

mod causes;
mod comparison;
mod html;
mod junit;
mod markdown;
mod narrate;
mod text;

pub use comparison::{comparison_junit, comparison_markdown, comparison_text};
pub use html::{Exhibit, LogLine, html};
pub use junit::junit;
pub use markdown::markdown;
pub use narrate::{Narrator, narrate};
pub(crate) use narrate::{arithmetic, expansion, loss, mode, size};
pub use quorate_evidence::input::printable;
pub use text::{rates, run_text, totals};
