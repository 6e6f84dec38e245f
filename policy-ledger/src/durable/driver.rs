//! Carrying out a [`Machine`]'s actions: the statements, the sends and the timers. It decides nothing.

use std::panic::AssertUnwindSafe;
use std::time::Duration;

use futures_util::FutureExt;
use policy_core::call::{Recap, Terms};
use policy_core::evidence;
use policy_core::serving::durable::{Action, DurableCall, Event, Machine, Moment, Obstacle};
use policy_tokio::{Answer, Key, Lookup, Options};
use tokio::time::{Instant, sleep, timeout};
use tracing::Instrument;

use super::clock::Reading;
use super::defined::{Generation, Sent};
use super::settle::TimeLimit;
use crate::store::On;
use crate::{Backend, Error, Ledger, OperationId};

pub(super) struct Driver<'a, DB: Backend> {
    pub ledger: &'a Ledger<DB>,
    pub id: &'a OperationId,
    pub on: On<'a, DB>,
    /// From the last statement about this call.
    pub reading: Reading,
    /// When its caller began to wait for another process, and for how long it will.
    pub patience: (Instant, Duration),
    /// Set if it is a worker's, with the longest that a send can take.
    pub worker: Option<(&'a TimeLimit, Duration)>,
    /// How the send went wrong.
    error: Option<String>,
}

/// What a turn came to.
pub(super) struct Finished {
    pub call: DurableCall,
    pub is_replay: bool,
    pub error: Option<String>,
}

impl<'a, DB: Backend> Driver<'a, DB> {
    pub fn new(ledger: &'a Ledger<DB>, id: &'a OperationId) -> Self {
        let patience = (Instant::now(), Duration::ZERO);
        Self {
            ledger,
            id,
            on: On::Pool,
            reading: Reading::none(),
            patience,
            worker: None,
            error: None,
        }
    }

    pub fn now(&self) -> Moment {
        let left = self.patience.1.saturating_sub(self.patience.0.elapsed());
        let latest = self.ledger.0.settings.time(self.reading.latest());
        let goes_on = self.worker.is_none_or(|(limit, longest)| limit.left() > Some(longest));
        Moment { earliest: self.reading.time, latest, patience: goes_on.then_some(left.into()) }
    }

    pub async fn run(mut self, mut machine: Machine) -> Result<Finished, Error> {
        self.drive(&mut machine).await?;
        let is_replay = machine.is_replay();
        let call = machine.into_stored().ok_or(Error::NotFound)?;
        Ok(Finished { call, is_replay, error: self.error })
    }

    /// Carries out the machine's actions until its turn is over.
    pub async fn drive(&mut self, machine: &mut Machine) -> Result<(), Error> {
        let OperationId { operation, key, .. } = self.id;
        let mut failure = Error::Busy;
        loop {
            let event = match machine.action() {
                Action::Insert | Action::Replace | Action::ReplaceAndRunHook => {
                    self.write_when_unlocked(machine).await
                }
                Action::Index => self.index(machine).await,
                Action::Book { from, until, interval } => self.book(from, until, interval).await,
                Action::SetPause { from, until } => self.set_pause(from, until).await,
                Action::Read => self.read().await.map(Event::Read),
                Action::Send(terms) => self.send(stored(machine)?, terms).await,
                Action::Look(lookup) => self.look(stored(machine)?, lookup).await,
                Action::Sleep(span) => Ok(sleep(span.into()).map(|()| Event::Woke).await),
                Action::Done => break,
                Action::LeaveToWorker(obstacle) => {
                    let error = explain(obstacle, failure);
                    tracing::warn!(%error, operation, key, "a durable call was left to a worker");
                    self.error = Some(error.to_string());
                    break;
                }
                Action::Fail(obstacle) => return Err(explain(obstacle, failure)),
            };
            let event = event.unwrap_or_else(|error| {
                failure = error;
                Event::Unanswered
            });
            machine.handle(event, self.now());
        }
        let last_reply = machine.stored().and_then(|call| call.last_reply.as_ref());
        if let Some(last_reply) = last_reply.filter(|_| machine.has_sent_in_vain()) {
            tracing::warn!(%last_reply, operation, key, "a durable call has not ended");
        }
        Ok(())
    }

    async fn index(&mut self, machine: &Machine) -> Result<Event, Error> {
        let reference = machine.new_reference().ok_or(Error::NotFound)?;
        self.ledger.index(self.id, reference).await.map(|()| Event::Landed)
    }

    async fn send(&mut self, call: &DurableCall, terms: Terms) -> Result<Event, Error> {
        let (id, defined) = (self.id, self.ledger.0.calls.named(self.id.operation())?);
        let (number, key) = (terms.generation(), wire_key(call)?);
        let budget = terms.budget(self.now().latest).into();
        let options = Options::of_generation(key.clone(), terms, budget);
        let payload = call.payload.as_deref().unwrap_or_default();
        self.ledger.count(|metrics| metrics.runs += 1);
        let traceparent = call.traceparent();
        let span = tracing::info_span!(
            "indoubt.send",
            operation = id.operation,
            key = id.key,
            traceparent
        );
        let generation = Generation { id, number, key, payload, traceparent, options };
        let sending = async { defined.code.send(generation).await }.instrument(span);
        let Sent { recap, result, error, body } =
            AssertUnwindSafe(sending).catch_unwind().await.unwrap_or_else(|_| Sent {
                recap: Recap::unknown(),
                result: None,
                error: Some("the work panicked".into()),
                body: None,
            });
        let detail = body.or(error.clone());
        self.error = error;
        let find = || defined.code.reference(result.as_deref()?);
        let reference = std::panic::catch_unwind(AssertUnwindSafe(find)).unwrap_or_default();
        Ok(Event::Sent { recap, result, reference, detail })
    }

    async fn look(&mut self, call: &DurableCall, lookup: evidence::Lookup) -> Result<Event, Error> {
        let defined = self.ledger.0.calls.named(self.id.operation())?;
        let patience = defined.deadline.min(self.ledger.0.settings.rules.lease.into());
        let mut asked = Lookup::new(wire_key(call)?, lookup.generation(), patience);
        asked.reference = call.reference().map(Into::into);
        let began = Instant::now();
        let looking =
            async { defined.code.look(call.payload.as_deref().unwrap_or_default(), asked).await };
        let answer = timeout(patience, AssertUnwindSafe(looking).catch_unwind()).await;
        let answer = answer.ok().and_then(Result::ok).unwrap_or(Answer::Unknown);
        self.ledger.count(|metrics| {
            metrics.lookups += 1;
            metrics.reconcile_time += began.elapsed();
        });
        let finding = answer.finding();
        let result = if let Answer::Committed(result) = answer { result } else { None };
        Ok(Event::Found(finding, result))
    }
}

pub(super) fn stored(machine: &Machine) -> Result<&DurableCall, Error> {
    machine.stored().ok_or(Error::NotFound)
}

fn explain(obstacle: Obstacle, failure: Error) -> Error {
    match obstacle {
        Obstacle::Unanswered => failure,
        Obstacle::Busy => Error::Busy,
        Obstacle::NotFound => Error::NotFound,
        Obstacle::Conflict => Error::Conflict,
        Obstacle::Refused(refusal) => refusal.into(),
    }
}

fn wire_key(call: &DurableCall) -> Result<Key, Error> {
    Key::new(call.wire_key()).map_err(|error| Error::Damaged(error.sentence().into()))
}
