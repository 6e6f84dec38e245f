//! The engine's and the scenarios' tests. `cargo test` and `wasm-pack test` run the same ones.

#[cfg(not(target_arch = "wasm32"))]
use std::prelude::v1::test;

use policy_core::{Span, Time};
#[cfg(target_arch = "wasm32")]
use wasm_bindgen_test::wasm_bindgen_test as test;

#[cfg(target_arch = "wasm32")]
wasm_bindgen_test::wasm_bindgen_test_configure!(run_in_browser);

mod backoff;
mod classifier;
mod deadline;
mod durations;
mod evidence;
mod evidence_properties;
mod scenarios;
mod serving;

fn ms(millis: u64) -> Span {
    Span::from_millis(millis)
}

fn at(millis: u64) -> Time {
    Time::from_millis(millis)
}
