//! A durable call's current state, for its caller and for its store.

use super::{DurableCall, ReviewCause};
use crate::evidence::{Reason, RetryAdvice, TerminalClass, Verdict};
use crate::support::names::explained_enum;
use crate::{Span, Time};

explained_enum! {
    /// Who a stored operation is waiting for.
    pub enum Stage {
        Pending = "pending" => "The call is recorded, and a worker will continue it.",
        Review = "review" => "A person has to check what happened.",
        Ended = "ended" => "Nothing is left to do.",
        Waiting = "waiting" => "The destination has accepted the call, and has yet to say how it ended.",
    }
}

impl Stage {
    /// Whether a worker will take it up when it is due.
    pub const fn is_for_workers(self) -> bool {
        matches!(self, Self::Pending | Self::Waiting)
    }
}

/// What the record proves, and what is safe next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Standing {
    /// A call that a worker may still send is indeterminate, even if nothing has been sent yet.
    pub verdict: Verdict,
    /// `poll_after` until it ends or needs a person.
    pub retry_advice: RetryAdvice,
    /// The rule that judged the evidence.
    pub reason: Reason,
    /// How it ended, if it has.
    pub terminal_class: Option<TerminalClass>,
    /// It stays pending after its ending until the hook has run.
    pub stage: Stage,
    /// Why it is in review, if it is.
    pub review_cause: Option<ReviewCause>,
    /// How long to wait before asking again, when the advice is to poll.
    pub retry_after: Option<Span>,
    /// While it is waiting, when it will go to review.
    pub waits_until: Option<Time>,
    /// How many generations have begun. Each may have made several attempts, or none.
    pub generation: u32,
    /// The ending's version, or 0. It rises if a late report overturns the ending, and again when a
    /// person settles that.
    pub version: u32,
    /// Whether a generation holds the lease.
    pub is_running: bool,
}

impl Standing {
    /// Whether a caller that joins the call should wait for the generation that is running.
    pub(super) fn is_worth_awaiting(&self) -> bool {
        self.is_running && self.retry_advice == RetryAdvice::PollAfter
    }

    /// What this means, in plain words.
    pub fn sentence(&self) -> &'static str {
        match self.review_cause {
            Some(cause) => cause.sentence(),
            None if self.retry_advice == RetryAdvice::PollAfter => self.stage.sentence(),
            None => self.reason.sentence(),
        }
    }
}

/// What a store keeps beside the record, so that it can find the record when something is due.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Schedule {
    /// Who it is waiting for.
    pub stage: Stage,
    /// The stage as it is stored. A record in the second format is `pending_2`, so that a worker
    /// which reads only the first never selects it.
    pub stored_stage: &'static str,
    /// While it is pending or waiting, when a worker should take it up. In review, when to tell a
    /// person, after which a store clears it. Once it has ended, when to delete its details.
    pub due_at: Option<Time>,
    /// When a worker with no definition for it should [abandon](super::Command::Abandon) it.
    pub abandoned_at: Option<Time>,
    /// When to delete it.
    pub expires_at: Option<Time>,
}

impl DurableCall {
    /// Its state, as of the last time that it was given.
    pub fn standing(&self) -> Standing {
        let (operation, assessment) = (&self.operation, self.operation.evidence.assess());
        let is_polling = assessment.terminal_class.is_none();
        let stage = self.stage();
        let wait = match stage {
            Stage::Waiting => self.time_to_next_question().min(self.limits.longest_wait),
            _ => self.not_before.since(operation.now),
        };
        Standing {
            verdict: assessment.verdict,
            retry_advice: if is_polling { RetryAdvice::PollAfter } else { assessment.retry_advice },
            reason: assessment.reason,
            terminal_class: assessment.terminal_class,
            stage,
            review_cause: self.review_cause(),
            retry_after: is_polling.then_some(wait.max(operation.rules.poll_after)),
            waits_until: (stage == Stage::Waiting).then_some(self.gives_up_at),
            generation: operation.evidence.generation(),
            version: self.version(),
            is_running: operation.lease().is_some(),
        }
    }

    /// What is due, as of the last change.
    pub fn schedule(&self) -> Schedule {
        let stage = self.stage();
        let is_hidden = stage == Stage::Pending && self.expects_reports();
        let stored_stage = if is_hidden { "pending_2" } else { stage.name() };
        let idle =
            Schedule { stage, stored_stage, due_at: None, abandoned_at: None, expires_at: None };
        match (stage, self.ended_at) {
            (Stage::Pending | Stage::Waiting, _) => {
                let due_at = self.operation.lease().map_or(self.not_before, |it| it.expires_at);
                let abandoned_at = Some(due_at.max(self.gives_up_at));
                Schedule { due_at: Some(due_at), abandoned_at, ..idle }
            }
            (_, Some(ended_at)) => {
                let has_detail =
                    self.payload.is_some() || self.result.is_some() || self.last_reply.is_some();
                let detail = if has_detail { self.keeps_detail_for() } else { Span::MAX };
                let due_at = Some(ended_at + detail.min(self.limits.keep_for));
                Schedule { due_at, expires_at: Some(ended_at + self.limits.keep_for), ..idle }
            }
            _ => Schedule { due_at: Some(self.operation.now), ..idle },
        }
    }

    /// A report that contradicts the ending can take as long to come as the first answer could.
    fn keeps_detail_for(&self) -> Span {
        let for_hook =
            if self.hook_expects_reports() { self.limits.answer_within } else { Span::ZERO };
        self.keeps_result_for.max(for_hook.min(self.detail_limit.unwrap_or(Span::MAX)))
    }

    pub(super) fn stage(&self) -> Stage {
        let has_ended = self.operation.result().is_some_and(|ending| !ending.is_withdrawn());
        match self.review_cause() {
            Some(_) => Stage::Review,
            None if has_ended && !self.owes_hook() && self.operation.lease().is_none() => {
                Stage::Ended
            }
            None if self.is_waiting() => Stage::Waiting,
            None => Stage::Pending,
        }
    }

    pub(super) fn version(&self) -> u32 {
        self.operation.result().map_or(0, |ending| ending.version)
    }

    pub(super) fn owes_hook(&self) -> bool {
        self.version() > self.hook.done_through
    }
}
