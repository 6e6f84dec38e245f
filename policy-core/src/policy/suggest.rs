//! "Did you mean" for keys and values.

use alloc::vec::Vec;

use super::Setting;
use crate::names::letters;
use crate::same_name;

/// Names from other libraries. They are suggested, never accepted, as their meanings differ.
const FAMILIAR: &[(&str, Setting)] = &[
    ("timeout", Setting::Deadline),
    ("total_timeout", Setting::Deadline),
    ("timeout_ms", Setting::Deadline),
    ("retries", Setting::MaxAttempts),
    ("max_retries", Setting::MaxAttempts),
    ("attempts", Setting::MaxAttempts),
    ("factor", Setting::BackoffMultiplier),
    ("delay", Setting::BackoffBase),
    ("max_delay", Setting::BackoffMax),
    ("circuit_breaker", Setting::BreakerEnabled),
    ("delay", Setting::HedgeAfter),
    ("max_attempts", Setting::LayerAttempts),
    ("max_attempts", Setting::ReconcileMaxLookups),
    ("max_attempts", Setting::HedgeMax),
];

/// The setting in `table` that other libraries, or other tables, call `key`.
pub(super) fn familiar_in(table: &str, key: &str) -> Option<&'static str> {
    let is_meant =
        |(name, meant): &&(&str, Setting)| same_name(name, key) && meant.table_and_key().0 == table;
    FAMILIAR.iter().find(is_meant).map(|(_, meant)| meant.name())
}

/// The path most likely meant by an unknown `key` in `table`.
pub(super) fn for_key(table: &str, key: &str) -> Option<&'static str> {
    let parts = || Setting::ALL.iter().map(|setting| (setting.name(), setting.table_and_key()));
    let siblings = parts().filter_map(|(path, (its_table, its_key))| match (table, its_table) {
        _ if table == its_table => Some((its_key, path)),
        ("", _) => Some((its_table, its_table)),
        _ => None,
    });
    let familiar =
        || FAMILIAR.iter().find(|(name, _)| same_name(name, key)).map(|(_, meant)| meant.name());
    let elsewhere =
        || closest(key, parts().flat_map(|(path, (_, its_key))| [(its_key, path), (path, path)]));
    closest(key, siblings.chain([("classes", "classes")])).or_else(familiar).or_else(elsewhere)
}

/// The answer paired with the name nearest to `given`, if any is near enough to be a slip.
pub(super) fn closest(
    given: &str,
    names: impl Iterator<Item = (&'static str, &'static str)>,
) -> Option<&'static str> {
    let given: Vec<u8> = letters(given).take(40).collect();
    let scored = names.map(|(name, answer)| (edit_distance(&given, name), answer));
    let (distance, answer) = scored.min_by_key(|(distance, _)| *distance)?;
    (distance <= given.len().div_ceil(3)).then_some(answer)
}

fn edit_distance(given: &[u8], name: &str) -> usize {
    let mut row: Vec<usize> = (1..=given.len()).collect();
    let mut left = given.len();
    for (done, letter) in letters(name).enumerate() {
        let mut diagonal = done;
        left = done.saturating_add(1);
        for (above, other) in row.iter_mut().zip(given) {
            let replace = diagonal.saturating_add((letter != *other).into());
            left = replace.min(left.min(*above).saturating_add(1));
            diagonal = core::mem::replace(above, left);
        }
    }
    left
}
