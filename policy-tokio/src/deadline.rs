//! One deadline through every hop: calls made inside a [`scope`] inherit what is left of it.
//!
//! ```
//! use policy_tokio::{Client, Policy, deadline};
//! use std::time::Duration;
//! use tokio::time::Instant;
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let client = Client::new(Policy::default())?;
//! let budget = deadline::scope(Instant::now() + Duration::from_secs(2), async {
//!     client.run(|attempt| async move { Ok::<_, String>(attempt.budget()) }).await.into_result()
//! });
//! assert!(budget.await.is_ok_and(|budget| budget < Duration::from_secs(2)));
//! # Ok(()) }
//! ```

use tokio::task::futures::TaskLocalFuture;
use tokio::time::Instant;

tokio::task_local! {
    static DEADLINE: Instant;
}

/// Runs `future` with this deadline, or the current one if that is sooner. It does not cancel the
/// future. A spawned task inherits nothing, so give it a scope of its own from [`current`].
pub fn scope<F: Future>(deadline: Instant, future: F) -> TaskLocalFuture<Instant, F> {
    DEADLINE.scope(current().map_or(deadline, |outer| outer.min(deadline)), future)
}

/// The deadline of the enclosing [`scope`], if there is one.
#[inline]
pub fn current() -> Option<Instant> {
    DEADLINE.try_with(|deadline| *deadline).ok()
}
