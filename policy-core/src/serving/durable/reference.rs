//! The destination's own ID for a call, by which its webhooks name it.

use alloc::string::String;

use super::{Definition, DefinitionError};
use crate::call::Recap;
use crate::evidence::FactKind;
use crate::policy::Api;

const MAX_BYTES: usize = 255;

/// A reference, as a store indexes it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Reference {
    /// The destination's ID.
    pub text: String,
    /// The generation that a rejection under this reference speaks for. It is 0 if that generation
    /// made other requests too.
    pub generation: u32,
}

/// Where an operation's replies have their references.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum References {
    OfProfile(Option<Api>),
    At(String),
    FromDriver,
}

impl Definition {
    /// Says that a reply has its reference at this JSON pointer, or with none that the driver finds it.
    ///
    /// # Errors
    /// [`DefinitionError::BadPointer`].
    pub fn expect_references(&mut self, pointer: Option<&str>) -> Result<(), DefinitionError> {
        self.references = match pointer {
            Some(pointer) if pointer.starts_with('/') => References::At(pointer.into()),
            Some(_) => return Err(DefinitionError::BadPointer),
            None => References::FromDriver,
        };
        Ok(())
    }

    pub(super) fn names_its_references(&self) -> bool {
        !matches!(self.references, References::OfProfile(_))
    }

    /// A profile's pointers are read only in an accepted reply, so that a plain success stays cheap.
    pub(super) fn reference_of(
        &self,
        recap: &Recap,
        result: Option<&str>,
        from_driver: Option<String>,
    ) -> Option<String> {
        let has_committed = recap.says(FactKind::EffectCommitted);
        (recap.is_accepted || (has_committed && self.names_its_references())).then_some(())?;
        let reference = match &self.references {
            References::OfProfile(api) => find(result?, (*api)?.reference_pointers()),
            References::At(pointer) => find(result?, &[pointer]),
            References::FromDriver => from_driver,
        };
        reference.filter(|it| (1..=MAX_BYTES).contains(&it.len()) && !it.contains(char::is_control))
    }
}

/// A response is stored as its status and its body's text, and the pointers are into that body.
#[cfg(feature = "store")]
fn find(result: &str, pointers: &[&str]) -> Option<String> {
    use alloc::string::ToString;

    use serde_json::Value;

    let result: Value = serde_json::from_str(result).ok()?;
    let reply = match (result.get("status"), result.get("body")) {
        (Some(Value::Number(_)), Some(Value::String(body))) => {
            serde_json::from_str(body.trim_start_matches('\u{feff}')).ok()?
        }
        _ => result,
    };
    pointers.iter().find_map(|pointer| match reply.pointer(pointer)? {
        Value::String(text) => Some(text.clone()),
        // A number with a fraction, or past 64 bits, has been rounded.
        Value::Number(number) if !number.is_f64() => Some(number.to_string()),
        _ => None,
    })
}

/// Without a store, there are no stored results to read.
#[cfg(not(feature = "store"))]
fn find(_: &str, _: &[&str]) -> Option<String> {
    None
}
