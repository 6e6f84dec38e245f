//! The real program, on both databases, against both clients.

mod clients;
mod load;
mod orders;
mod programs;
mod routes;

use programs::{Relay, both_databases, plain};
