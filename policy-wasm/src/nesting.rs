//! The rules for SQL that a user runs on `tx`. `indoubt/ledger` and `indoubt/pg` both have them.

use policy_core::protocol::nesting::{self, Dialect, Misuse, Nesting};
use serde::Serialize;
use wasm_bindgen::prelude::*;

#[derive(Serialize)]
struct Rewritten {
    /// Left out while it is as it began, which is quicker to pass back.
    nesting: Option<Nesting>,
    sql: Option<String>,
    refusal: Option<&'static str>,
}

#[wasm_bindgen]
pub fn rewrite_sql(
    nesting: JsValue,
    sql: &str,
    is_sqlite: bool,
    is_busy: bool,
) -> Result<JsValue, JsValue> {
    let mut nesting = read(nesting)?;
    let rewritten = nesting.rewrite(sql, dialect(is_sqlite), is_busy);
    let refusal = rewritten.as_ref().err().map(|misuse| misuse.sentence());
    let sql = rewritten.unwrap_or_default();
    let nesting = (nesting != Nesting::default()).then_some(nesting);
    Ok(serde_wasm_bindgen::to_value(&Rewritten { nesting, sql, refusal })?)
}

#[wasm_bindgen]
pub fn leading_control(sql: &str, is_sqlite: bool) -> Option<String> {
    nesting::leading_control(sql, dialect(is_sqlite)).map(Into::into)
}

#[wasm_bindgen]
pub fn abandon_nesting(nesting: JsValue) -> Result<JsValue, JsValue> {
    let mut nesting = read(nesting)?;
    nesting.abandon();
    Ok(serde_wasm_bindgen::to_value(&nesting)?)
}

#[wasm_bindgen]
pub fn commit_refusal(nesting: JsValue) -> Result<Option<String>, JsValue> {
    Ok(read(nesting)?.check_commit().err().map(Misuse::sentence).map(Into::into))
}

const fn dialect(is_sqlite: bool) -> Dialect {
    if is_sqlite { Dialect::Sqlite } else { Dialect::Postgres }
}

/// `undefined` is a transaction in which nothing has run.
fn read(nesting: JsValue) -> Result<Nesting, JsValue> {
    Ok(serde_wasm_bindgen::from_value::<Option<Nesting>>(nesting)?.unwrap_or_default())
}
