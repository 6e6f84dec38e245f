//! What the Rust and Node ledgers must agree on to share a database: identities, rows, stored
//! responses, and the answers that a service gives over HTTP.

mod failure;
mod identity;
mod message;
mod pool;
mod reply;
mod row;

pub use failure::Failure;
pub use identity::{check_identity, check_name, check_text, events_from};
pub use message::Message;
pub use pool::{LOCK_POLL, TimeLimits, max_transactions};
pub use reply::Reply;
pub use row::{Columns, Row, json, parsed};

/// The defaults of the settings that are not [`Rules`](super::Rules).
pub mod defaults {
    use crate::Span;

    /// How long a request waits for a duplicate's transaction.
    pub const WAIT: Span = Span::from_secs(2);
    /// The largest request body, stored result or payload.
    pub const MAX_BYTES: usize = 1024 * 1024;
    /// How many durable calls a worker runs at once.
    pub const CONCURRENCY: usize = 16;
    /// The header that carries a request's key.
    pub const KEY_HEADER: &str = "idempotency-key";
}

/// The largest body that a status route compares with a record.
pub const MAX_COMPARED_BYTES: usize = 16 * 1024 * 1024;

/// A client that is still sending when its connection closes sees a broken pipe, and never the
/// 413. So a body up to this size is read to its end and thrown away.
pub const MAX_DISCARDED_BYTES: usize = 64 * 1024 * 1024;
