//! SQLite result codes. The unit of retry is a whole transaction.

use crate::{Observation, Signal};

const BUSY: i32 = 5;
const LOCKED: i32 = 6;
const READ_ONLY: i32 = 8;
const CONSTRAINT: i32 = 19;
const PRIMARY_KEY: i32 = 1_555;
const UNIQUE: i32 = 2_067;

/// Classifies an extended result code. An I/O error can follow a commit, so it leaves doubt.
///
/// ```
/// use policy_core::Signal;
/// use policy_core::protocol::sqlite::observe;
///
/// assert_eq!(observe(517).signal(), Signal::RolledBack);
/// assert_eq!(observe(2_067).signal(), Signal::PreconditionFailed);
/// assert_eq!(observe(1_034).signal(), Signal::Unrecognised);
/// ```
pub fn observe(code: i32) -> Observation {
    Observation::new(match (code, code & 0xFF) {
        (PRIMARY_KEY | UNIQUE, _) => Signal::PreconditionFailed,
        (_, BUSY | LOCKED) => Signal::RolledBack,
        (_, CONSTRAINT) => Signal::Rejected,
        (_, READ_ONLY) => Signal::Denied,
        _ => Signal::Unrecognised,
    })
}
