//! Reduces a request to an [`Intent`], so that it can be compared without being stored.
//!
//! JSON follows RFC 8785's idea of sameness, but never rounds a number: two amounts that differ
//! in their twentieth digit are different intents.
//!
//! ```
//! use policy_ledger::fingerprint::json;
//!
//! assert_eq!(json(br#"{"a": 1, "b": 2.50}"#)?, json(br#"{"b":25e-1,"a":1}"#)?);
//! assert_ne!(json(b"9007199254740992")?, json(b"9007199254740993")?);
//! # Ok::<(), policy_ledger::Error>(())
//! ```

pub use policy_core::serving::fingerprint::{multipart, of_parts, raw};

use crate::{Error, Intent};

/// The intent of a JSON document, whatever its spacing, escapes and order of keys.
///
/// # Errors
/// It is not JSON, or is nested more than 64 deep.
pub fn json(bytes: &[u8]) -> Result<Intent, Error> {
    policy_core::serving::fingerprint::json(bytes)
        .map_err(|why| Error::Invalid(format!("the request is {why}")))
}
