//! The wasm that `www/worker-start.js` loads. It is fetched only when there is a job.

use js_sys::{Date, Function};
use wasm_bindgen::prelude::*;

const REPORT_EVERY_MS: f64 = 100.0;

/// Runs one job to its end, and gives `post` each update.
#[wasm_bindgen]
pub fn work(job: &str, post: &Function) -> Result<(), JsError> {
    let send = |update: jobs::Update| {
        let json = serde_json::to_string(&update).unwrap_or_default();
        post.call1(&JsValue::NULL, &json.into()).ok();
    };
    let mut reported_at = 0.0;
    send(jobs::run(&serde_json::from_str(job)?, &mut |update| {
        if Date::now() - reported_at >= REPORT_EVERY_MS {
            reported_at = Date::now();
            send(update());
        }
    })?);
    Ok(())
}

fn main() {
    console_error_panic_hook::set_once();
}
