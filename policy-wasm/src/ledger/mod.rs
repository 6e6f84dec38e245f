//! The ledger's rules, for `indoubt/ledger`. Rows go in, and what to store and answer comes out.
//!
//! Times are microseconds since 1970, on the database's clock.

mod calls;
#[path = "../../../policy-ledger/src/store/namespaces.rs"]
mod namespaces;
mod served;
mod settings;
#[path = "../../../policy-ledger/src/store/sql.rs"]
mod sql;

use std::collections::BTreeMap;

use policy_core::serving::store::Failure;
use policy_core::serving::{Retention, Rules};
use policy_core::{Span, Time};
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;

use namespaces::Namespaces;
use settings::{Bounds, Settings};

#[wasm_bindgen(raw_module = "../ledger/errors.js")]
extern "C" {
    pub type LedgerError;

    #[wasm_bindgen(constructor)]
    fn new(code: &str, message: &str) -> LedgerError;
}

/// One ledger's settings, and the operations defined on it.
#[wasm_bindgen]
pub struct Rulebook {
    rules: Rules,
    retention: Retention,
    bounds: Bounds,
    database_id: String,
    defined: BTreeMap<String, calls::Defined>,
}

#[wasm_bindgen]
impl Rulebook {
    #[wasm_bindgen(constructor)]
    pub fn new(settings: &JsValue) -> Result<Self, JsValue> {
        let settings: Settings = crate::typed::read("settings", settings)?;
        let (rules, retention) = (settings.rules(), settings.horizons.retention());
        let (bounds, database_id) = (settings.bounds(), String::new());
        Ok(Self { rules, retention, bounds, database_id, defined: BTreeMap::new() })
    }

    pub fn bounds(&self) -> Result<JsValue, JsValue> {
        to_js(&self.bounds)
    }
}

#[wasm_bindgen]
pub fn statements(is_sqlite: bool) -> Result<JsValue, JsValue> {
    to_js(if is_sqlite { &sql::SQLITE } else { &sql::POSTGRES })
}

/// The statements that only one of the databases needs.
#[wasm_bindgen]
pub fn connection_statements() -> Result<JsValue, JsValue> {
    #[derive(Serialize)]
    struct Statements {
        locate: &'static str,
        enter_namespace: &'static str,
        create_namespace: &'static str,
        name_transaction: &'static str,
        has_committed: &'static str,
        replace_many: String,
        make_idle: &'static str,
        read_sync: &'static str,
        raise_sync: &'static str,
        restore_sync: [&'static str; 3],
    }
    to_js(&Statements {
        locate: namespaces::LOCATE,
        enter_namespace: namespaces::ENTER_NAMESPACE,
        create_namespace: namespaces::CREATE_NAMESPACE,
        name_transaction: sql::NAME_TRANSACTION,
        has_committed: sql::HAS_COMMITTED,
        replace_many: sql::replace_many(),
        make_idle: sql::MAKE_IDLE,
        read_sync: sql::READ_SYNC,
        raise_sync: sql::RAISE_SYNC,
        restore_sync: sql::RESTORE_SYNC,
    })
}

#[wasm_bindgen]
pub fn limit_silence(silence_ms: u32) -> String {
    sql::limit_silence(silence_ms)
}

#[wasm_bindgen]
pub fn guard_joined(silence_ms: u32) -> String {
    sql::guard_joined(silence_ms)
}

#[wasm_bindgen]
pub fn rows_as_json(statement: &str) -> String {
    sql::rows_as_json(statement)
}

#[wasm_bindgen]
pub fn keeps_mark(mark: &str, status: u16) -> bool {
    policy_core::serving::store::Reply::keeps_mark(mark, status)
}

/// Whether a statement that commits by itself had no effect, given its error's code.
#[wasm_bindgen]
pub fn proves_rollback(code: &str) -> bool {
    use policy_core::protocol::postgres::{Phase, observe};
    observe(Some(code), Phase::Committing).signal().effect() == policy_core::AttemptEffect::Absent
}

#[wasm_bindgen]
pub fn spoils_connection(sqlstate: Option<String>) -> bool {
    policy_core::protocol::postgres::spoils_connection(sqlstate.as_deref())
}

#[wasm_bindgen]
pub fn max_transactions(pool_size: u32) -> u32 {
    policy_core::serving::store::max_transactions(pool_size)
}

#[wasm_bindgen]
pub fn qualify(sql: &str, served: Option<String>, calls: Option<String>) -> String {
    Namespaces { served, calls }.qualify(sql)
}

#[wasm_bindgen]
pub fn namespace_of(table: &str, served: Option<String>, calls: Option<String>) -> Option<String> {
    Namespaces { served, calls }.of(table).map(Into::into)
}

#[wasm_bindgen]
pub fn schemas() -> Result<JsValue, JsValue> {
    to_js(&[sql::OPERATIONS, sql::CALLS])
}

#[wasm_bindgen]
pub fn schema_sql() -> Vec<String> {
    sql::OPERATIONS.scripts().chain(sql::CALLS.scripts()).collect()
}

/// The error for a [`Failure`] that has no text of its own.
#[wasm_bindgen]
pub fn failure(described: JsValue) -> Result<JsValue, JsValue> {
    let described = serde_wasm_bindgen::Deserializer::from(described);
    Ok(error(serde::Deserialize::deserialize(described)?))
}

fn error(failure: Failure<'_>) -> JsValue {
    let code = match failure {
        Failure::Damaged(_) => "damaged",
        Failure::NewerSchema(..) => "newer_schema",
        _ => failure.problem().name(),
    };
    LedgerError::new(code, &failure.to_string()).into()
}

fn invalid(why: impl AsRef<str>) -> JsValue {
    error(Failure::Invalid(why.as_ref()))
}

fn damaged(why: impl ToString) -> JsValue {
    error(Failure::Damaged(&why.to_string()))
}

/// `null` is what the database drivers take for a missing value.
fn to_js(value: &impl Serialize) -> Result<JsValue, JsValue> {
    let serializer = serde_wasm_bindgen::Serializer::json_compatible();
    Ok(value.serialize(&serializer.serialize_bytes_as_arrays(false))?)
}

fn from_js<T: DeserializeOwned>(value: JsValue) -> Result<T, JsValue> {
    serde_wasm_bindgen::from_value(value).map_err(damaged)
}

fn time(micros: f64) -> Time {
    Time::from_micros(micros as u64)
}

/// A time too far off for a JavaScript number is as good as never.
fn micros(time: Time) -> u64 {
    time.elapsed().as_micros().min((1 << 53) - 1)
}

fn millis(span: Span) -> f64 {
    span.as_micros() as f64 / 1_000.0
}
