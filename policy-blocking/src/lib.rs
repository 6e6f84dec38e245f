//! Retries with no runtime that say what happened: it committed, it provably did not, or nobody
//! knows. The calls, outcomes and hooks are those of `policy-tokio`.
//!
//! ```
//! use policy_blocking::{Client, Destination, Policy};
//!
//! let reads = Client::new(Policy::builder().destination(Destination::ReadOnly).build()?)?;
//! let manifest = reads.run(|_| std::fs::read_to_string("Cargo.toml")).call().into_result()?;
//! assert!(manifest.contains("policy-blocking"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The `ureq` feature adds the module of that name. `tracing` and `metrics` add spans and counters.

#![deny(missing_docs)]

mod client;
mod run;
#[cfg(feature = "ureq")]
pub mod ureq;

pub use client::{Client, ClientBuilder};
pub use policy_caller::{
    Answer, Attempt, Boxed, ByTrait, CallEvent, CancelRequest, Classify, ClientMetrics, Error,
    Lookup, Options, Outcome, Report,
};
pub use policy_core::call::{ResumeToken, Suppression};
pub use policy_core::evidence::{RetryAdvice, Verdict};
pub use policy_core::policy::Document;
pub use policy_core::protocol::Key;
pub use policy_core::{self, Destination, Observation, Policy, Signal};
pub use run::Run;
