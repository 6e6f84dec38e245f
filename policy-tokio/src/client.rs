//! What the calls to one dependency share.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Waker;

use policy_core::policy::Lint;
use policy_core::shared::Metrics;
use policy_core::{Policy, Shared, Time};

use crate::options::unix_ms;
use crate::{Attempt, CallEvent, Key, ResumeToken, Run};

type Listener = Box<dyn Fn(&CallEvent<'_>) + Send + Sync>;

/// Calls to one dependency. Clones share its retry budget, breaker and concurrency limit, so make
/// one and keep it.
#[derive(Clone)]
pub struct Client(pub(crate) Arc<Inner>);

pub struct Inner {
    pub policy: Policy,
    pub name: Option<Arc<str>>,
    pub on_event: Option<Listener>,
    pub secret: [u8; 16],
    pub origin: tokio::time::Instant,
    state: Mutex<State>,
}

pub struct State {
    pub shared: Shared,
    /// Calls waiting for the concurrency limit, by ticket.
    pub queue: BTreeMap<u64, Waker>,
    pub tickets: u64,
}

impl Inner {
    #[inline]
    pub fn lock(&self) -> MutexGuard<'_, State> {
        // Only the engine runs under this lock, and it does not panic.
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Wakes the call that has been queued longest, if there is room for it.
    #[inline]
    pub fn unlock_and_wake(&self, state: MutexGuard<'_, State>) {
        if state.shared.queue_can_advance(&self.policy) {
            wake_oldest(state);
        }
    }

    #[inline]
    pub fn now(&self) -> Time {
        Time::ZERO + self.origin.elapsed().into()
    }
}

#[cold]
fn wake_oldest(state: MutexGuard<'_, State>) {
    let oldest = state.queue.values().next().cloned();
    drop(state);
    oldest.into_iter().for_each(Waker::wake);
}

/// A client's counters, and what it holds now.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ClientMetrics {
    /// Totals over every call.
    pub totals: Metrics,
    /// Attempts in flight.
    pub in_flight: u32,
    /// Calls waiting for the concurrency limit.
    pub queued: u32,
    /// Whole retries in the budget.
    pub retries_in_hand: u64,
}

impl Client {
    /// A client with no name and no listener.
    ///
    /// # Errors
    /// The policy has an error-level finding.
    pub fn new(policy: Policy) -> Result<Self, Lint> {
        Self::builder(policy).build()
    }

    /// Starts a client that has a name or a listener.
    pub fn builder(policy: Policy) -> ClientBuilder {
        ClientBuilder { policy, name: None, on_event: None }
    }

    /// Runs `work` once for each attempt. Await the result, or set its options first.
    ///
    /// `Ok` says that the effect committed, unless [`Run::classify_result`] says otherwise. An HTTP
    /// client gives `Ok` for a 500 too, so send requests through the tower layer or the wrapped
    /// reqwest client, which read the status.
    pub fn run<F, Fut, T, E>(&self, work: F) -> Run<'_, F, T>
    where
        F: FnMut(Attempt) -> Fut,
        Fut: Future<Output = Result<T, E>>,
    {
        Run::new(self, work)
    }

    /// A token for a call that has not begun. Save it, and then make the call with
    /// [`fresh_key`](Run::fresh_key). After a crash, [`resume`](Run::resume) it: the request is then
    /// sent only if a repeat is harmless, and is otherwise only looked up.
    pub fn resume_token(&self, key: &Key) -> ResumeToken {
        ResumeToken::before_sending(self.policy(), key, unix_ms())
    }

    /// The policy that its calls run under.
    pub fn policy(&self) -> &Policy {
        &self.0.policy
    }

    /// The counters so far.
    pub fn metrics(&self) -> ClientMetrics {
        let shared = &self.0.lock().shared;
        ClientMetrics {
            totals: *shared.metrics(),
            in_flight: shared.in_flight(),
            queued: shared.queued(),
            retries_in_hand: shared.retries_in_hand(),
        }
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("name", &self.0.name).finish_non_exhaustive()
    }
}

/// Makes a [`Client`].
#[must_use]
pub struct ClientBuilder {
    policy: Policy,
    name: Option<Arc<str>>,
    on_event: Option<Listener>,
}

impl ClientBuilder {
    /// Names the dependency in spans and counters.
    pub fn name(mut self, name: &str) -> Self {
        self.name = Some(name.into());
        self
    }

    /// Calls `listener` after every step of every call, including the last step of one that is
    /// dropped. If it panics, the call goes on.
    pub fn on_event(mut self, listener: impl Fn(&CallEvent<'_>) + Send + Sync + 'static) -> Self {
        self.on_event = Some(Box::new(listener));
        self
    }

    /// # Errors
    /// The policy has an error-level finding.
    ///
    /// # Panics
    /// The system has no source of randomness.
    pub fn build(self) -> Result<Client, Lint> {
        let Self { policy, name, on_event } = self;
        policy.validate()?;
        let mut secret = [0; 16];
        let seed = getrandom::fill(&mut secret).and_then(|()| getrandom::u64());
        let shared = Shared::new(&policy, seed.expect("keys and jitter need randomness"));
        let state = Mutex::new(State { shared, queue: BTreeMap::new(), tickets: 0 });
        let origin = tokio::time::Instant::now();
        Ok(Client(Arc::new(Inner { policy, name, on_event, secret, origin, state })))
    }
}
