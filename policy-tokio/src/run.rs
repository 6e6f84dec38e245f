//! Any async work, as a call.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use pin_project_lite::pin_project;
use policy_caller::driving::{ByFunction, Classifier, Identity, Judge};
use policy_core::Observation;
use policy_core::call::{self, CallOptions, ResumeToken};
use policy_core::protocol::Key;

use crate::driver::Driver;
use crate::hooks::Hooks;
use crate::work::Work;
use crate::{Answer, Attempt, ByTrait, CancelRequest, Client, Lookup, Options, Outcome};

/// A call that has not begun. Its deadline starts when it is first polled.
#[must_use = "a call does nothing until it is awaited"]
pub struct Run<'a, F, T, C = ByTrait> {
    closure: Closure<'a, F, T, C>,
    options: Options,
    hooks: Option<Box<Hooks<'a, T>>>,
}

impl<'a, F, T> Run<'a, F, T> {
    #[inline(always)]
    pub(crate) fn new(client: &'a Client, work: F) -> Self {
        let closure = Closure { client, work, judge: Judge::default() };
        Self { closure, options: Options::new(), hooks: None }
    }

    /// Classifies errors with a function, for a type that does not implement
    /// [`Classify`](crate::Classify).
    pub fn classify<Fut, E, G, O>(self, classify: G) -> Run<'a, F, T, ByFunction<G>>
    where
        F: FnMut(Attempt) -> Fut,
        Fut: Future<Output = Result<T, E>>,
        G: FnMut(&E) -> O,
        O: Into<Observation>,
    {
        let Closure { client, work, judge } = self.closure;
        let closure = Closure { client, work, judge: judge.classifying(classify) };
        Run { closure, options: self.options, hooks: self.hooks }
    }
}

impl<'a, F, T, C> Run<'a, F, T, C> {
    /// Classifies what the work returns as `Ok`, for an API that reports a failure that way. `None`
    /// means that it committed.
    ///
    /// ```
    /// use policy_tokio::{Client, Outcome, Policy, Signal};
    ///
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// let client = Client::new(Policy::default())?;
    /// let charge = client.run(|_| async { Ok::<_, String>("Refused") });
    /// let outcome =
    ///     charge.classify_result(|code| (*code == "Refused").then_some(Signal::Rejected)).await;
    /// assert!(matches!(outcome, Outcome::Failed { returned: Some("Refused"), .. }));
    /// # Ok(()) }
    /// ```
    pub fn classify_result<O: Into<Observation>>(
        mut self,
        classify: impl FnMut(&T) -> Option<O> + Send + 'a,
    ) -> Self {
        self.closure.judge.classify_results(classify);
        self
    }

    /// Replaces the call's key and budget.
    pub fn options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// See [`Options::key`].
    pub fn key(self, key: Key) -> Self {
        Self { options: self.options.key(key), ..self }
    }

    /// See [`Options::fresh_key`].
    pub fn fresh_key(self, key: Key) -> Self {
        Self { options: self.options.fresh_key(key), ..self }
    }

    /// See [`Options::resume`].
    pub fn resume(self, token: ResumeToken) -> Self {
        Self { options: self.options.resume(token), ..self }
    }

    /// See [`Options::budget`].
    pub fn budget(self, budget: Duration) -> Self {
        Self { options: self.options.budget(budget), ..self }
    }

    /// Asks the destination what it holds, before repeating or giving up.
    pub fn reconcile<Fut>(mut self, mut hook: impl FnMut(Lookup) -> Fut + Send + 'a) -> Self
    where
        Fut: Future<Output = Answer<T>> + Send + 'a,
    {
        let hooks = self.hooks.get_or_insert_default();
        hooks.reconcile = Some(Box::new(move |lookup: Lookup| Box::pin(hook(lookup))));
        self
    }

    /// Asks the server to stop, when the call stops waiting. Returning proves nothing.
    pub fn cancel<Fut>(mut self, mut hook: impl FnMut(CancelRequest) -> Fut + Send + 'a) -> Self
    where
        Fut: Future<Output = ()> + Send + 'a,
    {
        let hooks = self.hooks.get_or_insert_default();
        hooks.cancel = Some(Box::new(move |request: CancelRequest| Box::pin(hook(request))));
        self
    }

    /// Gives up when `signal` completes. Unlike dropping the call, this runs the cancel hook and
    /// returns an outcome.
    pub fn abort_on(mut self, signal: impl Future<Output = ()> + Send + 'a) -> Self {
        self.hooks.get_or_insert_default().abort = Some(Box::pin(signal));
        self
    }
}

impl<'a, F, Fut, T, E, C> IntoFuture for Run<'a, F, T, C>
where
    F: FnMut(Attempt) -> Fut,
    Fut: Future<Output = Result<T, E>>,
    C: Classifier<E>, // Implement `Classify` for your error, or call `.classify(..)` first.
{
    type Output = Outcome<T, E>;
    type IntoFuture = RunFuture<'a, Closure<'a, F, T, C>>;

    #[inline]
    fn into_future(self) -> Self::IntoFuture {
        let mut options = CallOptions::default();
        options.result_is_unreadable = self.closure.judge.cannot_read_result();
        RunFuture { driver: Driver::new(self.closure, self.options, options, self.hooks) }
    }
}

pin_project! {
    /// A call in progress. Dropping it stops every attempt and gives back its permits.
    #[must_use = "a call does nothing until it is awaited"]
    pub struct RunFuture<'a, W: Work> {
        #[pin]
        driver: Driver<'a, W>,
    }
}

impl<W: Work> Future for RunFuture<'_, W> {
    type Output = Outcome<W::Value, W::Error>;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        self.project().driver.poll_answer(cx, Outcome::of)
    }
}

pub struct Closure<'a, F, T, C> {
    client: &'a Client,
    work: F,
    judge: Judge<'a, T, C>,
}

impl<F, Fut, T, E, C> Work for Closure<'_, F, T, C>
where
    F: FnMut(Attempt) -> Fut,
    Fut: Future<Output = Result<T, E>>,
    C: Classifier<E>,
{
    type Flight = Fut;
    type Value = T;
    type Error = E;

    fn client(&self) -> &Client {
        self.client
    }

    #[inline]
    fn start(&mut self, decided: call::Attempt, identity: &Identity) -> Fut {
        let attempt = self.judge.attempt(decided, identity);
        self.judge.watch(|| (self.work)(attempt))
    }

    #[inline]
    fn poll(
        &mut self,
        flight: Pin<&mut Fut>,
        cx: &mut Context<'_>,
        result: &mut Option<Result<T, E>>,
    ) -> Poll<Observation> {
        let polled = self.judge.watch(|| flight.poll(cx));
        polled.map(|ended| self.judge.observe(self.client.policy(), result.insert(ended)))
    }

    fn has_read_key(&self) -> bool {
        self.judge.has_read_key()
    }
}
