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
//!
//! # An effect in the transaction
//!
//! The record is invisible until it commits, so a missing record never proves that nothing is
//! running. If `COMMIT` gets no reply, the ledger takes the key's lock again and reads.
//!
//! sqlx does not show the ledger a handler's SQL, so the database enforces this. On SQLite the
//! ledger sets the connection's commit hook, in place of any that you set. On Postgres it makes the
//! session read-only outside the transaction.
//!
//! # An effect elsewhere
//!
//! `worker.finish_in(&mut transaction, result)` stores the result in your own transaction, so your
//! writes commit if and only if it does. If it returns an error, it has undone them. A crash just
//! before that leaves an effect without those writes. If a row must exist for every effect, write
//! it first, with a durable call.
//!
//! A destination that deduplicates by key is assumed to keep one for five minutes. If yours keeps
//! it longer, give `Effect::new` a
//! `Contract::new(Destination::IdempotencyKey).with_key_retention(..)`. For a `lookup` destination,
//! `with_settle_time` says how long a request can still take effect after its worker has stopped
//! waiting.
//!
//! For `Worker::send`, declare the effect as `client.policy().contract(Destination::Opaque)`. The
//! call sends a key derived from the operation and from the database's random ID, which the
//! reconciler gets as `lookup.key()`.
//!
//! No payload is stored, so a replacement runs when the caller retries. A worker that may outlast
//! its lease calls `renew`. If a worker dies between its last `report` and `finish`, the next retry
//! asks the reconciler for the result.
//!
//! # When a person is needed
//!
//! | You found that | Call |
//! |---|---|
//! | An effect did or did not happen | `resolve`. `Retry` lets the caller's next retry send it again. If that settles a contradiction, the response that was withdrawn is not replayed |
//! | It happened, and you have the response that retries should get | `resolve_with_result`. Use it for the last effect in doubt. `http::result_of` makes a result from a response, and any other bytes are replayed as the body of a 200. This also mends a `result_gone` whose worker died |
//! | The destination is back after an outage | `reopen`, and maintenance asks the reconciler again |
//! | Only some effects committed, and you have dealt with that | `acknowledge`; or `compensate`, which says which effects may be reversed |
//!
//! `Record::steps` has the time and reason of each cancellation and reconciliation step.
//!
//! # On Postgres
//!
//! If other code returns a connection to a shared pool with a transaction still open, the ledger
//! rolls that back before it uses the connection. On a pool that you pass to `Settings::open`, this
//! check adds a round trip to each statement that runs outside a transaction. A connection that
//! turns out to be read-only, or that Postgres has ended, is closed.
//!
//! If the default isolation level is `serializable` when the ledger opens, each request takes one
//! more round trip, to read its record outside the transaction. A write to a locked row asks
//! Postgres for 100 ms at a time, and holds no connection in between.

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
