//! Durable calls: their definitions, and beginning a turn at one.

mod machine;
mod scheduler;
mod view;

use std::rc::Rc;

use policy_core::Policy;
use policy_core::call::Trace;
use policy_core::protocol::Key;
use policy_core::serving::durable::{
    self, Command, DEFAULT_TENANT, Definition, DefinitionError, DurableCall, Moment,
    NO_DATABASE_ID, ReportedAs, Subject, keep_unmatched,
};
use policy_core::serving::store::{Failure, check_identity, check_name, parsed};
use policy_core::serving::{Resolution, fingerprint};
use serde::Deserialize;
use wasm_bindgen::prelude::*;

use super::{Rulebook, damaged, error, from_js, invalid, micros, millis, time, to_js};
use machine::{Machine, Now, Stored};

pub struct Defined {
    definition: Definition,
    policy: Rc<Policy>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Task {
    Call(Proposal),
    Enqueue(Proposal),
    Work(Stored),
    Read,
    Watch,
    Cancel,
    Abandon,
    Resolve { resolution: String, result: Option<String>, by: String },
    Reopen { by: String },
    Report { finding: ReportedAs, result: Option<String>, generation: u32, matches: usize },
}

#[derive(Deserialize)]
struct Proposal {
    payload: String,
    wire_key: Option<String>,
    has_low_priority: bool,
    traceparent: Option<String>,
}

/// Checks an identity, and gives it in the order of a statement's values.
#[wasm_bindgen]
pub fn identity(
    tenant: Option<String>,
    key: &str,
    operation: &str,
) -> Result<Vec<String>, JsValue> {
    let tenant = tenant.unwrap_or(DEFAULT_TENANT.into());
    check_identity(&tenant, operation, key).map_err(invalid)?;
    Ok(vec![tenant, key.into(), operation.into()])
}

/// Checks a report's finding, and the names that it gives.
#[wasm_bindgen]
pub fn check_report(finding: &str, names: Vec<String>) -> Result<(), JsValue> {
    let findings = || invalid(format!("a finding is one of {}", ReportedAs::NAMES.join(", ")));
    ReportedAs::from_name(finding).ok_or_else(findings)?;
    names.iter().try_for_each(|name| check_name("each name in a report", name)).map_err(invalid)
}

/// A length of time, in milliseconds.
#[wasm_bindgen]
pub fn span_ms(name: &str, span: &JsValue) -> Result<f64, JsValue> {
    Ok(millis(crate::typed::read(name, span)?))
}

#[wasm_bindgen]
impl Rulebook {
    pub fn set_database_id(&mut self, id: Option<String>) -> Result<(), JsValue> {
        self.database_id = id.ok_or_else(|| damaged(NO_DATABASE_ID))?;
        Ok(())
    }

    /// `trace` is any trace of the operation's client, for its policy. Gives the policy's deadline.
    pub fn define(
        &mut self,
        name: &str,
        trace: &str,
        limits: &JsValue,
        can_look: bool,
        has_hook: bool,
        reference: &JsValue,
    ) -> Result<f64, JsValue> {
        check_name("a durable operation's name", name).map_err(invalid)?;
        let policy = parsed::<Trace>(trace).map_err(invalid)?.policy().clone();
        let limits = crate::typed::read("limits", limits)?;
        let refuse = |why: DefinitionError| invalid(format!("`{name}`: {}", why.sentence()));
        let mut definition =
            Definition::new(&policy, self.rules, self.retention, limits).map_err(refuse)?;
        if !reference.is_undefined() {
            definition.expect_references(reference.as_string().as_deref()).map_err(refuse)?;
        }
        (definition.can_look, definition.has_hook) = (can_look, has_hook);
        let deadline = millis(policy.timing().deadline);
        self.defined.insert(name.into(), Defined { definition, policy: policy.into() });
        Ok(deadline)
    }

    pub fn longest_try_ms(&self, name: &str) -> Result<f64, JsValue> {
        Ok(millis(self.defined(name)?.definition.longest_try()))
    }

    /// The result to keep with a report that matches no call, and its expiry.
    pub fn keep_unmatched(&self, result: Option<String>, now: f64) -> Result<JsValue, JsValue> {
        let (result, expires_at) = keep_unmatched(result, &self.retention, time(now));
        to_js(&(result, micros(expires_at)))
    }

    pub fn begin_turn(&self, id: JsValue, task: JsValue, now: JsValue) -> Result<Machine, JsValue> {
        let (id, now): ([String; 3], Moment) = (from_js(id)?, from_js::<Now>(now)?.into());
        let (name, ask) = (&id[2], durable::Machine::command);
        let definition = || self.defined(name).map(|defined| &defined.definition);
        let machine = match from_js(task)? {
            Task::Call(new) => {
                durable::Machine::call(definition()?, self.propose(&id, new, now)?, now)
            }
            Task::Enqueue(new) => durable::Machine::enqueue(self.propose(&id, new, now)?),
            Task::Work(row) => durable::Machine::work(definition()?, row.try_into()?, now),
            Task::Read => durable::Machine::read(),
            Task::Watch => durable::Machine::watch(),
            Task::Report { finding, result, generation, matches } => {
                let result = result.filter(|it| it.len() <= self.bounds.max_result_bytes);
                ask(Command::Report { finding, subject: Subject::of(generation, matches), result })
            }
            Task::Cancel => ask(Command::Cancel),
            Task::Abandon => ask(Command::Abandon),
            Task::Resolve { resolution, result, by } => {
                ask(self.resolution(&resolution, result, operator(by)?)?)
            }
            Task::Reopen { by } => ask(Command::Reopen { by: operator(by)? }),
        };
        let policy = self.defined.get(name).map(|defined| defined.policy.clone());
        Ok(Machine { machine, policy, max_result_bytes: self.bounds.max_result_bytes })
    }
}

impl Rulebook {
    fn defined(&self, name: &str) -> Result<&Defined, JsValue> {
        self.defined.get(name).ok_or_else(|| invalid(format!("`{name}` is not defined")))
    }

    fn propose(
        &self,
        [tenant, key, name]: &[String; 3],
        Proposal { payload, wire_key, has_low_priority, traceparent }: Proposal,
        now: Moment,
    ) -> Result<DurableCall, JsValue> {
        if payload.len() > self.bounds.max_payload_bytes {
            return Err(error(Failure::PayloadTooLarge(self.bounds.max_payload_bytes)));
        }
        let intent = fingerprint::json(payload.as_bytes())
            .map_err(|why| invalid(format!("the payload is {why}")))?;
        let definition = &self.defined(name)?.definition;
        let new = |key: &Key| DurableCall::new(definition, intent, key, String::new(), now.latest);
        let mut call = match wire_key {
            Some(given) => {
                new(&Key::new(&given).map_err(|why| invalid(why.sentence()))?).with_used_key()
            }
            None => new(&fingerprint::wire_key(&[&self.database_id, tenant, name, key])),
        };
        call.has_low_priority = has_low_priority;
        call.follow_trace(traceparent.as_deref());
        Ok(call)
    }

    fn resolution(
        &self,
        name: &str,
        result: Option<String>,
        by: String,
    ) -> Result<Command, JsValue> {
        let limit = self.bounds.max_result_bytes;
        match (Resolution::from_name(name), &result) {
            (_, Some(json)) if json.len() > limit => Err(error(Failure::ResultTooLarge(limit))),
            (Some(resolution @ Resolution::Committed), _) | (Some(resolution), None) => {
                Ok(Command::Resolve { resolution, result, by })
            }
            (None, None) if name == "acknowledged" => Ok(Command::Acknowledge { by }),
            (None, None) => {
                Err(invalid("a resolution is committed, absent, retry or acknowledged"))
            }
            (_, Some(_)) => Err(invalid("only a call that committed has a result")),
        }
    }
}

fn operator(by: String) -> Result<String, JsValue> {
    check_name("the operator", &by).map_err(invalid)?;
    Ok(by)
}
