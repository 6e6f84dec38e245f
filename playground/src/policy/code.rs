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
        let is_used = |name: &&str| *name == "Policy" || self.types.contains(name);
        let all = ["Backoff", "Destination", "Jitter", "Policy", "Ratio", "Span"];
        let root = all.into_iter().filter(is_used).collect::<Vec<_>>().join(", ");
        let root = if root.contains(',') { format!("{{{root}}}") } else { root };
        let inner = if is_used(&"Delivery") { "{Delivery, PolicyError}" } else { "PolicyError" };
        format!("use policy_core::policy::{inner};\nuse policy_core::{root};\n")
    }

    fn literal(&mut self, setting: Setting, value: &Value) -> String {
        let text = value.as_str().unwrap_or_default();
        let ratio = value.as_f64().and_then(Ratio::from_f64).unwrap_or(Ratio::ZERO);
        match (setting, setting.kind()) {
            (Setting::Destination, _) => self.variant("Destination", text),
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
