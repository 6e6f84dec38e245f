//! Sending one of a served operation's effects through a client.

use policy_core::call::Recap;
use policy_core::{Time, serving};
use policy_tokio::{Options, Outcome};

use super::clock::Stopwatch;
use crate::{Backend, Error, Refusal, Worker, fingerprint};

/// What a call gives: an [`Outcome`], or one in a `Result`, as from `send_for_outcome`.
pub trait Reported {
    #[doc(hidden)]
    fn recap(&self) -> Recap;
}

impl<T, E> Reported for Outcome<T, E> {
    fn recap(&self) -> Recap {
        self.report().recap()
    }
}

/// The error could be from a client that was never wrapped, which did send the request.
impl<T, E, Invalid> Reported for Result<Outcome<T, E>, Invalid> {
    fn recap(&self) -> Recap {
        self.as_ref().map_or(Recap::unknown(), Reported::recap)
    }
}

impl<DB: Backend> Worker<DB> {
    /// Dispatches the effect at this position, makes the call, and reports all that it proved.
    /// Gives `None` if an earlier attempt committed the effect.
    ///
    /// `call` must pass its [`Options`] on, to `Run::options` or as a request's extension. They hold
    /// the effect's key, what is left of the lease, and whether an earlier attempt may have
    /// committed.
    ///
    /// # Errors
    /// As for [`dispatch`](Self::dispatch) and [`report`](Self::report).
    pub async fn send<Call>(
        &self,
        effect: usize,
        call: impl FnOnce(Options) -> Call,
    ) -> Result<Option<Call::Output>, Error>
    where
        Call: IntoFuture<Output: Reported>,
    {
        let digest = fingerprint::raw(self.ledger.migrate_calls().await?.as_bytes());
        let database = digest.fingerprint().first_chunk().map_or(0, |it| u64::from_be_bytes(*it));
        let generation = self.generation();
        let dispatch = |record: &mut serving::Record, now: Time| {
            record.operation.scope_key(effect, database);
            Ok((record.operation.dispatch_call(generation, effect, now)?, now))
        };
        let asked = Stopwatch::start();
        let ((terms, now), record) = match self.change(dispatch).await {
            Err(Error::Refused(Refusal::AlreadyCommitted)) => return Ok(None),
            dispatched => dispatched?,
        };
        let key = self.id().effect_key(&record.kept.operation, effect);
        let budget = terms.budget(self.ledger.0.settings.time(now + asked.elapsed())).into();
        let output = call(Options::of_generation(key, terms, budget)).await;
        let recap = output.recap();
        self.change(|record, now| record.report_call(generation, effect, &recap, now)).await?;
        Ok(Some(output))
    }
}
