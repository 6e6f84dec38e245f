//! A throwaway Postgres and a faulty network.

mod postgres;
mod proxy;

pub use postgres::Postgres;
pub use proxy::{Fault, Toward, proxy};
