//! Why a move cannot be made now.

pub(crate) type Impossible = String;

pub(super) const NEEDS_A_SERVICE: &str =
    "this move is for a scenario with a [service] and no [policy], or for a durable call";
pub(super) const NEEDS_A_POLICY: &str = "this move is for a scenario with a [policy]";
