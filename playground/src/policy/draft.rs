//! The policy being edited. Its text is the only state, so the form and the TOML cannot disagree.

use policy_core::files::{File, FileError};
use policy_core::policy::{Document, MAX_POLICY_BYTES, Node, Severity};
use policy_core::{Destination, Policy, same_name};
use serde::{Deserialize, Serialize};

use crate::field::Note;
use crate::words::{refusal, shortened};

const EXAMPLE: &str = r#"# A payment API that honours idempotency keys.
deadline = "1s"
attempt_timeout = "250ms"
max_attempts = 3
destination = "idempotency_key"
key_retention = "24h"

[backoff]
base = "40ms"
"#;
const LONGEST_NOTE: usize = 400;

/// Links store this.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Draft {
    pub text: String,
    /// The operation class being looked at. Empty for the top level.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub class: String,
    #[serde(default)]
    pub as_text: bool,
    /// What the check supposes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub actual_destination: Option<Destination>,
    #[serde(default)]
    pub ignore_settle_time: bool,
}

/// What the engine makes of a draft.
#[derive(Debug, PartialEq)]
pub struct Reading {
    /// `None` if the text is not TOML or JSON.
    pub tree: Option<Node>,
    /// `None` if any setting is invalid.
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

impl Default for Draft {
    fn default() -> Self {
        Self::of(EXAMPLE)
    }
}

impl Draft {
    pub fn of(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            class: String::new(),
            as_text: false,
            actual_destination: None,
            ignore_settle_time: false,
        }
    }

    /// Only a valid policy may replace the reader's edits.
    pub fn from_bytes(name: &str, bytes: &[u8]) -> Result<Self, String> {
        let file = File::decode(bytes, MAX_POLICY_BYTES).map_err(|why| refusal(name, &why))?;
        Document::from_file(&file).map_err(|why| refusal(name, &why))?;
        // Any comment is a valid policy.
        if matches!(file.parse(), Ok(Node::Table(settings)) if settings.is_empty()) {
            return Err(refusal(name, &"it has no settings"));
        }
        Ok(Self { as_text: true, ..Self::of(file.text()) })
    }

    pub fn file(&self) -> Result<File, FileError> {
        // An empty file is taken for a mistake, but an empty editor is the default policy.
        let text = if self.text.trim().is_empty() { "#" } else { &self.text };
        File::decode(text.as_bytes(), MAX_POLICY_BYTES)
    }

    pub fn read(&self) -> Reading {
        let mut reading =
            Reading { tree: None, policy: None, classes: vec![], class: None, findings: vec![] };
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
                let everything = [(self.class.as_deref(), policy), (None, document.policy())];
                let mut seen = Vec::new();
                for (class, policy) in everything.into_iter().chain(classes) {
                    // A class inherits the top level's findings, and one mention of each is enough.
                    for lint in policy.lint() {
                        if seen.contains(&lint) {
                            continue;
                        }
                        seen.push(lint);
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
            }
            Err(error) => {
                let note = Note::error(shortened(&error.to_string(), LONGEST_NOTE));
                self.findings.push(finding(error.path, note));
            }
        }
        self.tree = Some(tree);
    }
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
