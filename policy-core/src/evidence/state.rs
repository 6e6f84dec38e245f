//! The 26 named states. Several hold at once, because each rests on its own evidence.

use super::operation::Marks;
use super::{CancelStep, EffectState, Evidence, TerminalClass};
use crate::support::names::explained_enum;

explained_enum! {
    /// One thing that the evidence can establish about an operation.
    pub enum State {
        Waiting = "waiting" => "The caller has time left and no result.",
        CallerBudgetExpired = "caller_budget_expired" => "The caller stopped waiting. That says nothing about the work.",
        RequestTransmissionIncomplete = "request_transmission_incomplete" => "A request is known not to have arrived whole.",
        RequestReceiptUnknown = "request_receipt_unknown" => "Nobody can tell whether a request arrived.",
        IntentAdmitted = "intent_admitted" => "The server has saved this key with this request.",
        Queued = "queued" => "The server has recorded the operation, and no attempt has begun.",
        Running = "running" => "A worker holds the lease, and may act.",
        CancellationRequested = "cancellation_requested" => "Someone asked for the work to stop.",
        CancellationDelivered = "cancellation_delivered" => "The request to stop reached the next component.",
        CancellationObserved = "cancellation_observed" => "The request to stop was seen and accepted.",
        CancellationDeferred = "cancellation_deferred" => "The worker must finish a short step that cannot be interrupted.",
        NewEffectsFenced = "new_effects_fenced" => "The latest attempt may start nothing new.",
        WorkerStopped = "worker_stopped" => "The latest attempt is no longer running.",
        EffectNotStarted = "effect_not_started" => "No attempt has begun to apply an effect.",
        EffectInFlight = "effect_in_flight" => "An effect was, or may have been, sent, and its outcome is unknown.",
        EffectCommitted = "effect_committed" => "The destination holds an effect, or has answered a read.",
        EffectAbsent = "effect_absent" => "The evidence shows that an effect has not committed.",
        Reconciling = "reconciling" => "A lookup or a late reply has yet to show what an attempt did.",
        CompensationProposed = "compensation_proposed" => "A reverse operation awaits authorisation.",
        Succeeded = "succeeded" => "Every effect committed.",
        CanceledNoEffect = "canceled_no_effect" => "It was cancelled, and provably had no effect.",
        CanceledAfterEffect = "canceled_after_effect" => "It was cancelled, but some effects had already committed.",
        FailedTerminally = "failed_terminally" => "It cannot complete, and provably had no effect.",
        IdentityConflict = "identity_conflict" => "The key was used again for a different request.",
        Indeterminate = "indeterminate" => "The evidence proves neither completion nor that a repeat is safe.",
        TerminalResultRetained = "terminal_result_retained" => "The result is stored for later callers.",
    }
}

/// The states of an operation that has not ended, with the most telling first.
const MOST_TELLING: [State; 17] = [
    State::Reconciling,
    State::CancellationDeferred,
    State::EffectAbsent,
    State::EffectInFlight,
    State::CancellationObserved,
    State::CancellationDelivered,
    State::CancellationRequested,
    State::NewEffectsFenced,
    State::WorkerStopped,
    State::CallerBudgetExpired,
    State::Running,
    State::EffectCommitted,
    State::Queued,
    State::IntentAdmitted,
    State::RequestReceiptUnknown,
    State::RequestTransmissionIncomplete,
    State::Waiting,
];

/// A set of [`State`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct States(u32);

impl States {
    /// Whether `state` holds.
    pub const fn contains(self, state: State) -> bool {
        self.0 & 1 << state as u32 != 0
    }

    /// The states that hold, in the order of [`State::ALL`].
    pub fn iter(self) -> impl Iterator<Item = State> {
        State::ALL.iter().copied().filter(move |state| self.contains(*state))
    }

    fn set(&mut self, state: State, holds: bool) {
        self.0 |= u32::from(holds) << state as u32;
    }
}

impl From<TerminalClass> for State {
    fn from(class: TerminalClass) -> Self {
        match class {
            TerminalClass::Succeeded => Self::Succeeded,
            TerminalClass::CanceledNoEffect => Self::CanceledNoEffect,
            TerminalClass::CanceledAfterEffect => Self::CanceledAfterEffect,
            TerminalClass::Failed | TerminalClass::Rejected => Self::FailedTerminally,
            TerminalClass::Conflicted => Self::IdentityConflict,
            TerminalClass::Indeterminate => Self::Indeterminate,
        }
    }
}

impl From<EffectState> for State {
    fn from(effect: EffectState) -> Self {
        match effect {
            EffectState::Contradicted => Self::Indeterminate,
            EffectState::Unknown | EffectState::InFlight => Self::EffectInFlight,
            EffectState::Absent => Self::EffectAbsent,
            EffectState::NotStarted => Self::EffectNotStarted,
            EffectState::Committed => Self::EffectCommitted,
        }
    }
}

impl Evidence {
    /// Every state that holds.
    pub fn states(&self) -> States {
        let operation = &self.operation;
        let assessment = self.assess();
        let open = assessment.terminal_class.is_none();
        let admitted = operation.has(Marks::ADMITTED);
        let reached = |step: CancelStep| operation.cancel_reached(step);
        let deferred = reached(CancelStep::Deferred) && !reached(CancelStep::Observed);
        let mut states = States::default();
        for (state, holds) in [
            (State::Waiting, open && operation.has_budget()),
            (State::CallerBudgetExpired, self.deadline_has_expired()),
            (State::RequestTransmissionIncomplete, operation.has(Marks::REQUEST_INCOMPLETE)),
            (
                State::RequestReceiptUnknown,
                open && !admitted && operation.has(Marks::RECEIPT_UNKNOWN),
            ),
            (State::IntentAdmitted, admitted),
            (State::Queued, open && admitted && self.generation() == 0),
            (State::Running, open && operation.has_authority()),
            (State::CancellationRequested, reached(CancelStep::Requested)),
            (State::CancellationDelivered, reached(CancelStep::Delivered)),
            (State::CancellationObserved, reached(CancelStep::Observed)),
            (State::CancellationDeferred, deferred && operation.has_authority()),
            (State::NewEffectsFenced, operation.fenced.contains(self.generation())),
            (State::WorkerStopped, operation.stopped.contains(self.generation())),
            (State::Reconciling, assessment.reason == super::Reason::Reconciling),
            (State::CompensationProposed, operation.has(Marks::COMPENSATION_PROPOSED)),
            (State::IdentityConflict, operation.has(Marks::CONFLICT)),
            (State::TerminalResultRetained, operation.result_version > 0),
        ] {
            states.set(state, holds);
        }
        let endings = assessment.terminal_class.map(State::from);
        for state in self.effect_states().map(State::from).chain(endings) {
            states.set(state, true);
        }
        states
    }

    /// The most telling of the states that hold.
    pub fn state(&self) -> State {
        let states = self.states();
        let open = || MOST_TELLING.into_iter().find(|state| states.contains(*state));
        self.assess().terminal_class.map(State::from).or_else(open).unwrap_or(State::Waiting)
    }
}
