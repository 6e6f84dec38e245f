//! The work that no request drives: when a record next needs it, and what it does.

use super::{Duty, Horizons, Record, RecordPhase, Retention};
use crate::{Span, Time};

/// A `poll_after` of zero must not make maintenance spin.
const SHORTEST_WAIT: Span = Span::from_millis(10);

/// What a store's maintenance works with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Upkeep {
    /// How long records are kept, and how long one waits for its caller.
    pub retention: Retention,
    /// Whether the store has a reconciler.
    pub can_look: bool,
    pub(super) is_visiting: bool,
}

impl Upkeep {
    /// Maintenance under this retention, with or without a reconciler.
    pub const fn new(retention: Retention, can_look: bool) -> Self {
        Self { retention, can_look, is_visiting: false }
    }

    /// For an operator's tool, which does not know the service's settings. A record that it changes
    /// falls due at once, so that the service's own maintenance schedules it and starts retention.
    pub fn visiting() -> Self {
        Self { is_visiting: true, ..Self::new(Horizons::default().retention(), true) }
    }
}

/// What a store keeps beside a record, so that it can find the record when something is due.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Schedule {
    /// When to call [`Record::maintain`]. `None` while it waits for a person.
    pub due_at: Option<Time>,
    /// When it is to be deleted, once nothing but retention is left.
    pub expires_at: Option<Time>,
    /// Whether it belongs in a person's queue.
    pub needs_review: bool,
}

impl Record {
    /// What is due, as of the last change.
    pub fn schedule(&self, upkeep: &Upkeep) -> Schedule {
        let operation = &self.operation;
        let retention = upkeep.retention.of(operation.intent());
        let needs_review = operation.duty() == Duty::Review;
        if upkeep.is_visiting {
            return Schedule { due_at: Some(operation.now), expires_at: None, needs_review };
        }
        if let Some(ended_at) = self.ended_at.filter(|_| !needs_review) {
            let has_detail = self.result.is_some() || !self.effects.is_empty();
            let detail = if has_detail { retention.detail } else { Span::MAX };
            return Schedule {
                due_at: Some(ended_at + detail.min(retention.identity)),
                expires_at: Some(ended_at + retention.identity),
                needs_review,
            };
        }
        let lookup = self.next_lookup().filter(|_| upkeep.can_look);
        let timers = [operation.next_expiry(), lookup, self.abandoned_at(upkeep)];
        Schedule { due_at: timers.into_iter().flatten().min(), expires_at: None, needs_review }
    }

    /// Does what is due by `now`, and says what is left of the record. Delete one that is
    /// [`RecordPhase::Forgotten`]. Store any other, and then look for its
    /// [`effects_to_look_for`](super::Operation::effects_to_look_for).
    pub fn maintain(&mut self, upkeep: &Upkeep, now: Time) -> RecordPhase {
        let is_abandoned = self.abandoned_at(upkeep).is_some_and(|at| at <= now);
        self.change(upkeep, now, |record| {
            if is_abandoned {
                record.note("abandoned", "caller_never_returned", None);
                record.operation.request_cancel(now);
            }
        });
        let ended_at = self.ended_at.filter(|_| self.operation.duty() == Duty::Done);
        let retention = upkeep.retention.of(self.operation.intent());
        let phase = ended_at.map_or(RecordPhase::Full, |at| retention.phase(now.since(at)));
        if phase != RecordPhase::Full {
            self.result = None;
            self.effects.clear();
        }
        phase
    }

    /// If its caller has not come back by then, it never will.
    fn abandoned_at(&self, upkeep: &Upkeep) -> Option<Time> {
        let operation = &self.operation;
        operation.awaits_its_caller().then(|| operation.now + upkeep.retention.identity)
    }

    /// Each wait is a quarter of the time spent finding out so far, so a destination that is down
    /// for a whole window of 15 minutes is asked about 30 times.
    fn next_lookup(&self) -> Option<Time> {
        let operation = &self.operation;
        let now = operation.now;
        let opened =
            operation.window_closes.map_or(now, |at| at - operation.rules.reconcile_window);
        let wait = now.since(opened).divided_by(4).max(operation.rules.poll_after);
        let paced = now + wait.max(SHORTEST_WAIT);
        let settled = |index: usize| {
            let settle_time = operation.evidence.effect(index)?.contract.settle_time()?;
            Some(operation.quiet_since + settle_time).filter(|at| *at > now)
        };
        let due = |index: usize| settled(index).map_or(paced, |at| at.min(paced));
        operation.effects_to_look_for().map(due).min()
    }
}
