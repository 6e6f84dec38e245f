//! What the engine makes of a draft: its policy, and everything that is wrong with it.

use policy_core::files::File;
use policy_core::policy::{Document, Kind, Node, Setting, Severity};
use policy_core::{Policy, same_name};

use super::draft::Draft;
use super::edit::shown;
use crate::field::Note;
use crate::words::shortened;

pub const REFUSED: &str = "A client would refuse this policy.";
const LONGEST_NOTE: usize = 400;
const MOST_ERRORS: usize = 20;
/// A duration under this many milliseconds, with no unit, was probably meant as seconds.
const SUSPECT_MILLIS: f64 = 100.0;

#[derive(Debug, Default, PartialEq)]
pub struct Reading {
    /// `None` if the text is not TOML or JSON.
    pub tree: Option<Node>,
    /// `None` if any setting is invalid.
    pub document: Option<Document>,
    /// The chosen class's policy, or the top level's.
    pub policy: Option<Policy>,
    pub classes: Vec<String>,
    /// The draft's class, if the text has it.
    pub class: Option<String>,
    pub findings: Vec<Finding>,
}

#[derive(Debug, PartialEq)]
pub struct Finding {
    /// The dotted path of the field at fault.
    pub path: String,
    pub line: Option<usize>,
    pub note: Note,
}

impl Draft {
    pub fn read(&self) -> Reading {
        let mut reading = Reading::default();
        match self.file().and_then(|file| Ok((file.parse()?, file))) {
            Ok((tree, file)) => reading.judge(tree, &file, &self.class),
            Err(error) => reading.findings.push(Finding {
                path: String::new(),
                line: error.position.map(|at| at.line),
                note: Note::error(shortened(&error.message, LONGEST_NOTE)),
            }),
        }
        reading
    }
}

impl Reading {
    /// Where a setting is written, given the class being looked at.
    pub fn path_to(&self, setting: &str) -> Vec<String> {
        path_in(self.class.as_deref(), setting)
    }

    /// What a check leaves out, if the text has classes.
    pub fn scope(&self) -> Option<String> {
        let checked = self
            .class
            .as_ref()
            .map_or("the top level".to_owned(), |class| format!("class {}", shortened(class, 64)));
        let caveat =
            format!("This is for {checked} alone. Choose each operation class to check it.");
        (!self.classes.is_empty()).then_some(caveat)
    }

    /// Why no client can be made from it, though every setting is valid.
    pub fn refusal(&self) -> Option<Note> {
        let error = self.findings.iter().find(|it| it.note.is_error && self.policy.is_some())?;
        Some(Note::error(format!("{REFUSED} {}", error.note.text)))
    }

    pub fn node_at(&self, path: &[String]) -> Option<&Node> {
        path.iter().try_fold(self.tree.as_ref()?, |node, name| match node {
            Node::List(items) => items.get(name.parse::<usize>().ok()?),
            _ => child(node, name),
        })
    }

    fn judge(&mut self, tree: Node, file: &File, class: &str) {
        if let Some(Node::Table(classes)) = child(&tree, "classes") {
            self.classes = classes.iter().map(|(name, _)| name.clone()).collect();
        }
        self.class = self.classes.iter().find(|name| !class.is_empty() && *name == class).cloned();
        let finding =
            |path: String, note| Finding { line: file.locate(&path).map(|at| at.line), path, note };
        match Document::from_node(&tree) {
            Ok(document) => {
                let chosen = self.class.as_ref().and_then(|class| document.class(class));
                let policy = chosen.unwrap_or(document.policy());
                let classes = document.classes().map(|(name, policy)| (Some(name), policy));
                let top = (None, document.policy());
                let (chosen, others): (Vec<_>, Vec<_>) = std::iter::once(top)
                    .chain(classes)
                    .partition(|(name, _)| *name == self.class.as_deref());
                // A class inherits the top level's findings, and one mention of each is enough.
                let mut seen = Vec::new();
                for (class, policy) in chosen.into_iter().chain(others) {
                    for lint in policy.lint() {
                        if seen.contains(&lint) {
                            continue;
                        }
                        seen.extend(top.1.lint().filter(|inherited| *inherited == lint));
                        let (code, place) = (lint.code(), place_of(class, self.class.as_deref()));
                        let text = format!("{place}{lint} {} ({code})", code.fix());
                        let note = Note { is_error: code.severity() == Severity::Error, text };
                        self.findings.push(finding(
                            path_in(class, &lint.path().to_string()).join("."),
                            note,
                        ));
                    }
                }
                self.policy = Some(policy.clone());
                self.document = Some(document);
            }
            Err(_) => {
                // The engine stops at the first error, so each is set aside to find the next.
                let mut rest = tree.clone();
                while let Err(error) = Document::from_node(&rest) {
                    let is_gone = set_aside(&mut rest, &error.path);
                    let note = Note::error(shortened(&error.to_string(), LONGEST_NOTE));
                    self.findings.push(finding(error.path, note));
                    if !is_gone || self.findings.len() == MOST_ERRORS {
                        break;
                    }
                }
            }
        }
        self.tree = Some(tree);
        // The lint has a finding of its own for the settle time.
        for setting in Setting::ALL.iter().filter(|setting| **setting != Setting::SettleTime) {
            let path = self.path_to(setting.name());
            let bare = self.node_at(&path).and_then(|node| shown(node).trim().parse::<f64>().ok());
            if let (Kind::Duration(..), Some(bare)) = (setting.kind(), bare)
                && bare > 0.0
                && bare < SUSPECT_MILLIS
            {
                let text = format!("With no unit this is {bare}ms. For seconds, write {bare}s.");
                self.findings.push(finding(path.join("."), Note::warning(text)));
            }
        }
    }
}

/// Unsets what is at a dotted path, and says whether it could. A rule is not whole without each of
/// its keys, so a fault in a list sets the list aside.
fn set_aside(node: &mut Node, path: &str) -> bool {
    let Node::Table(entries) = node else { return false };
    entries.iter_mut().filter(|(_, value)| *value != Node::Nothing).any(|(key, value)| {
        let Some(rest) = path.strip_prefix(key.as_str()) else { return false };
        match rest.strip_prefix('.') {
            Some(rest) if matches!(value, Node::Table(_)) => return set_aside(value, rest),
            None if !rest.is_empty() => return false,
            _ => *value = Node::Nothing,
        }
        true
    })
}

impl Finding {
    /// Its note, for somewhere other than beside its field.
    pub fn with_line(&self) -> Note {
        let place = self.line.map(|line| format!("Line {line}: ")).unwrap_or_default();
        Note { text: format!("{place}{}", self.note.text), ..self.note }
    }
}

fn path_in(class: Option<&str>, setting: &str) -> Vec<String> {
    let class = class.into_iter().flat_map(|class| ["classes", class]);
    class.chain(setting.split('.')).map(str::to_owned).collect()
}

fn place_of(class: Option<&str>, chosen: Option<&str>) -> String {
    match class {
        _ if class == chosen => String::new(),
        Some(class) => format!("In class {class}: "),
        None => "At the top level: ".to_owned(),
    }
}

fn child<'a>(node: &'a Node, name: &str) -> Option<&'a Node> {
    let Node::Table(entries) = node else { return None };
    entries.iter().find(|(key, _)| same_name(key, name)).map(|(_, child)| child)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_class_has_its_own_findings_and_inherited_ones_are_given_once() {
        let keyed = "destination = 'idempotency_key'";
        let count = |text: String, class: &str| {
            Draft { class: class.to_owned(), ..Draft::of(&text) }.read().findings.len()
        };
        for class in ["", "b"] {
            assert_eq!(count(format!("[classes.a]\n{keyed}\n[classes.b]\n{keyed}"), class), 2);
            assert_eq!(count(format!("{keyed}\n[classes.a]\n[classes.b]"), class), 1);
        }
    }
}
