//! A use of every public item of the first release, with the exact types that it had then. If this
//! stops compiling, so does some user's program: mend the library, and never edit these files.
//!
//! Each file follows one crate's rustdoc at 531bca8, with a line for each function, constant, set of
//! fields or variants, and trait implementation. Items whose bounds name a private type cannot be
//! written that way, so `tests/shop.rs` uses them. That release declared `policy-sim` internal.
#![allow(dead_code, unused_imports, reason = "compiling is the test")]
#![allow(
    clippy::borrowed_box,
    clippy::implied_bounds_in_impls,
    clippy::single_match,
    clippy::type_complexity,
    reason = "each line spells out all that it checks"
)]

#[rustfmt::skip]
mod core_api;
#[rustfmt::skip]
mod ledger_api;
#[rustfmt::skip]
mod tokio_api;

mod prelude {
    pub use std::fmt::{Debug, Display};
    pub use std::hash::Hash;
    pub use std::panic::{RefUnwindSafe, UnwindSafe};
    pub use std::time::Duration;

    pub use serde::{Deserialize, Serialize};
}
