//! Carrying out what a durable call's record decides: a send, a lookup, and the hook.

use std::panic::AssertUnwindSafe;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use policy_core::Time;
use policy_core::call::{Recap, Terms};
use policy_core::evidence;
use policy_core::serving::durable::{DurableCall, Next};
use policy_tokio::{Answer, Key, Lookup, Options};
use tokio::time::{sleep, timeout};

use super::clock::Reading;
use super::defined::{Defined, Generation, Sent};
use super::rows::Row;
use crate::{Backend, Error, Ledger};

const PAUSE_BEFORE_REWRITING: Duration = Duration::from_millis(100);

/// What a turn at a call came to, besides what its record says.
#[derive(Default)]
pub struct Done {
    pub has_sent: bool,
    pub error: Option<String>,
}

impl<DB: Backend> Ledger<DB> {
    /// Fails only if the decision could not be stored, and has then done nothing.
    pub(super) async fn do_what_is_due(
        &self,
        defined: &Defined<DB>,
        row: &mut Row,
    ) -> Result<Done, Error> {
        let next = self.decide(defined, row).await?;
        Ok(self.carry_out(defined, row, next).await)
    }

    /// A lookup that permits a send is followed by it, and an ending by its hook. If the database
    /// fails on the way, a worker carries on from what was stored.
    pub(super) async fn carry_out(&self, defined: &Defined<DB>, row: &mut Row, next: Next) -> Done {
        let mut done = Done::default();
        if let Err(error) = self.carry_on(defined, row, next, &mut done).await {
            tracing::warn!(%error, operation = defined.name, "a durable call was left to a worker");
            done.error = Some(error.to_string());
        }
        done
    }

    async fn carry_on(
        &self,
        defined: &Defined<DB>,
        row: &mut Row,
        mut next: Next,
        done: &mut Done,
    ) -> Result<(), Error> {
        if let Next::Look(lookup) = next {
            self.look(defined, row, lookup).await?;
            if row.call.is_due(row.reading.time) {
                next = self.decide(defined, row).await?;
            }
        }
        if let Next::Send(terms) = next {
            done.has_sent = true;
            done.error = self.send(defined, row, terms).await?;
        }
        if row.call.is_hook_due(row.reading.time) {
            self.run_hook(defined, row).await?;
        }
        Ok(())
    }

    async fn decide(&self, defined: &Defined<DB>, row: &mut Row) -> Result<Next, Error> {
        let mut preview = row.call.clone();
        if preview.next(&defined.terms, row.reading.time) == Next::Hook
            && preview.schedule() == row.call.schedule()
        {
            row.call = preview;
            return Ok(Next::Hook);
        }
        self.change_call(row, |call, reading| call.next(&defined.terms, reading.time)).await
    }

    async fn send(
        &self,
        defined: &Defined<DB>,
        row: &mut Row,
        terms: Terms,
    ) -> Result<Option<String>, Error> {
        let (number, key) = (terms.generation(), wire_key(row)?);
        let budget = terms.budget(self.latest(row.reading)).into();
        let options = Options::of_generation(key.clone(), terms, budget);
        let payload = row.call.payload.as_deref().unwrap_or_default();
        self.count(|metrics| metrics.runs += 1);
        let sending = async {
            defined.code.send(Generation { id: &row.id, number, key, payload, options }).await
        };
        let Sent { recap, result, error } =
            AssertUnwindSafe(sending).catch_unwind().await.unwrap_or_else(|_| Sent {
                recap: Recap::unknown(),
                result: None,
                error: Some("the work panicked".into()),
            });
        let result = result.filter(|result| self.check_size(result.as_bytes()).is_ok());
        self.store_evidence(row, |call, now| call.report(number, &recap, result.as_deref(), now))
            .await?;
        if let Some(error) = error.as_ref().filter(|_| row.call.standing().version == 0) {
            tracing::warn!(error, operation = defined.name, "a durable call has not ended");
        }
        Ok(error)
    }

    async fn look(
        &self,
        defined: &Defined<DB>,
        row: &mut Row,
        lookup: evidence::Lookup,
    ) -> Result<(), Error> {
        let patience = defined.deadline.min(self.0.settings.rules.lease.into());
        let (asked, began) =
            (Lookup::new(wire_key(row)?, lookup.generation(), patience), Instant::now());
        let looking = async {
            defined.code.look(row.call.payload.as_deref().unwrap_or_default(), asked).await
        };
        let answer = timeout(patience, AssertUnwindSafe(looking).catch_unwind()).await;
        let answer = answer.ok().and_then(Result::ok).unwrap_or(Answer::Unknown);
        self.count(|metrics| {
            metrics.lookups += 1;
            metrics.reconcile_time += began.elapsed();
        });
        let finding = answer.finding();
        let result = if let Answer::Committed(result) = answer { result } else { None };
        let result = result.filter(|result| self.check_size(result.as_bytes()).is_ok());
        self.store_evidence(row, |call, now| {
            call.found(&defined.terms, lookup, finding, result.as_deref(), now)
        })
        .await
    }

    /// What the destination said exists only in this process, so a database that is down is given
    /// a whole lease to come back.
    async fn store_evidence(
        &self,
        row: &mut Row,
        take_in: impl Fn(&mut DurableCall, Time) + Send + Sync,
    ) -> Result<(), Error> {
        let (began, patience) = (Instant::now(), self.0.settings.rules.lease.into());
        let change = |call: &mut DurableCall, reading: Reading| take_in(call, self.latest(reading));
        loop {
            match self.change_call(row, change).await {
                Err(Error::Database(_) | Error::Busy) if began.elapsed() < patience => {
                    sleep(PAUSE_BEFORE_REWRITING).await;
                }
                stored => return stored,
            }
        }
    }
}

fn wire_key(row: &Row) -> Result<Key, Error> {
    Key::new(row.call.wire_key()).map_err(|error| Error::Damaged(error.sentence().into()))
}
