//! Values as TOML writes them, and as a field shows them.

use policy_core::files::File;
use policy_core::policy::{Kind, MAX_POLICY_BYTES, Node, Setting};

/// What was typed into a field, as the value that a person would have written. `None` if it is blank.
pub fn typed(text: &str, kind: Kind) -> Option<String> {
    let list = |item: fn(&str) -> String| {
        let items: Vec<_> = text.replace(',', " ").split_whitespace().map(item).collect();
        format!("[{}]", items.join(", "))
    };
    Some(match (text.trim(), kind) {
        ("", _) => return None,
        (text, Kind::Text) => quoted(text),
        ("none", Kind::Statuses(..)) => "[]".to_owned(),
        (_, Kind::Statuses(..)) => list(scalar),
        (_, kind) if kind == Setting::KeyPaths.kind() => list(quoted),
        (text, _) => scalar(text),
    })
}

/// A number or a flag is left bare.
fn scalar(text: &str) -> String {
    let pair = File::decode(format!("a = {text}").as_bytes(), MAX_POLICY_BYTES);
    match pair.and_then(|file| file.parse()) {
        Ok(Node::Table(pairs))
            if matches!(pairs[..], [(_, Node::Number(_) | Node::Flag(_))])
                && !text.contains('#') =>
        {
            text.to_owned()
        }
        _ => quoted(text),
    }
}

/// TOML escapes text as JSON does, and one more character.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace("\u{7F}", "\\u007F")
}

pub fn key(name: &str) -> String {
    let is_bare = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    if is_bare && !name.is_empty() { name.to_owned() } else { quoted(name) }
}

/// A value as a field shows it.
pub fn shown(node: &Node) -> String {
    match node {
        Node::Flag(flag) => flag.to_string(),
        Node::Number(number) => number.to_string(),
        Node::Text(text) => text.clone(),
        Node::List(items) if items.is_empty() => "none".to_owned(),
        Node::List(items) => items.iter().map(shown).collect::<Vec<_>>().join(", "),
        _ => String::new(),
    }
}

/// A value on one line.
pub fn inline(node: &Node) -> String {
    match node {
        Node::Text(text) => quoted(text),
        Node::List(items) => {
            format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", "))
        }
        Node::Table(entries) => format!("{{ {} }}", pairs(entries, true).join(", ")),
        Node::Nothing => quoted(""),
        _ => scalar(&shown(node)),
    }
}

/// A table's values, and then each table in it under a heading that starts with `prefix`.
pub fn document(prefix: &str, entries: &[(String, Node)]) -> String {
    let mut text: String = pairs(entries, false).into_iter().map(|pair| pair + "\n").collect();
    for (name, node) in entries {
        if let Node::Table(entries) = node {
            let heading = format!("{prefix}{}", key(name));
            text += &format!("\n[{heading}]\n{}", document(&format!("{heading}."), entries));
        }
    }
    text
}

fn pairs(entries: &[(String, Node)], has_tables: bool) -> Vec<String> {
    let is_written =
        |node: &Node| *node != Node::Nothing && (has_tables || !matches!(node, Node::Table(_)));
    let written = entries.iter().filter(|(_, node)| is_written(node));
    written.map(|(name, node)| format!("{} = {}", key(name), inline(node))).collect()
}
