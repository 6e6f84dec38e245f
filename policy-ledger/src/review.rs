//! What a person does: finding the operations that need one, and settling them.

use policy_core::Time;
use policy_core::serving::{self, Compensation};

use crate::id::check_name;
use crate::store::{self, Value, columns};
use crate::{Backend, Error, Ledger, OperationId, Record, Refusal, Resolution};

impl<DB: Backend> Ledger<DB> {
    /// The oldest operations, of every tenant, that need a person: those whose advice is
    /// `manual_review`, and those that ended with only some of their effects.
    ///
    /// # Errors
    /// The database failed.
    pub async fn in_review(&self, limit: u32) -> Result<Vec<Record>, Error> {
        const SQL: &str = concat!(
            "SELECT ",
            columns!(),
            " FROM indoubt_operations ",
            "WHERE retry_advice = 'manual_review' ORDER BY created_at LIMIT $1"
        );
        let rows = self.fetch(SQL, &[Value::number(limit)]).await?;
        rows.iter().map(store::record_of::<DB>).collect()
    }

    /// Records what `operator` established about an effect that the evidence left open, or about
    /// which it contradicts itself.
    ///
    /// # Errors
    /// [`Error::Refused`] if an attempt is running, or the effect's outcome is already proven.
    pub async fn resolve(
        &self,
        id: &OperationId,
        effect: usize,
        resolution: Resolution,
        operator: &str,
    ) -> Result<Record, Error> {
        self.review(id, operator, |record, now| {
            record.resolve(effect, resolution, None, operator, now)
        })
        .await
    }

    /// Records that the effect committed. If the operation has then succeeded, retries are given
    /// `result`. This also supplies the result of an operation that succeeded without storing one.
    ///
    /// # Errors
    /// As for [`resolve`](Self::resolve), or the result is too large.
    pub async fn resolve_with_result(
        &self,
        id: &OperationId,
        effect: usize,
        result: &[u8],
        operator: &str,
    ) -> Result<Record, Error> {
        self.check_size(result)?;
        self.review(id, operator, |record, now| {
            record.resolve(effect, Resolution::Committed, Some(result), operator, now)
        })
        .await
    }

    /// Gives an operation whose reconciliation window closed a new one, as after its destination
    /// has recovered. Maintenance then asks the reconciler again.
    ///
    /// # Errors
    /// [`Error::Refused`] if it has ended, or if no lookup could settle it.
    pub async fn reopen(&self, id: &OperationId, operator: &str) -> Result<Record, Error> {
        self.review(id, operator, |record, now| record.reopen(operator, now)).await
    }

    /// Records that `operator` has dealt with an operation that ended with only some of its
    /// effects. It leaves review, and its retention begins.
    ///
    /// # Errors
    /// [`Error::Refused`] for any other operation.
    pub async fn acknowledge(&self, id: &OperationId, operator: &str) -> Result<Record, Error> {
        self.review(id, operator, |record, now| record.acknowledge(operator, now)).await
    }

    /// Proposes to reverse an operation, and gives the positions of the effects to undo. Then run
    /// `reverse` as an operation of its own.
    ///
    /// # Errors
    /// [`Error::CannotCompensate`] says what prevents it. The proposal is recorded even so.
    pub async fn compensate(
        &self,
        original: &OperationId,
        reverse: &OperationId,
        authorised_by: Option<&str>,
    ) -> Result<Vec<usize>, Error> {
        let mut compensation = Compensation::new(original, reverse);
        if let Some(name) = authorised_by {
            check_name("whoever authorised it", name)?;
            compensation = compensation.authorised();
        }
        let propose = |record: &mut serving::Record, now: Time| {
            record.compensate(compensation, reverse.key(), authorised_by, now)
        };
        Ok(self.update(original, propose).await?.0?.into_iter().collect())
    }

    async fn review(
        &self,
        id: &OperationId,
        operator: &str,
        act: impl FnMut(&mut serving::Record, Time) -> Result<(), Refusal> + Send,
    ) -> Result<Record, Error> {
        check_name("the operator", operator)?;
        let (allowed, record) = self.update(id, act).await?;
        Ok(allowed.map(|()| record)?)
    }
}
