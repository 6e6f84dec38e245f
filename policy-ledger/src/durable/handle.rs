//! Making durable calls of one operation.

use std::borrow::Borrow;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use policy_core::serving::durable::{Command, DurableCall, Machine};
use policy_core::serving::fingerprint::{self, wire_key};
use policy_tokio::{Key, deadline};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::time::Instant;

use super::Outcome;
use super::defined::Defined;
use super::definition::decode;
use super::driver::{Driver, Finished};
use super::json::json_up_to;
use crate::store::{self, On};
use crate::unstoppable::Unstoppable;
use crate::{Backend, BoxFuture, Error, Intent, Ledger, OperationId};

/// A defined operation, with payloads of type `P` and results of type `T`. Clones are cheap.
pub struct Durable<DB: Backend, P, T> {
    ledger: Ledger<DB>,
    defined: Arc<Defined<DB>>,
    tenant: Arc<str>,
    wire_key: Option<Arc<Key>>,
    has_low_priority: bool,
    traceparent: Option<Arc<str>>,
    types: PhantomData<fn(P) -> T>,
}

/// A call that has been checked, and is not yet stored.
struct Proposal {
    id: OperationId,
    intent: Intent,
    payload: String,
}

impl<DB: Backend, P, T> Durable<DB, P, T> {
    pub(super) fn new(ledger: Ledger<DB>, defined: Arc<Defined<DB>>, tenant: &str) -> Self {
        Self {
            ledger,
            defined,
            tenant: tenant.into(),
            wire_key: None,
            has_low_priority: false,
            traceparent: None,
            types: PhantomData,
        }
    }

    /// The same operation for one tenant, whose keys are its own.
    #[must_use]
    pub fn for_tenant(&self, tenant: &str) -> Self {
        Self { tenant: tenant.into(), ..self.clone() }
    }

    /// The same operation, for one call whose idempotency key may already have been sent some other
    /// way. It sends `key` in place of its own, and cannot fail until the destination has checked it.
    #[must_use]
    pub fn with_wire_key(&self, key: Key) -> Self {
        Self { wire_key: Some(key.into()), ..self.clone() }
    }

    /// The same operation, for calls that a worker takes up only when it has none of normal priority.
    #[must_use]
    pub fn with_low_priority(&self) -> Self {
        Self { has_low_priority: true, ..self.clone() }
    }

    /// The same operation, for calls made by the request that has this W3C `traceparent`. Whichever
    /// process sends them has it in [`Sending`](super::Sending) and in the `indoubt.send` span.
    #[must_use]
    pub fn with_traceparent(&self, traceparent: &str) -> Self {
        Self { traceparent: Some(traceparent.into()), ..self.clone() }
    }

    /// The identity of the call under `key`.
    ///
    /// # Errors
    /// As for [`OperationId::new`].
    pub fn id(&self, key: &str) -> Result<OperationId, Error> {
        OperationId::new(&self.tenant, &self.defined.name, key)
    }

    /// Records the call in the user's `transaction`, or with none records it and sends it.
    async fn record(
        &self,
        Proposal { id, intent, payload }: Proposal,
        transaction: Option<&mut DB::Connection>,
    ) -> Result<(OperationId, Finished), Error> {
        let Defined { terms, database_id, deadline: patience, .. } = &*self.defined;
        let (mut driver, sends) = (Driver::new(&self.ledger, &id), transaction.is_none());
        let began = Instant::now();
        let inherited = deadline::current().map_or(Duration::MAX, |until| until - began);
        driver.patience = (began, inherited.min(*patience));
        driver.on = transaction.map_or(On::Pool, On::Transaction);
        driver.reading = self.ledger.read_clock(driver.on.again()).await?;
        let now = driver.now();
        let new = |key: &Key| DurableCall::new(terms, intent, key, payload, now.latest);
        let mut call = match &self.wire_key {
            Some(key) => new(key).with_used_key(),
            None => new(&wire_key(&[database_id, id.tenant(), id.operation(), id.key()])),
        };
        call.has_low_priority = self.has_low_priority;
        call.follow_trace(self.traceparent.as_deref());
        let machine = if sends { Machine::call(terms, call, now) } else { Machine::enqueue(call) };
        let finished = driver.run(machine).await;
        self.ledger.count(|metrics| match &finished {
            Ok(finished) => metrics.replays += u64::from(sends && finished.is_replay),
            Err(error) => metrics.conflicts += u64::from(matches!(error, Error::Conflict)),
        });
        Ok((id, finished?))
    }
}

impl<DB: Backend, P, T> Durable<DB, P, T>
where
    P: Serialize + DeserializeOwned + 'static,
    T: DeserializeOwned + Send + 'static,
{
    /// Records the call, sends it, records the ending, and runs the hook. With a key that is on
    /// record, it joins that call or replays its ending. Dropping the future does not stop it.
    ///
    /// # Errors
    /// [`Error::Conflict`] if the key is on record with another payload; the payload is too large
    /// or not JSON; or the database failed. Nothing was sent. After a failure of the database the
    /// call may be on record even so, so repeat it under the same key.
    pub fn call(
        &self,
        key: &str,
        payload: &P,
    ) -> impl Future<Output = Result<Outcome<T>, Error>> + Send + use<DB, P, T> {
        let (this, proposal) = (self.clone(), self.propose(key, payload));
        Unstoppable::new(async move {
            let (id, finished) = this.record(proposal?, None).await?;
            Ok(Outcome::of(&id, finished))
        })
    }

    /// Records the call in your own `transaction`, for a worker to send once that has committed.
    /// Says whether it is new, rather than already on record.
    ///
    /// # Errors
    /// As for [`call`](Self::call), or [`Error::NoTransaction`]. Unless the database failed, the
    /// transaction is still usable.
    pub fn enqueue<'a>(
        &'a self,
        transaction: &'a mut DB::Connection,
        key: &str,
        payload: &P,
    ) -> impl Future<Output = Result<bool, Error>> + Send + use<'a, DB, P, T> {
        let proposal = self.propose(key, payload);
        async move {
            let proposal = proposal?;
            store::require_transaction::<DB>(transaction).await?;
            Ok(!self.record(proposal, Some(transaction)).await?.1.is_replay)
        }
    }

    /// Enqueues a batch of keys and payloads with low priority, so that it holds up no other call.
    /// Gives how many are new.
    ///
    /// # Errors
    /// As for [`enqueue`](Self::enqueue). If a key or a payload is unusable, none is recorded.
    pub fn enqueue_many<'a, K: AsRef<str>, B: Borrow<P>, Calls: IntoIterator<Item = (K, B)>>(
        &self,
        transaction: &'a mut DB::Connection,
        calls: Calls,
    ) -> BoxFuture<'a, Result<usize, Error>> {
        let batch = Self { wire_key: None, ..self.with_low_priority() };
        let proposals = calls.into_iter().map(|(key, it)| batch.propose(key.as_ref(), it.borrow()));
        let proposals: Result<Vec<_>, _> = proposals.collect();
        Box::pin(async move {
            store::require_transaction::<DB>(transaction).await?;
            let mut new = 0;
            for proposal in proposals? {
                new += usize::from(!batch.record(proposal, Some(transaction)).await?.1.is_replay);
            }
            Ok(new)
        })
    }

    /// Reads the record under `key`. It sends nothing.
    ///
    /// # Errors
    /// [`Error::NotFound`], or the database failed.
    pub async fn outcome(&self, key: &str) -> Result<Outcome<T>, Error> {
        self.outcome_within(key, Duration::ZERO).await
    }

    /// As [`outcome`](Self::outcome), but waits up to `wait` for the call to end or to need a person.
    ///
    /// # Errors
    /// As for [`outcome`](Self::outcome).
    pub async fn outcome_within(&self, key: &str, wait: Duration) -> Result<Outcome<T>, Error> {
        self.take(key, Machine::watch(), wait).await
    }

    /// Stops the call from being sent again. A generation that is running still finishes, and the
    /// call fails only if nothing that it sent can take effect.
    ///
    /// # Errors
    /// As for [`outcome`](Self::outcome).
    pub async fn cancel(&self, key: &str) -> Result<Outcome<T>, Error> {
        self.take(key, Machine::command(Command::Cancel), Duration::ZERO).await
    }

    async fn take(&self, key: &str, machine: Machine, wait: Duration) -> Result<Outcome<T>, Error> {
        let id = self.id(key)?;
        let mut driver = Driver::new(&self.ledger, &id);
        driver.patience = (Instant::now(), wait);
        Ok(Outcome::of(&id, driver.run(machine).await?))
    }

    fn propose(&self, key: &str, payload: &P) -> Result<Proposal, Error> {
        let (id, limit) = (self.id(key)?, self.ledger.0.settings.max_payload_bytes);
        let invalid = |why: &dyn fmt::Display| Error::Invalid(format!("the payload is {why}"));
        let payload =
            json_up_to(limit, payload).map_err(|why| invalid(&format!("not JSON: {why}")))?;
        let payload = payload.ok_or(Error::PayloadTooLarge(limit))?;
        let intent = fingerprint::json(payload.as_bytes()).map_err(|why| invalid(&why))?;
        decode::<P>(&payload).map_err(Error::Invalid)?;
        Ok(Proposal { id, intent, payload })
    }
}

impl<DB: Backend, P, T> Clone for Durable<DB, P, T> {
    fn clone(&self) -> Self {
        let same = Self::new(self.ledger.clone(), self.defined.clone(), &self.tenant);
        Self {
            wire_key: self.wire_key.clone(),
            has_low_priority: self.has_low_priority,
            traceparent: self.traceparent.clone(),
            ..same
        }
    }
}

impl<DB: Backend, P, T> fmt::Debug for Durable<DB, P, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Durable").field(&self.defined.name).field(&self.tenant).finish()
    }
}
