//! How long a ledger waits for its database, and how much of the user's pool it may hold.

use crate::Span;

/// A busy machine can take this long over anything, however short the lease is.
const SHORTEST_LIMIT: Span = Span::from_secs(2);

/// The pause before a write tries again for a row that another transaction has locked. It holds no
/// connection meanwhile.
pub const LOCK_POLL: Span = Span::from_millis(50);

/// The time limits on a database across a network, which can go silent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimeLimits {
    /// For a free connection.
    pub connection: Span,
    /// For a statement of the ledger's. One that passes it may still commit.
    pub statement: Span,
    /// For a hook or a handler to stay silent in its transaction.
    pub silence: Span,
}

impl TimeLimits {
    /// What a send proved is kept for one lease, so a statement gets a third: its write can meet a
    /// silent connection, and still be stored through another.
    pub fn new(lease: Span, wait: Span) -> Self {
        let connection = wait.max(SHORTEST_LIMIT);
        let statement = lease.divided_by(3).max(connection);
        Self { connection, statement, silence: lease.max(SHORTEST_LIMIT) }
    }
}

/// How many hooks and handlers may be in their transactions at once. Each may need a second
/// connection before it gives up its first, so one is kept free, and one more for a worker to
/// listen on.
pub fn max_transactions(pool_size: u32) -> u32 {
    pool_size.saturating_sub(2).max(1)
}
