//! The future that reports what happens to the engine, and carries out what it decides.
//!
//! Every attempt and hook is a future that this one owns, so none outlives the call.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use pin_project_lite::pin_project;
use policy_core::call::{self, Abandoned, Action, CallOptions, Event, ResumeToken};
use policy_core::evidence::Verdict;
use policy_core::{Observation, Signal, Time};
use tokio::time::{Instant, Sleep};

use crate::hooks::Hooks;
use crate::identity::Identity;
use crate::machine::Machine;
use crate::quick::Quick;
use crate::telemetry::{AttemptSpan, Telemetry};
use crate::{Attempt, CancelRequest, Client, Lookup, Options, Report};

/// A way to make attempts.
pub trait Work {
    type Flight;
    type Value;
    type Error;

    fn client(&self) -> &Client;

    fn start(&mut self, attempt: Attempt) -> Self::Flight;

    fn poll(
        &mut self,
        flight: Pin<&mut Self::Flight>,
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
        #[pin]
        flight: Option<Flight<W::Flight>>,
        hedges: Vec<Pin<Box<Flight<W::Flight>>>>,
        #[pin]
        timer: Option<Sleep>,
        work: W,
        hooks: Option<Box<Hooks<'a, W::Value>>>,
        latest: Option<Result<W::Value, W::Error>>,
        // Taken when the call begins, which leaves one of `quick` and `machine`.
        given: Option<Options>,
        options: CallOptions,
        quick: Option<Quick>,
        machine: Option<Box<Machine>>,
    }

    impl<'a, W: Work> PinnedDrop for Driver<'a, W> {
        /// A machine that is dropped gives back the call's permits, after its attempts have gone.
        fn drop(this: Pin<&mut Self>) {
            this.project().leave_short_cut();
        }
    }
}

impl<'a, W: Work> Driver<'a, W> {
    #[inline]
    pub fn new(
        work: W,
        given: Options,
        mut options: CallOptions,
        hooks: Option<Box<Hooks<'a, W::Value>>>,
    ) -> Self {
        if let Some(hooks) = &hooks {
            options.can_reconcile = hooks.reconcile.is_some();
            options.can_cancel = hooks.cancel.is_some();
        }
        let (flight, hedges, timer, given) = (None, Vec::new(), None, Some(given));
        Self {
            flight,
            hedges,
            timer,
            work,
            hooks,
            latest: None,
            given,
            options,
            quick: None,
            machine: None,
        }
    }
}

impl<W: Work> Future for Driver<'_, W> {
    type Output = Ending<W::Value, W::Error>;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let mut this = self.project();
        let mut event = this.given.take().and_then(|given| this.begin(given));
        if let Some(wake) = this.quick.as_ref().map(|quick| quick.first.wake()) {
            event = this.poll_flights(cx).or_else(|| this.is_due(wake, cx).then_some(Event::Wake));
            if event.is_none() {
                return Poll::Pending;
            }
            if let Some(quick) =
                this.quick.take_if(|_| event == Some(Event::ended(1, Signal::Success)))
            {
                let report = quick.succeed(&this.work.client().0);
                return Poll::Ready(Ending { report, latest: this.latest.take(), resume: None });
            }
            this.leave_short_cut();
        }
        this.poll_machine(event, cx)
    }
}

impl<W: Work> Parts<'_, '_, W> {
    /// Gives the event that the machine needs first, if the call did not take the short cut.
    #[inline]
    fn begin(&mut self, mut given: Options) -> Option<Event> {
        let (client, now) = (self.work.client(), Instant::now());
        let mut key = given.apply(self.options, now);
        let now = now.saturating_duration_since(client.0.origin);
        let can_abort = self.hooks.as_ref().is_some_and(|hooks| hooks.abort.is_some());
        if !can_abort && let Some(quick) = Quick::begin(&client.0, &mut key, self.options, now) {
            let quick = self.quick.insert(quick);
            let flight = start(self.work, quick.first.attempt(), &quick.identity, &quick.telemetry);
            self.flight.set(Some(flight));
            return None;
        }
        *self.machine = Some(Box::new(Machine::begin(client, key, *self.options, now)));
        Some(Event::Wake)
    }

    #[inline]
    fn leave_short_cut(&mut self) {
        if let Some(quick) = self.quick.take() {
            *self.machine =
                Some(Box::new(Machine::continuing(self.work.client(), quick, *self.options)));
        }
    }

    #[inline(never)]
    fn poll_machine(
        &mut self,
        mut first: Option<Event>,
        cx: &mut Context<'_>,
    ) -> Poll<Ending<W::Value, W::Error>> {
        while !self.machine().is_finished() {
            let is_aborted = self.hooks.as_mut().is_some_and(|hooks| hooks.is_aborted(cx));
            let event = if is_aborted { Some(Event::Abort) } else { first.take() };
            let Some(event) = event.or_else(|| self.next_event(cx)) else { return Poll::Pending };
            let step = self.machine().step(event);
            step.actions.iter().for_each(|action| self.perform(action));
        }
        self.finish(cx)
    }

    fn machine(&mut self) -> &mut Machine {
        self.machine.as_mut().expect("a call is not polled after it has ended")
    }

    fn next_event(&mut self, cx: &mut Context<'_>) -> Option<Event> {
        self.poll_flights(cx).or_else(|| self.hooks.as_mut()?.poll_event(cx)).or_else(|| {
            let wake = self.machine().wake?;
            (self.machine().has_its_turn(cx.waker()) || self.is_due(wake, cx))
                .then_some(Event::Wake)
        })
    }

    #[inline]
    fn poll_flights(&mut self, cx: &mut Context<'_>) -> Option<Event> {
        let hedges = self.hedges.iter_mut().map(Pin::as_mut);
        for flight in self.flight.as_mut().as_pin_mut().into_iter().chain(hedges) {
            let flight = flight.project();
            let attempt = *flight.number;
            match flight.span.in_scope(|| self.work.poll(flight.inner, cx)) {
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

    fn is_due(&mut self, wake: Time, cx: &mut Context<'_>) -> bool {
        let at = self.work.client().0.origin + Duration::from(wake.elapsed());
        match self.timer.as_mut().as_pin_mut() {
            Some(timer) if timer.deadline() == at => {}
            Some(timer) => timer.reset(at),
            None => self.timer.set(Some(tokio::time::sleep_until(at))),
        }
        // Work that uses up tokio's budget would starve the timer.
        let timer = self.timer.as_mut().as_pin_mut().map(tokio::task::unconstrained);
        timer.is_some_and(|mut timer| Pin::new(&mut timer).poll(cx).is_ready())
    }

    fn perform(&mut self, action: &Action) {
        let Some(machine) = self.machine else { return };
        match (*action, self.hooks.as_deref_mut()) {
            (Action::Send(decided), _) => {
                let flight = start(self.work, decided, &machine.identity, &machine.telemetry);
                if self.flight.is_none() {
                    self.flight.set(Some(flight));
                } else {
                    self.hedges.push(Box::pin(flight));
                }
            }
            (Action::Abandon { attempt, why }, _) => {
                let has_result = machine.has_result();
                self.drop_flight(attempt);
                if why != Abandoned::Superseded && !has_result {
                    // An earlier attempt's error would misdescribe how the call ended.
                    *self.latest = None;
                }
            }
            (Action::Reconcile { lookup, attempt, timeout }, Some(hooks)) => {
                let (key, timeout) = (machine.identity.key(), timeout.into());
                hooks.look(lookup, Lookup { key, attempt, timeout });
            }
            (Action::AbandonLookup { .. }, Some(hooks)) => hooks.looking = None,
            (Action::RequestCancel { timeout, explicit }, Some(hooks)) => {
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

#[inline]
fn start<W: Work>(
    work: &mut W,
    decided: call::Attempt,
    identity: &Identity,
    telemetry: &Telemetry,
) -> Flight<W::Flight> {
    let span = telemetry.attempt(&decided);
    let inner = span.in_scope(|| work.start(Attempt { decided, identity: identity.clone() }));
    Flight { number: decided.number, span, inner }
}
