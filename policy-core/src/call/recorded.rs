//! Follows the decisions that a trace recorded, without making any.
//!
//! Rules that an earlier release decided by are not kept. This is how its traces are explained.

use super::{Abandoned, Action, Actions, Call, Entry, Turn};
use crate::{Policy, Shared, Time};

impl Call {
    pub(super) fn follow(&mut self, policy: &Policy, shared: &mut Shared, entry: &Entry) {
        let now = self.deadline.observe(Time::ZERO + entry.at);
        let (conditions, actions) = (entry.conditions, &mut Actions::new());
        let turn = &mut Turn { policy, shared, now, conditions, actions };
        self.expire_key(turn);
        self.take_in(turn, entry.event);
        for action in entry.actions.iter() {
            match *action {
                Action::Send(attempt) => self.send(turn, attempt.kind, attempt.permitted_by),
                Action::Abandon { attempt, why: Abandoned::TimedOut } => {
                    self.time_out_each(turn, &|flight| flight.number == attempt);
                }
                Action::Reconcile { timeout, .. } => self.begin_lookup(turn, timeout),
                Action::AbandonLookup { .. } => self.abandon_lookup(turn),
                Action::Finish(outcome) => {
                    if self.outcome.is_none() {
                        self.finish(turn);
                    }
                    self.outcome = Some(outcome);
                }
                _ => {}
            }
        }
    }
}
