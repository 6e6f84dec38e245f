//! Takes in a chosen, dropped or pasted file.

use js_sys::Uint8Array;
use policy_core::call::MAX_TRACE_BYTES;
use policy_core::files;
use policy_core::policy::Setting;
use policy_core::same_name;
use policy_sim::incident::{find_incident, what_to_give_instead};
use serde_json::Value;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{ClipboardEvent, DataTransfer, File};
use yew::prelude::*;

use super::{Offer, Request, View, address};
use crate::window_event::{is_within, use_window_event};

/// A trace is the largest kind of file.
const MAX_BYTES: usize = MAX_TRACE_BYTES;

/// Keys that a scenario has, and a policy does not.
const SCENARIO_KEYS: [&str; 7] =
    ["steps", "endings", "title", "service", "policy", "effects", "caller"];

impl Offer {
    /// The view that it is for, if it is opened from `current`. That view says what is wrong with it.
    pub fn view(&self, current: View) -> View {
        let fallback = if current == View::Evidence { View::Scenarios } else { current };
        let Ok(file) = files::File::decode(&self.bytes, MAX_BYTES) else { return fallback };
        let document = file.parse::<Value>().ok();
        let keys = || document.iter().filter_map(Value::as_object).flat_map(|table| table.keys());
        let has = |names: &[&str]| keys().any(|key| names.iter().any(|it| same_name(it, key)));
        let is_scenario = has(&SCENARIO_KEYS[..2]) && !has(&["diverges_at_step"]);
        // Of what parses, only JSON can have come from a log or a command. TOML can quote anything.
        let may_be_output = document.is_none() || file.text().trim_start().starts_with('{');
        let is_of_a_call = has(&["entries", "trace", "kind", "level"])
            || (may_be_output && what_to_give_instead(file.text()).is_some());
        let tables: Vec<_> = Setting::ALL.iter().map(|it| it.table_and_key().0).collect();
        let has_a_setting = has(Setting::NAMES) || has(&tables) || has(&["classes"]);
        let is_stray = current == View::Incident && !has_a_setting;
        if is_scenario {
            View::Scenarios
        } else if is_of_a_call || find_incident(&file).is_ok() {
            View::Incident
        } else if has(&SCENARIO_KEYS) {
            View::Scenarios
        } else if keys().all(|key| key == "format") || current == View::Storm || is_stray {
            fallback
        } else {
            View::Policy
        }
    }
}

pub fn open_text(text: String) -> Request {
    let line = text.trim();
    if line.contains("#v") && line.starts_with(['h', '#']) && !line.contains(char::is_whitespace) {
        return Request::Follow(address::fragment_of(line));
    }
    Request::open("Pasted text", &text)
}

pub fn open_file(file: File, act: Callback<Request>) {
    spawn_local(async move {
        let name = file.name();
        act.emit(match read(&file).await {
            Ok(bytes) => Request::Open(Offer { name, bytes }),
            Err(_) => {
                Request::Complain(format!("{name} cannot be read: it is a folder, or it has moved"))
            }
        });
    });
}

/// One byte past the limit is enough to refuse a file of any size.
async fn read(file: &File) -> Result<Vec<u8>, JsValue> {
    let start = file.slice_with_f64_and_f64(0.0, (MAX_BYTES + 1) as f64)?;
    Ok(Uint8Array::new(&JsFuture::from(start.array_buffer()).await?).to_vec())
}

#[hook]
pub fn use_drop_and_paste(act: Callback<Request>) {
    // Without this the browser leaves the page to show the dropped file.
    use_window_event("dragover", (), |event, ()| event.prevent_default());
    use_window_event("drop", act.clone(), |event, act| {
        receive(event, event.dyn_ref().and_then(DragEvent::data_transfer), act)
    });
    use_window_event("paste", act, |event, act| {
        receive(event, event.dyn_ref().and_then(ClipboardEvent::clipboard_data), act)
    });
}

fn receive(event: &Event, data: Option<DataTransfer>, act: &Callback<Request>) {
    let Some(data) = data else { return };
    if let Some(files) = data.files()
        && let Some(file) = files.get(0)
    {
        event.prevent_default();
        match files.length() {
            1 => open_file(file, act.clone()),
            count => {
                act.emit(Request::Complain(format!("That is {count} files. Open one at a time.")))
            }
        }
    } else if !is_within(event, "input, textarea") {
        event.prevent_default();
        act.emit(open_text(data.get_data("text/plain").unwrap_or_default()));
    }
}
