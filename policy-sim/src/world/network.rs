//! The true clock, and the messages in flight. Nothing arrives until a move says so.

use policy_core::Time;

use super::impossible::Impossible;
use super::log::Log;
use crate::{Fate, MarkKind, MessageId, MessageKind, Party};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Packet<Body> {
    pub(crate) id: MessageId,
    pub(crate) body: Body,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Network<Body> {
    pub(crate) now: Time,
    /// Sorted by name, so that the order of sending does not make equal worlds differ.
    pub(crate) in_flight: Vec<Packet<Body>>,
    issued: [u16; MessageKind::ALL.len()],
}

impl<Body: Copy> Network<Body> {
    pub(super) fn new() -> Self {
        Self { now: Time::ZERO, in_flight: Vec::new(), issued: [0; _] }
    }

    /// How many messages of this kind have been started.
    pub(crate) fn issued(&self, kind: MessageKind) -> u16 {
        self.issued[kind as usize]
    }

    /// Sends the next message of a kind.
    pub(super) fn send(
        &mut self,
        kind: MessageKind,
        route: (Party, Party),
        body: Body,
        log: &mut Log,
    ) {
        self.issued[kind as usize] = self.issued(kind).saturating_add(1);
        self.respond(MessageId { kind, number: self.issued(kind) }, route, body, log);
    }

    /// Sends a message under a name that its question gave it.
    pub(super) fn respond(
        &mut self,
        id: MessageId,
        (from, to): (Party, Party),
        body: Body,
        log: &mut Log,
    ) {
        let place = self.in_flight.partition_point(|packet| packet.id <= id);
        self.in_flight.insert(place, Packet { id, body });
        log.sent(self.now, id, from, to);
    }

    pub(super) fn peek(&self, id: MessageId) -> Result<Body, Impossible> {
        self.position(id).map(|index| self.in_flight[index].body)
    }

    pub(super) fn take(
        &mut self,
        id: MessageId,
        fate: Fate,
        log: &mut Log,
    ) -> Result<Body, Impossible> {
        let index = self.position(id)?;
        log.ended(self.now, id, fate);
        Ok(self.in_flight.remove(index).body)
    }

    /// Loses every message that `expired` picks.
    pub(super) fn lose(&mut self, expired: impl Fn(&Packet<Body>) -> bool, log: &mut Log) {
        for packet in self.in_flight.extract_if(.., |packet| expired(packet)) {
            log.ended(self.now, packet.id, Fate::Lost);
            log.truth(
                self.now,
                Party::Destination,
                MarkKind::Step,
                format_args!("{} can no longer land", packet.id),
            );
        }
    }

    fn position(&self, id: MessageId) -> Result<usize, Impossible> {
        self.in_flight.iter().position(|packet| packet.id == id).ok_or_else(|| {
            let names: Vec<_> = self.in_flight.iter().map(|packet| packet.id.to_string()).collect();
            let names = if names.is_empty() { "nothing".to_owned() } else { names.join(", ") };
            format!("{id} is not in flight at {}; in flight: {names}", self.now)
        })
    }
}
