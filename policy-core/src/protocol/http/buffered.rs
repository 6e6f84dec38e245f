//! A body in memory, as the reply rules read it.

use alloc::borrow::Cow;
use alloc::string::{String, ToString};
use core::cell::OnceCell;

use serde_json::Value;

use super::{Content, Field};

type Trailers<'a> = &'a dyn Fn(&str) -> Option<&'a str>;

/// The [`Content`] of a response whose body is bytes. It parses them once, and only if asked.
///
/// ```
/// use policy_core::policy::Api;
/// use policy_core::protocol::http::{Buffered, Reply, judge};
/// use policy_core::{Policy, Signal};
///
/// let slack = Policy::builder().api(Api::Slack).build()?;
/// let body = br#"{"ok": false, "error": "channel_not_found"}"#;
/// let content = Buffered::new(|_header| None, Some(body), || 0);
/// assert_eq!(judge(&slack, &Reply::new("POST", 200), &content).signal(), Signal::Rejected);
/// # Ok::<(), policy_core::policy::PolicyError>(())
/// ```
pub struct Buffered<'a, Headers, Clock> {
    header: Headers,
    trailer: Option<Trailers<'a>>,
    body: Option<&'a [u8]>,
    unix_ms: Clock,
    text: OnceCell<Cow<'a, str>>,
    json: OnceCell<Option<Value>>,
}

impl<'a, Headers: Fn(&str) -> Option<&'a str>, Clock: Fn() -> u64> Buffered<'a, Headers, Clock> {
    /// `header` must ignore the case of a name. `body` is `None` unless all of it is in hand.
    pub const fn new(header: Headers, body: Option<&'a [u8]>, unix_ms: Clock) -> Self {
        Self { header, trailer: None, body, unix_ms, text: OnceCell::new(), json: OnceCell::new() }
    }

    fn json(&self) -> Option<&Value> {
        // JavaScript's decoder drops a byte-order mark too.
        let body = self.body.map(|body| body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body));
        self.json.get_or_init(|| serde_json::from_slice(body?).ok()).as_ref()
    }

    /// Adds the trailers.
    #[must_use]
    pub fn with_trailers(self, trailer: Trailers<'a>) -> Self {
        Self { trailer: Some(trailer), ..self }
    }
}

impl<'a, Headers, Clock> Content for Buffered<'a, Headers, Clock>
where
    Headers: Fn(&str) -> Option<&'a str>,
    Clock: Fn() -> u64,
{
    type Text = Cow<'a, str>;

    #[inline]
    fn header(&self, name: &str) -> Option<Self::Text> {
        (self.header)(name).map(Cow::Borrowed)
    }

    fn trailer(&self, name: &str) -> Option<Self::Text> {
        (self.trailer?)(name).map(Cow::Borrowed)
    }

    fn field(&self, pointer: &str) -> Field<Self::Text> {
        let Some(json) = self.json() else { return Field::Unreadable };
        Field::Value(Cow::Owned(match json.pointer(pointer) {
            None => return Field::Missing,
            Some(Value::Null) => return Field::Null,
            Some(Value::Array(items)) if !items.is_empty() => return Field::Nested,
            Some(Value::Object(fields)) if !fields.is_empty() => return Field::Nested,
            Some(Value::String(text)) => text.clone(),
            // As in JavaScript, 1.0 is 1.
            Some(Value::Number(number)) => number.as_f64().unwrap_or_default().to_string(),
            Some(other) => other.to_string(),
        }))
    }

    fn field_count(&self) -> usize {
        let fields = self.json().and_then(Value::as_object);
        fields.map_or(0, |fields| fields.values().filter(|value| !value.is_null()).count())
    }

    #[inline]
    fn contains(&self, text: &str) -> Option<bool> {
        let body = self.body?;
        if body.is_empty() {
            return Some(text.is_empty());
        }
        Some(self.text.get_or_init(|| String::from_utf8_lossy(body)).contains(text))
    }

    fn unix_ms(&self) -> u64 {
        (self.unix_ms)()
    }
}
