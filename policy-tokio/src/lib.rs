//! Retries for tokio that say what happened: it committed, it provably did not, or nobody knows.
//!
//! This crate performs the I/O and keeps the timers. [`policy_core`] makes every decision.
//!
//! ```
//! use policy_tokio::{Client, Destination, Outcome, Policy};
//! use std::io::{Error, ErrorKind};
//! use std::time::Duration;
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let reset = || Error::from(ErrorKind::ConnectionReset);
//!
//! // Nothing is known about this destination, so a write that may have committed is not repeated.
//! let email = Client::new(Policy::default())?;
//! let outcome = email.run(|_| async { Err::<(), _>(reset()) }).await;
//! assert!(matches!(outcome, Outcome::Indeterminate { .. }));
//!
//! // This one deduplicates, and every attempt has the same `attempt.key()`.
//! let keyed = Policy::builder().destination(Destination::IdempotencyKey);
//! let payments = Client::new(keyed.key_retention(Duration::from_secs(3_600)).build()?)?;
//! let charge = |attempt: policy_tokio::Attempt| async move {
//!     if attempt.number() == 1 { Err(reset()) } else { Ok(format!("charged {}", attempt.key())) }
//! };
//! assert_eq!(payments.run(charge).key("order-7".parse()?).await.into_result()?, "charged order-7");
//! # Ok(()) }
//! ```
//!
//! | Feature | Adds |
//! |---|---|
//! | `tower` | The `http` module: a client layer, and a server layer that passes the deadline on |
//! | `hyper` | That, and recognises a hyper client's failure to connect |
//! | `reqwest` | The `reqwest` module, and [`Classify`] for its errors |
//! | `sqlx` | The `sqlx` module, and [`Classify`] for its errors |
//! | `tonic` | The `tonic` module, and [`Classify`] for its `Status` |
//! | `tracing`, `metrics` | Spans, events and counters |
//!
//! # What `run` can prove
//!
//! With the `reqwest` feature, a returned `Response` or `StatusCode` is judged by its status.
//! Neither says whether a redirect came first, so a write's refusal leaves doubt, and so does a 200
//! with an HTML page, which may be a login page. A `serde_json::Value`, or a `String` of a JSON
//! object, is read as the body of a 200.
//!
//! Some responses are out of reach: one inside a tuple or an `Option`, hyper's, or reqwest's
//! without the feature or from another version. Such work is not run unless it has
//! `classify_result`.
//!
//! A Postgres `CALL` that commits inside and then fails at its own last commit looks like a clean
//! failure, so classify such errors yourself.
//!
//! # Listeners and cost
//!
//! Dropping a call tells the client's `on_event` listener, which can take a resume token. If the
//! listener panics, the call goes on.
//!
//! A call whose only attempt succeeded has no trace. It allocates nothing, unless it has hooks, a
//! hedge or a listener. If the attempt ends in its first poll, it adds nothing to `attempt_time`.
//! The `metrics` feature allocates for its labels.

#![deny(missing_docs)]

mod client;
pub mod deadline;
mod driver;
mod hooks;
#[cfg(feature = "tower")]
pub mod http;
#[cfg(feature = "reqwest")]
pub mod reqwest;
mod run;
#[cfg(feature = "sqlx")]
pub mod sqlx;
#[cfg(feature = "tonic")]
pub mod tonic;
mod work;

pub use client::{Client, ClientBuilder};
pub use policy_caller::{
    Answer, Attempt, Boxed, ByTrait, CallEvent, CancelRequest, Classify, ClientMetrics, Error,
    Lookup, Options, Outcome, Report,
};
pub use policy_core;
pub use policy_core::call::{ResumeToken, Suppression};
pub use policy_core::evidence::{RetryAdvice, Verdict};
pub use policy_core::policy::Document;
pub use policy_core::protocol::Key;
pub use policy_core::{Destination, Observation, Policy, Signal};
pub use run::{Run, RunFuture};
