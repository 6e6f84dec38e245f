//! Takes in a chosen, dropped or pasted file.

use js_sys::Uint8Array;
use policy_core::call::MAX_TRACE_BYTES;
use policy_core::policy::Setting;
use policy_core::same_name;
use serde_json::Value;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{ClipboardEvent, DataTransfer, File};
use yew::prelude::*;

use crate::page::{Action, View};
use crate::window_event::{is_within, use_window_event};

/// A trace is the largest kind of file.
const MAX_BYTES: usize = MAX_TRACE_BYTES;

/// A file that has yet to be understood.
pub struct Offer {
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Offer {
    /// The view that it is plainly for. Anything else is left to the view that the reader is in.
    pub fn view(&self) -> Option<View> {
        let file = policy_core::files::File::decode(&self.bytes, MAX_BYTES).ok()?;
        let document: Value = file.parse().ok()?;
        let has = |key| document.get(key).is_some();
        if has("entries") || has("trace") {
            Some(View::Incident)
        } else if has("steps") || has("endings") {
            Some(View::Scenarios)
        } else {
            document.as_object()?.keys().any(|key| is_policy_key(key)).then_some(View::Policy)
        }
    }
}

fn is_policy_key(key: &str) -> bool {
    let top_level = Setting::ALL.iter().filter_map(|setting| setting.name().split('.').next());
    // Any kind of document may have a version.
    top_level.chain(["classes"]).any(|name| name != "version" && same_name(name, key))
}

pub fn open_text(text: String) -> Action {
    Action::Open(Offer { name: "Pasted text".to_owned(), bytes: text.into_bytes() })
}

pub fn open_file(file: File, act: Callback<Action>) {
    spawn_local(async move {
        let name = file.name();
        act.emit(match read(&file).await {
            Ok(bytes) => Action::Open(Offer { name, bytes }),
            Err(_) => {
                Action::Complain(format!("{name} cannot be read: it is a folder, or it has moved"))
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
pub fn use_drop_and_paste(act: Callback<Action>) {
    // Without this the browser leaves the page to show the dropped file.
    use_window_event("dragover", (), |event, ()| event.prevent_default());
    use_window_event("drop", act.clone(), |event, act| {
        receive(event, event.dyn_ref().and_then(DragEvent::data_transfer), act)
    });
    use_window_event("paste", act, |event, act| {
        receive(event, event.dyn_ref().and_then(ClipboardEvent::clipboard_data), act)
    });
}

fn receive(event: &Event, data: Option<DataTransfer>, act: &Callback<Action>) {
    let Some(data) = data else { return };
    if let Some(files) = data.files()
        && let Some(file) = files.get(0)
    {
        event.prevent_default();
        match files.length() {
            1 => open_file(file, act.clone()),
            count => {
                act.emit(Action::Complain(format!("That is {count} files. Open one at a time.")))
            }
        }
    } else if !is_within(event, "input, textarea") {
        event.prevent_default();
        act.emit(open_text(data.get_data("text/plain").unwrap_or_default()));
    }
}
