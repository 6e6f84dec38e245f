//! What is kept about one operation. It holds no request payload.

use policy_core::evidence::{self, Evidence, State, States};
use policy_core::serving::{Duty, Operation, Request};
use policy_core::{Destination, Signal, Time};
use serde::{Deserialize, Serialize};

use crate::{Ended, Error, Intent, OperationId, Refusal, Resolution, Rules, Settings};

/// Past this, only what a person did is added.
const MAX_STEPS: usize = 200;

/// The status document. Its `operation_id` is the key.
pub type Status = evidence::Status<String>;

/// One operation, as it was when it was read.
#[derive(Clone, Debug)]
pub struct Record {
    pub(crate) id: OperationId,
    pub(crate) operation: Operation,
    pub(crate) is_one_transaction: bool,
    pub(crate) effects: Vec<String>,
    pub(crate) steps: Vec<Step>,
    pub(crate) result: Option<Vec<u8>>,
    pub(crate) revision: i64,
    pub(crate) created_at: Time,
    pub(crate) ended_at: Option<Time>,
    pub(crate) due_at: Option<Time>,
}

/// Something that happened to an operation whose effects are outside the ledger.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Step {
    /// Milliseconds since 1970, on the database's clock.
    pub at_ms: u64,
    /// A state that came to hold, or `lookup`, `resolved`, `compensation_authorised` or `abandoned`.
    pub step: String,
    /// The reason code at that moment; or the lookup's finding, the resolution, or the reversal's key.
    pub reason: String,
    /// Who did it, if a person did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
}

#[derive(Clone, Copy)]
pub struct Schedule {
    pub due_at: Option<Time>,
    pub expires_at: Option<Time>,
}

impl Record {
    pub(crate) fn new(id: OperationId, operation: Operation, created_at: Time) -> Self {
        Self {
            id,
            operation,
            is_one_transaction: false,
            effects: Vec::new(),
            steps: Vec::new(),
            result: None,
            revision: 0,
            created_at,
            ended_at: None,
            due_at: None,
        }
    }

    /// An operation that began and ended at once. Its whole history follows from how it ended.
    pub(crate) fn of_transaction(
        id: OperationId,
        intent: Intent,
        committed: bool,
        at: Time,
    ) -> Self {
        let mut operation =
            Operation::new(Rules::default(), own_database(), &Request::new(intent), at);
        let signal = if committed { Signal::Success } else { Signal::Rejected };
        let ran = operation.claim(at).and_then(|lease| {
            operation.dispatch(lease.generation, 0, at)?;
            operation.report(lease.generation, 0, signal, at)?;
            operation.release(lease.generation, at)
        });
        ran.expect("nothing stands in a new operation's way");
        Self { is_one_transaction: true, ended_at: Some(at), ..Self::new(id, operation, at) }
    }

    /// Its identity.
    pub fn id(&self) -> &OperationId {
        &self.id
    }

    /// The status document.
    pub fn status(&self) -> Status {
        self.operation.status(self.id.key.clone())
    }

    /// Each effect's identity. These are deleted with the result.
    pub fn effects(&self) -> &[String] {
        &self.effects
    }

    /// What has happened, in order.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// The stored result, unless there is none yet or it has been deleted.
    pub fn result(&self) -> Option<&[u8]> {
        self.result.as_deref()
    }

    /// Its ending, unless it has none or its worker may be about to store the result.
    pub(crate) fn ended(&self, is_replay: bool) -> Result<Ended, Error> {
        let ending = self.operation.result().filter(|_| self.operation.lease().is_none());
        let ending = ending.ok_or_else(|| Error::Unfinished(self.status().into()))?;
        let verdict = self.operation.evidence().assess().verdict;
        let result = self.result.clone().filter(|_| !ending.is_withdrawn());
        Ok(Ended { verdict, status: self.status(), result, is_replay })
    }

    pub(crate) fn resolve(
        &mut self,
        effect: usize,
        resolution: Resolution,
        operator: &str,
        now: Time,
    ) -> Result<(), Refusal> {
        self.operation.resolve(effect, resolution, now)?;
        self.note("resolved", resolution.name(), Some(operator), now);
        // Any earlier ending was withdrawn, so its response is void and retention starts again.
        (self.result, self.ended_at) = (None, None);
        Ok(())
    }

    pub(crate) fn note(&mut self, step: &str, reason: &str, by: Option<&str>, now: Time) {
        let is_repeat =
            self.steps.last().is_some_and(|last| last.step == step && last.reason == reason);
        if by.is_some() || (self.steps.len() < MAX_STEPS && !is_repeat) {
            let (at_ms, by) = (now.elapsed().as_millis(), by.map(Into::into));
            self.steps.push(Step { at_ms, step: step.into(), reason: reason.into(), by });
        }
    }

    /// Notes each state that holds now and did not before.
    pub(crate) fn note_changes(&mut self, before: States, now: Time) {
        let evidence = self.operation.evidence();
        let (states, reason) = (evidence.states(), evidence.assess().reason);
        for state in
            states.iter().filter(|state| !before.contains(*state) && *state != State::Waiting)
        {
            self.note(state.name(), reason.name(), None, now);
        }
        if self.operation.result().is_some() && self.operation.lease().is_none() {
            self.ended_at.get_or_insert(now);
        }
    }

    pub(crate) fn schedule(&self, settings: &Settings, now: Time) -> Schedule {
        let retention = settings.horizons.retention();
        // An ending that later evidence has contradicted is doubt again.
        if let Some(ended_at) = self.ended_at.filter(|_| self.operation.duty() != Duty::Review) {
            let has_detail = self.result.is_some() || !self.effects.is_empty();
            let next = if has_detail {
                retention.detail.min(retention.identity)
            } else {
                retention.identity
            };
            return Schedule {
                due_at: Some(ended_at + next),
                expires_at: Some(ended_at + retention.identity),
            };
        }
        let expiry = self.operation.next_expiry();
        let due_at = match self.operation.duty() {
            Duty::Reconcile { .. } if settings.reconciler.is_some() => {
                Some(now + settings.rules.poll_after)
            }
            Duty::Review => expiry,
            // If its caller has not come back by then, it never will.
            _ => expiry.or(Some(now + retention.identity)),
        };
        Schedule { due_at, expires_at: None }
    }
}

/// The blank evidence for an effect in the ledger's own transaction.
pub fn own_database() -> Evidence {
    Evidence::new(Destination::IdempotencyKey)
}
