//! What `openLedger` is given, and the limits that follow for the TypeScript's timers and reads.

use policy_core::Span;
use policy_core::serving::durable::MAX_UNMATCHED_REPORTS;
use policy_core::serving::store::{
    LOCK_POLL, MAX_COMPARED_BYTES, MAX_DISCARDED_BYTES, TimeLimits, defaults,
};
use policy_core::serving::{Horizons, Rules};
use serde::{Deserialize, Serialize};

use super::millis;

#[derive(Deserialize)]
#[serde(default)]
pub struct Settings {
    lease: Span,
    poll_after: Span,
    reconcile_window: Span,
    allow_keyless: bool,
    pub horizons: Horizons,
    wait: Span,
    concurrency: usize,
    max_payload_bytes: usize,
    max_request_bytes: usize,
    max_result_bytes: usize,
}

#[derive(Serialize)]
pub struct Bounds {
    lease_ms: f64,
    poll_after_ms: f64,
    wait_ms: f64,
    connection_ms: f64,
    statement_ms: f64,
    silence_ms: f64,
    lock_poll_ms: f64,
    pub concurrency: usize,
    key_header: &'static str,
    pub max_payload_bytes: usize,
    max_request_bytes: usize,
    pub max_result_bytes: usize,
    max_compared_bytes: usize,
    max_discarded_bytes: usize,
    max_unmatched_reports: u32,
}

impl Default for Settings {
    fn default() -> Self {
        let Rules { lease, poll_after, reconcile_window, allow_keyless, .. } = Rules::default();
        Self {
            lease,
            poll_after,
            reconcile_window,
            allow_keyless,
            horizons: Horizons::default(),
            wait: defaults::WAIT,
            concurrency: defaults::CONCURRENCY,
            max_payload_bytes: defaults::MAX_BYTES,
            max_request_bytes: defaults::MAX_BYTES,
            max_result_bytes: defaults::MAX_BYTES,
        }
    }
}

impl Settings {
    pub fn rules(&self) -> Rules {
        let mut rules = Rules::default();
        (rules.lease, rules.poll_after) = (self.lease, self.poll_after);
        (rules.reconcile_window, rules.allow_keyless) = (self.reconcile_window, self.allow_keyless);
        rules
    }

    pub fn bounds(&self) -> Bounds {
        let limits = TimeLimits::new(self.lease, self.wait);
        Bounds {
            lease_ms: millis(self.lease),
            poll_after_ms: millis(self.poll_after),
            wait_ms: millis(self.wait),
            connection_ms: millis(limits.connection),
            statement_ms: millis(limits.statement),
            silence_ms: millis(limits.silence),
            lock_poll_ms: millis(LOCK_POLL),
            concurrency: self.concurrency.max(1),
            key_header: defaults::KEY_HEADER,
            max_payload_bytes: self.max_payload_bytes,
            max_request_bytes: self.max_request_bytes,
            max_result_bytes: self.max_result_bytes,
            max_compared_bytes: MAX_COMPARED_BYTES,
            max_discarded_bytes: MAX_DISCARDED_BYTES,
            max_unmatched_reports: MAX_UNMATCHED_REPORTS,
        }
    }
}
