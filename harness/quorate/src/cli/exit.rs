//! Exit codes.

use std::process::ExitCode;

use quorate_judge::Verdict;

pub const HELP: &str = "\
Exit codes:
  0         every check passed; preflight: the drain would complete
  1         a check failed; compare: a regression; preflight: a store would lose its quorum
  2         no verdict: bad input, failed set-up, an inconclusive check, or everything skipped
  3         preflight: the drain would be refused, wait or fail
  64        wrong usage
  128 + N   interrupted by signal N, as in 130 and 143, after writing reports and cleaning up";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Exit(pub u8);

impl Exit {
    pub const PASSED: Self = Self(0);
    pub const FAILED: Self = Self(1);
    pub const NO_VERDICT: Self = Self(2);
    pub const USAGE: Self = Self(64);
}

impl From<Verdict> for Exit {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Pass => Self::PASSED,
            Verdict::Fail => Self::FAILED,
            Verdict::Error | Verdict::Skipped => Self::NO_VERDICT,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit.0)
    }
}
