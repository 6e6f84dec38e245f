//! What a fault hits, in terms that hold for any client in the same world.

use super::{World, direct, served};
use crate::{MessageId, MessageKind};

/// A message, named by the attempt that it belongs to. Its number would not do: messages are
/// numbered as they are sent, so "write 2" can be the first attempt's, or another effect's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Target {
    pub(crate) kind: MessageKind,
    pub(crate) effect: usize,
    /// Counted from 1. Lookups and cancellations are counted by themselves.
    pub(crate) attempt: u16,
}

impl World {
    /// Each message in flight, and what a fault on it would hit.
    pub(crate) fn targets(&self) -> Vec<(MessageId, Target)> {
        let named =
            |id: MessageId, effect, attempt| (id, Target { kind: id.kind, effect, attempt });
        match self {
            Self::Direct(world) => (world.network.in_flight.iter())
                .map(|packet| match packet.body {
                    direct::Body::Write(handler) | direct::Body::Ack(handler, _) => {
                        named(packet.id, 0, handler.request)
                    }
                    _ => named(packet.id, 0, packet.id.number),
                })
                .collect(),
            Self::Served(world) => (world.network.in_flight.iter())
                .map(|packet| match packet.body {
                    served::Body::Write(write) | served::Body::Ack(write, _) => {
                        named(packet.id, write.effect, write.generation as u16)
                    }
                    _ => named(packet.id, 0, packet.id.number),
                })
                .collect(),
        }
    }

    pub(crate) fn target_of(&self, wanted: MessageId) -> Option<Target> {
        self.targets().into_iter().find_map(|(id, target)| (id == wanted).then_some(target))
    }

    pub(crate) fn message_at(&self, wanted: Target) -> Option<MessageId> {
        self.targets().into_iter().find_map(|(id, target)| (target == wanted).then_some(id))
    }

    /// How many attempts have begun. The first counts from the call, though it may write later.
    pub(crate) fn attempts_begun(&self) -> u16 {
        match self {
            Self::Direct(world) => {
                let is_calling = world.caller.wake.is_some();
                world.network.issued(MessageKind::Request).max(is_calling.into())
            }
            Self::Served(world) => {
                world.operation.as_ref().map_or(1, |it| it.evidence().generation().max(1) as u16)
            }
        }
    }
}
