//! The scenario file format.

use std::fmt;

use policy_core::call::Suppression;
use policy_core::evidence::{Reason, RetryAdvice, State, TerminalClass, Verdict};
use policy_core::files::{File, FileError, in_plain_words};
use policy_core::policy::{Document, Node};
use policy_core::serving::Rules;
use policy_core::{Contract, Destination, Policy, Span, Time};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Move, Property};

/// The format version that this build writes, and the newest that it reads.
pub const FORMAT: u32 = 1;
pub const MAX_SCENARIO_BYTES: usize = 256 * 1024;

/// A world, and the things that happen in it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Scenario {
    pub format: u32,
    pub title: String,
    pub question: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub group: String,
    /// For the caller's jitter.
    pub seed: u32,
    pub caller: CallerSetup,
    /// The caller runs this against the service, or without one against the destination itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub policy: Option<Policy>,
    /// The caller presents its operation to a service with these rules.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub service: Option<Rules>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub effects: Vec<EffectSetup>,
    /// The steps that every ending shares.
    pub steps: Vec<Step>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub endings: Vec<Ending>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CallerSetup {
    /// How long each call to the service waits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deadline: Option<Span>,
    /// Whether a caller that runs a policy has a reconcile hook.
    pub reconciles: bool,
    /// Whether it has a cancel hook.
    pub cancels: bool,
    /// Whether it supplies its own key, which an earlier process may have used.
    pub supplies_key: bool,
    /// How long a durable call's worker has authority. By default, the policy's deadline.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lease: Option<Span>,
    /// How long a durable call is pursued.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub give_up_after: Option<Span>,
    /// A guard that a durable call's driver goes without, to show what it is for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub without: Option<Guard>,
}

/// What a durable call's promises need from its driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Guard {
    /// A write changes nothing if another has come since its row was read.
    RevisionTest,
    /// The claim is stored before the request is sent.
    StoreBeforeSend,
    /// A write that got no answer is not taken to have landed.
    Acknowledgement,
    /// The hook's writes commit with the row, or not at all.
    HookInWrite,
    /// A caller is answered from a row that is stored, and not from one that is about to be.
    StoredOutcome,
    /// A report that comes before its reference is kept until that is known.
    EarlyReports,
}

/// One effect, and the destination that it goes to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EffectSetup {
    pub name: String,
    /// Under a policy that declares one, it must be the same.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub destination: Option<Destination>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub settle_time: Option<Span>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key_retention: Option<Span>,
    /// What the destination really does, if that is not what was declared.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub behaves_as: Option<Destination>,
    /// Requests can land at any time, whatever settle time was declared.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lands_late: bool,
}

impl EffectSetup {
    /// What a service's engine is told.
    pub(crate) fn declared(&self) -> Contract {
        let retention = self.key_retention.unwrap_or(Contract::DEFAULT_KEY_RETENTION);
        contract(self.destination.unwrap_or(Destination::Opaque), self.settle_time, retention)
    }

    /// What the world does, given what the engine was told.
    pub(crate) fn actual(&self, declared: Contract) -> Contract {
        contract(
            self.behaves_as.unwrap_or(declared.destination()),
            self.settle_time.or(declared.settle_time()).filter(|_| !self.lands_late),
            self.key_retention.unwrap_or(declared.key_retention()),
        )
    }
}

fn contract(destination: Destination, settle_time: Option<Span>, retention: Span) -> Contract {
    let contract = Contract::new(destination).with_key_retention(retention);
    settle_time.map_or(contract, |settle_time| contract.with_settle_time(settle_time))
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Step {
    /// Time passes to here before the moves are made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<Time>,
    pub say: String,
    #[serde(rename = "do", skip_serializing_if = "Vec::is_empty")]
    pub moves: Vec<Move>,
    /// Checked against the run, and never shown as the engine's answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expect: Option<Expectation>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Expectation {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub advice: Option<RetryAdvice>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
    /// One of the states that must hold.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<State>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub terminal_class: Option<TerminalClass>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stopped_by: Option<Suppression>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    /// The true number of effects, over all destinations.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effects: Option<u32>,
    /// The promise that this step breaks, in a scenario that shows a failure on purpose.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub breaks: Option<Property>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ending {
    pub id: String,
    #[serde(default)]
    pub title: String,
    pub steps: Vec<Step>,
}

/// Why a scenario cannot be played.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScenarioError {
    /// Where in the file, such as `steps.2.do.0`.
    pub path: String,
    pub message: String,
}

impl ScenarioError {
    pub(crate) fn new(path: impl Into<String>, message: impl fmt::Display) -> Self {
        Self { path: path.into(), message: message.to_string() }
    }

    /// The same error, pointing at its line.
    pub fn in_file(&self, file: &File) -> FileError {
        FileError::new(self.to_string(), file.locate(&self.path))
    }
}

impl fmt::Display for ScenarioError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_empty() {
            write!(f, "{}: ", self.path)?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for ScenarioError {}

impl Scenario {
    /// The policy, if the caller runs it against the destination itself.
    pub fn direct_policy(&self) -> Option<&Policy> {
        self.policy.as_ref().filter(|_| self.service.is_none())
    }

    /// Reads a TOML or JSON scenario.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, FileError> {
        Self::from_file(&File::decode(bytes, MAX_SCENARIO_BYTES)?)
    }

    pub fn from_file(file: &File) -> Result<Self, FileError> {
        Self::from_value(file.parse()?).map_err(|error| error.in_file(file))
    }

    pub fn to_toml(&self) -> String {
        toml::to_string(self).expect("every field of a scenario has a TOML form")
    }

    fn from_value(value: Value) -> Result<Self, ScenarioError> {
        let value = with_snake_case_keys(value)?;
        // Before anything else, because a newer file would fail on a field that we do not know.
        match value.get("format").and_then(Value::as_u64) {
            Some(format) if (1..=FORMAT.into()).contains(&format) => {}
            Some(format) => {
                let message = format!("this version reads format {FORMAT}, not {format}");
                return Err(ScenarioError::new("format", message));
            }
            None => {
                return Err(ScenarioError::new("format", "a scenario starts with `format = 1`"));
            }
        }
        // Only the policy's own reader knows which of its settings is at fault.
        if let Some(Ok(policy)) =
            value.get("policy").filter(|policy| policy.is_object()).map(Node::deserialize)
        {
            Document::from_node(&policy).map_err(|error| {
                ScenarioError::new(
                    format!("policy.{}", error.path).trim_matches('.'),
                    error.message,
                )
            })?;
        }
        serde_path_to_error::deserialize(value).map_err(|error| {
            let path = error.path().to_string().replace('[', ".").replace(']', "");
            ScenarioError::new(path.trim_matches('.'), in_plain_words(error.inner()))
        })
    }
}

fn with_snake_case_keys(value: Value) -> Result<Value, ScenarioError> {
    Ok(match value {
        Value::Array(items) => {
            items.into_iter().map(with_snake_case_keys).collect::<Result<_, _>>()?
        }
        Value::Object(fields) => {
            let mut renamed = serde_json::Map::new();
            for (key, field) in fields {
                if renamed.insert(snake_case(&key), with_snake_case_keys(field)?).is_some() {
                    return Err(ScenarioError::new("", format!("`{key}` is set twice")));
                }
            }
            Value::Object(renamed)
        }
        other => other,
    })
}

fn snake_case(key: &str) -> String {
    let mut snake = String::new();
    let mut after_lowercase = false;
    for letter in key.trim().chars() {
        if letter.is_uppercase() && after_lowercase {
            snake.push('_');
        }
        after_lowercase = letter.is_lowercase();
        snake.push(if matches!(letter, '-' | ' ') { '_' } else { letter.to_ascii_lowercase() });
    }
    snake
}
