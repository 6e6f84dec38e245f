//! Durations, deadlines and backoff, in milliseconds.

use policy_core::{Deadline, Span, Time};
use wasm_bindgen::prelude::*;

use super::{to_js, typed};
use crate::{Fault, input};

const MAX_DELAYS: usize = 100_000;

#[wasm_bindgen]
pub fn millis(name: &str, duration: &JsValue) -> Result<f64, Fault> {
    typed::read(name, duration).map(Span::as_millis_f64)
}

/// When a received budget expires. Each of these takes the latest time that has been seen.
#[wasm_bindgen]
pub fn expiry(now: f64, budget: Option<f64>, cap: f64) -> f64 {
    expires_at(&Deadline::received(time(now), budget.map(span), span(cap)))
}

/// What `remaining`, `attempt_timeout` and `child` say at `now`, after the latest time seen.
#[wasm_bindgen]
pub fn spend(expiry: f64, seen: f64, now: f64, cap: f64, reserve: f64) -> Result<JsValue, Fault> {
    let mut deadline = Deadline::after(Time::ZERO, span(expiry));
    deadline.observe(time(seen));
    let (now, cap, reserve) = (time(now), span(cap), span(reserve));
    to_js(&(
        deadline.observe(now).elapsed().as_millis_f64(),
        deadline.remaining(now).as_millis_f64(),
        deadline.attempt_timeout(now, cap, reserve).map(Span::as_millis_f64),
        expires_at(&deadline.child(now, cap, reserve)),
    ))
}

#[wasm_bindgen]
pub fn backoff_delays(policy: &JsValue, seed: &JsValue, count: &JsValue) -> Result<JsValue, Fault> {
    let backoff = input::document(policy)?.policy().backoff();
    let seed = typed::read::<String>("seed", seed)?
        .parse()
        .map_err(|_| Fault::new("expected a whole number below 2^64").within(&"seed"))?;
    let count = Some(typed::read("count", count)?).filter(|count| *count <= MAX_DELAYS);
    let count = count.ok_or_else(|| Fault::new("the most is 100000").within(&"count"))?;
    to_js(&backoff.delays(seed).take(count).map(Span::as_millis_f64).collect::<Vec<_>>())
}

fn span(millis: f64) -> Span {
    Span::from_millis_f64(millis).unwrap_or_default()
}

fn time(millis: f64) -> Time {
    Time::ZERO + span(millis)
}

fn expires_at(deadline: &Deadline) -> f64 {
    deadline.expires_at().elapsed().as_millis_f64()
}
