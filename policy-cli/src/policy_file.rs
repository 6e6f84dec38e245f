//! The policy that `lint`, `check` and `storm` are given.

use std::path::PathBuf;

use policy_core::files::FileError;
use policy_core::policy::{Document, MAX_POLICY_BYTES};
use policy_core::{Destination, Policy, same_name};

use crate::answer::Failure;
use crate::files::Source;

#[derive(clap::Args)]
pub struct PolicyArguments {
    /// A TOML or JSON policy, or - for standard input
    #[arg(value_name = "POLICY")]
    pub path: PathBuf,
    /// Use only this operation class
    #[arg(long, value_name = "NAME")]
    pub class: Option<String>,
}

pub struct PolicyFile {
    pub source: Source,
    /// The class that was asked for, or else the top-level policy and then every class.
    pub subjects: Vec<Subject>,
}

/// The top-level policy, or one class.
pub struct Subject {
    pub class: Option<String>,
    pub policy: Policy,
}

impl Subject {
    pub fn title(&self) -> String {
        self.class.as_ref().map_or("the policy".to_owned(), |class| format!("class {class}"))
    }
}

impl PolicyArguments {
    pub fn read(&self) -> Result<PolicyFile, Failure> {
        let source = Source::read(&self.path, MAX_POLICY_BYTES)?;
        let document = Document::from_file(&source.file).map_err(|error| source.failure(error))?;
        let mut classes = document
            .classes()
            .map(|(name, policy)| Subject { class: Some(name.to_owned()), policy: policy.clone() });
        let subjects = match &self.class {
            None => {
                let top = Subject { class: None, policy: document.policy().clone() };
                std::iter::once(top).chain(classes).collect()
            }
            Some(wanted) => {
                let is_wanted = |subject: &Subject| {
                    subject.class.as_ref().is_some_and(|name| same_name(name, wanted))
                };
                let found = classes.find(is_wanted);
                vec![found.ok_or_else(|| source.failure(no_such_class(&document, wanted)))?]
            }
        };
        Ok(PolicyFile { source, subjects })
    }
}

fn no_such_class(document: &Document, wanted: &str) -> FileError {
    let known: Vec<_> = document.classes().map(|(name, _)| name).collect();
    let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
    FileError::new(format!("there is no class `{wanted}`; the classes are: {known}"), None)
}

pub fn parse_destination(name: &str) -> Result<Destination, String> {
    Destination::from_name(name)
        .ok_or_else(|| format!("the destinations are {}", Destination::NAMES.join(", ")))
}
