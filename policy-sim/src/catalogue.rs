//! The scenarios that ship with Indoubt.

use crate::Scenario;

macro_rules! catalogue {
    ($($name:literal),+ $(,)?) => {
        &[$(($name, include_str!(concat!("../scenarios/", $name, ".toml")))),+]
    };
}

/// Each built-in scenario's name and file, in reading order.
pub const BUILT_IN: &[(&str, &str)] = catalogue!["lost-response"];

/// Finds a built-in scenario, whatever the case and separators of `name`.
pub fn built_in(name: &str) -> Option<Scenario> {
    let (_, text) = BUILT_IN.iter().find(|(known, _)| policy_core::same_name(known, name))?;
    Scenario::from_bytes(text.as_bytes()).ok()
}
