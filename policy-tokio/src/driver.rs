//! The future that reports what happens to the engine, and carries out what it decides.
//!
//! Every attempt and hook is a future that this one owns, so none outlives the call.

use std::borrow::Cow;
use std::pin::Pin;
use std::task::{Context, Poll};

use pin_project_lite::pin_project;
use policy_core::call::{Abandoned, Action, CallOptions, Event, ResumeToken};
use policy_core::evidence::Verdict;
use policy_core::{Observation, Policy};
use tokio::time::Sleep;

use crate::hooks::Hooks;
use crate::machine::Machine;
use crate::telemetry::AttemptSpan;
use crate::{Attempt, CancelRequest, Client, Lookup, Options, Report};

/// A way to make attempts.
pub trait Work {
    type Flight;
    type Value;
    type Error;

    fn start(&mut self, attempt: Attempt, policy: &Policy) -> Self::Flight;

    fn poll(
        &mut self,
        flight: Pin<&mut Self::Flight>,
        policy: &Policy,
        cx: &mut Context<'_>,
    ) -> Poll<Progress<Self::Value, Self::Error>>;
}

pub enum Progress<T, E> {
    /// How the attempt would end if it were abandoned now.
    #[cfg(feature = "tower")]
    Status(Observation),
    Ended(Observation, Result<T, E>),
}

pub struct Ending<T, E> {
    pub report: Report,
    /// What the last attempt gave; or on success, the result, whoever brought it.
    pub latest: Option<Result<T, E>>,
    /// Present exactly when the outcome is indeterminate.
    pub resume: Option<ResumeToken>,
}

pin_project! {
    struct Flight<F> {
        number: u32,
        span: AttemptSpan,
        #[pin]
        inner: F,
    }
}

pin_project! {
    #[project = Parts]
    pub struct Driver<'a, W: Work> {
        // Declared first, so that attempts stop before their permits go back.
        #[pin]
        flight: Option<Flight<W::Flight>>,
        hedges: Vec<Pin<Box<Flight<W::Flight>>>>,
        #[pin]
        timer: Option<Sleep>,
        work: W,
        hooks: Option<Box<Hooks<'a, W::Value>>>,
        latest: Option<Result<W::Value, W::Error>>,
        client: Option<Cow<'a, Client>>,
        given: Options,
        options: CallOptions,
        machine: Option<Machine<'a>>,
    }
}

impl<'a, W: Work> Driver<'a, W> {
    #[inline]
    pub fn new(
        client: Cow<'a, Client>,
        work: W,
        given: Options,
        mut options: CallOptions,
        hooks: Option<Box<Hooks<'a, W::Value>>>,
    ) -> Self {
        if let Some(hooks) = &hooks {
            options.can_reconcile = hooks.reconcile.is_some();
            options.can_cancel = hooks.cancel.is_some();
        }
        Self {
            flight: None,
            hedges: Vec::new(),
            timer: None,
            work,
            hooks,
            latest: None,
            client: Some(client),
            given,
            options,
            machine: None,
        }
    }
}

impl<W: Work> Future for Driver<'_, W> {
    type Output = Ending<W::Value, W::Error>;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let mut this = self.project();
        let mut first = this.client.take().map(|client| {
            *this.machine = Some(Machine::begin(client, this.given, *this.options));
            Event::Wake
        });
        while !this.machine().is_finished() {
            let is_aborted = this.hooks.as_mut().is_some_and(|hooks| hooks.is_aborted(cx));
            let event = if is_aborted { Some(Event::Abort) } else { first.take() };
            let Some(event) = event.or_else(|| this.next_event(cx)) else { return Poll::Pending };
            this.step(event);
        }
        this.finish(cx)
    }
}

impl<'a, W: Work> Parts<'_, 'a, W> {
    #[inline]
    fn machine(&mut self) -> &mut Machine<'a> {
        self.machine.as_mut().expect("the first poll begins the call")
    }

    #[inline]
    fn next_event(&mut self, cx: &mut Context<'_>) -> Option<Event> {
        self.poll_flights(cx)
            .or_else(|| self.hooks.as_mut()?.poll_event(cx))
            .or_else(|| self.is_due(cx).then_some(Event::Wake))
    }

    #[inline]
    fn poll_flights(&mut self, cx: &mut Context<'_>) -> Option<Event> {
        let policy = self.machine.as_ref()?.policy();
        let hedges = self.hedges.iter_mut().map(Pin::as_mut);
        for flight in self.flight.as_mut().as_pin_mut().into_iter().chain(hedges) {
            let flight = flight.project();
            let attempt = *flight.number;
            match flight.span.in_scope(|| self.work.poll(flight.inner, policy, cx)) {
                Poll::Pending => {}
                #[cfg(feature = "tower")]
                Poll::Ready(Progress::Status(observation)) => {
                    return Some(Event::StatusSeen { attempt, observation });
                }
                Poll::Ready(Progress::Ended(observation, result)) => {
                    *self.latest = Some(result);
                    self.drop_flight(attempt);
                    return Some(Event::Ended { attempt, observation });
                }
            }
        }
        None
    }

    fn is_due(&mut self, cx: &mut Context<'_>) -> bool {
        let machine = self.machine();
        let Some(wake) = machine.wake else { return false };
        // The clock is read too, because work that uses up tokio's budget starves a timer.
        if machine.has_its_turn(cx.waker()) || machine.now() >= wake {
            return true;
        }
        let at = machine.instant_of(wake);
        match self.timer.as_mut().as_pin_mut() {
            Some(timer) if timer.deadline() == at => {}
            Some(timer) => timer.reset(at),
            None => self.timer.set(Some(tokio::time::sleep_until(at))),
        }
        self.timer.as_mut().as_pin_mut().is_some_and(|timer| timer.poll(cx).is_ready())
    }

    #[inline]
    fn step(&mut self, event: Event) {
        let step = self.machine().step(event);
        for action in step.actions.iter() {
            match *action {
                Action::Send(attempt) => self.send(attempt),
                Action::Finish(_) => {}
                _ => self.perform(action),
            }
        }
    }

    #[inline]
    fn send(&mut self, decided: policy_core::call::Attempt) {
        let Some(machine) = self.machine else { return };
        let span = machine.telemetry.attempt(&decided);
        let attempt = Attempt { decided, identity: machine.identity.clone() };
        let inner = span.in_scope(|| self.work.start(attempt, machine.policy()));
        let flight = Flight { number: decided.number, span, inner };
        if self.flight.is_none() {
            self.flight.set(Some(flight));
        } else {
            self.hedges.push(Box::pin(flight));
        }
    }

    fn perform(&mut self, action: &Action) {
        match (*action, self.hooks.as_deref_mut(), &*self.machine) {
            (Action::Abandon { attempt, why }, ..) => {
                self.drop_flight(attempt);
                if why != Abandoned::Superseded {
                    // An earlier attempt's error would misdescribe how the call ended.
                    *self.latest = None;
                }
            }
            (Action::Reconcile { lookup, attempt, timeout }, Some(hooks), Some(machine)) => {
                let (key, timeout) = (machine.identity.key(), timeout.into());
                hooks.look(lookup, Lookup { key, attempt, timeout });
            }
            (Action::AbandonLookup { .. }, Some(hooks), _) => hooks.looking = None,
            (Action::RequestCancel { timeout, explicit }, Some(hooks), Some(machine)) => {
                let (key, timeout) = (machine.identity.key(), timeout.into());
                hooks.request_cancel(CancelRequest { key, explicit, timeout });
            }
            _ => {}
        }
    }

    #[inline]
    fn drop_flight(&mut self, number: u32) {
        if self.flight.as_ref().get_ref().as_ref().is_some_and(|flight| flight.number == number) {
            self.flight.set(None);
        } else {
            self.hedges.retain(|hedge| hedge.number != number);
        }
    }

    #[inline]
    fn finish(&mut self, cx: &mut Context<'_>) -> Poll<Ending<W::Value, W::Error>> {
        let mut found = None;
        if let Some(hooks) = self.hooks {
            // A cancel request that was dropped here might never leave the process.
            if hooks.poll_event(cx).is_none() && hooks.canceling.is_some() {
                return Poll::Pending;
            }
            found = hooks.found.take();
        }
        let report = self.machine().report().expect("the call has finished");
        let (latest, resume) = match report.outcome.verdict {
            Verdict::Succeeded if report.outcome.result_from.is_some() => {
                (self.latest.take(), None)
            }
            Verdict::Succeeded => (found.map(Ok), None),
            _ => (self.latest.take(), self.machine().resume_token()),
        };
        Poll::Ready(Ending { report, latest, resume })
    }
}
