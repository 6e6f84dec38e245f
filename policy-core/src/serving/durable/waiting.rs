//! A call that the destination has accepted. It holds no lease, and waits for a report.

use super::{Definition, DurableCall, ReviewCause};
use crate::evidence::FactKind;
use crate::support::version::Version;
use crate::{Destination, Span};

/// However long a call has waited, a lost webhook is made up for within this time.
const LONGEST_GAP: Span = Span::from_hours(1);

impl DurableCall {
    pub(super) fn is_waiting(&self) -> bool {
        self.version() == 0 && self.operation.evidence.awaits_answer()
    }

    /// Keeps the record from releases that know no reports, and its payload for a hook to run again.
    pub(super) fn expect_reports(&mut self) {
        self.format = Version::LATEST;
    }

    pub(super) fn expects_reports(&self) -> bool {
        self.format == Version::LATEST
    }

    pub(super) fn hook_expects_reports(&self) -> bool {
        self.hook.is_defined && self.expects_reports()
    }

    /// Takes in that the destination has the work. That can take the call out of review, but only
    /// once, so that every call still ends.
    pub(super) fn await_answer(&mut self) {
        if self.version() > 0 || self.is_waiting() || !self.effect().is_in_doubt() {
            return;
        }
        self.expect_reports();
        self.operation.evidence.reopen();
        self.operation.note(FactKind::AnswerAwaited);
        if !self.effect().key_has_expired() {
            // No send has outlived the key, and from here on none will.
            let (contract, delivery) =
                (*self.effect().contract, self.operation.evidence.delivery());
            self.operation.evidence.amend(contract, delivery);
        }
        self.operation.conclude();
        self.note("waiting", "", None);
        self.start_afresh();
    }

    /// Asks again after a growing time, if there is a way to ask.
    pub(super) fn wait_for_answer(&mut self, definition: &Definition, asked: Span) {
        let can_ask_under_key = self.effect().destination() == Destination::IdempotencyKey
            && self.with_lookup_waived().evidence.may_be_replaced();
        if definition.can_look || can_ask_under_key {
            self.wait(asked.max(self.time_to_next_question().min(LONGEST_GAP)));
        } else if self.effect().was_reported_rejected() {
            self.close(ReviewCause::AmbiguousReport);
        } else {
            self.not_before = self.gives_up_at;
        }
    }

    /// A quarter of the time that it has waited so far.
    pub(super) fn time_to_next_question(&self) -> Span {
        let left = self.gives_up_at.since(self.operation.now);
        (self.limits.answer_within - left).divided_by(4)
    }
}
