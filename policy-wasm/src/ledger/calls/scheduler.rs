//! The core's choices for a worker.

use policy_core::Span;
use policy_core::serving::durable::{self, DEATHS_BEFORE_RUNNING_ALONE, Peek, Take};
use wasm_bindgen::prelude::*;

use crate::ledger::{Rulebook, from_js, micros, millis, time, to_js};

#[wasm_bindgen]
pub struct Scheduler {
    scheduler: durable::Scheduler,
    lease: Span,
    take: Option<Take>,
}

#[wasm_bindgen]
impl Scheduler {
    #[wasm_bindgen(constructor)]
    pub fn new(rulebook: &Rulebook) -> Self {
        let scheduler = durable::Scheduler::new(rulebook.bounds.concurrency, &rulebook.rules);
        Self { scheduler, lease: rulebook.rules.lease, take: None }
    }

    /// `row` is from the statement `peek`.
    pub fn saw(&mut self, rulebook: &Rulebook, name: &str, row: JsValue) -> Result<(), JsValue> {
        let [now, first_due @ .., next_send] =
            from_js::<[Option<f64>; 6]>(row)?.map(|it| it.map(time));
        let peek = Peek { now: now.unwrap_or_default(), first_due, next_send };
        self.scheduler.saw(name, &rulebook.defined(name)?.definition, peek);
        Ok(())
    }

    /// The values for the statement `reserve`, or null.
    pub fn next_take(&mut self, ms_left: f64) -> Result<JsValue, JsValue> {
        self.take = self.scheduler.next_take(span(ms_left));
        to_js(&self.take.as_ref().map(|Take { operation, queue, count, now }| {
            // If this process dies before it claims them, they are due again after a lease.
            let until = micros(*now + self.lease);
            (operation, micros(*now), count, until, *queue as u8, DEATHS_BEFORE_RUNNING_ALONE)
        }))
    }

    pub fn took(&mut self, count: usize) {
        if let Some(take) = self.take.take() {
            self.scheduler.took(&take, count);
        }
    }

    pub fn ended(&mut self, name: &str) -> bool {
        self.scheduler.ended(name)
    }

    pub fn is_held_by_rate(&self, ms_left: f64) -> bool {
        self.scheduler.is_held_by_rate(span(ms_left))
    }

    pub fn operations_due(&self) -> Vec<String> {
        self.scheduler.operations_due().map(Into::into).collect()
    }

    pub fn expect(&mut self, name: &str, since_ms: f64) -> bool {
        self.scheduler.expect(name, span(since_ms))
    }

    pub fn woken(&mut self) {
        self.scheduler.woken();
    }

    pub fn rest_ms(&mut self) -> f64 {
        millis(self.scheduler.rest())
    }
}

/// A time that has passed is zero, and infinity is the longest.
fn span(millis: f64) -> Span {
    Span::from_micros((millis * 1_000.0) as u64)
}
