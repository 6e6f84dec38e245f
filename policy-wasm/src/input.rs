//! Copies a JavaScript value into a tree, within limits.
//!
//! serde-wasm-bindgen would skip a misspelt key, and overflow the stack on a cycle.

use alloc::string::String;
use alloc::vec::Vec;

use policy_core::policy::Node;
use wasm_bindgen::{JsCast, JsValue};

use crate::{Fault, js};

const MAX_DEPTH: u8 = 10;
const MAX_KEYS: u32 = 1_024;
const MAX_TEXT: u32 = 1_024;
/// A few shared references can describe a huge tree, so values are counted too.
pub const MAX_VALUES: u32 = 20_000;

pub fn read(value: &JsValue, max_values: u32) -> Result<Node, Fault> {
    Copier { values_left: max_values }.copy(value, MAX_DEPTH)
}

#[cfg(any(feature = "client", feature = "engine"))]
pub fn document(policy: &JsValue) -> Result<policy_core::policy::Document, Fault> {
    let read = || Ok(policy_core::policy::Document::from_node(&read(policy, MAX_VALUES)?)?);
    read().map_err(|fault: Fault| fault.within(&"policy"))
}

struct Copier {
    values_left: u32,
}

impl Copier {
    fn copy(&mut self, value: &JsValue, depth_left: u8) -> Result<Node, Fault> {
        self.values_left = self
            .values_left
            .checked_sub(1)
            .ok_or_else(|| Fault::new("there are too many values"))?;
        if value.is_null_or_undefined() {
            Ok(Node::Nothing)
        } else if let Some(flag) = value.as_bool() {
            Ok(Node::Flag(flag))
        } else if let Some(number) = value.as_f64() {
            Ok(Node::Number(number))
        } else if value.is_string() {
            text(value).map(Node::Text)
        } else {
            let inner = depth_left.checked_sub(1);
            self.copy_object(value, inner.ok_or_else(|| Fault::new("it is nested too deeply"))?)
        }
    }

    /// `Reflect` catches what a getter or a proxy throws, which must not unwind through wasm.
    fn copy_object(&mut self, value: &JsValue, depth_left: u8) -> Result<Node, Fault> {
        let not_data = |_: JsValue| {
            Fault::new("expected text, a number, true or false, an array or a plain object")
        };
        let get = |key: &JsValue| js::get(value, key).map_err(not_data);
        let prototype = js::prototype_of(value).map_err(not_data)?;
        if js::is_array(value) {
            let length = get(&"length".into())?.as_f64().unwrap_or(0.0) as u32;
            let mut items = Vec::new();
            for index in 0..length {
                let item = get(&index.into()).and_then(|item| self.copy(&item, depth_left));
                items.push(item.map_err(|fault| fault.within(&u64::from(index)))?);
            }
            return Ok(Node::List(items));
        }
        // A Map or a class's getters would read as empty, and so as every default.
        if !prototype.is_null() && !js::prototype_of(&prototype).map_err(not_data)?.is_null() {
            return Err(not_data(JsValue::UNDEFINED));
        }
        let keys = js::own_keys(value).map_err(not_data)?;
        if keys.length() > MAX_KEYS {
            return Err(Fault::new("an object has more than 1024 keys"));
        }
        let mut entries = Vec::new();
        for key in (0..keys.length()).map(|index| keys.at(index)).filter(JsValue::is_string) {
            let name = text(&key)?;
            let entry = get(&key).and_then(|entry| self.copy(&entry, depth_left));
            let entry = entry.map_err(|fault| fault.within(&name))?;
            entries.push((name, entry));
        }
        Ok(Node::Table(entries))
    }
}

fn text(value: &JsValue) -> Result<String, Fault> {
    let is_short = value.unchecked_ref::<js::Sequence>().length() <= MAX_TEXT;
    let text = is_short.then(|| value.as_string()).flatten();
    text.ok_or_else(|| Fault::new("text has more than 1024 characters"))
}
