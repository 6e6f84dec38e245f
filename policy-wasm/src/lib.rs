//! The wasm modules inside the npm package. They carry values across and decide nothing.
//!
//! This API is internal: the TypeScript in `ts/` is its only caller.

#[cfg(feature = "client")]
mod client;
#[cfg(feature = "engine")]
mod engine;
mod fault;
mod input;
mod typed;

use serde::Serialize;
use wasm_bindgen::JsValue;

use fault::Fault;

/// A third of the size of the default.
#[cfg(target_arch = "wasm32")]
#[global_allocator]
static ALLOCATOR: rlsf::GlobalTlsf = rlsf::GlobalTlsf::new();

/// Plain objects, with `null` for what is absent, so that a value survives `JSON.stringify`.
fn to_js(value: &impl Serialize) -> Result<JsValue, Fault> {
    let plain = serde_wasm_bindgen::Serializer::json_compatible();
    value.serialize(&plain).map_err(|_| Fault::new("a number is too large for JavaScript"))
}
