//! quorate's checks and reports: pure functions of a run's record.
