//! Why a durable call needs a person, and what they can do about it.

use super::{Command, DurableCall};
use crate::Time;
use crate::evidence::{Reason, RetryAdvice, Verdict};
use crate::serving::{Refusal, Resolution};
use crate::support::names::explained_enum;

explained_enum! {
    /// Why a durable call is in review.
    #[non_exhaustive]
    pub enum ReviewCause {
        CannotRepeat = "cannot_repeat" => "A request may have taken effect. Sending it again is not safe, and no lookup can say what it did.",
        KeyExpired = "key_expired" => "A request may have taken effect, and the destination may have forgotten its key since.",
        AbsenceUnproven = "absence_unproven" => "Lookups find nothing, but nothing rules out that the request arrives late.",
        PolicyChanged = "policy_changed" => "A request may have taken effect, and the policy has since changed its destination or where the key is sent.",
        GaveUp = "gave_up" => "A request may have taken effect, and give_up_after passed before anything showed whether it did.",
        Contradicted = "contradicted" => "A late report contradicts how the call was thought to have ended.",
        HookFailed = "hook_failed" => "The call has ended, but the application's hook keeps failing, no worker has it, or the payload that it needs has been deleted.",
        NoAnswer = "no_answer" => "The destination accepted the request, and answer_within passed before it said how that ended.",
        KillsWorkers = "kills_workers" => "Five processes in a row died or froze while they were running it, so it may be what kills them.",
        AmbiguousReport = "ambiguous_report" => "The destination reported an ending, but the report could be about another request.",
    }
}

impl DurableCall {
    pub(super) fn review_cause(&self) -> Option<ReviewCause> {
        let (evidence, is_leased) = (&self.operation.evidence, self.operation.lease().is_some());
        let assessment = evidence.assess();
        let is_contradicted = assessment.reason == Reason::EvidenceContradicts;
        if self.owes_hook() && !(is_contradicted && self.payload.is_none()) {
            return (self.hook.failures >= self.limits.hook_tries)
                .then_some(ReviewCause::HookFailed);
        }
        (assessment.retry_advice == RetryAdvice::ManualReview && !is_leased).then(|| match () {
            () if is_contradicted => ReviewCause::Contradicted,
            () if evidence.first_effect().was_sent_elsewhere() => ReviewCause::PolicyChanged,
            () => self.closed_by.unwrap_or(self.more_telling_than(ReviewCause::CannotRepeat)),
        })
    }

    pub(super) fn more_telling_than(&self, cause: ReviewCause) -> ReviewCause {
        match cause {
            _ if self.effect().was_reported_rejected() => ReviewCause::AmbiguousReport,
            ReviewCause::NoAnswer | ReviewCause::KillsWorkers | ReviewCause::AmbiguousReport => {
                cause
            }
            _ if self.effect().key_has_expired() => ReviewCause::KeyExpired,
            _ => cause,
        }
    }

    pub(super) fn grant(&mut self, command: &Command, now: Time) -> Result<(), Refusal> {
        match command {
            Command::Cancel => self.cancel(now),
            Command::Abandon => self.abandon(now),
            Command::Resolve { resolution, result, by } => {
                self.resolve(*resolution, result.as_deref(), by, now)?;
            }
            Command::Report { finding, subject, result } => {
                self.take_report(*finding, *subject, result.as_deref(), now);
            }
            Command::Reopen { by } => self.reopen(by, now)?,
            Command::Acknowledge { by } => self.acknowledge(by, now)?,
        }
        Ok(())
    }

    fn resolve(
        &mut self,
        resolution: Resolution,
        result: Option<&str>,
        by: &str,
        now: Time,
    ) -> Result<(), Refusal> {
        self.change(now, |call| {
            let operation = &mut call.operation;
            if operation.result().is_none() && operation.evidence.first_effect().is_resolved() {
                return Err(Refusal::NothingInDoubt);
            }
            operation.resolve(0, resolution, now)?;
            call.note("resolved", resolution.name(), Some(by));
            call.keep_result(Verdict::Succeeded, result);
            call.key_may_be_used = false;
            call.reference.take_if(|_| resolution == Resolution::Retry);
            call.start_afresh();
            Ok(())
        })
    }

    fn reopen(&mut self, by: &str, now: Time) -> Result<(), Refusal> {
        self.change(now, |call| {
            if !call.owes_hook() {
                call.operation.reopen(now)?;
            }
            call.note("reopened", "", Some(by));
            call.start_afresh();
            Ok(())
        })
    }

    fn acknowledge(&mut self, by: &str, now: Time) -> Result<(), Refusal> {
        self.change(now, |call| {
            if call.review_cause() != Some(ReviewCause::HookFailed) {
                return Err(Refusal::NothingToAcknowledge);
            }
            call.hook.done_through = call.version();
            call.note("acknowledged", "", Some(by));
            Ok(())
        })
    }

    fn cancel(&mut self, now: Time) {
        self.change(now, |call| {
            if call.operation.result().is_none() {
                call.note("cancel_requested", "", None);
                call.operation.request_cancel(now);
            }
        });
    }
}
