//! "Did you mean" for keys and values.

use super::Setting;
use crate::same_name;
use crate::support::names::letters;

const MAX_LETTERS: usize = 40;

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
    ("signal", Setting::ReplyMeans),
    ("path", Setting::ReplyField),
    ("value", Setting::ReplyEquals),
    ("body", Setting::ReplyContains),
];

/// The setting in `table` that other libraries, or other tables, call `key`.
pub(super) fn familiar_in(table: &str, key: &str) -> Option<&'static str> {
    let is_meant =
        |(name, meant): &&(&str, Setting)| same_name(name, key) && meant.table_and_key().0 == table;
    FAMILIAR.iter().find(is_meant).map(|(_, meant)| meant.name())
}

/// The path most likely meant by an unknown `key` in `table`.
pub(super) fn for_key(table: &str, key: &str) -> Option<&'static str> {
    let (mut here, mut elsewhere) = (Nearest::to(key), Nearest::to(key));
    for setting in Setting::ALL {
        let (path, (its_table, its_key)) = (setting.name(), setting.table_and_key());
        if table == its_table {
            here.consider(its_key, path);
        } else if table.is_empty() {
            here.consider(its_table, its_table);
        }
        elsewhere.consider(its_key, path);
        elsewhere.consider(path, path);
    }
    here.consider("classes", "classes");
    elsewhere.consider("reply", "replies");
    let familiar = FAMILIAR.iter().find(|(name, _)| same_name(name, key));
    here.answer.or(familiar.map(|(_, meant)| meant.name())).or(elsewhere.answer)
}

/// The name nearest to `given`, if any is near enough to be a slip.
pub(super) fn closest(given: &str, names: &[&'static str]) -> Option<&'static str> {
    let mut nearest = Nearest::to(given);
    for name in names {
        nearest.consider(name, name);
    }
    nearest.answer
}

struct Nearest {
    given: [u8; MAX_LETTERS],
    length: usize,
    distance_to_beat: usize,
    answer: Option<&'static str>,
}

impl Nearest {
    fn to(text: &str) -> Self {
        let mut given = [0; MAX_LETTERS];
        let length = given.iter_mut().zip(letters(text)).map(|(place, it)| *place = it).count();
        Self { given, length, distance_to_beat: length.div_ceil(3).saturating_add(1), answer: None }
    }

    fn consider(&mut self, name: &str, answer: &'static str) {
        let distance = edit_distance(self.given.get(..self.length).unwrap_or_default(), name);
        if distance < self.distance_to_beat {
            (self.distance_to_beat, self.answer) = (distance, Some(answer));
        }
    }
}

fn edit_distance(given: &[u8], name: &str) -> usize {
    let mut row: [usize; MAX_LETTERS] = core::array::from_fn(|index| index.saturating_add(1));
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
