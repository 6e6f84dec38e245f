//! A policy as a list of settings, with only those that it needs.

use policy_core::Policy;
use policy_core::policy::{Document, Kind, Setting};
use serde_json::{Map, Value};

pub type Settings = Vec<(Setting, Value)>;

const LAYER_KEYS: [&str; 3] = ["name", "attempts", "hedges"];

/// Every setting that has a value, apart from the layers.
pub fn settings_of(policy: &Policy) -> Settings {
    let document = serde_json::to_value(policy).unwrap_or_default();
    let value = |setting: &Setting| {
        let found = setting.name().split('.').try_fold(&document, |table, key| table.get(key));
        Some((*setting, found?.clone()))
    };
    Setting::ALL.iter().filter_map(value).collect()
}

/// The settings that make `policy`, as a class of `base` if there is one.
///
/// Some defaults depend on other settings, so each is dropped only if the engine reads the same
/// policy without it. A table's switch comes first, so it is the last to be tried.
pub fn needed(policy: &Policy, base: Option<&Policy>) -> Settings {
    let inherited = base.map(settings_of).unwrap_or_default();
    let own = settings_of(policy);
    let value = |setting: &Setting| {
        let of = |list: &Settings| list.iter().find(|(it, _)| it == setting).map(|it| it.1.clone());
        let unset = match setting.kind() {
            Kind::Flag => Some(false.into()),
            _ => setting.is_optional().then(|| "none".into()),
        };
        Some((*setting, of(&own).or_else(|| of(&inherited).and(unset))?))
    };
    let mut settings: Settings = Setting::ALL.iter().filter_map(value).collect();
    let inherited = base.map(|base| needed(base, None)).unwrap_or_default();
    let whole = read(&inherited, &settings);
    for index in (0..settings.len()).rev() {
        let dropped = settings.remove(index);
        if read(&inherited, &settings) != whole {
            settings.insert(index, dropped);
        }
    }
    settings
}

fn read(base: &Settings, class: &Settings) -> Option<Policy> {
    let mut document = tables(base);
    document["classes"]["class"] = tables(class);
    serde_json::from_value::<Document>(document).ok()?.class("class").cloned()
}

fn tables(settings: &Settings) -> Value {
    let mut document = Value::Object(Map::new());
    for (setting, value) in settings {
        *setting.name().split('.').fold(&mut document, |table, key| &mut table[key]) =
            value.clone();
    }
    document
}

/// Each layer's name, attempts and hedges.
pub fn layers(policy: &Policy) -> Vec<[Value; 3]> {
    let document = serde_json::to_value(policy).unwrap_or_default();
    let layers = document["layers"].as_array().into_iter().flatten();
    layers.map(|layer| LAYER_KEYS.map(|key| layer[key].clone())).collect()
}

/// A rule's keys and values, in the order that people write them.
pub type ReplyRule = Vec<(&'static str, Value)>;

/// The rules under `list`, which is `replies` or `api_replies`.
pub fn reply_rules(policy: &Policy, list: &str) -> Vec<ReplyRule> {
    let document = serde_json::to_value(policy).unwrap_or_default();
    let paths = Setting::ALL.iter().map(|setting| setting.table_and_key());
    let keys = paths.filter(|(table, _)| *table == "replies").map(|(_, key)| key);
    let spelt = |rule: &Value, key: &'static str| {
        let value = rule.get(key)?;
        Some((
            key,
            if matches!(key, "status" | "equals") { unquoted(value) } else { value.clone() },
        ))
    };
    let rules = document[list].as_array().into_iter().flatten();
    rules.map(|rule| keys.clone().filter_map(|key| spelt(rule, key)).collect()).collect()
}

/// The engine holds these as text, though `200` and `false` mean the same and read better.
fn unquoted(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(unquoted).collect(),
        _ if value == "true" || value == "false" => (value == "true").into(),
        Value::String(text) => {
            let number = text.parse::<u16>().ok().filter(|number| number.to_string() == *text);
            number.map_or_else(|| value.clone(), Value::from)
        }
        _ => value.clone(),
    }
}
