//! The few things that the ledger asks of sqlx, so that its bounds are written once.

use policy_core::Time;
use sqlx::{ColumnIndex, Database, Decode, Encode, Executor, IntoArguments, Row, SqlSafeStr, Type};

use crate::BoxFuture;

#[derive(Clone, Copy)]
pub enum Value<'a> {
    Number(Option<i64>),
    Text(Option<&'a str>),
    Bytes(Option<&'a [u8]>),
}

impl<'a> Value<'a> {
    pub fn text(text: &'a str) -> Self {
        Self::Text(Some(text))
    }

    pub fn number(number: impl Into<i64>) -> Self {
        Self::Number(Some(number.into()))
    }

    pub fn time(time: impl Into<Option<Time>>) -> Self {
        let micros = |time: Time| time.elapsed().as_micros().try_into().unwrap_or(i64::MAX);
        Self::Number(time.into().map(micros))
    }
}

type Done<'a, T> = BoxFuture<'a, sqlx::Result<T>>;

pub trait Driver: Database {
    fn fetch<'a>(
        on: &'a mut Self::Connection,
        sql: impl SqlSafeStr,
        values: &[Value<'_>],
    ) -> Done<'a, Vec<Self::Row>>;
    fn script<'a>(on: &'a mut Self::Connection, sql: impl SqlSafeStr) -> Done<'a, ()>;
    /// Runs a script, and says whether any of its statements gave a row.
    fn gives_rows<'a>(on: &'a mut Self::Connection, sql: &'static str) -> Done<'a, bool>;
    fn number(row: &Self::Row, column: usize) -> sqlx::Result<Option<i64>>;
    fn text(row: &Self::Row, column: usize) -> sqlx::Result<Option<String>>;
    fn bytes(row: &Self::Row, column: usize) -> sqlx::Result<Option<Vec<u8>>>;

    fn time(row: &Self::Row, column: usize) -> sqlx::Result<Option<Time>> {
        Ok(Self::number(row, column)?.map(|micros| Time::from_micros(micros.max(0) as u64)))
    }
}

impl<DB: Database> Driver for DB
where
    for<'c> &'c mut DB::Connection: Executor<'c, Database = DB>,
    DB::Arguments: IntoArguments<DB>,
    usize: ColumnIndex<DB::Row>,
    i64: Type<DB> + for<'r> Decode<'r, DB>,
    String: Type<DB> + for<'r> Decode<'r, DB>,
    Vec<u8>: Type<DB> + for<'r> Decode<'r, DB>,
    str: Type<DB>,
    [u8]: Type<DB>,
    Option<i64>: for<'q> Encode<'q, DB>,
    for<'q> Option<&'q str>: Encode<'q, DB>,
    for<'q> Option<&'q [u8]>: Encode<'q, DB>,
{
    fn fetch<'a>(
        on: &'a mut DB::Connection,
        sql: impl SqlSafeStr,
        values: &[Value<'_>],
    ) -> Done<'a, Vec<DB::Row>> {
        let query = values.iter().fold(sqlx::query(sql), |query, value| match *value {
            Value::Number(number) => query.bind(number),
            Value::Text(text) => query.bind(text),
            Value::Bytes(bytes) => query.bind(bytes),
        });
        on.fetch_all(query)
    }

    fn script<'a>(on: &'a mut DB::Connection, sql: impl SqlSafeStr) -> Done<'a, ()> {
        let running = on.execute(sql.into_sql_str());
        Box::pin(async { running.await.map(drop) })
    }

    fn gives_rows<'a>(on: &'a mut DB::Connection, sql: &'static str) -> Done<'a, bool> {
        let running = on.fetch_all(sql);
        Box::pin(async { Ok(!running.await?.is_empty()) })
    }

    fn number(row: &DB::Row, column: usize) -> sqlx::Result<Option<i64>> {
        row.try_get(column)
    }

    fn text(row: &DB::Row, column: usize) -> sqlx::Result<Option<String>> {
        row.try_get(column)
    }

    fn bytes(row: &DB::Row, column: usize) -> sqlx::Result<Option<Vec<u8>>> {
        row.try_get(column)
    }
}
