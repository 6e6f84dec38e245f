//! Turns a chosen, dropped or pasted file into a story.

use js_sys::Uint8Array;
use policy_sim::MAX_SCENARIO_BYTES;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{ClipboardEvent, DataTransfer, File};
use yew::prelude::*;

use crate::story::{Opened, Story};
use crate::window_event::{is_within, use_window_event};

pub fn open_text(text: &str) -> Opened {
    Story::from_bytes("Pasted text", text.as_bytes())
}

pub fn open_file(file: File, on_open: Callback<Opened>) {
    spawn_local(async move {
        let name = file.name();
        on_open.emit(match read(&file).await {
            Ok(bytes) => Story::from_bytes(&name, &bytes),
            Err(_) => Err(format!("{name} cannot be read: it is a folder, or it has moved")),
        });
    });
}

/// One byte past the limit is enough to refuse a file of any size.
async fn read(file: &File) -> Result<Vec<u8>, JsValue> {
    let start = file.slice_with_f64_and_f64(0.0, (MAX_SCENARIO_BYTES + 1) as f64)?;
    Ok(Uint8Array::new(&JsFuture::from(start.array_buffer()).await?).to_vec())
}

#[hook]
pub fn use_drop_and_paste(on_open: Callback<Opened>) {
    // Without this the browser leaves the page to show the dropped file.
    use_window_event("dragover", (), |event, ()| event.prevent_default());
    use_window_event("drop", on_open.clone(), |event, on_open| {
        receive(event, event.dyn_ref().and_then(DragEvent::data_transfer), on_open)
    });
    use_window_event("paste", on_open, |event, on_open| {
        receive(event, event.dyn_ref().and_then(ClipboardEvent::clipboard_data), on_open)
    });
}

fn receive(event: &Event, data: Option<DataTransfer>, on_open: &Callback<Opened>) {
    let Some(data) = data else { return };
    if let Some(files) = data.files()
        && let Some(file) = files.get(0)
    {
        event.prevent_default();
        match files.length() {
            1 => open_file(file, on_open.clone()),
            count => on_open.emit(Err(format!("That is {count} files. Open one at a time."))),
        }
    } else if !is_within(event, "textarea") {
        event.prevent_default();
        on_open.emit(open_text(&data.get_data("text/plain").unwrap_or_default()));
    }
}
