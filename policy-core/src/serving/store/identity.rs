//! What a record may be kept under. Each check gives the sentence that says what is wrong.

use alloc::format;
use alloc::string::String;

use crate::protocol::Key;

const MAX_NAME_BYTES: usize = 255;
const MAX_OPERATION_BYTES: usize = 1_024;

/// Checks the three parts of an identity.
///
/// # Errors
/// A part is empty, too long or has a control character, or the key is not printable ASCII.
pub fn check_identity(tenant: &str, operation: &str, key: &str) -> Result<(), String> {
    check_name("the tenant", tenant)?;
    check_text("the operation", operation, MAX_OPERATION_BYTES)?;
    Key::new(key).map(drop).map_err(|error| error.sentence().into())
}

/// The tenant and the operation that the events from `source` are kept under, by their IDs.
///
/// # Errors
/// `source` is no usable name.
pub fn events_from(source: &str) -> Result<[String; 2], String> {
    let tenant = format!("webhook:{source}");
    check_text("a webhook's source", source, MAX_NAME_BYTES.saturating_sub("webhook:".len()))?;
    Ok([tenant, "webhook".into()])
}

/// Checks a name, which the error calls `what`.
///
/// # Errors
/// As for [`check_text`], with a limit of 255 bytes.
pub fn check_name(what: &str, name: &str) -> Result<(), String> {
    check_text(what, name, MAX_NAME_BYTES)
}

/// Checks a line of text, which the error calls `what`.
///
/// # Errors
/// It is empty, is over `max_bytes`, or has a control character.
pub fn check_text(what: &str, text: &str, max_bytes: usize) -> Result<(), String> {
    if (1..=max_bytes).contains(&text.len()) && !text.contains(char::is_control) {
        return Ok(());
    }
    Err(format!("{what} must be 1 to {max_bytes} bytes, with no control characters"))
}
