//! A policy as Rust or TypeScript source, with only the settings that it needs.

use policy_core::policy::{Kind, Setting};
use policy_core::{Backoff, Policy, Ratio, Span};
use serde_json::{Map, Value};

use crate::words::capitalised;

type Settings = Vec<(Setting, Value)>;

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

/// Some defaults depend on other settings, so each is dropped only if the engine reads the same
/// policy without it. A table's switch comes first, so it is the last to be tried.
fn needed(policy: &Policy) -> Settings {
    let mut settings = settings_of(policy);
    let whole = read(&settings);
    for index in (0..settings.len()).rev() {
        let dropped = settings.remove(index);
        if read(&settings) != whole {
            settings.insert(index, dropped);
        }
    }
    settings
}

fn read(settings: &Settings) -> Option<Policy> {
    let mut dotted = Map::new();
    for (setting, value) in settings {
        dotted.insert(setting.name().to_owned(), value.clone());
    }
    serde_json::from_value(dotted.into()).ok()
}

/// Each layer's name, attempts and hedges.
fn layers(policy: &Policy) -> Vec<[Value; 3]> {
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

pub fn typescript(policy: &Policy) -> String {
    let mut lines = String::new();
    for table in needed(policy).chunk_by(|a, b| a.0.table_and_key().0 == b.0.table_and_key().0) {
        let pairs = table.iter().map(|(setting, value)| {
            let literal = match setting.kind() {
                Kind::Statuses(..) => value.to_string().replace(',', ", "),
                _ => value.to_string(),
            };
            format!("{}: {literal}", setting.table_and_key().1)
        });
        match table[0].0.table_and_key().0 {
            "" => lines.extend(pairs.map(|pair| format!("  {pair},\n"))),
            name => {
                lines += &format!("  {name}: {{ {} }},\n", pairs.collect::<Vec<_>>().join(", "))
            }
        }
    }
    let layers = layers(policy).into_iter().map(|[name, attempts, hedges]| {
        format!("    {{ name: {name}, attempts: {attempts}, hedges: {hedges} }},\n")
    });
    let layers: String = layers.collect();
    if !layers.is_empty() {
        lines += &format!("  layers: [\n{layers}  ],\n");
    }
    let rules = reply_rules(policy, "replies").into_iter().map(|rule| {
        let pairs: Vec<_> = rule.iter().map(|(key, value)| format!("{key}: {value}")).collect();
        format!("    {{ {} }},\n", pairs.join(", "))
    });
    let rules: String = rules.collect();
    if !rules.is_empty() {
        lines += &format!("  replies: [\n{rules}  ],\n");
    }
    format!(
        "import {{ createClient }} from \"indoubt\";\n\nexport const client = createClient({{\n{lines}}});\n"
    )
}

pub fn rust(policy: &Policy) -> String {
    let mut source = RustSource::default();
    let settings = needed(policy);
    let mut horizons = String::new();
    for (setting, value) in &settings {
        match setting.table_and_key() {
            ("backoff", _) => {}
            ("retention", key) => {
                let literal = source.literal(*setting, value);
                let is_optional = *setting == Setting::RetentionPrivacyMaximum;
                let literal = if is_optional { format!("Some({literal})") } else { literal };
                horizons += &format!("    horizons.{key} = {literal};\n");
            }
            _ => {
                let literal = source.literal(*setting, value);
                source.call(&setting.name().replace('.', "_"), &literal);
            }
        }
    }
    if settings.iter().any(|(setting, _)| setting.table_and_key().0 == "backoff") {
        let backoff = source.backoff(policy.backoff());
        source.call("backoff", &backoff);
    }
    if !horizons.is_empty() {
        horizons.insert_str(0, "    let mut horizons = Policy::default().horizons();\n");
        source.call("retention", "horizons");
    }
    for [name, attempts, hedges] in layers(policy) {
        let name = name.as_str().unwrap_or_default();
        source.call("layer", &format!("{name:?}, {attempts}, {hedges}"));
    }
    for rule in reply_rules(policy, "replies") {
        let rule = source.reply_rule(&rule);
        source.call("reply", &rule);
    }
    format!(
        "{}\npub fn policy() -> Result<Policy, PolicyError> {{\n{horizons}    Policy::builder()\n{}        .build()\n}}\n",
        source.imports(),
        source.calls
    )
}

#[derive(Default)]
struct RustSource {
    calls: String,
    types: Vec<&'static str>,
}

impl RustSource {
    fn call(&mut self, method: &str, arguments: &str) {
        self.calls += &format!("        .{method}({arguments})\n");
    }

    fn path(&mut self, owner: &'static str, item: &str) -> String {
        self.types.push(owner);
        format!("{owner}::{item}")
    }

    fn imports(&self) -> String {
        let is_used = |name: &&str| name.starts_with("Policy") || self.types.contains(name);
        let list = |all: &[&str]| {
            let used = all.iter().copied().filter(is_used).collect::<Vec<_>>().join(", ");
            if used.contains(',') { format!("{{{used}}}") } else { used }
        };
        let inner = list(&["Api", "Delivery", "PolicyError", "ReplyRule"]);
        let root = list(&["Backoff", "Destination", "Jitter", "Policy", "Ratio", "Signal", "Span"]);
        format!("use policy_core::policy::{inner};\nuse policy_core::{root};\n")
    }

    fn literal(&mut self, setting: Setting, value: &Value) -> String {
        let text = value.as_str().unwrap_or_default();
        let ratio = value.as_f64().and_then(Ratio::from_f64).unwrap_or(Ratio::ZERO);
        match (setting, setting.kind()) {
            (Setting::Destination, _) => self.variant("Destination", text),
            (Setting::Api, _) => self.variant("Api", text),
            (Setting::Delivery, _) => self.variant("Delivery", text),
            // A document has a percentage here, and the builder takes a share.
            (Setting::HedgePercentile, _) => self.ratio(ratio.millionths() / 100),
            (_, Kind::Ratio(..)) => self.ratio(ratio.millionths()),
            (_, Kind::Duration(..)) => self.span(text.parse().unwrap_or_default()),
            (_, Kind::Text) => format!("{text:?}"),
            (_, Kind::Statuses(..)) => format!("&{value}").replace(',', ", "),
            _ => value.to_string(),
        }
    }

    fn reply_rule(&mut self, rule: &ReplyRule) -> String {
        let (mut start, mut tests) = (String::new(), String::new());
        for (key, values) in rule {
            for value in values.as_array().map_or(std::slice::from_ref(values), Vec::as_slice) {
                let argument = match (*key, value.as_str()) {
                    ("means", Some(name)) => {
                        let signal = self.variant("Signal", name);
                        start = self.path("ReplyRule", &format!("means({signal})"));
                        continue;
                    }
                    ("retry_after", Some(wait)) => self.span(wait.parse().unwrap_or_default()),
                    (_, Some(text)) => format!("{text:?}"),
                    (_, None) => value.to_string(),
                };
                tests += &format!(".{key}({argument})");
            }
        }
        start + &tests
    }

    fn backoff(&mut self, backoff: Backoff) -> String {
        let (base, max) = (self.span(backoff.base()), self.span(backoff.max()));
        let jitter = self.variant("Jitter", backoff.jitter().name());
        let arguments = [base, max, jitter].map(|argument| format!("            {argument},\n"));
        let doubling = self.path("Backoff", &format!("new(\n{}        )", arguments.concat()));
        if backoff.multiplier() == Backoff::DEFAULT.multiplier() {
            return doubling;
        }
        let multiplier = self.ratio(backoff.multiplier().millionths());
        format!("{doubling}.with_multiplier({multiplier})")
    }

    fn variant(&mut self, owner: &'static str, name: &str) -> String {
        self.path(owner, &name.split('_').map(capitalised).collect::<String>())
    }

    fn span(&mut self, span: Span) -> String {
        let micros = span.as_micros();
        let (unit, size) = [("hours", 3_600_000_000), ("secs", 1_000_000), ("millis", 1_000)]
            .into_iter()
            .find(|(_, size)| micros.is_multiple_of(*size))
            .unwrap_or(("micros", 1));
        let item = format!("from_{unit}({})", micros / size);
        self.path("Span", if span.is_zero() { "ZERO" } else { &item })
    }

    fn ratio(&mut self, millionths: u32) -> String {
        let item = match millionths % 10_000 {
            0 => format!("percent({})", millionths / 10_000),
            _ => format!("from_millionths({millionths})"),
        };
        self.path("Ratio", &item)
    }
}
