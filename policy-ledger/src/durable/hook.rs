//! Running an operation's hook, in a transaction that first clears the mark that it is owed.

use std::ops::{Deref, DerefMut};
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use policy_core::protocol::postgres::SERIALIZATION_FAILURE;
use policy_core::serving::durable::{DurableCall, Event, Machine};
use tokio::sync::{Mutex, OwnedMappedMutexGuard, OwnedMutexGuard};
use tokio::time::timeout;

use super::Outcome;
use super::driver::{Driver, stored};
use crate::store::{Guarded, On, has_code};
use crate::{Backend, Error, Ledger, OperationId};

/// Any error from a hook.
pub type HookError = Box<dyn std::error::Error + Send + Sync>;

/// An ending, as a hook is told it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settled<P, T> {
    /// The tenant, the operation and the key that the call was made under.
    pub id: OperationId,
    /// What the call was to send.
    pub payload: P,
    /// It is indeterminate only when a late report has overturned an earlier ending.
    pub outcome: Outcome<T>,
    /// It starts at 1, and rises each time that the hook is given another ending.
    pub version: u32,
}

/// The transaction that a hook runs in. It dereferences to the connection, and commits if the hook
/// returns `Ok`.
pub struct HookTransaction<DB: Backend>(OwnedMappedMutexGuard<Guarded<DB>, DB::Connection>);

impl<DB: Backend> Deref for HookTransaction<DB> {
    type Target = DB::Connection;

    fn deref(&self) -> &DB::Connection {
        &self.0
    }
}

impl<DB: Backend> DerefMut for HookTransaction<DB> {
    fn deref_mut(&mut self) -> &mut DB::Connection {
        &mut self.0
    }
}

impl<DB: Backend> Driver<'_, DB> {
    pub async fn run_hook(&mut self, machine: &Machine) -> Result<Event, Error> {
        let (ledger, id, call) = (self.ledger, self.id, stored(machine)?);
        let _turn = ledger.turn_to_write().await?;
        let mut transaction = Guarded::begin(&ledger.0.database).await?;
        let written = match ledger.write_call(On::Transaction(&mut *transaction), id, machine).await
        {
            Err(Error::Database(error)) if has_code(&error, &[SERIALIZATION_FAILURE]) => None,
            written => written?,
        };
        if written.is_none() {
            transaction.rollback().await?;
            return Ok(Event::RivalWon);
        }
        let time_left = self.worker.and_then(|(limit, _)| limit.left());
        let limit = time_left.unwrap_or(Duration::MAX).min(ledger.0.settings.rules.lease.into());
        let Err(error) = ledger.commit_with_hook(transaction, id, call, limit).await else {
            return Ok(Event::Landed);
        };
        tracing::warn!(%error, operation = id.operation(), key = id.key(), "a durable call's hook failed");
        ledger.count(|metrics| metrics.hook_failures += 1);
        Ok(Event::HookFailed)
    }
}

impl<DB: Backend> Ledger<DB> {
    async fn commit_with_hook(
        &self,
        transaction: Guarded<DB>,
        id: &OperationId,
        call: &DurableCall,
        limit: Duration,
    ) -> Result<(), HookError> {
        let defined = self.0.calls.named(id.operation())?;
        let lent = Arc::new(Mutex::new(transaction));
        let connection = OwnedMutexGuard::map(lent.clone().lock_owned().await, |it| &mut **it);
        let hook = AssertUnwindSafe(defined.code.hook(id, call, HookTransaction(connection)))
            .catch_unwind();
        let ran = timeout(limit, hook).await;
        ran.map_err(|_| "it outlasted a lease, or its worker's time")?
            .map_err(|_| "it panicked")??;
        let transaction = Arc::into_inner(lent).ok_or("it kept its transaction")?.into_inner();
        Ok(transaction.commit(&self.0.database).await?)
    }
}
