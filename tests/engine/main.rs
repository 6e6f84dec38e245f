//! The engine's and the scenarios' tests. `cargo test` and `wasm-pack test` run the same ones.

#[cfg(not(target_arch = "wasm32"))]
use std::prelude::v1::test;

use policy_core::{Span, Time};
#[cfg(target_arch = "wasm32")]
use wasm_bindgen_test::wasm_bindgen_test as test;

#[cfg(target_arch = "wasm32")]
wasm_bindgen_test::wasm_bindgen_test_configure!(run_in_browser);

#[cfg(not(target_arch = "wasm32"))]
mod allocation;
mod backoff;
mod call_bodies;
mod call_doubt;
mod call_hedging;
mod call_lookups;
mod call_polls;
mod call_properties;
mod call_resume;
mod call_shared;
mod call_short_cut;
mod call_time;
#[cfg(feature = "simulated")]
mod check;
mod classifier;
mod deadline;
mod driver;
mod durable;
mod durations;
mod evidence;
mod evidence_properties;
mod evidence_views;
mod front_door;
mod nesting;
mod policy_document;
mod policy_lint;
mod protocols;
mod recap;
mod record;
#[cfg(feature = "simulated")]
mod scenarios;
mod scheduler;
mod serving;
mod stored_formats;

fn ms(millis: u64) -> Span {
    Span::from_millis(millis)
}

fn at(millis: u64) -> Time {
    Time::from_millis(millis)
}
