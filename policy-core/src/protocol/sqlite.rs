//! SQLite result codes. The unit of retry is a whole transaction.

use crate::{Observation, Signal};

const BUSY: i32 = 5;
const LOCKED: i32 = 6;
const READ_ONLY: i32 = 8;
const CONSTRAINT: i32 = 19;
const PRIMARY_KEY: i32 = 1_555;
const UNIQUE: i32 = 2_067;

/// Classifies an extended result code from any statement.
///
/// Outside a transaction, `OR FAIL` and `RAISE(FAIL)` keep the rows that came before a broken
/// constraint, and the code is the same. So the outcome is unknown here.
///
/// ```
/// use policy_core::Signal;
/// use policy_core::protocol::sqlite::{observe, observe_atomic};
///
/// assert_eq!(observe(517).signal(), Signal::RolledBack);
/// assert_eq!(observe(2_067).signal(), Signal::Unrecognised);
/// assert_eq!(observe_atomic(2_067).signal(), Signal::PreconditionFailed);
/// ```
pub fn observe(code: i32) -> Observation {
    if code & 0xFF == CONSTRAINT { Signal::Unrecognised.into() } else { observe_atomic(code) }
}

/// Classifies a code from work that an error undoes whole: a transaction that is then rolled back,
/// or one statement that never resolves a conflict with `FAIL`. An I/O error can follow a commit,
/// so the outcome is still unknown.
pub fn observe_atomic(code: i32) -> Observation {
    Observation::new(match (code, code & 0xFF) {
        (PRIMARY_KEY | UNIQUE, _) => Signal::PreconditionFailed,
        (_, BUSY | LOCKED) => Signal::RolledBack,
        (_, CONSTRAINT) => Signal::Rejected,
        (_, READ_ONLY) => Signal::Denied,
        _ => Signal::Unrecognised,
    })
}
