//! The few built-ins that these modules call. Linking js-sys would add its closure and promise
//! support to the client, though nothing uses them.

use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_namespace = Reflect)]
    pub fn get(target: &JsValue, key: &JsValue) -> Result<JsValue, JsValue>;

    #[wasm_bindgen(catch, js_namespace = Reflect, js_name = getPrototypeOf)]
    pub fn prototype_of(target: &JsValue) -> Result<JsValue, JsValue>;

    #[wasm_bindgen(catch, js_namespace = Reflect, js_name = ownKeys)]
    pub fn own_keys(target: &JsValue) -> Result<Sequence, JsValue>;

    #[wasm_bindgen(js_namespace = Array, js_name = isArray)]
    pub fn is_array(value: &JsValue) -> bool;

    #[wasm_bindgen(js_name = TypeError)]
    pub fn type_error(message: &str) -> JsValue;

    /// A string, or an array that the engine made.
    pub type Sequence;

    #[wasm_bindgen(method, getter)]
    pub fn length(this: &Sequence) -> u32;

    #[wasm_bindgen(method)]
    pub fn at(this: &Sequence, index: u32) -> JsValue;
}
