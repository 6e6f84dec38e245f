//! What a durable call last heard from its destination, in a form that is safe to store and to log.

use alloc::string::String;
use core::fmt;

use crate::Time;
use crate::call::Recap;
use crate::{AttemptEffect, Signal};

const MAX_DETAIL_CHARS: usize = 300;
/// A word this long that has a digit in it may be a key or a token.
const SHORTEST_SECRET: usize = 20;

/// How a durable call's latest send ended. It displays as one line.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct LastReply {
    /// Milliseconds since 1970, on the store's clock.
    pub at_ms: u64,
    /// A [`Signal`]'s name, or why nothing was sent.
    pub signal: String,
    /// The HTTP status, if there was one.
    pub status: Option<u16>,
    /// The start of an error's message or of its reply's body, without what looks like a credential.
    pub detail: Option<String>,
}

impl LastReply {
    /// A reply that took the request has no detail, since it can hold anything about a customer.
    pub(super) fn of(recap: &Recap, detail: Option<&str>, now: Time) -> Self {
        let was_taken =
            |it: Signal| it.effect() == AttemptEffect::Committed || it == Signal::Accepted;
        let detail = detail.filter(|_| !recap.signal.is_some_and(was_taken)).map(cleaned);
        Self {
            at_ms: now.elapsed().as_millis(),
            signal: recap.ending.into(),
            status: Some(recap.status).filter(|status| *status != 0),
            detail: detail.filter(|detail| !detail.is_empty()),
        }
    }
}

impl fmt::Display for LastReply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.status.map_or(Ok(()), |status| write!(f, "{status}, "))?;
        f.write_str(&self.signal)?;
        self.detail.as_ref().map_or(Ok(()), |detail| write!(f, ": {detail}"))
    }
}

fn cleaned(text: &str) -> String {
    let start: String = text.chars().take(MAX_DETAIL_CHARS.saturating_mul(4)).collect();
    let is_gap = |it: char| it.is_whitespace() || it.is_control() || "\"'<>,;(){}".contains(it);
    let mut cleaned = String::new();
    let mut follows_label = false;
    for piece in start.split_inclusive(is_gap) {
        let (word, gap) = piece.split_at(piece.trim_end_matches(is_gap).len());
        let has_letters = word.contains(char::is_alphanumeric);
        cleaned.push_str(if has_letters && follows_label { "[redacted]" } else { safe_part(word) });
        if has_letters {
            follows_label = names_a_credential(word);
        }
        let gap =
            if gap.contains(|it: char| it.is_whitespace() || it.is_control()) { " " } else { gap };
        if gap != " " || !cleaned.ends_with(' ') {
            cleaned.push_str(gap);
        }
    }
    cleaned.trim().chars().take(MAX_DETAIL_CHARS).collect()
}

/// As in `Bearer abc`, `password: abc` and `"client_secret": "abc"`.
fn names_a_credential(word: &str) -> bool {
    let name = word.to_ascii_lowercase();
    let is_label = name.ends_with(':') || name.contains('_');
    let names = ["password", "secret", "token", "api_key", "apikey", "api-key"];
    matches!(name.as_str(), "bearer" | "basic" | "password" | "secret")
        || (is_label
            && names.iter().any(|it| {
                name.trim_end_matches(':').ends_with(it)
                    && !name.starts_with("invalid")
                    && !name.starts_with("expired")
            }))
}

fn safe_part(word: &str) -> &str {
    let word = word.split(['?', '=']).next().unwrap_or_default();
    let is_token =
        |it: &str| it.len() >= SHORTEST_SECRET && it.contains(|c: char| c.is_ascii_digit());
    let has_password = word.contains("://") && word.contains('@');
    let is_secret = has_password
        || word.split(['/', ':']).any(is_token)
        || word.starts_with("sk_")
        || word.starts_with("sk-");
    if is_secret { "[redacted]" } else { word }
}
