//! Reads a resume token. Through serde, this alone would be a twentieth of the module.

use policy_core::call::ResumeToken;
use policy_core::policy::Node;
use policy_core::protocol::Key;
use policy_core::{Destination, Span};
use wasm_bindgen::prelude::*;

use crate::{Fault, input};

const MAX_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(typescript_type = "object")]
    pub type Token;
}

/// A checked copy, which its owner cannot change while the call runs.
#[wasm_bindgen]
pub fn copy_token(token: &JsValue) -> Result<JsValue, Fault> {
    Ok(super::to_js(&read(token)?))
}

pub fn read(token: &JsValue) -> Result<ResumeToken, Fault> {
    let node = input::read(token, input::MAX_VALUES);
    node.and_then(|node| token_in(&node)).map_err(|fault| fault.within(&"resume"))
}

fn token_in(node: &Node) -> Result<ResumeToken, Fault> {
    let Node::Table(entries) = node else { return Err(Fault::new("expected an object")) };
    let field = |name: &str| entries.iter().find(|(key, _)| key == name).map(|(_, value)| value);
    let text =
        |name: &str| if let Some(Node::Text(text)) = field(name) { text.as_str() } else { "" };
    let number = |name: &str| if let Some(Node::Number(it)) = field(name) { *it } else { -1.0 };
    let wrong = |name: &str, message: &str| Fault::new(message).within(&name);
    if number("format") != 1.0 {
        return Err(wrong("format", "this version reads format 1"));
    }
    let destination = Destination::from_name(text("destination"));
    let retention = text("key_retention").parse().ok();
    let first_sent = Some(number("first_sent_at_ms"))
        .filter(|ms| *ms <= MAX_SAFE_INTEGER && *ms as u64 as f64 == *ms);
    Ok(ResumeToken::from_fields(
        &Key::new(text("key"))?,
        destination.ok_or_else(|| wrong("destination", "expected a destination"))?,
        (retention.or(Span::from_millis_f64(number("key_retention"))))
            .ok_or_else(|| wrong("key_retention", "expected a duration"))?,
        first_sent.ok_or_else(|| wrong("first_sent_at_ms", "expected a whole number"))? as u64,
    ))
}
