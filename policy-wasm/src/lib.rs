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

use fault::Fault;

/// A third of the size of the default.
#[cfg(target_arch = "wasm32")]
#[global_allocator]
static ALLOCATOR: rlsf::GlobalTlsf = rlsf::GlobalTlsf::new();
