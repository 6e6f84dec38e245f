//! The operations that this process has defined, with their payloads and results as JSON.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use policy_core::call::Recap;
use policy_core::serving::durable::{self, DurableCall, NO_DATABASE_ID};
use policy_tokio::{Answer, Key, Lookup, Options};
use tokio::sync::{Notify, OnceCell};

use super::clock::Reading;
use super::{HookError, HookTransaction};
use crate::store::{self, On};
use crate::{Backend, BoxFuture, Error, Ledger, OperationId};

/// What one generation is given.
pub struct Generation<'a> {
    pub id: &'a OperationId,
    pub number: u32,
    #[cfg_attr(not(feature = "reqwest"), expect(dead_code, reason = "an attempt has the key too"))]
    pub key: Key,
    pub payload: &'a str,
    pub traceparent: Option<&'a str>,
    pub options: Options,
}

/// What one generation brings back.
pub struct Sent {
    pub recap: Recap,
    pub result: Option<String>,
    /// For the caller. It can hold a credential, so only what the core keeps of it is stored.
    pub error: Option<String>,
    /// The reply's body, which says more than the error does.
    pub body: Option<String>,
}

impl Sent {
    pub fn nothing(why: String) -> Self {
        Self { recap: Recap::unsent(), result: None, error: Some(why), body: None }
    }
}

/// An operation's own code.
pub trait Code<DB: Backend>: Send + Sync {
    fn send<'a>(&'a self, generation: Generation<'a>) -> BoxFuture<'a, Sent>;
    fn look<'a>(&'a self, payload: &'a str, lookup: Lookup) -> BoxFuture<'a, Answer<String>>;
    fn reference(&self, result: &str) -> Option<String>;
    fn hook<'a>(
        &'a self,
        id: &'a OperationId,
        call: &'a DurableCall,
        transaction: HookTransaction<DB>,
    ) -> BoxFuture<'a, Result<(), HookError>>;
}

pub struct Defined<DB: Backend> {
    pub name: String,
    pub database_id: String,
    pub terms: durable::Definition,
    /// The policy's.
    pub deadline: Duration,
    pub code: Box<dyn Code<DB>>,
}

/// What a ledger holds for its durable calls.
pub struct Calls<DB: Backend> {
    defined: Mutex<BTreeMap<String, Arc<Defined<DB>>>>,
    last_reading: Mutex<Option<Reading>>,
    database_id: OnceCell<String>,
    /// Wakes this process's workers.
    pub(super) enqueued: Notify,
}

impl<DB: Backend> Default for Calls<DB> {
    fn default() -> Self {
        Self {
            defined: Mutex::default(),
            last_reading: Mutex::default(),
            database_id: OnceCell::new(),
            enqueued: Notify::new(),
        }
    }
}

impl<DB: Backend> Calls<DB> {
    pub(super) fn add(&self, defined: Defined<DB>) -> Result<Arc<Defined<DB>>, Error> {
        let mut all = self.defined.lock().unwrap_or_else(PoisonError::into_inner);
        if all.contains_key(&defined.name) {
            return Err(Error::Invalid(format!(
                "`{}` is already defined on this ledger",
                defined.name
            )));
        }
        Ok(all.entry(defined.name.clone()).or_insert(defined.into()).clone())
    }

    pub(super) fn named(&self, name: &str) -> Result<Arc<Defined<DB>>, Error> {
        let all = self.defined.lock().unwrap_or_else(PoisonError::into_inner);
        all.get(name).cloned().ok_or(Error::NotFound)
    }

    pub(crate) fn all(&self) -> Vec<Arc<Defined<DB>>> {
        self.defined.lock().unwrap_or_else(PoisonError::into_inner).values().cloned().collect()
    }

    pub(super) fn last_reading(&self) -> Option<Reading> {
        *self.last_reading.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn note_reading(&self, reading: Reading) -> Reading {
        *self.last_reading.lock().unwrap_or_else(PoisonError::into_inner).insert(reading)
    }
}

impl<DB: Backend> Ledger<DB> {
    /// Gives the database's ID. Only a program that uses durable calls needs the right to create
    /// their tables.
    pub(crate) async fn migrate_calls(&self) -> Result<&String, Error> {
        let migrate = async || {
            store::CALLS.migrate(&self.0.database).await?;
            let read = self.0.database.fetch(On::Pool, DB::SQL.calls.database_id, &[]).await;
            let id = DB::text(&read.map_err(store::unless_forbidden)?[0], 0)?;
            id.ok_or(Error::Damaged(NO_DATABASE_ID.into()))
        };
        self.0.calls.database_id.get_or_try_init(migrate).await
    }
}
