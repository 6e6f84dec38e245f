//! Whether a server says that a response is a stored one.

use super::{Content, Reply};

/// Whether the response is marked as the replay of an earlier one, in the way that
/// [`judge`](super::judge) recognises: `Idempotent-Replayed: true`.
pub fn is_marked_as_replay(content: &impl Content) -> bool {
    Reply::default().with_headers(|name| content.header(name), content.unix_ms()).replayed
}
