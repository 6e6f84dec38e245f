//! The server's side of a safe retry: one durable record for each identity, and one effect.
//!
//! [`policy_core::serving`] makes every decision. This crate applies them to SQLite or Postgres.
//!
//! | The effect is | Use | After a crash |
//! |---|---|---|
//! | a write to the same database | [`Ledger::begin`] | Nothing happened, so a retry runs it |
//! | anywhere else | [`Ledger::claim`] | A reconciler or a person finds out what happened |
//!
//! ```
//! use policy_ledger::{Admitted, OperationId, Settings, fingerprint};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("shop.db");
//! let ledger = Settings::new().sqlite(&path).await?;
//! sqlx::query("CREATE TABLE orders (item TEXT)").execute(ledger.pool()).await?;
//!
//! let id = OperationId::new("acme", "create_order", "order-7")?;
//! for is_repeat in [false, true] {
//!     let ended = match ledger.begin(&id, fingerprint::json(br#"{"item": "tea"}"#)?).await? {
//!         Admitted::Run(mut transaction) => {
//!             sqlx::query("INSERT INTO orders VALUES ('tea')").execute(&mut *transaction).await?;
//!             transaction.commit(b"ordered").await?
//!         }
//!         Admitted::Replay(ended) => ended,
//!     };
//!     assert_eq!((ended.result.as_deref(), ended.is_replay), (Some(&b"ordered"[..]), is_repeat));
//! }
//! # Ok(()) }
//! ```
//!
//! | Feature | Adds |
//! |---|---|
//! | `sqlite` (the default), `postgres` | The databases |
//! | `axum` | The `http` module |
//! | `durable` | The `durable` and `operations` modules, and `Worker::send` |
//! | `reqwest` | That, and durable calls that are HTTP requests |

#![deny(missing_docs)]

#[cfg(feature = "durable")]
pub mod durable;
mod error;
pub mod fingerprint;
#[cfg(feature = "axum")]
pub mod http;
mod id;
mod ledger;
mod maintenance;
mod metrics;
#[cfg(feature = "durable")]
pub mod operations;
mod reconcile;
mod record;
mod review;
mod settings;
mod store;
pub mod testing;
mod transaction;
mod unstoppable;
mod worker;

pub use error::Error;
pub use id::OperationId;
pub use ledger::{Admitted, Ended, Ledger};
pub use maintenance::Maintained;
pub use metrics::Metrics;
pub use policy_core;
pub use policy_core::evidence::{Finding, Verdict};
pub use policy_core::serving::{Horizons, Intent, Milestone, Refusal, Resolution, Rules};
pub use policy_core::{Contract, Destination, Signal, Span};
#[cfg(feature = "durable")]
pub use policy_tokio;
pub use reconcile::{Answer, Lookup};
pub use record::{Record, Status};
pub use settings::Settings;
pub use sqlx;
pub use store::{Backend, schema_sql};
pub use transaction::Transaction;
pub use worker::{Effect, Worker};

type BoxFuture<'a, T> = std::pin::Pin<Box<dyn Future<Output = T> + Send + 'a>>;
