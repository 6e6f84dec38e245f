//! One edge of the search.

use crate::{Fault, MessageId, MessageKind, Move};

/// One or two moves that the search takes together.
#[derive(Clone, Copy)]
pub(super) struct Choice(pub(super) Move, pub(super) Option<Move>);

impl From<Move> for Choice {
    fn from(only: Move) -> Self {
        Self(only, None)
    }
}

impl Choice {
    /// `fault` befalls a message, and then `then` befalls its answer.
    pub(super) fn answered(id: MessageId, fault: Fault, then: Fault) -> Self {
        let kind = match id.kind {
            MessageKind::Write => MessageKind::Ack,
            MessageKind::Lookup => MessageKind::Answer,
            _ => MessageKind::Reply,
        };
        Self(Move::on(id, fault), Some(Move::on(MessageId { kind, ..id }, then)))
    }
}
