//! Durable calls: each is recorded before it is sent, so a crash repeats nothing.
//!
//! [`Ledger::define`](crate::Ledger::define) an operation once. Then [`call`](Durable::call) it now,
//! or [`enqueue`](Durable::enqueue) it in your own transaction, and spawn
//! [`Ledger::settle`](crate::Ledger::settle) to carry on whatever is left unfinished.
//!
//! ```
//! use policy_ledger::Settings;
//! use policy_ledger::policy_tokio::{Client, Policy};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("shop.db");
//! let ledger = Settings::new().sqlite(&path).await?;
//! let receipt = ledger
//!     .define("receipt", Client::new(Policy::default())?)
//!     .run(|to: String, _| async move { Ok::<_, std::io::Error>(format!("sent to {to}")) })
//!     .await?;
//! tokio::spawn(ledger.clone().settle(std::future::pending()));
//!
//! for is_repeat in [false, true] {
//!     let outcome = receipt.call("order-7", &"a@example.com".to_owned()).await?;
//!     assert_eq!(outcome.report().is_replay, is_repeat);
//!     assert_eq!(outcome.into_value().as_deref(), Some("sent to a@example.com"));
//! }
//! # Ok(()) }
//! ```

mod alerts;
mod clock;
mod defined;
mod definition;
mod driver;
mod effect;
mod handle;
mod hook;
mod json;
mod locks;
mod outcome;
mod ready_made;
mod reports;
#[cfg(feature = "reqwest")]
mod request;
mod review;
pub(crate) mod rows;
mod settle;
mod sweep;

pub use alerts::InReview;
pub(crate) use alerts::OnReview;
pub(crate) use defined::Calls;
pub use definition::{Definition, Draft, Sending};
pub use effect::Reported;
pub use handle::Durable;
pub use hook::{HookError, HookTransaction, Settled};
pub use outcome::{Outcome, Report};
pub use policy_core::serving::durable::{
    DEFAULT_TENANT, LastReply, Limits, Rate, ReportedAs, ReviewCause, Stage, Standing,
};
pub use reports::{By, Reporting};
#[cfg(feature = "reqwest")]
pub use request::Response;
pub use settle::Progress;

/// The durable calls' tables as SQL, in the form of [`schema_sql`](crate::schema_sql).
pub fn schema_sql() -> impl Iterator<Item = String> {
    crate::store::CALLS.scripts()
}
