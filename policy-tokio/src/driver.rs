//! The future that reports what happens to the engine, and carries out what it decides.
//!
//! Every attempt and hook is a future that this one owns, so none outlives the call.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use pin_project_lite::pin_project;
use policy_caller::driving::{Ending, Identity, Machine, Quick};
use policy_core::call::{Abandoned, Action, CallOptions, Event};
use policy_core::{Observation, Time};
use tokio::time::{Instant, Sleep};

use crate::hooks::Hooks;
use crate::work::{Flight, Work};
use crate::{CancelRequest, Lookup, Options, deadline};

/// All that is said about a call before it begins.
#[cfg(feature = "tower")]
pub struct Setup<'s, 'a, T> {
    pub given: &'s mut Options,
    pub options: &'s mut CallOptions,
    pub hooks: &'s mut Option<Box<Hooks<'a, T>>>,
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
        latest: Option<Box<Result<W::Value, W::Error>>>,
        given: Options,
        has_callers_key: bool,
        options: CallOptions,
        // From then on, there is one of `quick` and `machine`.
        has_begun: bool,
        quick: Option<Quick>,
        machine: Option<Box<Machine>>,
    }

    impl<'a, W: Work> PinnedDrop for Driver<'a, W> {
        fn drop(this: Pin<&mut Self>) {
            if this.quick.is_some() || this.machine.is_some() {
                this.project().abort();
            }
        }
    }
}

impl<'a, W: Work> Driver<'a, W> {
    #[inline]
    pub fn new(
        work: W,
        given: Options,
        options: CallOptions,
        hooks: Option<Box<Hooks<'a, W::Value>>>,
    ) -> Self {
        Self {
            flight: None,
            hedges: Vec::new(),
            timer: None,
            work,
            hooks,
            given,
            options,
            latest: None,
            has_callers_key: false,
            has_begun: false,
            quick: None,
            machine: None,
        }
    }

    /// For work that is set up in place, just before the first poll. `None` after that.
    #[cfg(feature = "tower")]
    #[inline]
    pub fn unbegun(self: Pin<&mut Self>) -> Option<(&mut W, Setup<'_, 'a, W::Value>)> {
        let this = self.project();
        let setup = Setup { given: this.given, options: this.options, hooks: this.hooks };
        (!*this.has_begun).then_some((this.work, setup))
    }

    /// `answer` is applied on each path by itself, so that a quick success is built in place.
    #[inline(always)]
    pub fn poll_answer<Answer>(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        answer: impl FnOnce(Ending<W::Value, W::Error>) -> Answer,
    ) -> Poll<Answer> {
        let mut this = self.project();
        let is_first_poll = !std::mem::replace(this.has_begun, true);
        if is_first_poll {
            this.begin();
        }
        let (Some(quick), Some(flight)) = (&*this.quick, this.flight.as_mut().as_pin_mut()) else {
            return this.poll_machine(is_first_poll.then_some(Event::Wake), cx).map(answer);
        };
        let (began, wake) = (quick.first.began(), quick.first.wake());
        let mut result = None;
        let event = match flight.poll(this.work, cx, &mut result) {
            Poll::Ready(seen) if result.is_some() && Event::ended(1, seen).is_first_success() => {
                this.flight.set(None);
                let client = &this.work.client().0;
                // The clock is much of a quick call's cost, so it is read once in a poll.
                let now = if is_first_poll { began } else { client.now() };
                let report = Quick::succeed(this.quick, client, now);
                return Poll::Ready(answer(Ending { report, latest: result, resume: None }));
            }
            Poll::Ready(seen) => this.event_of(1, seen, result),
            Poll::Pending if this.is_due(wake, cx) => Event::Wake,
            Poll::Pending => return Poll::Pending,
        };
        this.leave_short_cut();
        this.poll_machine(Some(event), cx).map(answer)
    }
}

impl<W: Work> Parts<'_, '_, W> {
    #[inline]
    fn begin(&mut self) {
        let (client, now) = (self.work.client(), Instant::now());
        let inherited = deadline::current().map(|at| at.saturating_duration_since(now));
        let Self { given, options, hooks, .. } = self;
        if let Some(hooks) = hooks {
            options.can_reconcile = hooks.reconcile.is_some();
            options.can_cancel = hooks.cancel.is_some();
        }
        *self.has_callers_key = given.has_callers_key();
        let mut key = given.apply(client.policy(), options, inherited);
        let now = now.into_std().saturating_duration_since(client.0.origin);
        let can_abort = hooks.as_ref().is_some_and(|hooks| hooks.abort.is_some());
        if !can_abort && let Some(quick) = Quick::begin(&client.0, &mut key, options, now) {
            let quick = self.quick.insert(quick);
            let flight =
                Flight::start(self.work, quick.first.attempt(), &quick.identity, &quick.telemetry);
            self.flight.set(Some(flight));
        } else {
            let key = key.or_else(|| self.work.carried_key());
            *self.machine = Some(Machine::begin(&client.0, key, **options, now));
        }
    }

    #[inline]
    fn leave_short_cut(&mut self) {
        if let Some(mut quick) = self.quick.take() {
            quick.identity = self.work.carried_key().map_or(quick.identity, Identity::Given);
            *self.machine = Some(Machine::continuing(&self.work.client().0, quick, *self.options));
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
            self.note_key_use();
            let step = self.machine().step(event);
            step.actions.iter().for_each(|action| self.perform(action));
        }
        self.finish(cx)
    }

    fn note_key_use(&mut self) {
        let is_used = *self.has_callers_key || self.work.has_read_key();
        self.machine().note_key_use(is_used);
    }

    /// The attempts go first, so that the call's permits are not given back while they are in use.
    #[cold]
    #[inline(never)]
    fn abort(&mut self) {
        self.leave_short_cut();
        if self.machine().is_finished() {
            return;
        }
        self.flight.set(None);
        self.hedges.clear();
        self.note_key_use();
        let Some(machine) = self.machine else { return };
        machine.abort();
        self.work.ended_without_result(machine);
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

    fn poll_flights(&mut self, cx: &mut Context<'_>) -> Option<Event> {
        let hedges = self.hedges.iter_mut().map(Pin::as_mut);
        for flight in self.flight.as_mut().as_pin_mut().into_iter().chain(hedges) {
            let attempt = flight.number;
            let mut result = None;
            if let Poll::Ready(seen) = flight.poll(self.work, cx, &mut result) {
                return Some(self.event_of(attempt, seen, result));
            }
        }
        None
    }

    fn event_of(
        &mut self,
        attempt: u32,
        observation: Observation,
        result: Option<Result<W::Value, W::Error>>,
    ) -> Event {
        let Some(result) = result else { return Event::StatusSeen { attempt, observation } };
        *self.latest = Some(Box::new(result));
        self.drop_flight(attempt);
        Event::Ended { attempt, observation }
    }

    fn is_due(&mut self, wake: Time, cx: &mut Context<'_>) -> bool {
        let at = Instant::from_std(self.work.client().0.origin) + Duration::from(wake.elapsed());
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
                let flight =
                    Flight::start(self.work, decided, &machine.identity, &machine.telemetry);
                if self.flight.is_none() {
                    self.flight.set(Some(flight));
                } else {
                    self.hedges.push(Box::pin(flight));
                }
            }
            (Action::Abandon { attempt, why, .. }, _) => {
                let has_result = machine.has_result();
                self.drop_flight(attempt);
                if why != Abandoned::Superseded && !has_result {
                    // An earlier attempt's error would misdescribe how the call ended.
                    *self.latest = None;
                }
            }
            (Action::Reconcile { lookup, attempt, timeout, .. }, Some(hooks)) => {
                let (key, timeout) = (machine.identity.key(), timeout.into());
                hooks.look(lookup, Lookup::new(key, attempt, timeout));
            }
            (Action::AbandonLookup { .. }, Some(hooks)) => hooks.looking = None,
            (Action::RequestCancel { timeout, explicit, .. }, Some(hooks)) => {
                let key = machine.identity.key();
                hooks.request_cancel(CancelRequest { key, explicit, timeout: timeout.into() });
            }
            _ => {}
        }
    }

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
        let latest = self.latest.take().map(|latest| *latest);
        let machine = self.machine.as_mut().expect("a call is not polled after it has ended");
        let ending = machine.ending(latest, found);
        if ending.resume.is_some() || !matches!(ending.latest, Some(Ok(_))) {
            self.work.ended_without_result(machine);
        }
        Poll::Ready(ending)
    }
}
