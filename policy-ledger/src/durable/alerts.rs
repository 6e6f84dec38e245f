//! Telling the program of each call that goes to review, whichever process sent it there.

use std::fmt;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use tokio::time::timeout;

use super::clock::Stopwatch;
use super::rows::id_in;
use super::{HookError, LastReply, ReviewCause};
use crate::store::{Value, present};
use crate::{Backend, BoxFuture, Error, Ledger, OperationId, Settings};

const BATCH: u32 = 20;

pub type OnReview =
    Arc<dyn Fn(InReview) -> BoxFuture<'static, Result<(), HookError>> + Send + Sync>;

/// A durable call that needs a person. It displays as one line.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct InReview {
    /// The tenant, the operation and the key that the call was made under.
    pub id: OperationId,
    /// Why. `None` if its record is damaged.
    pub cause: Option<ReviewCause>,
    /// How its latest send ended.
    pub last_reply: Option<LastReply>,
}

impl fmt::Display for InReview {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let why = self.cause.map_or("Its record is damaged.", ReviewCause::sentence);
        let cause = self.cause.map_or("damaged", ReviewCause::name);
        write!(
            f,
            "`{}` under the key `{}` needs a person ({cause}). {why}",
            self.id.operation, self.id.key
        )?;
        self.last_reply.as_ref().map_or(Ok(()), |reply| write!(f, " Its last reply was {reply}"))
    }
}

impl Settings {
    /// Is told, at least once, each time that a durable call goes to review. A worker calls it, and
    /// again after a lease if it fails. By default the call is logged as an error.
    pub fn on_review<Fut>(mut self, tell: impl Fn(InReview) -> Fut + Send + Sync + 'static) -> Self
    where
        Fut: Future<Output = Result<(), HookError>> + Send + 'static,
    {
        self.on_review = Some(Arc::new(move |call: InReview| Box::pin(tell(call))));
        self
    }
}

impl<DB: Backend> Ledger<DB> {
    /// Tells of one batch, and says whether there may be more.
    pub(super) async fn tell_of_reviews(&self) -> Result<bool, Error> {
        let times = self.fetch(DB::SQL.calls.next_untold, &[]).await?.remove(0);
        let now = self.0.settings.time(present(DB::time(&times, 0)?)?);
        if DB::time(&times, 1)?.is_none_or(|due| due > now) {
            return Ok(false);
        }
        let until = now + self.0.settings.rules.lease;
        let values = [Value::time(now), Value::number(BATCH), Value::time(until)];
        let rows = self.write_alone(DB::SQL.calls.reserve_untold, &values).await?;
        let has_more = rows.len() == BATCH as usize;
        let telling = rows.into_iter().map(async |row: DB::Row| {
            let call = self.call_in(&row, Stopwatch::start()).ok().map(|(row, _)| row.call);
            let (id, revision) = (id_in::<DB>(&row)?, Value::Number(DB::number(&row, 4)?));
            let cause = call.as_ref().and_then(|call| call.standing().review_cause);
            let last_reply = call.and_then(|call| call.last_reply);
            match self.tell(InReview { id: id.clone(), cause, last_reply }).await {
                Ok(()) => _ = self.write_alone(DB::SQL.calls.told, &[&id.values()[..], &[revision]].concat()).await?,
                Err(error) => tracing::warn!(%error, operation = id.operation, key = id.key, "on_review failed"),
            }
            Ok::<_, Error>(())
        });
        futures_util::future::try_join_all(telling).await.map(|_| has_more)
    }

    async fn tell(&self, call: InReview) -> Result<(), HookError> {
        let Some(tell) = &self.0.settings.on_review else {
            tracing::error!(operation = call.id.operation, key = call.id.key, "{call}");
            return Ok(());
        };
        let telling = AssertUnwindSafe(async { tell(call).await }).catch_unwind();
        let told = timeout(self.0.settings.rules.lease.into(), telling).await;
        told.map_err(|_| "it outlasted a lease")?.map_err(|_| "it panicked")?
    }
}
