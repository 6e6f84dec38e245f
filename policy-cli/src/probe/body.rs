//! A write's body: reading it, and changing one of its fields.

use std::fs::File;
use std::io::Read;

use serde_json::Value;
use url::form_urlencoded;

use super::Arguments;
use crate::answer::Failure;

const MAX_BYTES: u64 = 1 << 20;
const HARMLESS: [&str; 6] = ["amount", "cents", "quantity", "description", "subject", "text"];

pub fn given(given: &Arguments) -> Result<Vec<u8>, Failure> {
    let parts: Result<Vec<_>, _> =
        given.json.iter().chain(&given.data).map(|it| read(it)).collect();
    let body = parts?.join(&b'&');
    match (&given.json, serde_json::from_slice::<Value>(&body)) {
        (Some(_), Err(error)) => Err(Failure::new(format!(
            "--json takes a JSON body ({error}); for a JSON report, use --format json"
        ))),
        _ => Ok(body),
    }
}

/// The text itself, or for `@FILE` that file without its last line break.
fn read(argument: &str) -> Result<Vec<u8>, Failure> {
    let Some(path) = argument.strip_prefix('@') else { return Ok(argument.into()) };
    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes)) {
        Ok(length) if length as u64 <= MAX_BYTES => Ok(bytes.trim_ascii_end().to_vec()),
        Ok(_) => Err(Failure::new(format!("{path} is over the limit for a body, 1 MiB"))),
        Err(error) => Err(Failure::new(format!("cannot read {path}: {error}"))),
    }
}

/// Another body, and how it differs.
pub fn changed(
    given: &Arguments,
    body: &[u8],
    key_field: Option<&str>,
) -> Result<Option<(Vec<u8>, String)>, Failure> {
    match given.changed_body.as_deref().map(read).transpose()? {
        Some(same) if same == body => Err(Failure::new("--changed-body must differ from the body")),
        Some(other) => Ok(Some((other, "with --changed-body".to_owned()))),
        None => Ok(with_a_change(body, key_field)),
    }
}

/// A number is the likeliest to stay valid. An ID is left alone, as the next may be someone else's.
fn with_a_change(body: &[u8], key_field: Option<&str>) -> Option<(Vec<u8>, String)> {
    let form = || form_urlencoded::parse(body).into_owned();
    let typed = |text: String| text.parse::<i64>().map_or_else(|_| text.into(), Value::from);
    // The name is shown, and the "names" in text that is not a form may be secret.
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "_-.[]".contains(letter);
    let is_form = form().all(|(name, _)| name.chars().all(is_plain));
    let filled = form().filter(|(_, text)| !matches!(&text[..], "" | "="));
    let mut fields = json_fields(body);
    fields.extend(filled.filter(|_| is_form).map(|(name, text)| (name, typed(text))));
    fields.retain(|(name, _)| Some(&name[..]) != key_field && !name.to_lowercase().ends_with("id"));
    fields.sort_by_key(|(name, it)| (!it.is_i64(), !HARMLESS.iter().any(|it| name.contains(it))));
    let (name, value, how) = fields.into_iter().find_map(|(name, value)| match value {
        Value::String(text) => Some((name, Value::from(text + "x"), "an x")),
        value => Some((name, value.as_i64()?.checked_add(1)?.into(), "1")),
    })?;
    let changed = with_field(body, &name, value.clone()).unwrap_or_else(|| {
        let pairs =
            form().map(|(it, old)| if it == name { (it, text_of(&value)) } else { (it, old) });
        form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish().into_bytes()
    });
    Some((changed, format!("with {how} added to {name}")))
}

/// Each value that is not an object or a list, with its pointer. There is none if it is not JSON.
pub fn json_fields(bytes: &[u8]) -> Vec<(String, Value)> {
    fn below(pointer: &str, value: Value) -> Vec<(String, Value)> {
        let children: Vec<_> = match value {
            Value::Object(members) => members.into_iter().collect(),
            Value::Array(items) => (0..).map(|index: u32| index.to_string()).zip(items).collect(),
            value => return vec![(pointer.to_owned(), value)],
        };
        let at = |name: &str| format!("{pointer}/{}", name.replace('~', "~0").replace('/', "~1"));
        children.into_iter().flat_map(|(name, child)| below(&at(&name), child)).collect()
    }
    serde_json::from_slice(bytes).map_or_else(|_| Vec::new(), |json| below("", json))
}

pub fn with_field(body: &[u8], pointer: &str, value: Value) -> Option<Vec<u8>> {
    let mut json: Value = serde_json::from_slice(body).ok()?;
    if let Some((parent, name)) = pointer.rsplit_once('/')
        && let Some(members) = json.pointer_mut(parent)?.as_object_mut()
    {
        members.insert(name.replace("~1", "/").replace("~0", "~"), Value::Null);
    }
    *json.pointer_mut(pointer)? = value;
    Some(json.to_string().into_bytes())
}

pub fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
