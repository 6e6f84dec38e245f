//! What an attempt's ending proves.

use std::collections::BTreeMap;

use policy_core::protocol::{grpc, http, postgres};
use policy_core::{Room, Span};
use serde::Deserialize;
use wasm_bindgen::prelude::*;

use super::to_js;
use crate::{Fault, input, typed};

#[derive(Deserialize)]
struct RoomLeft {
    attempts_left: Option<u32>,
    usable: Option<Span>,
    min_attempt_time: Option<Span>,
}

#[derive(Deserialize)]
struct HttpReply {
    method: String,
    status: u16,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    #[serde(default)]
    body_lost: bool,
    #[serde(default)]
    redirected: bool,
}

#[wasm_bindgen]
pub fn classify(observation: &JsValue, room: &JsValue) -> Result<JsValue, Fault> {
    let left: RoomLeft = typed::read("room", room)?;
    let room = Room::new(
        left.attempts_left.unwrap_or(1),
        left.usable.unwrap_or(Span::MAX),
        left.min_attempt_time.unwrap_or_default(),
    );
    to_js(&policy_core::classify(typed::read("observation", observation)?, room))
}

#[wasm_bindgen]
pub fn observe_http(reply: &JsValue, policy: &JsValue, unix_ms: f64) -> Result<JsValue, Fault> {
    let given: HttpReply = typed::read("reply", reply)?;
    let header = |wanted: &str| {
        given.headers.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|e| e.1)
    };
    let mut reply =
        http::Reply::new(&given.method, given.status).with_headers(header, unix_ms as u64);
    (reply.body_lost, reply.redirected) = (given.body_lost, given.redirected);
    to_js(&http::observe(input::document(policy)?.policy(), &reply))
}

#[wasm_bindgen]
pub fn observe_grpc(code: &JsValue, pushback: &JsValue) -> Result<JsValue, Fault> {
    let pushback: Option<String> = typed::read("pushback", pushback)?;
    to_js(&grpc::observe(typed::read("code", code)?, pushback.as_deref()))
}

#[wasm_bindgen]
pub fn observe_postgres(sqlstate: &JsValue, phase: &JsValue) -> Result<JsValue, Fault> {
    let sqlstate: Option<String> = typed::read("sqlstate", sqlstate)?;
    to_js(&postgres::observe(sqlstate.as_deref(), typed::read("phase", phase)?))
}
