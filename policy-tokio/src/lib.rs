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
