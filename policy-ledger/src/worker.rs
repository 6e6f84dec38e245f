//! An effect outside the ledger: record the intent, claim a generation, dispatch, and report.

use std::time::Duration;

use policy_core::evidence::Evidence;
use policy_core::serving::{self, Admission, MAX_RACES, Operation, Request, admit};
use policy_core::{Span, Time};

use crate::id::check_text;
use crate::record::stored;
use crate::store::{self, On, Read};
use crate::{
    Admitted, Backend, Contract, Ended, Error, Intent, Ledger, OperationId, Record, Refusal, Signal,
};

const MAX_IDENTITY_BYTES: usize = 1_024;

/// One thing that an operation does outside the ledger.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Effect {
    contract: Contract,
    identity: String,
}

impl Effect {
    /// `identity` is what a reconciler looks for, such as an object's name. It is up to 1,024 bytes.
    pub fn new(destination: impl Into<Contract>, identity: impl Into<String>) -> Self {
        Self { contract: destination.into(), identity: identity.into() }
    }
}

/// One attempt's authority to act, for as long as its lease lasts. After any error, start nothing.
///
/// Dropping it without finishing is like a crash: the lease runs out, and whatever was dispatched
/// is reconciled.
#[derive(Debug)]
#[must_use]
pub struct Worker<DB: Backend> {
    pub(crate) ledger: Ledger<DB>,
    id: OperationId,
    /// Tells this record from a later one under the same key.
    created_at: Time,
    generation: u32,
    effects: Vec<String>,
}

impl<DB: Backend> Ledger<DB> {
    /// Admits a request with from 1 to 4 effects outside this database. `budget` is how much longer
    /// its caller will wait. If an earlier attempt may have committed, the reconciler is asked
    /// first.
    ///
    /// # Errors
    /// [`Error::Conflict`]; [`Error::Unfinished`] if running it now is not safe; or the database
    /// failed.
    pub async fn claim(
        &self,
        id: &OperationId,
        intent: Intent,
        effects: &[Effect],
        budget: Option<Duration>,
    ) -> Result<Admitted<Worker<DB>>, Error> {
        let request =
            budget.map_or(Request::new(intent), |budget| Request::new(intent).with_budget(budget));
        self.claim_request(id, &request, effects).await
    }

    pub(crate) async fn claim_request(
        &self,
        id: &OperationId,
        request: &Request,
        effects: &[Effect],
    ) -> Result<Admitted<Worker<DB>>, Error> {
        let (rules, blank) = (self.0.settings.rules, blank_evidence(effects)?);
        loop {
            let read = self.read(id).await?;
            match admit(&rules, &blank, request, stored(read.record.as_ref())) {
                Admission::Create => {
                    let (mut kept, lease) =
                        serving::Record::claimed(rules, blank.clone(), request, read.now)?;
                    kept.effects = effects.iter().map(|effect| effect.identity.clone()).collect();
                    let record = Record::new(id.clone(), kept);
                    if self.insert(&record).await? {
                        return Ok(Admitted::Run(self.worker(&record, lease.generation)));
                    }
                }
                Admission::Join | Admission::Replay(_) => return self.join(id, request).await,
                refused => return self.turn_away(refused, None).map(Admitted::Replay),
            }
        }
    }

    async fn join(
        &self,
        id: &OperationId,
        request: &Request,
    ) -> Result<Admitted<Worker<DB>>, Error> {
        let claim = |record: &mut serving::Record, now: Time| record.operation.claim(now);
        let present = |record: &mut serving::Record, now: Time| {
            record.operation.present(request, now);
            claim(record, now)
        };
        let (mut lease, mut record) = self.update(id, present).await?;
        if lease == Err(Refusal::NeedsReconciliation) {
            self.reconcile(id).await?;
            (lease, record) = self.update(id, claim).await?;
        }
        if let Ok(lease) = lease {
            return Ok(Admitted::Run(self.worker(&record, lease.generation)));
        }
        let record = self.with_its_result(record).await?;
        self.turn_away(Admission::Join, Some(&record)).map(Admitted::Replay)
    }

    fn worker(&self, record: &Record, generation: u32) -> Worker<DB> {
        self.count(|metrics| metrics.runs += 1);
        let (id, effects) = (record.id.clone(), record.kept.effects.clone());
        Worker { ledger: self.clone(), id, created_at: record.kept.created_at, generation, effects }
    }
}

fn blank_evidence(effects: &[Effect]) -> Result<Evidence, Error> {
    for effect in effects {
        check_text("an effect's identity", &effect.identity, MAX_IDENTITY_BYTES)?;
    }
    let contracts: Vec<Contract> = effects.iter().map(|effect| effect.contract).collect();
    Evidence::with_effects(&contracts).map_err(|error| Error::Invalid(error.sentence().into()))
}

impl<DB: Backend> Worker<DB> {
    /// The operation's idempotency key.
    pub fn id(&self) -> &OperationId {
        &self.id
    }

    /// Each effect's identity, as the first attempt recorded it.
    pub fn effects(&self) -> &[String] {
        &self.effects
    }

    /// The attempt's number. Send it to destinations that can fence.
    pub fn generation(&self) -> u32 {
        self.generation
    }

    /// Asks whether to go on. Call it before expensive work.
    ///
    /// # Errors
    /// The attempt is stale, or the operation is being cancelled.
    pub async fn checkpoint(&self) -> Result<(), Error> {
        self.act(Operation::checkpoint).await
    }

    /// Passes a checkpoint and extends the lease.
    ///
    /// # Errors
    /// The attempt is stale, or the operation is being cancelled.
    pub async fn renew(&self) -> Result<(), Error> {
        self.act(|operation, generation, now| operation.renew(generation, now).map(drop)).await
    }

    /// Passes a checkpoint, then defers cancellation for up to `bound`.
    ///
    /// # Errors
    /// As for a checkpoint, or the region is longer than the rules allow.
    pub async fn enter_region(&self, bound: Duration) -> Result<(), Error> {
        let bound = Span::from(bound);
        self.act(|operation, generation, now| operation.enter_region(generation, bound, now)).await
    }

    /// Leaves the region, and honours any cancellation that was deferred.
    ///
    /// # Errors
    /// The attempt is stale, or the operation is being cancelled.
    pub async fn leave_region(&self) -> Result<(), Error> {
        self.act(Operation::leave_region).await
    }

    /// Checks the fence, and records that the effect at this position is about to be sent. Gives
    /// `false` if an earlier attempt committed it, in which case skip it.
    ///
    /// # Errors
    /// The effect must not be sent.
    pub async fn dispatch(&self, effect: usize) -> Result<bool, Error> {
        let dispatch = |operation: &mut Operation, generation: u32, now: Time| {
            operation.dispatch(generation, effect, now)
        };
        match self.act(dispatch).await {
            Err(Error::Refused(Refusal::AlreadyCommitted)) => Ok(false),
            dispatched => dispatched.map(|()| true),
        }
    }

    /// Records how a dispatched effect ended.
    ///
    /// # Errors
    /// The attempt is stale, and this did not end the operation. What the destination said has been
    /// kept as evidence even so.
    pub async fn report(&self, effect: usize, signal: Signal) -> Result<(), Error> {
        self.change(|record, now| record.report(self.generation, effect, signal, now))
            .await
            .map(drop)
    }

    /// Ends the attempt. If every effect committed, `result` is what every retry will be given.
    /// This says that the work was done, so an effect that was never dispatched is recorded as
    /// unknown.
    ///
    /// # Errors
    /// [`Error::Unfinished`] if an effect was refused or its outcome is unknown; or the attempt is
    /// stale and did not end the operation, so the result was not stored.
    pub async fn finish(&self, result: &[u8]) -> Result<Ended, Error> {
        self.end(result, |record, result, now| {
            record.finish(self.generation, result, now).map(|()| false)
        })
        .await
    }

    /// As [`finish`](Self::finish), inside your own transaction on the ledger's database, so that
    /// your writes commit if and only if `result` is stored. Report every effect before you begin
    /// it. After an error, the writes that it holds can no longer commit.
    ///
    /// # Errors
    /// As for [`finish`](Self::finish), or [`Error::NoTransaction`].
    pub async fn finish_in(
        &self,
        transaction: &mut DB::Connection,
        result: &[u8],
    ) -> Result<Ended, Error> {
        store::require_transaction::<DB>(transaction).await?;
        let ended = self.store_result_in(transaction, result).await;
        if ended.is_err() {
            // On Postgres it works by failing.
            let _ = DB::script(transaction, DB::UNDO).await;
        }
        ended
    }

    async fn store_result_in(
        &self,
        transaction: &mut DB::Connection,
        result: &[u8],
    ) -> Result<Ended, Error> {
        self.ledger.check_size(result)?;
        let upkeep = &self.ledger.0.upkeep;
        for _ in 0..MAX_RACES {
            let Read { record, now, .. } = self
                .ledger
                .read_on(On::Transaction(transaction), DB::SQL.served.read, &self.id)
                .await?;
            let mut record = record.ok_or(Error::NotFound)?;
            let finish = |record: &mut serving::Record| {
                self.owns(record)?;
                // The transaction that stored it has committed its writes already.
                record.result.as_ref().map_or(Ok(()), |_| Err(Refusal::Stale))?;
                record.finish(self.generation, Some(result), now)
            };
            record.kept.change(upkeep, now, finish).0?;
            let ended = record.ended(false)?;
            if self
                .ledger
                .write(On::Transaction(transaction), DB::SQL.served.replace, &record)
                .await?
            {
                return Ok(ended);
            }
        }
        Err(Error::Busy)
    }

    /// Ends the operation for good. If provably no effect committed, `result` is what every retry
    /// will be given.
    ///
    /// # Errors
    /// As for [`finish`](Self::finish).
    pub async fn reject(&self, result: &[u8]) -> Result<Ended, Error> {
        self.end(result, |record, result, now| {
            record.reject(self.generation, result, now).map(|()| false)
        })
        .await
    }

    /// Ends the attempt with no result, so that a retry can take the operation up. An error in the
    /// worker is no proof of absence: what it sent without an answer is reconciled.
    ///
    /// # Errors
    /// As for [`finish`](Self::finish).
    pub async fn release(&self) -> Result<Ended, Error> {
        let release = |record: &mut serving::Record, now: Time| {
            record.operation.release(self.generation, now)
        };
        self.change(release).await?.1.ended(false)
    }

    #[cfg(feature = "axum")]
    pub(crate) async fn end_handler(&self, status: u16, result: &[u8]) -> Result<Ended, Error> {
        self.end(result, |record, result, now| {
            Ok(record.end_handler(self.generation, status, result, now))
        })
        .await
    }

    /// `end` says whether the ending is a replay. A result that is too large does not stop it.
    async fn end(
        &self,
        result: &[u8],
        end: impl Fn(&mut serving::Record, Option<&[u8]>, Time) -> Result<bool, Refusal> + Send + Sync,
    ) -> Result<Ended, Error> {
        let fits = self.ledger.check_size(result);
        let result = fits.is_ok().then_some(result);
        let (is_replay, record) = self.change(|record, now| end(record, result, now)).await?;
        fits?;
        record.ended(is_replay)
    }

    async fn act(
        &self,
        act: impl Fn(&mut Operation, u32, Time) -> Result<(), Refusal> + Send + Sync,
    ) -> Result<(), Error> {
        self.change(|record, now| act(&mut record.operation, self.generation, now)).await.map(drop)
    }

    fn owns(&self, record: &serving::Record) -> Result<(), Refusal> {
        if record.created_at == self.created_at { Ok(()) } else { Err(Refusal::Stale) }
    }

    pub(crate) async fn change<T>(
        &self,
        change: impl Fn(&mut serving::Record, Time) -> Result<T, Refusal> + Send + Sync,
    ) -> Result<(T, Record), Error> {
        let if_ours = |record: &mut serving::Record, now: Time| {
            self.owns(record).and_then(|()| change(record, now))
        };
        let (allowed, record) = self.ledger.update(&self.id, if_ours).await?;
        Ok((allowed?, record))
    }
}

impl<DB: Backend> Clone for Worker<DB> {
    fn clone(&self) -> Self {
        Self {
            ledger: self.ledger.clone(),
            id: self.id.clone(),
            effects: self.effects.clone(),
            ..*self
        }
    }
}
