//! Defining an operation: how to send it, how to ask whether it committed, and what to do when it
//! ends.

use std::fmt::Display;
use std::future::ready;
use std::ops::Deref;
use std::sync::Arc;

use policy_core::serving::durable::{self, DefinitionError};
use policy_tokio::{Answer, Attempt, Classify, Client, Lookup, Observation, Policy};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::defined::{Code, Defined, Generation, Sent};
use super::driver::Finished;
use super::json::storable;
use super::{DEFAULT_TENANT, Durable, HookError, HookTransaction, Limits, Outcome, Settled};
use crate::id::check_name;
use crate::{Backend, BoxFuture, Error, Ledger, OperationId};

pub(super) type Sender<P, T> =
    Box<dyn for<'a> Fn(Generation<'a>, &'a Hooks<P, T>) -> BoxFuture<'a, Sent> + Send + Sync>;
type Reconciler<P, T> = Arc<dyn Fn(P, Lookup) -> BoxFuture<'static, Answer<T>> + Send + Sync>;
type ResultClassifier<T> = Arc<dyn Fn(&T) -> Option<Observation> + Send + Sync>;
type FindReference<T> = Box<dyn Fn(&T) -> Option<String> + Send + Sync>;
type OnSettled<DB, P, T> = Box<
    dyn Fn(Settled<P, T>, HookTransaction<DB>) -> BoxFuture<'static, Result<(), HookError>>
        + Send
        + Sync,
>;

/// An operation that has a name and a client. Say how to send it.
#[must_use = "it is not defined until it can be sent, and is awaited"]
pub struct Draft<DB: Backend> {
    ledger: Ledger<DB>,
    name: String,
    pub(super) client: Client,
}

/// An operation with payloads of type `P` and results of type `T`. Await it to get a [`Durable`].
#[must_use = "it is not defined until it is awaited"]
pub struct Definition<DB: Backend, P, T> {
    draft: Draft<DB>,
    limits: Limits,
    sender: Result<Sender<P, T>, Error>,
    hooks: Hooks<P, T>,
    on_settled: Option<OnSettled<DB, P, T>>,
    reference_pointer: Option<String>,
    find_reference: Option<FindReference<T>>,
}

/// What a generation's call consults.
pub(super) struct Hooks<P, T> {
    pub reconcile: Option<Reconciler<P, T>>,
    pub classify_result: Option<ResultClassifier<T>>,
    pub max_result_bytes: usize,
}

/// One try at sending a durable call. It dereferences to the [`Attempt`], whose `key` is the one
/// to send.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sending {
    /// The tenant, the operation and the key that the call was made under.
    pub id: OperationId,
    /// It never repeats for a call, so it is the number to send to a destination that fences.
    pub generation: u32,
    /// What [`Durable::with_traceparent`] was given.
    pub traceparent: Option<String>,
    attempt: Attempt,
}

impl Deref for Sending {
    type Target = Attempt;

    fn deref(&self) -> &Attempt {
        &self.attempt
    }
}

impl<DB: Backend> Ledger<DB> {
    /// Starts to define a durable operation. Every instance that may have to finish its calls must
    /// define it under the same `name`. `client` has its policy.
    pub fn define(&self, name: &str, client: Client) -> Draft<DB> {
        Draft { ledger: self.clone(), name: name.into(), client }
    }
}

impl<DB: Backend> Draft<DB> {
    /// Sends it by running `work`, once for each attempt, as [`Client::run`] does. `Ok` says that
    /// the effect committed, unless [`Definition::classify_result`] says otherwise.
    pub fn run<P, T, E, Fut>(
        self,
        work: impl Fn(P, Sending) -> Fut + Send + Sync + 'static,
    ) -> Definition<DB, P, T>
    where
        P: DeserializeOwned + Clone + Send + Sync + 'static,
        T: Serialize + Send + 'static,
        E: Classify + Display + Send + 'static,
        Fut: Future<Output = Result<T, E>> + Send + 'static,
    {
        let (client, work) = (self.client.clone(), Arc::new(work));
        self.sent_by(Ok(Box::new(move |given: Generation<'_>, hooks: &Hooks<P, T>| {
            let (client, work) = (client.clone(), work.clone());
            Box::pin(async move {
                let payload: P = match decode(given.payload) {
                    Ok(payload) => payload,
                    Err(why) => return Sent::nothing(why),
                };
                let (id, generation) = (given.id, given.number);
                let attempt = |attempt: Attempt| {
                    let traceparent = given.traceparent.map(Into::into);
                    work(
                        payload.clone(),
                        Sending { id: id.clone(), generation, traceparent, attempt },
                    )
                };
                let mut run = client.run(attempt).options(given.options);
                if let Some(classify) = &hooks.classify_result {
                    run = run.classify_result(|value: &T| classify(value));
                }
                if let Some(reconcile) = &hooks.reconcile {
                    run = run.reconcile(|lookup: Lookup| reconcile(payload.clone(), lookup));
                }
                sent(run.await, hooks.max_result_bytes)
            })
        })))
    }

    pub(super) fn sent_by<P, T>(self, sender: Result<Sender<P, T>, Error>) -> Definition<DB, P, T> {
        let max_result_bytes = self.ledger.0.settings.max_result_bytes;
        let hooks = Hooks { reconcile: None, classify_result: None, max_result_bytes };
        Definition {
            draft: self,
            limits: Limits::default(),
            sender,
            hooks,
            on_settled: None,
            reference_pointer: None,
            find_reference: None,
        }
    }
}

impl<DB: Backend, P, T> Definition<DB, P, T> {
    /// Asks the destination what it holds, when a request may or may not have taken effect.
    pub fn reconcile<Fut>(mut self, look: impl Fn(P, Lookup) -> Fut + Send + Sync + 'static) -> Self
    where
        Fut: Future<Output = Answer<T>> + Send + 'static,
    {
        let look = move |payload: P, lookup: Lookup| -> BoxFuture<'static, Answer<T>> {
            Box::pin(look(payload, lookup))
        };
        self.hooks.reconcile = Some(Arc::new(look));
        self
    }

    /// Classifies a result before anything else does, for an API that reports a failure that way.
    /// A result that it calls rejected is kept, and is given to every caller.
    pub fn classify_result<O: Into<Observation>>(
        mut self,
        classify: impl Fn(&T) -> Option<O> + Send + Sync + 'static,
    ) -> Self {
        self.hooks.classify_result = Some(Arc::new(move |it: &T| classify(it).map(Into::into)));
        self
    }

    /// Runs after each ending, whoever reached it. Its writes through the transaction commit once.
    /// Anything else that it does can happen again. If it fails, it is tried again later.
    pub fn on_settled<Fut>(
        self,
        hook: impl Fn(Settled<P, T>, HookTransaction<DB>) -> Fut + Send + Sync + 'static,
    ) -> Self
    where
        Fut: Future<Output = Result<(), HookError>> + Send + 'static,
    {
        let hook: OnSettled<DB, P, T> =
            Box::new(move |settled: Settled<P, T>, transaction: HookTransaction<DB>| {
                Box::pin(hook(settled, transaction))
            });
        Self { on_settled: Some(hook), ..self }
    }

    /// Where a reply has the destination's own ID for the call, as a JSON pointer such as `/id`.
    /// A [report](Ledger::report) can then name the call by it.
    pub fn reference(self, pointer: &str) -> Self {
        Self { reference_pointer: Some(pointer.into()), ..self }
    }

    /// As [`reference`](Self::reference), for an ID that no pointer finds.
    pub fn reference_with(
        self,
        find: impl Fn(&T) -> Option<String> + Send + Sync + 'static,
    ) -> Self {
        Self { reference_pointer: None, find_reference: Some(Box::new(find)), ..self }
    }

    /// How long its calls are pursued, and kept.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    fn terms(&self, policy: &Policy) -> Result<durable::Definition, Error> {
        let (ledger, name) = (&self.draft.ledger.0, &self.draft.name);
        check_name("a durable operation's name", name)?;
        let invalid =
            |why: DefinitionError| Error::Invalid(format!("`{name}`: {}", why.sentence()));
        let (rules, retention) = (ledger.settings.rules, ledger.upkeep.retention);
        let mut terms =
            durable::Definition::new(policy, rules, retention, self.limits).map_err(invalid)?;
        if self.reference_pointer.is_some() || self.find_reference.is_some() {
            terms.expect_references(self.reference_pointer.as_deref()).map_err(invalid)?;
        }
        (terms.can_look, terms.has_hook) =
            (self.hooks.reconcile.is_some(), self.on_settled.is_some());
        Ok(terms)
    }
}

/// Awaiting it creates the durable calls' table if that is missing. It fails if the name is taken,
/// if no call could be sent under these settings, or if the database fails.
impl<DB: Backend, P, T> IntoFuture for Definition<DB, P, T>
where
    P: DeserializeOwned + Send + 'static,
    T: Serialize + DeserializeOwned + Send + 'static,
{
    type Output = Result<Durable<DB, P, T>, Error>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move {
            let terms = self.terms(self.draft.client.policy())?;
            let Self {
                draft: Draft { ledger, name, client },
                sender,
                hooks,
                on_settled,
                find_reference,
                ..
            } = self;
            let code = Box::new(Typed { sender: sender?, hooks, on_settled, find_reference });
            let deadline = client.policy().timing().deadline.into();
            let database_id = ledger.migrate_calls().await?.clone();
            let defined =
                ledger.0.calls.add(Defined { name, database_id, terms, deadline, code })?;
            Ok(Durable::new(ledger, defined, DEFAULT_TENANT))
        })
    }
}

struct Typed<DB: Backend, P, T> {
    sender: Sender<P, T>,
    hooks: Hooks<P, T>,
    on_settled: Option<OnSettled<DB, P, T>>,
    find_reference: Option<FindReference<T>>,
}

impl<DB: Backend, P, T> Code<DB> for Typed<DB, P, T>
where
    P: DeserializeOwned + Send,
    T: Serialize + DeserializeOwned + Send,
{
    fn send<'a>(&'a self, generation: Generation<'a>) -> BoxFuture<'a, Sent> {
        (self.sender)(generation, &self.hooks)
    }

    fn look<'a>(&'a self, payload: &'a str, lookup: Lookup) -> BoxFuture<'a, Answer<String>> {
        let (Some(reconcile), Ok(payload)) = (&self.hooks.reconcile, decode(payload)) else {
            return Box::pin(ready(Answer::Unknown));
        };
        Box::pin(async move {
            match reconcile(payload, lookup).await {
                Answer::Committed(result) => {
                    Answer::Committed(storable(self.hooks.max_result_bytes, result))
                }
                other => other.finding().into(),
            }
        })
    }

    fn reference(&self, result: &str) -> Option<String> {
        self.find_reference.as_ref()?(&serde_json::from_str(result).ok()?)
    }

    fn hook<'a>(
        &'a self,
        id: &'a OperationId,
        call: &'a durable::DurableCall,
        transaction: HookTransaction<DB>,
    ) -> BoxFuture<'a, Result<(), HookError>> {
        Box::pin(async move {
            let Some(hook) = &self.on_settled else { return Ok(()) };
            let payload = decode(call.payload.as_deref().ok_or("the payload has been deleted")?)?;
            let outcome =
                Outcome::of(id, Finished { call: call.clone(), is_replay: false, error: None });
            let version = outcome.report().version;
            hook(Settled { id: id.clone(), payload, outcome, version }, transaction).await
        })
    }
}

pub(super) fn decode<P: DeserializeOwned>(payload: &str) -> Result<P, String> {
    // serde's own message can quote the payload, which must stay out of logs.
    serde_json::from_str(payload).map_err(|error| {
        let (expected, at) = (std::any::type_name::<P>(), error.column());
        format!("the payload's JSON does not read back as {expected}, at byte {at}")
    })
}

pub(super) fn sent<T: Serialize, E: Display>(
    outcome: policy_tokio::Outcome<T, E>,
    limit: usize,
) -> Sent {
    use policy_tokio::Outcome::{Failed, Indeterminate, Succeeded};
    let recap = outcome.report().recap();
    let (result, error) = match outcome {
        Succeeded { value, .. } => (value, None),
        Failed { returned, error, .. } | Indeterminate { returned, error, .. } => (returned, error),
    };
    let (result, error) = (storable(limit, result), error.map(|error| error.to_string()));
    Sent { recap, body: result.clone().filter(|_| error.is_none()), result, error }
}
