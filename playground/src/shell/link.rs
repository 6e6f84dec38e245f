//! The share link: `#v1/VIEW/STATE`, where the state is JSON, through zlib, in URL-safe base64.
//!
//! This is a stored format. A later version may add fields that have defaults; anything else needs
//! a new version, and must still open this one. zlib's checksum is what catches a damaged link.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use miniz_oxide::deflate::compress_to_vec_zlib;
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_zlib_with_limit};
use policy_core::files::in_plain_words;
use serde::de::DeserializeOwned;

use super::View;
use crate::words::{grouped, shortened};

const VERSION: u32 = 1;
pub const MAX_CHARACTERS: usize = 32_000;
pub const MAX_STATE_BYTES: usize = 512 * 1024;
const COMPRESSION_LEVEL: u8 = 6;
const DAMAGED: &str = "it is damaged or cut short. Ask for it again, or copy all of it";

/// A link with no state, which shows a view as the reader left it.
pub fn to_view(view: View) -> String {
    format!("v{VERSION}/{}", view.name())
}

/// A link to one view's `state`, or `None` if that is too large.
pub fn write(view: View, state: &str) -> Option<String> {
    let link = (state.len() <= MAX_STATE_BYTES).then(|| pack(view, state.as_bytes()));
    link.filter(|link| link.len() <= MAX_CHARACTERS)
}

pub fn too_large() -> String {
    format!(
        "This is too large for a link of {} characters. Send the file instead.",
        grouped(MAX_CHARACTERS as u64)
    )
}

pub fn pack(view: View, state: &[u8]) -> String {
    let packed = URL_SAFE_NO_PAD.encode(compress_to_vec_zlib(state, COMPRESSION_LEVEL));
    format!("{}/{packed}", to_view(view))
}

/// A link's view, and its state if it has one.
pub fn read(fragment: &str) -> Result<(View, Option<String>), String> {
    // Chat and mail often take the end of the sentence for part of the link.
    let fragment = fragment.trim_end_matches(['.', ',', ';', ':', '!', '?', ')', ']']);
    if fragment.is_empty() {
        return Ok((View::Scenarios, None));
    }
    if fragment.len() > MAX_CHARACTERS {
        return Err(format!(
            "it is over the limit of {} characters",
            grouped(MAX_CHARACTERS as u64)
        ));
    }
    let mut parts = fragment.splitn(3, '/');
    match parts.next().and_then(|part| part.strip_prefix('v')?.parse::<u32>().ok()) {
        Some(VERSION) => {}
        Some(other) => return Err(format!("this page reads version {VERSION}, not {other}")),
        None => return Err("it does not start with a version, such as #v1".to_owned()),
    }
    let name = parts.next().ok_or(DAMAGED)?;
    let view = (View::ALL.into_iter().find(|view| view.name() == name))
        .ok_or_else(|| format!("there is no view named “{}”", shortened(name, 40)))?;
    Ok((view, parts.next().map(unpack).transpose()?))
}

fn unpack(packed: &str) -> Result<String, String> {
    let compressed = URL_SAFE_NO_PAD.decode(packed).map_err(|_| DAMAGED)?;
    match decompress_to_vec_zlib_with_limit(&compressed, MAX_STATE_BYTES) {
        Ok(state) => Ok(String::from_utf8(state).map_err(|_| DAMAGED)?),
        Err(error) if error.status == TINFLStatus::HasMoreOutput => {
            Err(format!("it unpacks to more than the limit of {} KiB", MAX_STATE_BYTES / 1024))
        }
        Err(_) => Err(DAMAGED.to_owned()),
    }
}

pub fn parse<State: DeserializeOwned>(state: &str) -> Result<State, String> {
    // By way of a tree, because one reader for each type would add much to the wasm.
    serde_json::from_value(serde_json::from_str(state).map_err(|_| DAMAGED)?)
        .map_err(|error| format!("its state is not valid: {}", in_plain_words(&error)))
}
