//! What the search keeps of a state that it has seen.

use std::hash::{BuildHasher, Hash};

use foldhash::quality::FixedState;

pub(super) fn fingerprint(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}
