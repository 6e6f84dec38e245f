//! Idempotent endpoints: reading a request, admitting it, ending it, and the status routes.

use policy_core::protocol::http::{Problem, served};
use policy_core::protocol::{Key, received_budget};
use policy_core::serving::store::{self, Columns, Failure, Message, Reply, Row, check_identity};
use policy_core::serving::{
    Admission, Intent, Record, Request, Stored, Upkeep, admit, fingerprint,
};
use policy_core::{Signal, Span};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_bytes::{ByteArray, ByteBuf, Bytes};
use wasm_bindgen::prelude::*;

use super::{Rulebook, damaged, error, from_js, invalid, micros, millis, time, to_js};

/// A row from `read` or `lock_and_read` that holds a record.
#[derive(Deserialize)]
#[serde(expecting = "a record's columns")]
struct Found(
    IgnoredAny,
    String,
    String,
    ByteBuf,
    u32,
    f64,
    u32,
    String,
    Option<String>,
    Option<String>,
    Option<String>,
    Option<ByteBuf>,
    Option<f64>,
    f64,
    IgnoredAny,
);

struct Read {
    key: String,
    operation: String,
    revision: u32,
    record: Record,
    now: f64,
}

#[derive(Serialize, Deserialize)]
struct Digest(ByteArray<32>, u32);

#[derive(Deserialize)]
struct Head {
    tenant: String,
    method: String,
    path: String,
    key_header: String,
    keys: Vec<String>,
    /// For a request with no key, if the ledger allows that.
    spare_key: String,
    budget: Option<String>,
}

#[derive(Serialize)]
struct Answer<'a> {
    /// `None` for the handler's own response.
    head: Option<&'a Message>,
    body: Option<&'a Bytes>,
    marks: &'a [(&'static str, String)],
}

#[wasm_bindgen]
pub fn request_intent(query: &str, content_type: &str, body: &[u8]) -> Result<JsValue, JsValue> {
    let intent = fingerprint::request(query, content_type, body);
    to_js(&Digest((*intent.fingerprint()).into(), intent.version()))
}

#[wasm_bindgen]
pub fn event_intent() -> Result<JsValue, JsValue> {
    to_js(&Digest((*Intent::EVENT.fingerprint()).into(), Intent::EVENT.version()))
}

/// The tenant and the operation of a webhook's events.
#[wasm_bindgen]
pub fn events_from(source: &str) -> Result<Vec<String>, JsValue> {
    store::events_from(source).map(Into::into).map_err(invalid)
}

/// `success` to commit, `rejected` to end it for good, or `rolled_back` to leave room for a retry.
#[wasm_bindgen]
pub fn served_signal(status: u16) -> String {
    served(status).name().into()
}

/// The answer for a `LedgerError`.
#[wasm_bindgen]
pub fn problem(code: &str, detail: &str) -> Result<JsValue, JsValue> {
    answer(&Reply::problem(Problem::from_name(code).unwrap_or(Problem::LedgerUnavailable), detail))
}

#[wasm_bindgen]
impl Rulebook {
    /// Gives a request's identity, and its caller's budget in milliseconds.
    pub fn identify(&self, head: JsValue) -> Result<JsValue, JsValue> {
        let head: Head = from_js(head)?;
        let given = Key::from_headers(head.keys.iter().map(String::as_str));
        let given = given.map_err(|why| error(Failure::KeyInvalid(why)))?;
        let spare = || self.rules.allow_keyless.then(|| format!("keyless-{}", head.spare_key));
        let key = given.map(|key| key.to_string()).or_else(spare);
        let key = key.ok_or_else(|| error(Failure::KeyRequired(&head.key_header)))?;
        let operation = format!("{} {}", head.method, head.path);
        check_identity(&head.tenant, &operation, &key).map_err(invalid)?;
        let budget = head.budget.as_deref().and_then(received_budget);
        to_js(&([head.tenant, key, operation], budget.map(millis)))
    }

    /// The answer to a request that may not run its handler, or `null` if it may.
    pub fn admit(
        &self,
        row: JsValue,
        intent: JsValue,
        budget_ms: Option<f64>,
    ) -> Result<JsValue, JsValue> {
        let found = (!row.is_undefined()).then(|| read(row)).transpose()?;
        let intent = intent_in(intent)?;
        let request = Request::new(intent);
        let budget = budget_ms.map(|millis| Span::from_millis_f64(millis).unwrap_or_default());
        let request = budget.map_or(request, |budget| request.with_budget(budget));
        let stored =
            found.as_ref().map_or(Stored::Missing, |it| Stored::Found(&it.record.operation));
        match (admit(&self.rules, &Record::own_database(), &request, stored), &found) {
            (Admission::Conflict, _) => Err(error(Failure::Conflict)),
            (Admission::Expired, _) => Err(error(Failure::Expired)),
            (_, Some(_)) if intent == Intent::EVENT => answer(&Reply::event_received()),
            (_, Some(found)) => answer(&found.replay()),
            (_, None) => Ok(JsValue::NULL),
        }
    }

    /// For a handler's success or rejection: the record's columns, and the answer. A `body` that is
    /// left out cannot be had yet.
    pub fn conclude(
        &self,
        intent: JsValue,
        head: JsValue,
        body: Option<Vec<u8>>,
        now: f64,
    ) -> Result<Vec<JsValue>, JsValue> {
        let head: Message = from_js(head)?;
        let committed = served(head.status) == Signal::Success;
        let mut record = Record::of_transaction(intent_in(intent)?, committed, time(now));
        record.result = body.map(|body| Message { body, ..head }.into_result());
        let limit = self.bounds.max_result_bytes;
        if record.result.as_ref().is_some_and(|result| result.len() > limit) {
            return Err(error(Failure::ResultTooLarge(limit)));
        }
        let ending = record.ending().ok_or_else(|| error(Failure::Unrecorded))?;
        let reply = Reply::ended(ending, &record.operation.status(String::new()), false, true);
        Ok(vec![columns(&record, 0, &Upkeep::new(self.retention, false))?, answer(&reply)?])
    }

    /// For a status route: the record's columns if they must be stored, and the answer.
    pub fn route(
        &self,
        route: &str,
        row: JsValue,
        intent: JsValue,
    ) -> Result<Vec<JsValue>, JsValue> {
        let mut found = read(row)?;
        // Only a Rust service has effects outside the database, and it knows how to schedule them.
        let is_own = found.record.effects.is_empty();
        let upkeep = if is_own { Upkeep::new(self.retention, false) } else { Upkeep::visiting() };
        let now = time(found.now);
        let ((), must_store) = found.record.change(&upkeep, now, |record| match route {
            "cancel" => record.operation.request_cancel(now),
            "stop_waiting" => record.operation.stop_waiting(now),
            _ => {}
        });
        let (Read { key, operation, record, .. }, rules) = (&found, &self.rules);
        let status = |code: u16| {
            Reply::status(code, operation, &record.operation.status(key.clone()), rules)
        };
        let reply = match route {
            "status" => status(200),
            "status_of_request" => {
                Reply::status_of_request(intent_in(intent)?, operation, key, record, rules)
            }
            "result" => found.replay(),
            _ => status(202),
        };
        let changed = must_store.then(|| columns(record, found.revision, &upkeep));
        Ok(vec![changed.unwrap_or(Ok(JsValue::NULL))?, answer(&reply)?])
    }
}

impl Read {
    fn replay(&self) -> Reply {
        let status = self.record.operation.status(self.key.clone());
        match self.record.ending() {
            Some(ending) => Reply::ended(ending, &status, true, false),
            None => Reply::unfinished(&status, None),
        }
    }
}

fn read(row: JsValue) -> Result<Read, JsValue> {
    #[rustfmt::skip]
    let Found(
        _, key, operation, fingerprint, intent_version, created_at, revision, state, machine,
        effects, steps, result, ended_at, now, _,
    ) = from_js(row)?;
    let row = Row {
        fingerprint: fingerprint.into_vec(),
        intent_version,
        created_at: time(created_at),
        state,
        machine,
        effects,
        steps,
        result: result.map(ByteBuf::into_vec),
        ended_at: ended_at.map(time),
    };
    Ok(Read { key, operation, revision, record: row.into_record().map_err(damaged)?, now })
}

/// The values of `insert` and `replace` that follow the identity.
fn columns(record: &Record, revision: u32, upkeep: &Upkeep) -> Result<JsValue, JsValue> {
    let (columns, intent) = (Columns::of(record, upkeep), record.operation.intent());
    to_js(&(
        micros(record.created_at),
        revision,
        columns.state,
        columns.retry_advice,
        columns.generation,
        columns.lease_expires_at.map(micros),
        columns.machine,
        columns.effects,
        columns.steps,
        record.result.as_deref().map(Bytes::new),
        record.ended_at.map(micros),
        columns.schedule.expires_at.map(micros),
        columns.schedule.due_at.map(micros),
        Bytes::new(intent.fingerprint()),
        intent.version(),
    ))
}

fn intent_in(digest: JsValue) -> Result<Intent, JsValue> {
    from_js(digest).map(|Digest(fingerprint, version)| Intent::new(*fingerprint, version))
}

fn answer(Reply { message, marks, .. }: &Reply) -> Result<JsValue, JsValue> {
    let body = message.as_ref().map(|message| Bytes::new(&message.body));
    to_js(&Answer { head: message.as_ref(), body, marks })
}
