//! A write's body: reading it, putting the key in it, and changing it.

use std::fs::File;
use std::io::Read;

use serde_json::Value;
use url::form_urlencoded;

use crate::answer::Failure;

const MAX_BODY_BYTES: usize = 1 << 20;
const HARMLESS_TO_CHANGE: [&str; 6] =
    ["amount", "cents", "quantity", "description", "subject", "text"];

pub struct Body {
    pub bytes: Vec<u8>,
    key_field: Option<String>,
}

/// The body that `--json` or `-d` gives, and its media type.
pub fn given(
    json: Option<&str>,
    data: &[String],
) -> Result<(Vec<u8>, Option<&'static str>), Failure> {
    match (json, data) {
        (None, []) => Ok((Vec::new(), None)),
        (Some(""), _) => {
            Err(Failure::new("--json takes the body here; for JSON, use --format json"))
        }
        (Some(json), []) => {
            let bytes = read(json)?;
            serde_json::from_slice::<Value>(&bytes)
                .map_err(|error| Failure::new(format!("--json is not JSON: {error}")))?;
            Ok((bytes, Some("application/json")))
        }
        (None, parts) => {
            let parts = parts.iter().map(|part| read(part)).collect::<Result<Vec<_>, _>>()?;
            Ok((parts.join(&b'&'), Some("application/x-www-form-urlencoded")))
        }
        (Some(_), _) => Err(Failure::new("give the body with -d or with --json, not both")),
    }
}

/// The text itself, or for `@FILE` that file without its last line break.
pub fn read(argument: &str) -> Result<Vec<u8>, Failure> {
    let Some(path) = argument.strip_prefix('@') else { return Ok(argument.into()) };
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BODY_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| Failure::new(format!("cannot read {path}: {error}")))?;
    if bytes.len() > MAX_BODY_BYTES {
        return Err(Failure::new(format!("{path} is over the limit for a body, 1 MiB")));
    }
    while bytes.pop_if(|last| matches!(last, b'\r' | b'\n')).is_some() {}
    Ok(bytes)
}

impl Body {
    pub fn new(bytes: Vec<u8>, key_field: Option<&str>) -> Result<Self, Failure> {
        if let Some(pointer) = key_field.filter(|it| with_field(&bytes, it, "".into()).is_none()) {
            let message = format!("the body must be JSON with an object that can hold {pointer}");
            return Err(Failure::new(message));
        }
        Ok(Self { bytes, key_field: key_field.map(str::to_owned) })
    }

    pub fn with_key(&self, key: &str) -> Vec<u8> {
        let keyed = self.key_field.as_ref().and_then(|it| with_field(&self.bytes, it, key.into()));
        keyed.unwrap_or_else(|| self.bytes.clone())
    }

    /// The body with one field changed, and which. A number is the likeliest to stay valid, and an
    /// ID is left alone because the next one may be someone else's.
    pub fn changed(&self) -> Option<(Self, String)> {
        let is_json = serde_json::from_slice::<Value>(&self.bytes).is_ok();
        let mut fields = if is_json { json_fields(&self.bytes) } else { form_fields(&self.bytes) };
        fields.retain(|(name, _)| {
            Some(name) != self.key_field.as_ref() && !name.to_lowercase().ends_with("id")
        });
        fields.sort_by_key(|(name, _)| !HARMLESS_TO_CHANGE.iter().any(|it| name.contains(it)));
        let raised = fields.iter().find_map(|(name, value)| {
            Some((name, Value::from(value.as_i64()?.checked_add(1)?), "1 added to"))
        });
        let (name, value, how) = raised.or_else(|| {
            let longer = |value: &Value| Some(Value::from(format!("{}x", value.as_str()?)));
            fields.iter().find_map(|(name, value)| Some((name, longer(value)?, "an x added to")))
        })?;
        let bytes = if is_json {
            with_field(&self.bytes, name, value)?
        } else {
            with_form_field(&self.bytes, name, &text_of(&value))
        };
        Some((Self { bytes, key_field: self.key_field.clone() }, format!("with {how} {name}")))
    }

    pub fn values(&self) -> Vec<String> {
        let values: Vec<_> = json_fields(&self.bytes).iter().map(|(_, it)| text_of(it)).collect();
        if values.is_empty() { form_values(&self.bytes) } else { values }
    }
}

/// Each value that is not an object or a list, with its pointer. There is none if it is not JSON.
pub fn json_fields(bytes: &[u8]) -> Vec<(String, Value)> {
    fn below(pointer: String, value: Value) -> Vec<(String, Value)> {
        let child = |name: String, value| {
            below(format!("{pointer}/{}", name.replace('~', "~0").replace('/', "~1")), value)
        };
        match value {
            Value::Object(members) => {
                members.into_iter().flat_map(|(n, it)| child(n, it)).collect()
            }
            Value::Array(items) => {
                items.into_iter().zip(0..).flat_map(|(it, n)| child(format!("{n}"), it)).collect()
            }
            value => vec![(pointer, value)],
        }
    }
    serde_json::from_slice(bytes).map_or_else(|_| Vec::new(), |json| below(String::new(), json))
}

/// A part with no `=` counts as a value.
pub fn form_values(bytes: &[u8]) -> Vec<String> {
    let pairs = form_urlencoded::parse(bytes).into_owned();
    pairs.map(|(name, value)| if value.is_empty() { name } else { value }).collect()
}

/// There is none unless every name is plain, because a name is shown and other text may be secret.
fn form_fields(bytes: &[u8]) -> Vec<(String, Value)> {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "_-.[]".contains(letter);
    let fields = form_urlencoded::parse(bytes).into_owned().map(|(name, text)| {
        let value = text.parse::<i64>().map_or_else(|_| Value::from(text), Value::from);
        name.chars().all(is_plain).then_some((name, value))
    });
    let fields: Vec<_> = fields.collect::<Option<_>>().unwrap_or_default();
    fields.into_iter().filter(|(_, value)| !matches!(value.as_str(), Some("" | "="))).collect()
}

fn with_form_field(bytes: &[u8], wanted: &str, new: &str) -> Vec<u8> {
    let mut form = form_urlencoded::Serializer::new(String::new());
    for (name, old) in form_urlencoded::parse(bytes) {
        form.append_pair(&name, if name == wanted { new } else { &old });
    }
    form.finish().into_bytes()
}

fn with_field(bytes: &[u8], pointer: &str, value: Value) -> Option<Vec<u8>> {
    let mut json: Value = serde_json::from_slice(bytes).ok()?;
    if let Some(place) = json.pointer_mut(pointer) {
        *place = value;
    } else {
        let (parent, name) = pointer.rsplit_once('/')?;
        let name = name.replace("~1", "/").replace("~0", "~");
        json.pointer_mut(parent)?.as_object_mut()?.insert(name, value);
    }
    Some(json.to_string().into_bytes())
}

pub fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
