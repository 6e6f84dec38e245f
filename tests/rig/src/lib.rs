//! A throwaway Postgres, a pooler for it, and a faulty network.

mod pgbouncer;
mod postgres;
mod proxy;

pub use pgbouncer::PgBouncer;
pub use postgres::{Postgres, reserved_port};
pub use proxy::{Fault, Toward, proxy};
