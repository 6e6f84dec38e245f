//! What the form does to a policy. Each edit changes its own part of the text, and keeps the rest.

mod outline;
mod splice;
#[cfg(test)]
mod tests;
mod written;

use policy_core::policy::{Node, Setting};
use policy_core::same_name;
use splice::EMPTY_TABLE;
pub use written::{shown, typed};

use super::draft::{Draft, Typing};
use super::settings::settings_of;

impl Draft {
    /// The text as TOML, if it can be read. JSON is converted, and has no comments to lose.
    pub fn toml(&self) -> Option<String> {
        let file = self.file().ok()?;
        let Node::Table(entries) = file.parse().ok()? else { return None };
        Some(match file.text() {
            _ if self.text.trim().is_empty() => String::new(),
            json if json.trim_start().starts_with('{') => written::document("", &entries),
            toml => toml.to_owned(),
        })
    }

    /// Sets what is at `path` to a TOML value, or with `None` removes it. A number is a place in a list.
    pub fn set(&mut self, path: &[String], new: Option<&str>) {
        let Some(text) = self.toml() else { return };
        let edited =
            new.map_or_else(|| splice::remove(&text, path), |new| splice::set(&text, path, new));
        if edited != text {
            self.text = edited;
        }
    }

    /// As [`set`](Self::set), for a keystroke in a field.
    pub fn type_in(&mut self, path: &[String], new: Option<String>) {
        let typing = self.typing.take().filter(|it| it.path == path && it.after == self.text);
        let before = typing.map_or_else(|| self.text.clone(), |typing| typing.before);
        self.text.clone_from(&before);
        if new.is_some() {
            self.keep_switched_off(path);
        }
        self.set(path, new.as_deref());
        self.typing = Some(Typing { path: path.to_vec(), before, after: self.text.clone() });
    }

    /// Adds a class with a name that no other has, and chooses it.
    pub fn add_class(&mut self) {
        let taken = self.read().classes;
        let mut names = (1..).map(|number| format!("class_{number}"));
        let name = names.find(|name| !taken.iter().any(|it| same_name(it, name)));
        self.choose_class(name.unwrap_or_default());
        self.set(&self.class_path(), Some(EMPTY_TABLE));
    }

    pub fn choose_class(&mut self, name: String) {
        self.class = name;
        self.name_refusal = None;
    }

    /// Changes the name wherever it is written, and no other letter.
    pub fn rename_class(&mut self, name: &str) -> Result<(), &'static str> {
        let name = name.trim();
        if name.is_empty() {
            return Err("A class needs a name, so it keeps the last that it had.");
        }
        if self.read().classes.iter().any(|other| *other != self.class && same_name(other, name)) {
            return Err("Another class has that name, so this one keeps the last that it had.");
        }
        if let Some(text) = self.toml() {
            self.text = splice::rename(&text, &self.class_path(), name);
        }
        self.class = name.to_owned();
        Ok(())
    }

    pub fn remove_class(&mut self) {
        self.set(&self.class_path(), None);
        self.choose_class(String::new());
    }

    /// A class's list replaces the top level's, so a class's first layer joins those it inherits.
    pub fn add_layer(&mut self) {
        let reading = self.read();
        let own = reading.node_at(&reading.path_to("layers"));
        let mut layers = match own.or(reading.node_at(&["layers".to_owned()])) {
            Some(Node::List(layers)) => layers.clone(),
            _ => Vec::new(),
        };
        let count = layers.len();
        let name = *["proxy", "sdk"].get(count).unwrap_or(&"another layer");
        layers.push(Node::Table(vec![
            ("name".to_owned(), Node::Text(name.to_owned())),
            ("attempts".to_owned(), Node::Number(3.0)),
        ]));
        for (index, layer) in layers.iter().enumerate().skip(own.map_or(0, |_| count)) {
            let Node::Table(settings) = layer else { continue };
            self.set(&reading.path_to(&format!("layers.{index}")), Some(EMPTY_TABLE));
            for (key, value) in settings.iter().filter(|(_, value)| *value != Node::Nothing) {
                self.set(
                    &reading.path_to(&format!("layers.{index}.{key}")),
                    Some(&written::inline(value)),
                );
            }
        }
    }

    /// A class that names a table turns it on, even if the top level has turned it off.
    fn keep_switched_off(&mut self, path: &[String]) {
        let [_, _, table, _] = path else { return };
        let (reading, switch) = (self.read(), format!("{table}.enabled"));
        let settings = reading.policy.as_ref().map(settings_of).unwrap_or_default();
        let is_on =
            settings.iter().any(|(setting, value)| setting.name() == switch && *value == true);
        let is_inherited =
            reading.node_at(&path[2..3]).is_some() && reading.node_at(&path[..3]).is_none();
        if is_inherited && !is_on && Setting::from_name(&switch).is_some() {
            self.set(&reading.path_to(&switch), Some("false"));
        }
    }

    fn class_path(&self) -> [String; 2] {
        ["classes".to_owned(), self.class.clone()]
    }
}
