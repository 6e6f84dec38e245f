//! What is due to happen, in order.

use std::collections::BTreeMap;

use policy_core::Time;

/// An entry's place. Ties go to the one scheduled first, so the order is the same on any target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Ticket {
    pub(super) at: Time,
    sequence: u64,
}

/// A tree rather than a heap: most timers are cancelled, and a heap would hold them until due.
pub(super) struct Agenda<T> {
    entries: BTreeMap<Ticket, T>,
    scheduled: u64,
}

impl<T> Agenda<T> {
    pub(super) fn new() -> Self {
        Self { entries: BTreeMap::new(), scheduled: 0 }
    }

    pub(super) fn schedule(&mut self, at: Time, entry: T) -> Ticket {
        self.scheduled += 1;
        let ticket = Ticket { at, sequence: self.scheduled };
        self.entries.insert(ticket, entry);
        ticket
    }

    pub(super) fn cancel(&mut self, ticket: Ticket) {
        self.entries.remove(&ticket);
    }

    pub(super) fn pop(&mut self) -> Option<(Time, T)> {
        self.entries.pop_first().map(|(ticket, entry)| (ticket.at, entry))
    }
}
