//! sqlx: a Postgres transaction as a call, and what its errors prove for any other work.

mod reporting;
mod transaction;

pub use policy_caller::errors::Atomic;
pub use transaction::{Isolation, transaction, transaction_at};
