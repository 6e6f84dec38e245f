//! What a person does for a durable call. A worker then runs the hook, or carries the call on.

use policy_core::Time;
use policy_core::serving::durable::DurableCall;
use serde::Serialize;

use super::Standing;
use crate::id::check_name;
use crate::{Backend, Error, Ledger, OperationId, Refusal, Resolution};

impl<DB: Backend> Ledger<DB> {
    /// Records what `operator` established about a durable call whose outcome is unknown.
    ///
    /// # Errors
    /// [`Error::Refused`] if it is being sent, has ended, or its outcome is already known.
    pub async fn resolve_call(
        &self,
        id: &OperationId,
        resolution: Resolution,
        operator: &str,
    ) -> Result<Standing, Error> {
        self.review_call(id, operator, |call, now| call.resolve(resolution, None, operator, now))
            .await
    }

    /// Records that it committed. Its hook and its callers are given `result`.
    ///
    /// # Errors
    /// As for [`resolve_call`](Self::resolve_call), or the result is too large or not JSON.
    pub async fn resolve_call_with_result(
        &self,
        id: &OperationId,
        result: &(impl Serialize + Sync),
        operator: &str,
    ) -> Result<Standing, Error> {
        let result = serde_json::to_string(result);
        let result =
            result.map_err(|why| Error::Invalid(format!("the result is not JSON: {why}")))?;
        self.check_size(result.as_bytes())?;
        self.review_call(id, operator, |call, now| {
            call.resolve(Resolution::Committed, Some(&result), operator, now)
        })
        .await
    }

    /// Has workers take a durable call up again: after an outage, or once its hook has been mended.
    ///
    /// # Errors
    /// [`Error::Refused`] if it has ended, or if only a person can settle it.
    pub async fn reopen_call(&self, id: &OperationId, operator: &str) -> Result<Standing, Error> {
        self.review_call(id, operator, |call, now| call.reopen(operator, now)).await
    }

    /// Records that `operator` has done the work of a hook that kept failing.
    ///
    /// # Errors
    /// [`Error::Refused`] for any other call.
    pub async fn acknowledge_call(
        &self,
        id: &OperationId,
        operator: &str,
    ) -> Result<Standing, Error> {
        self.review_call(id, operator, |call, now| call.acknowledge(operator, now)).await
    }

    async fn review_call(
        &self,
        id: &OperationId,
        operator: &str,
        act: impl Fn(&mut DurableCall, Time) -> Result<(), Refusal> + Send + Sync,
    ) -> Result<Standing, Error> {
        check_name("the operator", operator)?;
        let mut row = self.read_call(id).await?;
        self.change_call(&mut row, |call, reading| act(call, reading.time)).await??;
        Ok(row.call.standing())
    }
}
