//! One call's side of the engine: the clock, the lock, the queue and the journal.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::task::Waker;
use std::time::Duration;

use policy_core::call::{Call, CallOptions, Event, ResumeToken, Step, Trace};
use policy_core::evidence::Verdict;
use policy_core::shared::Conditions;
use policy_core::{Destination, Policy, Span, Time};

use crate::dependency::{Dependency, State};
use crate::identity::Identity;
use crate::options::unix_ms;
use crate::quick::Quick;
use crate::telemetry::Telemetry;
use crate::{CallEvent, Report};

#[doc(hidden)]
pub struct Ending<T, E> {
    pub report: Report,
    /// What the last attempt gave; or on success, the result, whoever brought it.
    pub latest: Option<Result<T, E>>,
    /// Present exactly when the outcome is indeterminate.
    pub resume: Option<ResumeToken>,
}

#[doc(hidden)]
pub struct Machine {
    client: Arc<Dependency>,
    call: Call,
    options: CallOptions,
    pub identity: Identity,
    began: Time,
    pub wake: Option<Time>,
    ticket: Option<u64>,
    /// What the engine was last told about whether the work sends its key.
    key_is_used: bool,
    journal: Vec<(Span, Event, Conditions)>,
    pub telemetry: Telemetry,
}

impl Machine {
    #[cold]
    pub fn begin(
        client: &Arc<Dependency>,
        key: Option<Arc<str>>,
        options: CallOptions,
        now: Duration,
    ) -> Box<Self> {
        let (inner, began) = (client, Time::ZERO + now.into());
        let call = Call::new(&inner.policy, &mut inner.lock().shared, options, began);
        let identity = Identity::new(key, inner, call.seed(), now);
        Self::unstarted(client, call, options, identity, began, Telemetry::begin(inner))
    }

    /// Takes over from the short cut.
    #[cold]
    pub fn continuing(
        client: &Arc<Dependency>,
        Quick { first, identity, telemetry }: Quick,
        options: CallOptions,
    ) -> Box<Self> {
        let (began, wake) = (first.began(), first.wake());
        let call = first.into_call(&client.policy, options);
        let mut machine = Self::unstarted(client, call, options, identity, began, telemetry);
        machine.wake = Some(wake);
        machine.journal.push((Span::ZERO, Event::Wake, Conditions::default()));
        machine
    }

    fn unstarted(
        client: &Arc<Dependency>,
        call: Call,
        options: CallOptions,
        identity: Identity,
        began: Time,
        telemetry: Telemetry,
    ) -> Box<Self> {
        Box::new(Self {
            client: client.clone(),
            call,
            options,
            identity,
            began,
            wake: None,
            ticket: None,
            key_is_used: true,
            journal: Vec::new(),
            telemetry,
        })
    }

    pub fn policy(&self) -> &Policy {
        &self.client.policy
    }

    pub fn has_result(&self) -> bool {
        self.call.outcome().is_some_and(|outcome| outcome.result_from.is_some())
    }

    pub fn is_finished(&self) -> bool {
        self.call.outcome().is_some()
    }

    pub fn step(&mut self, event: Event) -> Step {
        let now = if self.journal.is_empty() { self.began } else { self.client.now() };
        let inner = &self.client;
        let mut state = inner.lock();
        let step = self.call.handle(&inner.policy, &mut state.shared, now, event);
        if self.call.is_queued() != self.ticket.is_some() {
            self.ticket = join_or_leave(&mut state, self.ticket);
        }
        inner.unlock_and_wake(state);
        self.wake = step.wake.map(|wake| wake.at);
        self.record(event, &step);
        step
    }

    /// Call this before each step, for work that has to send the key itself.
    pub fn note_key_use(&mut self, is_used: bool) {
        let is_keyed =
            self.options.contract(self.policy()).destination() == Destination::IdempotencyKey;
        let has_sent = self.call.evidence().generation() > 0;
        if is_used != self.key_is_used && is_keyed && has_sent && !self.is_finished() {
            self.key_is_used = is_used;
            let _ = self.step(Event::KeyUse { is_used });
        }
    }

    /// Gives back the call's permits, and tells the listener if the write may still have happened.
    pub fn abort(&mut self) {
        if !self.is_finished() {
            let _ = self.step(Event::Abort);
        }
    }

    /// Whether the call is first in the queue, and there is room.
    pub fn has_its_turn(&self, waker: &Waker) -> bool {
        let Some(ticket) = self.ticket else { return false };
        let mut state = self.client.lock();
        state.queue.insert(ticket, waker.clone());
        state.queue.keys().next() == Some(&ticket) && state.shared.queue_can_advance(self.policy())
    }

    pub fn resume_token(&self) -> Option<ResumeToken> {
        self.call.resume_token(self.identity.key().as_str(), self.client.now(), unix_ms())
    }

    /// A token, unless the call provably had no effect, and whether this call sent anything.
    pub fn token_for_a_repeat(&self) -> Option<(ResumeToken, bool)> {
        let key = self.identity.key();
        let token = self.call.token_for_a_repeat(key.as_str(), self.client.now(), unix_ms())?;
        Some((token, self.call.evidence().generation() > 0))
    }

    /// For a call that has finished. `found` is the result that a lookup brought back.
    pub fn ending<T, E>(&mut self, latest: Option<Result<T, E>>, found: Option<T>) -> Ending<T, E> {
        let report = self.report().expect("the call has finished");
        let (latest, resume) = match report.verdict() {
            Verdict::Succeeded if report.outcome.result_from.is_some() => (latest, None),
            Verdict::Succeeded => (found.map(Ok), None),
            _ => (latest, self.resume_token()),
        };
        Ending { report, latest, resume }
    }

    fn report(&mut self) -> Option<Report> {
        let outcome = *self.call.outcome()?;
        let is_plain = outcome.result_from.is_some() && outcome.attempts == 1;
        let steps = std::mem::take(&mut self.journal);
        let trace = || Trace::rebuild(self.policy(), self.options, self.call.seed(), steps).into();
        Some(Report { outcome, identity: self.identity.clone(), trace: (!is_plain).then(trace) })
    }

    fn record(&mut self, seen: Event, step: &Step) {
        let at = step.at.since(self.began);
        self.journal.push((at, seen, step.conditions));
        self.telemetry.step(&self.client, seen, step.actions.iter());
        if let Some(listener) = &self.client.on_event {
            let event =
                CallEvent { machine: self, seen, actions: &step.actions, elapsed: at.into() };
            // A fault in logging must not lose the outcome. The panic hook has already reported it.
            let _ = catch_unwind(AssertUnwindSafe(|| listener(&event)));
        }
    }
}

fn join_or_leave(state: &mut State, ticket: Option<u64>) -> Option<u64> {
    if let Some(ticket) = ticket {
        state.queue.remove(&ticket);
        return None;
    }
    state.tickets += 1;
    // The call asks for its turn, and leaves its real waker, before it next waits.
    state.queue.insert(state.tickets, Waker::noop().clone());
    Some(state.tickets)
}

impl Drop for Machine {
    fn drop(&mut self) {
        self.abort();
    }
}
