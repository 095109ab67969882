//! Views of a record and its verdicts.

mod junit;
mod narrate;
mod text;

pub use junit::junit;
pub(crate) use narrate::arithmetic;
pub use narrate::narrate;
pub use text::{printable, run_text, totals};
