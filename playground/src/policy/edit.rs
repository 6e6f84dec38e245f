//! Changes one value in a policy's text, and keeps its comments and layout.

use policy_core::policy::{Kind, Node};
use policy_core::same_name;
use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, Table, Value, value};

use super::Draft;

impl Draft {
    /// The text as TOML. JSON is converted, and has no comments to lose.
    pub fn toml(&self) -> Option<DocumentMut> {
        let file = self.file().ok()?;
        match self.text.trim() {
            "" => Some(DocumentMut::new()),
            _ => file
                .text()
                .parse()
                .ok()
                .or_else(|| Some(item_of(&file.parse().ok()?).into_table().ok()?.into())),
        }
    }

    /// Sets what is at `path`, or with [`Item::None`] removes it. A number is a place in a list.
    pub fn set(&mut self, path: &[String], new: Item) {
        if let Some(mut document) = self.toml() {
            put(document.as_item_mut(), path, new);
            self.text = document.to_string();
        }
    }
}

/// What was typed into a field, as the value that a person would have written.
pub fn typed(text: &str, kind: Kind) -> Item {
    let scalar = |text: &str| match text.parse::<Value>() {
        Ok(bare @ (Value::Integer(_) | Value::Float(_) | Value::Boolean(_))) => bare,
        _ => text.into(),
    };
    match (text.trim(), kind) {
        ("", _) => Item::None,
        (text, Kind::Text) => value(text),
        ("none", Kind::Statuses(..)) => value(Array::new()),
        (text, Kind::Statuses(..)) => {
            let statuses = text.split([',', ' ']).filter(|status| !status.is_empty());
            value(statuses.map(scalar).collect::<Array>())
        }
        (text, _) => value(scalar(text)),
    }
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

pub fn new_layer(name: &str) -> Item {
    let mut layer = Table::new();
    layer.insert("name", value(name));
    layer.insert("attempts", value(3));
    Item::Table(layer)
}

fn put(parent: &mut Item, path: &[String], new: Item) -> Option<()> {
    let (name, rest) = path.split_first()?;
    if parent.is_array() || parent.is_array_of_tables() {
        let index = name.parse().ok()?;
        return match rest {
            [] => put_in_list(parent, index, new),
            _ => put(parent.get_mut(index)?, rest, new),
        };
    }
    let table = parent.as_table_like_mut()?;
    let written = table.iter().map(|(key, _)| key).find(|key| same_name(key, name));
    let key = written.unwrap_or(name).to_owned();
    let slot = table.entry(&key).or_insert(Item::None);
    if rest.is_empty() {
        replace(slot, new);
    } else {
        open_up(slot, name == "layers");
        put(slot, rest, new);
    }
    // An empty table would still switch its feature on. An empty class is still a class.
    let is_empty = match &*slot {
        Item::ArrayOfTables(list) => list.is_empty(),
        other => rest.len() == 1 && other.as_table_like().is_some_and(|table| table.is_empty()),
    };
    if slot.is_none() || is_empty {
        table.remove(&key);
    }
    Some(())
}

fn replace(slot: &mut Item, mut new: Item) {
    if let (Some(old), Some(new)) = (slot.as_value(), new.as_value_mut()) {
        *new.decor_mut() = old.decor().clone();
    }
    *slot = new;
}

/// Makes `slot` something that can hold more, and turns `hedge = true` into a table.
fn open_up(slot: &mut Item, is_list: bool) {
    match slot {
        Item::None if is_list => *slot = Item::ArrayOfTables(ArrayOfTables::new()),
        Item::None => *slot = Item::Table(Table::new()),
        Item::Value(switch @ (Value::Boolean(_) | Value::String(_))) => {
            let enabled = switch.clone().decorated(" ", " ");
            *switch = [("enabled", enabled)].into_iter().collect();
        }
        _ => {}
    }
}

/// Removes an entry, or adds one at the end.
fn put_in_list(list: &mut Item, index: usize, new: Item) -> Option<()> {
    match (list, new) {
        (Item::ArrayOfTables(list), Item::Table(table)) => list.push(table),
        (Item::ArrayOfTables(list), _) if index < list.len() => _ = list.remove(index),
        (Item::Value(Value::Array(list)), Item::Table(table)) => {
            list.push(table.into_inline_table())
        }
        (Item::Value(Value::Array(list)), _) if index < list.len() => _ = list.remove(index),
        _ => return None,
    }
    Some(())
}

fn item_of(node: &Node) -> Item {
    match node {
        Node::Flag(flag) => value(*flag),
        Node::Number(number) if number.fract() == 0.0 => value(*number as i64),
        Node::Number(number) => value(*number),
        Node::Text(text) => value(text),
        Node::List(items) => value(
            items.iter().filter_map(|item| item_of(item).into_value().ok()).collect::<Array>(),
        ),
        Node::Table(entries) => {
            let mut table = Table::new();
            entries.iter().for_each(|(key, child)| _ = table.insert(key, item_of(child)));
            Item::Table(table)
        }
        _ => Item::None,
    }
}

#[cfg(test)]
mod tests {
    use policy_core::policy::Setting;

    use super::*;

    fn after(text: &str, path: &str, new: Item) -> String {
        let mut draft = Draft::of(text);
        draft.set(&path.split('.').map(str::to_owned).collect::<Vec<_>>(), new);
        assert!(draft.read().policy.is_some(), "{}", draft.text);
        draft.text
    }

    fn set(text: &str, setting: Setting, input: &str) -> String {
        after(text, setting.name(), typed(input, setting.kind()))
    }

    #[test]
    fn an_edit_keeps_comments_and_the_spelling_of_keys() {
        let text = "# ours\nmaxAttempts = 3 # with the first\n";
        assert_eq!(set(text, Setting::MaxAttempts, "5"), text.replace('3', "5"));
    }

    #[test]
    fn a_table_comes_with_its_first_setting_and_goes_with_its_last() {
        let text = set("", Setting::HedgeAfter, "20ms");
        assert_eq!(text, "[hedge]\nafter = \"20ms\"\n");
        assert_eq!(set(&text, Setting::HedgeAfter, " "), "");
    }

    #[test]
    fn every_way_of_writing_a_table_can_be_edited() {
        let expected = Draft::of("[hedge]\nmax = 2\nafter = 7").read().policy;
        for text in
            ["hedge.max = 2", "hedge = { max = 2 }", r#"{"hedge": {"max": 2}}"#, "hedge = true"]
        {
            let edited = set(&set(text, Setting::HedgeMax, "2"), Setting::HedgeAfter, "7");
            assert_eq!(Draft::of(&edited).read().policy, expected, "{edited}");
        }
    }

    #[test]
    fn layers_are_added_edited_and_removed() {
        for text in ["", "layers = []"] {
            let one = after(text, "layers.0", new_layer("proxy"));
            let two = after(&one, "layers.1", new_layer("sdk"));
            let edited = after(&two, "layers.1.attempts", value(5));
            let left = Draft::of(&after(&edited, "layers.0", Item::None));
            assert_eq!(left.read().policy.unwrap().amplification(), 15);
        }
    }
}
