//! What the calls to one dependency share.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Waker;
use std::time::{Duration, Instant};

use policy_core::call::ResumeToken;
use policy_core::policy::Lint;
use policy_core::protocol::Key;
use policy_core::shared::{Metrics, Tally};
use policy_core::{Policy, Rng, Shared, Time};

use crate::CallEvent;
use crate::options::unix_ms;
use crate::quick::UsualStarts;
use crate::tallies::Tallies;

type Listener = Box<dyn Fn(&CallEvent<'_>) + Send + Sync>;

#[doc(hidden)]
pub struct Dependency {
    pub policy: Policy,
    pub name: Option<Arc<str>>,
    pub on_event: Option<Listener>,
    pub secret: [u8; 16],
    pub origin: Instant,
    clock: fn() -> Instant,
    /// Present if a quick call can go without the lock. With a listener, no call is quick.
    pub(crate) tallies: Option<Box<Tallies>>,
    pub(crate) usual: UsualStarts,
    state: Mutex<State>,
}

pub struct State {
    pub shared: Shared,
    /// Calls waiting for the concurrency limit, by ticket.
    pub queue: BTreeMap<u64, Waker>,
    pub tickets: u64,
    tallied: Tally,
}

impl Dependency {
    #[inline]
    pub fn lock(&self) -> MutexGuard<'_, State> {
        // Only the engine runs under this lock, and it does not panic.
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(tallies) = &self.tallies {
            let tally = tallies.since(&mut state.tallied);
            state.shared.add(&self.policy, tally);
        }
        state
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
        Time::ZERO + self.elapsed().into()
    }

    #[inline]
    pub fn elapsed(&self) -> Duration {
        (self.clock)().saturating_duration_since(self.origin)
    }

    pub fn resume_token(&self, key: &Key) -> ResumeToken {
        ResumeToken::before_sending(&self.policy, key, unix_ms())
    }

    pub fn metrics(&self) -> ClientMetrics {
        let shared = &self.lock().shared;
        ClientMetrics {
            totals: *shared.metrics(),
            in_flight: shared.in_flight(),
            queued: shared.queued(),
            retries_in_hand: shared.retries_in_hand(),
        }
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
    /// How many retries the budget holds.
    pub retries_in_hand: u64,
}

/// Makes a client.
#[must_use]
pub struct ClientBuilder<Client> {
    policy: Policy,
    name: Option<Arc<str>>,
    on_event: Option<Listener>,
    clock: fn() -> Instant,
    wrap: fn(Arc<Dependency>) -> Client,
}

impl<Client> ClientBuilder<Client> {
    #[doc(hidden)]
    pub fn new(
        policy: Policy,
        clock: fn() -> Instant,
        wrap: fn(Arc<Dependency>) -> Client,
    ) -> Self {
        Self { policy, name: None, on_event: None, clock, wrap }
    }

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
        let Self { policy, name, on_event, clock, wrap } = self;
        policy.validate()?;
        let mut secret = [0; 16];
        let seed = getrandom::fill(&mut secret).and_then(|()| getrandom::u64());
        let mut seeds = Rng::new(seed.expect("keys and jitter need randomness"));
        let (shared, tallied) = (Shared::new(&policy, seeds.next_u64()), Tally::default());
        let may_be_quick = on_event.is_none() && Shared::only_counts(&policy);
        let tallies = may_be_quick.then(|| Tallies::new(seeds.next_u64()).into());
        let state = Mutex::new(State { shared, queue: BTreeMap::new(), tickets: 0, tallied });
        let origin = clock();
        Ok(wrap(Arc::new(Dependency {
            policy,
            name,
            on_event,
            secret,
            origin,
            clock,
            tallies,
            usual: UsualStarts::default(),
            state,
        })))
    }
}
