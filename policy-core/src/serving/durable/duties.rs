//! What a worker does next for a durable call, and what it reports back.

use alloc::string::String;

use super::{Definition, DurableCall, LastReply, ReviewCause, Stage, Subject};
use crate::call::{History, Recap, Terms};
use crate::evidence::{FactKind, Finding, Lookup, RetryAdvice, Verdict};
use crate::serving::Operation;
use crate::support::version::Version;
use crate::{Backoff, Destination, Jitter, Rng, Signal, Span, Time};

/// A `poll_after` of zero must not make a worker spin.
const SHORTEST_WAIT: Span = Span::from_millis(10);

/// What to do once the record has been stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Next {
    Send(Terms),
    Look(Lookup),
    Hook,
    /// Nothing, until it is due.
    Wait,
}

/// What one generation brought back.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Sent {
    pub(super) generation: u32,
    pub(super) recap: Recap,
    pub(super) result: Option<String>,
    pub(super) reference: Option<String>,
    pub(super) detail: Option<String>,
}

impl DurableCall {
    /// Decides what is due. Call it only when there is capacity to act, because a send starts a lease.
    ///
    /// With `has_one_attempt`, the record makes each retry and each lookup itself.
    pub(super) fn next(
        &mut self,
        definition: &Definition,
        has_one_attempt: bool,
        now: Time,
    ) -> Next {
        let duty = self.change(now, |call| {
            call.adopt(definition);
            let is_open = call.operation.result().is_none();
            (is_open && call.is_due(now))
                .then(|| call.send_or_look(definition, has_one_attempt))
                .flatten()
        });
        self.waive_missing_hook();
        duty.unwrap_or(if self.is_hook_due(now) { Next::Hook } else { Next::Wait })
    }

    /// Takes in what a generation's call proved, however late that is, and gives back its lease.
    pub(super) fn take_recap(&mut self, definition: &Definition, sent: &Sent, now: Time) {
        let (generation, result) = (sent.generation, sent.result.as_deref());
        self.change(now, |call| {
            let recap = &call.without_first_decline(generation, sent.recap);
            let is_current = call.operation.report_call(generation, 0, recap, now).is_ok();
            call.note(if is_current { "sent" } else { "reported_late" }, recap.ending, None);
            call.count_requests(generation, recap);
            let was_paused = recap.ending == Recap::PAUSED;
            if !was_paused && (is_current || call.last_reply.is_none()) {
                call.last_reply = Some(LastReply::of(recap, sent.detail.as_deref(), now));
            }
            if sent.reference.is_some() && (is_current || call.reference.is_none()) {
                call.reference.clone_from(&sent.reference);
                call.expect_reports();
            }
            let is_released = call.operation.release(generation, now).is_ok();
            if recap.is_accepted && call.effect().is_open(generation) {
                call.await_answer();
            }
            if is_released && was_paused {
                call.not_before = now + call.operation.rules.poll_after.max(SHORTEST_WAIT);
            } else if is_released && call.is_waiting() {
                call.wait_for_answer(definition, recap.retry_after);
            } else if is_released && call.version() == 0 {
                call.wait(recap.retry_after);
            }
            if recap.says(FactKind::EffectCommitted) || recap.says(FactKind::EffectFound) {
                call.keep_result(Verdict::Succeeded, result);
            } else if !recap.is_accepted
                && (recap.says(FactKind::Rejected) || recap.says(FactKind::FailedForGood))
            {
                call.keep_result(Verdict::Failed, result);
            }
        });
        self.waive_missing_hook();
    }

    /// Takes in the destination's answer, however late it is.
    pub(super) fn found(
        &mut self,
        definition: &Definition,
        lookup: Lookup,
        finding: Finding,
        result: Option<&str>,
        now: Time,
    ) {
        self.change(now, |call| {
            let has_moved = call.operation.evidence.first_effect().was_sent_elsewhere();
            let trusted = match finding {
                Finding::PartlyCommitted => Finding::ManualReview,
                // It may have looked in a place that the request never went to.
                _ if has_moved && finding != Finding::Committed => Finding::Unknown,
                finding => finding,
            };
            call.operation.finish_lookup(lookup, trusted, now);
            call.note("lookup", finding.name(), None);
            match trusted {
                Finding::InProgress if call.effect().is_open(lookup.generation()) => {
                    call.await_answer();
                }
                // The destination's record of accepted work outlives its memory of the key.
                Finding::EndedWithoutEffect if call.is_waiting() => {
                    call.take_rejection(Subject::Call);
                }
                _ => {}
            }
            call.keep_result(Verdict::Succeeded, result);
            if call.operation.lease().is_none() && call.operation.result().is_none() {
                call.plan_after_lookup(finding, definition);
            }
        });
        self.waive_missing_hook();
    }

    /// Clears the mark that the hook is owed. Commit this together with the hook's own writes.
    pub(super) fn hook_ran(&mut self, now: Time) {
        self.change(now, |call| {
            call.hook.done_through = call.version();
            call.note("hook", "ran", None);
        });
    }

    /// Counts a hook that failed. It never causes a new send.
    pub(super) fn hook_failed(&mut self, now: Time) {
        self.change(now, |call| {
            if call.owes_hook() {
                call.hook.failures = call.hook.failures.saturating_add(1);
                call.note("hook", "failed", None);
                call.wait(Span::ZERO);
            }
        });
    }

    pub(super) fn abandon(&mut self, now: Time) {
        self.change(now, |call| {
            if call.schedule().abandoned_at.is_none_or(|at| now < at) {
                return;
            }
            if !call.owes_hook() {
                call.give_up();
            } else if call.hook.is_defined {
                call.hook.failures = u32::MAX;
            }
        });
        self.waive_missing_hook();
    }

    /// Stops workers from taking up a call that keeps killing them.
    pub(super) fn set_aside(&mut self, now: Time) {
        self.change(now, |call| {
            if call.owes_hook() {
                call.hook.failures = u32::MAX;
            } else if call.effect().is_in_doubt() && call.operation.lease().is_none() {
                // The first format has no such cause.
                call.format = Version::LATEST;
                call.close(ReviewCause::KillsWorkers);
            } else if call.effect().destination() == Destination::ReadOnly && call.version() == 0 {
                // A read leaves a person nothing to check.
                call.give_up();
            }
        });
    }

    /// Whether a worker has anything to do for it.
    pub fn is_due(&self, now: Time) -> bool {
        let schedule = self.schedule();
        let now = now.max(self.operation.now);
        schedule.stage.is_for_workers() && schedule.due_at.is_some_and(|at| at <= now)
    }

    /// Whether a worker that took it up now would send it, rather than only look it up.
    pub fn would_be_sent(&self) -> bool {
        self.operation.now < self.gives_up_at && self.clone().claim().is_some()
    }

    /// Whether its next step is another try, by whichever process gets to it.
    pub(super) fn is_for_a_retry(&self) -> bool {
        self.version() == 0 && self.stage() == Stage::Pending
    }

    pub(super) fn is_hook_due(&self, now: Time) -> bool {
        self.owes_hook() && self.operation.lease().is_none() && self.is_due(now)
    }

    /// A rejection that is not marked as a replay leaves an earlier copy free to land. One more send
    /// under the key gets either the stored rejection or that copy's result, so it is not yet final.
    fn without_first_decline(&mut self, generation: u32, mut recap: Recap) -> Recap {
        let effect = self.effect();
        let is_unsettled = !recap.says(FactKind::EndedWithoutEffect)
            && (effect.has_doubt_besides(generation) || !recap.says(FactKind::EffectNotApplied));
        if recap.signal == Some(Signal::Rejected)
            && is_unsettled
            && effect.destination() == Destination::IdempotencyKey
            && !core::mem::replace(&mut self.was_declined, true)
        {
            let is_final =
                |it: &FactKind| matches!(it, FactKind::Rejected | FactKind::RepeatUninformative);
            while recap.facts.take(is_final).is_some() {}
        }
        recap
    }

    pub(super) fn waive_missing_hook(&mut self) {
        if !self.hook.is_defined {
            self.hook.done_through = self.version();
            self.begin_retention_if_ended();
        }
    }

    fn send_or_look(&mut self, definition: &Definition, has_one_attempt: bool) -> Option<Next> {
        let now = self.operation.now;
        let is_overdue = now >= self.gives_up_at;
        let is_waiting = self.is_waiting();
        let can_look = definition.can_look
            && (is_waiting || self.operation.effects_to_look_for().next().is_some());
        let is_unasked = has_one_attempt && !self.effect().awaits_no_lookup();
        let prefers_lookup =
            can_look && (is_waiting || is_unasked) && !self.effect().has_fresh_absence();
        if !is_overdue
            && !prefers_lookup
            && let Some(terms) = self.claim()
        {
            if definition.sends_once && !self.key_may_be_used {
                self.single_request = Some(terms.generation());
            }
            return Some(Next::Send(Terms { has_one_attempt, ..terms }));
        }
        if can_look {
            // This keeps other workers from asking too.
            self.not_before = now + self.operation.rules.lease;
            return self.operation.begin_lookup(0, now).ok().map(Next::Look);
        }
        if is_overdue {
            self.give_up();
        } else if is_waiting {
            self.wait_for_answer(definition, Span::ZERO);
        } else {
            self.close(ReviewCause::CannotRepeat);
        }
        None
    }

    /// Where a repeat is harmless, the lookup is left to the call, which makes one before it sends.
    pub(super) fn with_lookup_waived(&self) -> Operation {
        let mut operation = self.operation.clone();
        if self.effect().is_in_doubt() {
            operation.note(FactKind::LookupWaived);
        }
        operation
    }

    fn claim(&mut self) -> Option<Terms> {
        let mut operation = self.with_lookup_waived();
        let now = operation.now;
        let lease = operation.claim(now).ok()?;
        let mut terms = operation.dispatch_call(lease.generation, 0, now).ok()?;
        if self.key_may_be_used && terms.history == History::Unsent {
            terms.history = History::MayHaveBeenUsed;
        }
        terms.has_record = true;
        (self.operation, self.closed_by) = (operation, None);
        Some(terms)
    }

    fn plan_after_lookup(&mut self, finding: Finding, definition: &Definition) {
        let (operation, now) = (&self.operation, self.operation.now);
        let settle_time = operation.evidence.first_effect().contract.settle_time();
        let settles_at = operation.quiet_since + settle_time.unwrap_or_default();
        // A destination that is down may yet tell. One that keeps finding nothing has told all it can.
        let has_told_all = !matches!(finding, Finding::Unknown | Finding::InProgress)
            && now >= settles_at + definition.rules.reconcile_window;
        if now >= self.gives_up_at {
            self.give_up();
        } else if self.is_waiting() {
            self.wait_for_answer(definition, Span::ZERO);
        } else if operation.claim_refusal().is_none() {
            self.not_before = now;
        } else if has_told_all {
            self.close(ReviewCause::AbsenceUnproven);
        } else {
            self.wait(Span::ZERO);
            if settles_at > now {
                self.not_before = self.not_before.min(settles_at);
            }
        }
    }

    /// Waits for a growing, jittered time, and at least as long as the destination `asked`.
    pub(super) fn wait(&mut self, asked: Span) {
        let first = self.operation.rules.poll_after.max(SHORTEST_WAIT);
        let backoff = Backoff::new(first, self.limits.longest_wait.max(first), Jitter::Equal);
        let mix = |seed: u64, byte: u8| Rng::new(seed ^ u64::from(byte)).next_u64();
        let mut jitter = Rng::new(self.wire_key().bytes().fold(self.waits.into(), mix));
        let wait = backoff.delay(self.waits, Span::ZERO, &mut jitter).max(asked);
        self.waits = self.waits.saturating_add(1);
        self.not_before = self.operation.now + wait;
        if self.operation.result().is_none() {
            self.not_before = self.not_before.min(self.gives_up_at);
        }
    }

    fn give_up(&mut self) {
        if self.is_waiting() {
            return self.close(ReviewCause::NoAnswer);
        }
        self.note("gave_up", "", None);
        if self.operation.evidence.first_effect().is_in_doubt() {
            return self.close(ReviewCause::GaveUp);
        }
        self.operation.note(FactKind::FailedForGood);
        self.operation.conclude();
    }

    pub(super) fn close(&mut self, cause: ReviewCause) {
        if self.operation.evidence.assess().retry_advice != RetryAdvice::ManualReview {
            self.closed_by = Some(self.more_telling_than(cause));
            self.operation.note(FactKind::ReconciliationClosed);
            self.operation.conclude();
        }
    }
}
