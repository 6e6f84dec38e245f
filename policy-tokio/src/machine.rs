//! One call's side of the engine: the clock, the lock, the queue and the journal.

use std::borrow::Cow;
use std::task::Waker;
use std::time::Duration;

use policy_core::call::{Action, Call, CallOptions, Event, ResumeToken, Step, Trace};
use policy_core::shared::Conditions;
use policy_core::{Policy, Span, Time};
use tokio::time::Instant;

use crate::client::State;
use crate::identity::Identity;
use crate::options::unix_ms;
use crate::telemetry::Telemetry;
use crate::{CallEvent, Client, Options, Report, deadline};

pub struct Machine<'a> {
    client: Cow<'a, Client>,
    call: Call,
    options: CallOptions,
    pub identity: Identity,
    began: Time,
    pub wake: Option<Time>,
    ticket: Option<u64>,
    /// Kept apart, so that a call that succeeds at once allocates nothing.
    first_step: Option<(Event, Conditions)>,
    later_steps: Vec<(Span, Event, Conditions)>,
    pub telemetry: Telemetry,
}

impl<'a> Machine<'a> {
    #[inline]
    pub fn begin(client: Cow<'a, Client>, given: &mut Options, mut options: CallOptions) -> Self {
        let (inner, now) = (&client.0, Instant::now());
        let key = given.apply(&mut options);
        if let Some(inherited) = deadline::current() {
            let left = Span::from(inherited.saturating_duration_since(now));
            options.budget = Some(options.budget.map_or(left, |budget| budget.min(left)));
        }
        let elapsed = now.saturating_duration_since(inner.origin);
        let began = Time::ZERO + elapsed.into();
        let call = Call::new(&inner.policy, &mut inner.lock().shared, options, began);
        let (secret, serial, nanos) = (inner.secret, call.seed(), elapsed.as_nanos() as u64);
        Self {
            identity: key.map_or(Identity::Generated { secret, serial, nanos }, Identity::Given),
            telemetry: Telemetry::begin(inner),
            client,
            call,
            options,
            began,
            wake: None,
            ticket: None,
            first_step: None,
            later_steps: Vec::new(),
        }
    }

    pub fn policy(&self) -> &Policy {
        self.client.policy()
    }

    pub fn is_finished(&self) -> bool {
        self.call.outcome().is_some()
    }

    #[inline]
    pub fn now(&self) -> Time {
        Time::ZERO + Instant::now().saturating_duration_since(self.client.0.origin).into()
    }

    pub fn instant_of(&self, time: Time) -> Instant {
        self.client.0.origin + Duration::from(time.elapsed())
    }

    #[inline]
    pub fn step(&mut self, event: Event) -> Step {
        let now = if self.first_step.is_none() { self.began } else { self.now() };
        let inner = &self.client.0;
        let mut state = inner.lock();
        let step = self.call.handle(&inner.policy, &mut state.shared, now, event);
        if self.call.is_queued() != self.ticket.is_some() {
            self.ticket = join_or_leave(&mut state, self.ticket);
        }
        let can_advance = state.shared.queue_can_advance(&inner.policy);
        let oldest = can_advance.then(|| state.queue.values().next().cloned()).flatten();
        drop(state);
        if let Some(oldest) = oldest {
            oldest.wake();
        }
        self.wake = step.wake.map(|wake| wake.at);
        self.record(event, &step);
        step
    }

    /// Whether the call is first in the queue, and there is room.
    pub fn has_its_turn(&self, waker: &Waker) -> bool {
        let Some(ticket) = self.ticket else { return false };
        let mut state = self.client.0.lock();
        state.queue.insert(ticket, waker.clone());
        state.queue.keys().next() == Some(&ticket) && state.shared.queue_can_advance(self.policy())
    }

    pub fn resume_token(&self) -> Option<ResumeToken> {
        self.call.resume_token(self.identity.key().as_str(), self.now(), unix_ms())
    }

    #[inline]
    pub fn report(&mut self) -> Option<Report> {
        let outcome = *self.call.outcome()?;
        let is_plain = outcome.result_from.is_some() && self.later_steps.is_empty();
        let trace = (!is_plain).then(|| self.trace().into());
        Some(Report { outcome, identity: self.identity.clone(), trace })
    }

    fn trace(&mut self) -> Trace {
        let first = self.first_step.map(|(event, conditions)| (Span::ZERO, event, conditions));
        let steps = first.into_iter().chain(std::mem::take(&mut self.later_steps));
        Trace::rebuild(self.policy(), self.options, self.call.seed(), steps)
    }

    #[inline]
    fn record(&mut self, seen: Event, step: &Step) {
        let at = step.at.since(self.began);
        let succeeded = matches!(step.actions.iter().next(), Some(Action::Finish(outcome)) if outcome.result_from.is_some());
        if self.first_step.is_none() {
            self.first_step = Some((seen, step.conditions));
        } else if !(succeeded && self.later_steps.is_empty()) {
            self.later_steps.push((at, seen, step.conditions));
        }
        self.telemetry.step(&self.client.0, seen, &step.actions);
        if let Some(listener) = &self.client.0.on_event {
            listener(&CallEvent {
                machine: self,
                seen,
                actions: &step.actions,
                elapsed: at.into(),
            });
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

impl Drop for Machine<'_> {
    /// Gives back the call's permits, and tells the listener what was left in doubt.
    #[inline]
    fn drop(&mut self) {
        if !self.is_finished() {
            let _ = self.step(Event::Abort);
        }
    }
}
