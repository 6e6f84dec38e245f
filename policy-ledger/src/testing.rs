//! For your own tests: a clock that you move. For code that only consumes a durable call's outcome,
//! `durable::Outcome` has ready-made ones.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::UNIX_EPOCH;

use policy_core::{Span, Time};

/// A clock that stands still until you advance it. Give it to
/// [`Settings::clock`](crate::Settings::clock). Clones show the same time.
///
/// It dates leases, waits between retries, and retention. Timeouts still take real time.
#[derive(Clone, Debug)]
pub struct Clock(Arc<AtomicU64>);

impl Clock {
    /// It starts at the present time.
    pub fn new() -> Self {
        Self::at(Time::ZERO + UNIX_EPOCH.elapsed().unwrap_or_default().into())
    }

    /// It starts at this time since 1970.
    pub fn at(start: Time) -> Self {
        Self(Arc::new(start.elapsed().as_micros().into()))
    }

    /// The time since 1970.
    pub fn now(&self) -> Time {
        Time::from_micros(self.0.load(Ordering::SeqCst))
    }

    /// Moves it forward at once. Then call `settle_due`, to do what has become due.
    pub fn advance(&self, span: impl Into<Span>) {
        let micros = span.into().as_micros();
        let later = |now: u64| Some(now.saturating_add(micros));
        let _ = self.0.fetch_update(Ordering::SeqCst, Ordering::SeqCst, later);
    }
}

impl Default for Clock {
    fn default() -> Self {
        Self::new()
    }
}
