//! The policy being edited. Its text is the only state, so the form and the TOML cannot disagree.

use policy_core::Destination;
use policy_core::files::{File, FileError};
use policy_core::policy::{Document, MAX_POLICY_BYTES, Node};
use serde::{Deserialize, Serialize};

use super::trial::TriedReply;
use crate::words::refusal;

const EXAMPLE: &str = r#"# A payment API that honours idempotency keys.
deadline = "1s"
attempt_timeout = "250ms"
max_attempts = 3
destination = "idempotency_key"
key_retention = "24h"

[backoff]
base = "40ms"
"#;

/// Links store this.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Draft {
    pub text: String,
    /// The operation class being looked at. Empty for the top level.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub class: String,
    #[serde(default)]
    pub as_text: bool,
    /// What the check supposes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub actual_destination: Option<Destination>,
    #[serde(default)]
    pub ignore_settle_time: bool,
    /// `None` for the example. It comes from production, so it stays out of links.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reply: Option<TriedReply>,
    /// Why the class was not given the name that was last typed for it.
    #[serde(skip)]
    pub(super) name_refusal: Option<&'static str>,
    #[serde(skip)]
    pub(super) typing: Option<Typing>,
}

/// One field being typed in. Each keystroke is made to the text as it was `before` the first, so
/// passing through an empty or half-typed value leaves no trace.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Typing {
    pub(super) path: Vec<String>,
    pub(super) before: String,
    pub(super) after: String,
}

impl Default for Draft {
    fn default() -> Self {
        Self::of(EXAMPLE)
    }
}

impl Draft {
    pub fn of(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            class: String::new(),
            as_text: false,
            actual_destination: None,
            ignore_settle_time: false,
            reply: None,
            name_refusal: None,
            typing: None,
        }
    }

    /// Only a valid policy may replace the reader's edits.
    pub fn from_bytes(name: &str, bytes: &[u8]) -> Result<Self, String> {
        let file = File::decode(bytes, MAX_POLICY_BYTES).map_err(|why| refusal(name, &why))?;
        Document::from_file(&file).map_err(|why| refusal(name, &why))?;
        // Any comment is a valid policy.
        if matches!(file.parse(), Ok(Node::Table(settings)) if settings.is_empty()) {
            return Err(refusal(name, &"it has no settings"));
        }
        Ok(Self { as_text: true, ..Self::of(file.text()) })
    }

    pub fn file(&self) -> Result<File, FileError> {
        // An empty file is taken for a mistake, but an empty editor is the default policy.
        let text = if self.text.trim().is_empty() { "#" } else { &self.text };
        File::decode(text.as_bytes(), MAX_POLICY_BYTES)
    }
}
