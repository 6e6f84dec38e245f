//! The stored record of one operation, and what time does to it.

use super::{Intent, Request, Rules};
use crate::evidence::{
    CancelCause, CancelStep, Evidence, Fact, FactKind, MAX_EFFECTS, Observer, Reason, RetryAdvice,
    Status, TerminalClass,
};
use crate::support::version::Version;
use crate::{Contract, Deadline, Span, Time};

/// The one result that every caller of an operation is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct TerminalResult {
    /// How the operation ended.
    pub class: TerminalClass,
    /// It starts at 1, and rises when evidence contradicts the result and when a person settles that.
    pub version: u32,
}

impl TerminalResult {
    /// Whether evidence has contradicted it, and no person has settled that yet.
    pub(crate) const fn is_withdrawn(self) -> bool {
        self.version.is_multiple_of(2)
    }
}

/// What an operation needs from its service now.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Duty {
    /// A worker should [`claim`](Operation::claim) it.
    Claim,
    /// A reconciler should [`look`](Operation::begin_lookup) for this effect.
    Reconcile {
        /// The effect's position.
        effect: usize,
    },
    /// A worker has it, or it is waiting for its caller to return.
    Wait,
    /// A person should review it. They [`resolve`](Operation::resolve) any effect that is left
    /// open, or [`acknowledge`](Operation::acknowledge) an ending that left only some effects
    /// standing.
    Review,
    /// It has ended.
    Done,
}

/// The durable record of one operation. It holds no payload.
///
/// Every method takes the store's clock, first applies whatever has expired by then, and ignores
/// a clock that steps back.
///
/// ```
/// use policy_core::evidence::{Evidence, Finding, TerminalClass};
/// use policy_core::serving::{Duty, Intent, Operation, Refusal, Request, Rules};
/// use policy_core::{Destination, Time};
///
/// let request = Request::new(Intent::new([1; 32], 1));
/// let effects = Evidence::new(Destination::ConditionalWrite);
/// let mut export = Operation::new(Rules::default(), effects, &request, Time::ZERO);
///
/// let lease = export.claim(Time::ZERO)?;
/// export.dispatch(lease.generation, 0, Time::ZERO)?;
///
/// // The worker vanishes. An expired lease means "reconcile", never "run it again".
/// let later = lease.expires_at;
/// assert_eq!(export.claim(later), Err(Refusal::NeedsReconciliation));
/// assert_eq!(export.duty(), Duty::Reconcile { effect: 0 });
///
/// let lookup = export.begin_lookup(0, later)?;
/// export.finish_lookup(lookup, Finding::Committed, later);
/// assert_eq!(export.result().map(|result| result.class), Some(TerminalClass::Succeeded));
/// # Ok::<(), Refusal>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Operation {
    pub(super) format: Version<2>,
    pub(super) rules: Rules,
    intent: Intent,
    pub(super) evidence: Evidence,
    pub(super) now: Time,
    deadline: Option<Time>,
    pub(super) lease_ends: Option<Time>,
    pub(super) region_ends: Option<Time>,
    pub(super) first_send: Option<Time>,
    /// When the latest attempt ended.
    pub(super) quiet_since: Time,
    /// Set exactly while the service is finding out what an attempt did.
    pub(super) window_closes: Option<Time>,
    result: Option<TerminalResult>,
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "crate::is_default"))]
    pub(super) spared: Spared,
    /// A person knows that only some of the effects committed.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "crate::is_default"))]
    pub(super) is_acknowledged: bool,
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "crate::is_default"))]
    pub(super) key_scope: KeyScope,
}

/// What keeps the effects' keys apart from those of another database.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct KeyScope {
    pub(super) database: u64,
    /// An effect that was first sent without the scope keeps its key.
    pub(super) applies: [bool; MAX_EFFECTS],
}

/// The attempts that do not count toward [`Rules::max_attempts`]: those that a live worker ended,
/// and that are known to have left no outcome unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Spared {
    pub(super) count: u32,
    /// The latest attempt's worker ended it, so it may join the count when the next is claimed.
    pub(super) latest_qualifies: bool,
}

/// What ended an attempt.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stop {
    /// Its lease or its region ran out.
    Expired,
    /// Its worker met a cancellation.
    Canceled,
    /// Its worker gave the lease back.
    Released,
}

impl Operation {
    /// The record to insert after [`Admission::Create`](super::Admission::Create).
    pub fn new(rules: Rules, effects: Evidence, request: &Request, now: Time) -> Self {
        let mut operation = Self {
            format: Version::FIRST,
            rules,
            intent: request.intent,
            evidence: effects,
            now,
            deadline: None,
            lease_ends: None,
            region_ends: None,
            first_send: None,
            quiet_since: Time::ZERO,
            window_closes: None,
            result: None,
            spared: Spared::default(),
            is_acknowledged: false,
            key_scope: KeyScope::default(),
        };
        operation.deadline = operation.deadline_for(request);
        operation.note(FactKind::IntentAdmitted);
        if !request.has_key {
            operation.note(FactKind::NoStableKey);
        }
        operation
    }

    /// Takes a further call for the same identity and intent, after
    /// [`Admission::Join`](super::Admission::Join). It supersedes a cancellation caused by a
    /// deadline, but never an explicit one. It takes the operation out of review if every effect
    /// in doubt can safely be sent again.
    pub fn present(&mut self, request: &Request, now: Time) {
        self.advance(now);
        if self.result.is_some() || request.intent != self.intent {
            return;
        }
        let asked = self.deadline_for(request);
        if self.evidence.has_budget() {
            self.deadline = self.deadline.zip(asked).map(|(ours, theirs)| ours.max(theirs));
        } else {
            self.deadline = asked;
            self.note(FactKind::Presented { call: self.evidence.call().saturating_add(1) });
            self.reconcile_any_doubt();
        }
        self.reopen_for_a_resend();
        self.advance(now);
    }

    /// Records that someone no longer wants the operation. This is not yet "canceled".
    pub fn request_cancel(&mut self, now: Time) {
        self.advance(now);
        if self.result.is_none() {
            self.note_cancel(CancelStep::Requested, CancelCause::Explicit);
            self.note_cancel(CancelStep::Delivered, CancelCause::Explicit);
            self.conclude();
        }
    }

    /// Records that the caller stopped waiting early. Unlike an explicit cancel, presenting the
    /// operation again supersedes this.
    pub fn stop_waiting(&mut self, now: Time) {
        self.advance(now);
        if self.result.is_none() && self.evidence.has_budget() {
            self.deadline = Some(self.now);
            self.advance(now);
        }
    }

    /// Applies every deadline, lease, region and window that has run out by `now`.
    pub fn advance(&mut self, now: Time) {
        while let Some(due) = self.next_expiry().filter(|due| *due <= now.max(self.now)) {
            self.now = self.now.max(due);
            if self.deadline.take_if(|at| *at == due).is_some() {
                let call = self.evidence.call();
                self.note(FactKind::WaitEnded { call });
                self.note_cancel(CancelStep::Requested, CancelCause::Deadline { call });
            } else if self.window_closes.take_if(|at| *at == due).is_some() {
                if self.is_finding_out() {
                    self.note(FactKind::ReconciliationClosed);
                }
            } else {
                self.end_attempt(Stop::Expired);
            }
            self.conclude();
        }
        self.now = self.now.max(now);
        self.expire_keys();
        self.keep_window();
    }

    /// When [`advance`](Self::advance) next has something to do.
    pub fn next_expiry(&self) -> Option<Time> {
        [self.deadline, self.lease_ends, self.region_ends, self.window_closes]
            .into_iter()
            .flatten()
            .min()
    }

    /// What the operation needs, as of the last time it was given.
    pub fn duty(&self) -> Duty {
        match self.evidence.assess().retry_advice {
            RetryAdvice::DoNotRepeat if self.stands_in_part() && !self.is_acknowledged => {
                Duty::Review
            }
            RetryAdvice::DoNotRepeat => Duty::Done,
            RetryAdvice::ManualReview => Duty::Review,
            _ if self.claim_refusal().is_none() => Duty::Claim,
            _ if self.evidence.may_be_replaced() => Duty::Wait,
            _ => self.next_to_look_for().map_or(Duty::Wait, |effect| Duty::Reconcile { effect }),
        }
    }

    /// Whether it has ended with some of its effects committed and the rest not.
    pub(super) fn stands_in_part(&self) -> bool {
        let reason = self.evidence.assess().reason;
        matches!(reason, Reason::PartlyCommitted | Reason::CanceledAfterEffect)
    }

    /// Whether nothing but its caller's return can move it on. A store cancels such an operation
    /// once it has waited as long as [`Retention::identity`](super::Retention::identity).
    pub fn awaits_its_caller(&self) -> bool {
        self.next_expiry().is_none() && matches!(self.duty(), Duty::Claim | Duty::Wait)
    }

    /// The intent that the identity is bound to. It never changes.
    pub const fn intent(&self) -> &Intent {
        &self.intent
    }

    /// Everything known about the operation.
    pub const fn evidence(&self) -> &Evidence {
        &self.evidence
    }

    /// The terminal result, once there is one.
    pub const fn result(&self) -> Option<TerminalResult> {
        self.result
    }

    /// The status document, as of the last time the operation was given.
    pub fn status<Id>(&self, operation_id: Id) -> Status<Id> {
        self.evidence.status(operation_id, self.intent.version(), self.rules.poll_after)
    }

    fn deadline_for(&self, request: &Request) -> Option<Time> {
        let capped = |budget| Deadline::received(self.now, Some(budget), self.rules.max_budget);
        request.budget.map(|budget| capped(budget).expires_at())
    }

    pub(super) fn fact(&self, kind: FactKind) -> Fact {
        Fact::new(Observer::Service, self.now, kind).generation(self.evidence.generation())
    }

    pub(super) fn note(&mut self, kind: FactKind) {
        self.evidence.fold(self.fact(kind));
    }

    pub(super) fn note_cancel(&mut self, step: CancelStep, cause: CancelCause) {
        self.note(FactKind::Cancellation { step, cause });
    }

    /// Ends the latest attempt. The store refuses its dispatches from here on, so whatever it has
    /// not recorded as sent it never will send.
    pub(super) fn end_attempt(&mut self, stop: Stop) {
        let generation = self.evidence.generation();
        (self.lease_ends, self.region_ends, self.quiet_since) = (None, None, self.now);
        let is_released = stop == Stop::Released;
        self.note(if is_released { FactKind::WorkerStopped } else { FactKind::AttemptFenced });
        for index in 0..self.evidence.effect_count() {
            if self.evidence.effect(index).is_some_and(|effect| !effect.was_sent_by(generation)) {
                self.evidence.fold(self.fact(FactKind::EffectNotApplied).effect(index));
            }
        }
        self.spared.latest_qualifies = stop != Stop::Expired;
        let counted = generation.saturating_sub(self.spared.count);
        if counted >= self.rules.max_attempts && !self.spares_latest_attempt() {
            self.note(FactKind::FailedForGood);
        }
        self.reconcile_any_doubt();
    }

    pub(super) fn spares_latest_attempt(&self) -> bool {
        self.spared.latest_qualifies
            && self.evidence.all(|effect| effect.is_resolved() || effect.is_safely_absent())
    }

    /// How long ago the oldest attempt that may have been seen was sent.
    pub(super) fn key_age(&self) -> Span {
        self.now.since(self.first_send.unwrap_or(self.now))
    }

    /// Whether the key could be forgotten before an attempt claimed now had settled.
    pub(super) fn key_could_lapse(&self, contract: &Contract) -> bool {
        let margin = contract.settle_time().unwrap_or(self.rules.lease);
        contract.key_may_have_expired(self.key_age() + self.rules.lease + margin)
    }

    fn expire_keys(&mut self) {
        for index in 0..self.evidence.effect_count() {
            let expired = self.evidence.effect(index).is_some_and(|effect| {
                self.first_send.is_some()
                    && effect.is_in_doubt()
                    && self.key_could_lapse(effect.contract)
            });
            if expired {
                self.evidence.fold(self.fact(FactKind::KeyExpired).effect(index));
            }
        }
    }

    /// Retains the terminal result as soon as the evidence proves one.
    pub(super) fn conclude(&mut self) {
        if self.lease_ends.is_none() && self.evidence.cancellation() == Some(CancelCause::Explicit)
        {
            self.note_cancel(CancelStep::Observed, CancelCause::Explicit);
        }
        let assessment = self.evidence.assess();
        let is_new = match self.result {
            Some(result) if !result.is_withdrawn() => {
                assessment.reason == Reason::EvidenceContradicts
            }
            _ => assessment.retry_advice == RetryAdvice::DoNotRepeat,
        };
        if let Some(class) = assessment.terminal_class.filter(|_| is_new) {
            let version = self.result.map_or(1, |result| result.version.saturating_add(1));
            (self.deadline, self.result) = (None, Some(TerminalResult { class, version }));
            self.is_acknowledged = false;
            self.note(FactKind::ResultRetained { version });
        }
        self.keep_window();
    }
}
