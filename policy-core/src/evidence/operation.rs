//! What is known about the operation as a whole: its wait, admission, attempts and cancellation.

use super::generations::Generations;
use super::{CancelCause, CancelStep, Fact, FactKind};
use crate::Time;
use crate::support::flags::flags;

flags! {
    pub(super) struct Marks(u16) {
        REQUEST_INCOMPLETE, RECEIPT_UNKNOWN, ADMITTED, CONFLICT, REJECTED, FAILED_FOR_GOOD,
        NO_STABLE_KEY, RETIRED, COMPENSATION_PROPOSED, STRAY_REQUEST, PARTLY_COMMITTED, AWAITED,
    }
}

flags! {
    struct Steps(u8) { REQUESTED, DELIVERED, DEFERRED, OBSERVED }
}

impl From<CancelStep> for Steps {
    fn from(step: CancelStep) -> Self {
        match step {
            CancelStep::Requested => Self::REQUESTED,
            CancelStep::Delivered => Self::DELIVERED,
            CancelStep::Deferred => Self::DEFERRED,
            CancelStep::Observed => Self::OBSERVED,
        }
    }
}

/// Every field only grows, so facts can be folded in any order and more than once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct OperationFacet {
    pub(super) marks: Marks,
    latest_call: u32,
    ended_call: u32,
    pub(super) latest_generation: u32,
    pub(super) fenced: Generations,
    pub(super) stopped: Generations,
    in_progress_at: Option<u32>,
    reconciling_through: Option<u32>,
    closed_through: Option<u32>,
    explicit_cancel: Steps,
    /// Only the latest call's deadline cancellation is kept, as earlier ones are superseded.
    deadline_cancel: (u32, Steps),
    pub(super) result_version: u32,
    pub(super) observed_at: Time,
}

impl OperationFacet {
    pub(super) fn record(&mut self, fact: &Fact) {
        let generation = fact.generation;
        self.observed_at = self.observed_at.max(fact.at);
        self.latest_generation = self.latest_generation.max(generation);
        match fact.kind {
            FactKind::Presented { call } => self.latest_call = self.latest_call.max(call),
            FactKind::WaitEnded { call } => {
                self.latest_call = self.latest_call.max(call);
                self.ended_call = self.ended_call.max(call);
            }
            FactKind::RequestIncomplete => self.marks |= Marks::REQUEST_INCOMPLETE,
            FactKind::ReceiptUnknown if generation == 0 => {
                self.marks |= Marks::RECEIPT_UNKNOWN | Marks::STRAY_REQUEST;
            }
            FactKind::ReceiptUnknown => self.marks |= Marks::RECEIPT_UNKNOWN,
            FactKind::IntentAdmitted => self.marks |= Marks::ADMITTED,
            FactKind::IdentityConflict => self.marks |= Marks::CONFLICT,
            FactKind::Rejected => self.marks |= Marks::REJECTED,
            FactKind::FailedForGood | FactKind::EndedWithoutEffect => {
                self.marks |= Marks::FAILED_FOR_GOOD;
            }
            FactKind::PartlyCommitted => self.marks |= Marks::PARTLY_COMMITTED,
            FactKind::AnswerAwaited => self.marks |= Marks::AWAITED,
            FactKind::NoStableKey => self.marks |= Marks::NO_STABLE_KEY,
            FactKind::RecordRetired => self.marks |= Marks::RETIRED,
            FactKind::CompensationProposed => self.marks |= Marks::COMPENSATION_PROPOSED,
            FactKind::ReconciliationClosed => {
                let through = if generation == 0 { u32::MAX } else { generation };
                self.closed_through = self.closed_through.max(Some(through));
            }
            FactKind::ResultRetained { version } => {
                self.result_version = self.result_version.max(version);
            }
            FactKind::Cancellation { step, cause: CancelCause::Explicit } => {
                self.explicit_cancel |= step.into();
            }
            FactKind::Cancellation { step, cause: CancelCause::Deadline { call } } => {
                self.merge_deadline_cancel((call, step.into()));
            }
            FactKind::AttemptFenced => self.fenced.insert(generation),
            FactKind::WorkerStopped => self.stopped.insert(generation),
            FactKind::InProgress => self.in_progress_at = self.in_progress_at.max(Some(generation)),
            FactKind::ReconciliationStarted => {
                self.reconciling_through = self.reconciling_through.max(Some(generation));
            }
            _ => {}
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.marks |= other.marks;
        self.latest_call = self.latest_call.max(other.latest_call);
        self.ended_call = self.ended_call.max(other.ended_call);
        self.latest_generation = self.latest_generation.max(other.latest_generation);
        self.fenced = self.fenced.union(other.fenced);
        self.stopped = self.stopped.union(other.stopped);
        self.in_progress_at = self.in_progress_at.max(other.in_progress_at);
        self.reconciling_through = self.reconciling_through.max(other.reconciling_through);
        self.closed_through = self.closed_through.max(other.closed_through);
        self.explicit_cancel |= other.explicit_cancel;
        self.merge_deadline_cancel(other.deadline_cancel);
        self.result_version = self.result_version.max(other.result_version);
        self.observed_at = self.observed_at.max(other.observed_at);
    }

    /// Only this and [`start_over`](Self::start_over) ever shrink the facet.
    pub(super) fn reopen(&mut self) {
        self.closed_through = None;
    }

    pub(super) fn start_over(&mut self) {
        self.marks = self.marks.without(Marks::REJECTED | Marks::FAILED_FOR_GOOD | Marks::AWAITED);
        (self.closed_through, self.in_progress_at) = (None, None);
    }

    fn merge_deadline_cancel(&mut self, (call, steps): (u32, Steps)) {
        self.latest_call = self.latest_call.max(call);
        if call > self.deadline_cancel.0 {
            self.deadline_cancel = (call, steps);
        } else if call == self.deadline_cancel.0 {
            self.deadline_cancel.1 |= steps;
        }
    }

    pub(super) fn has(&self, marks: Marks) -> bool {
        self.marks.has(marks)
    }

    pub(super) fn current_call(&self) -> u32 {
        self.latest_call.max(1)
    }

    pub(super) fn has_budget(&self) -> bool {
        self.current_call() > self.ended_call
    }

    pub(super) fn ended(&self) -> Generations {
        self.fenced.union(self.stopped)
    }

    /// Whether the latest attempt, or an earlier one that it hedges, may still act.
    pub(super) fn has_authority(&self) -> bool {
        let ended = self.ended();
        // Past the tracked generations only the latest is known, and earlier ones are long over.
        let floor = if self.latest_generation > super::TRACKED_GENERATIONS {
            self.latest_generation.saturating_sub(1)
        } else {
            0
        };
        ended.missing(floor, self.latest_generation) > 0
    }

    pub(super) fn is_reconciling(&self) -> bool {
        self.reconciling_through.is_some_and(|through| through >= self.latest_generation)
    }

    pub(super) fn is_closed_to_reconciliation(&self) -> bool {
        self.closed_through.is_some_and(|through| through >= self.latest_generation)
    }

    /// A request may have arrived, and no generation or record accounts for it.
    pub(super) fn has_stray_request(&self) -> bool {
        self.has(Marks::STRAY_REQUEST) && !self.has(Marks::ADMITTED)
    }

    pub(super) fn was_ever_in_progress(&self) -> bool {
        self.in_progress_at.is_some() || self.has(Marks::AWAITED)
    }

    pub(super) fn is_in_progress_elsewhere(&self) -> bool {
        self.has(Marks::AWAITED)
            || self.in_progress_at.is_some_and(|generation| generation >= self.latest_generation)
    }

    /// The cancellation that is in force, if any.
    pub(super) fn cancel_cause(&self) -> Option<CancelCause> {
        let call = self.deadline_cancel.0;
        if self.explicit_cancel != Steps::default() {
            Some(CancelCause::Explicit)
        } else {
            (call == self.current_call()).then_some(CancelCause::Deadline { call })
        }
    }

    pub(super) fn cancel_reached(&self, step: CancelStep) -> bool {
        match self.cancel_cause() {
            Some(CancelCause::Explicit) => self.explicit_cancel.has(step.into()),
            Some(CancelCause::Deadline { .. }) => self.deadline_cancel.1.has(step.into()),
            None => false,
        }
    }

    pub(super) fn cancel_was_superseded(&self) -> bool {
        self.cancel_cause().is_none() && self.deadline_cancel.0 > 0
    }
}
