//! From a file's bytes to its text.

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::String;

use super::FileError;

pub(super) fn text(bytes: &[u8], max_bytes: usize) -> Result<String, FileError> {
    if bytes.len() > max_bytes {
        return Err(FileError::new(
            format!("the file is over the limit of {max_bytes} bytes"),
            None,
        ));
    }
    let text = match bytes {
        [0xFF, 0xFE, ..] | [1..=0x7F, 0, ..] => utf16(bytes, u16::from_le_bytes)?,
        [0xFE, 0xFF, ..] | [0, 1..=0x7F, ..] => utf16(bytes, u16::from_be_bytes)?,
        _ => core::str::from_utf8(bytes)
            .map_or_else(|_| bytes.iter().copied().map(char::from).collect(), Cow::Borrowed),
    };
    let text = text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n").replace('\r', "\n");
    if text.contains('\0') {
        return Err(FileError::new("the file is not text", None));
    }
    let text = unfenced(&text).unwrap_or(text);
    if text.trim().is_empty() {
        return Err(FileError::new("the file is empty", None));
    }
    Ok(text)
}

/// The inside of a Markdown code block, on the same lines.
fn unfenced(text: &str) -> Option<String> {
    let (above, rest) = text.split_once("```")?;
    let inside = rest.split_once('\n')?.1.trim_end().strip_suffix("```")?;
    above.trim().is_empty().then(|| format!("{above}\n{inside}"))
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<Cow<'static, str>, FileError> {
    let (pairs, odd) = bytes.as_chunks();
    let text = char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<_, _>>();
    text.ok().filter(|_| odd.is_empty()).ok_or_else(|| FileError::new("the file is not text", None))
}
