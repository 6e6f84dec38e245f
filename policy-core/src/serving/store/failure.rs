//! Why a ledger did not do what was asked, in the words that both languages use.

use core::fmt;

use crate::protocol::KeyError;
use crate::protocol::http::Problem;

/// Why a ledger did not do what was asked. It displays as a sentence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Failure<'a> {
    /// The key is bound to another intent.
    Conflict,
    /// Another transaction held the key, or the whole database, for the whole wait.
    Busy,
    /// It was this key's own transaction that held it.
    DuplicateRunning,
    /// The caller had already stopped waiting.
    Expired,
    /// No record is visible.
    NotFound,
    /// A status route was not told which of a key's operations is meant.
    Ambiguous,
    /// An argument is unusable, for this reason.
    Invalid(&'a str),
    /// The request lacks this header.
    KeyRequired(&'a str),
    /// The request's key is malformed.
    #[serde(skip)]
    KeyInvalid(KeyError),
    /// A webhook's own check of its sender refused the request.
    Unverified,
    /// The request's body did not all arrive.
    RequestIncomplete,
    /// The request's body is over this many bytes.
    RequestTooLarge(usize),
    /// A result is over this many bytes.
    ResultTooLarge(usize),
    /// A durable call's payload is over this many bytes.
    PayloadTooLarge(usize),
    /// The handler gave no whole response, for this reason.
    HandlerFailed(&'a str),
    /// The service is set up wrongly, in this way.
    Misconfigured(&'a str),
    /// What was passed as a transaction is not in one.
    NoTransaction,
    /// The handler ran, and its ending could not be stored.
    Unrecorded,
    /// The database failed. Its own words are for the operator, since they may name its address.
    Unavailable,
    /// The tables are missing or out of date, and the role may not create or use them.
    CannotMigrate,
    /// A stored record cannot be read, for this reason.
    Damaged(&'a str),
    /// The database's schema has the first version, and this program knows up to the second.
    NewerSchema(i64, i64),
}

impl Failure<'_> {
    /// What a request that met it is told.
    pub const fn problem(self) -> Problem {
        match self {
            Self::Conflict => Problem::KeyReused,
            Self::Busy => Problem::LedgerBusy,
            Self::DuplicateRunning => Problem::InProgress,
            Self::Expired => Problem::NoTimeLeft,
            Self::NotFound => Problem::NotFound,
            Self::Ambiguous | Self::Invalid(_) | Self::Unverified => Problem::Invalid,
            Self::KeyRequired(_) => Problem::KeyRequired,
            Self::KeyInvalid(_) => Problem::KeyInvalid,
            Self::RequestIncomplete => Problem::RequestIncomplete,
            Self::RequestTooLarge(_) | Self::PayloadTooLarge(_) => Problem::RequestTooLarge,
            Self::ResultTooLarge(_) => Problem::ResponseTooLarge,
            Self::HandlerFailed(_) => Problem::HandlerFailed,
            Self::Misconfigured(_) | Self::NoTransaction | Self::CannotMigrate => {
                Problem::Misconfigured
            }
            Self::Unrecorded => Problem::Unsettled,
            Self::Unavailable | Self::Damaged(_) | Self::NewerSchema(..) => {
                Problem::LedgerUnavailable
            }
        }
    }
}

impl fmt::Display for Failure<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match *self {
            Self::Conflict => "this key was already used for a different request",
            Self::Busy => "another transaction held this key, or the whole database, for too long",
            Self::DuplicateRunning => "a request with this key may still be running",
            Self::Expired => "the caller had no time left",
            Self::NotFound => "no such operation is on record",
            Self::Ambiguous => {
                "this key names several operations; add ?operation= with a method and path"
            }
            Self::Invalid(why) | Self::HandlerFailed(why) | Self::Misconfigured(why) => why,
            Self::KeyInvalid(error) => error.sentence(),
            Self::Unverified => "the webhook could not be verified",
            Self::RequestIncomplete => "the request's body was cut short",
            Self::NoTransaction => {
                "no transaction is open on this connection, so nothing could roll the write back"
            }
            Self::CannotMigrate => {
                "the ledger cannot set up its tables; have their owner run the scripts of schemaSql() \
                 or schema_sql() in the ledger's schema, which by default is indoubt, and grant this \
                 role USAGE on that schema, and SELECT, INSERT, UPDATE and DELETE on all its tables"
            }
            Self::Unrecorded => "The ledger could not record how the request ended.",
            Self::Unavailable => {
                "The ledger could not confirm this request. Send it again with the same key."
            }
            Self::KeyRequired(name) => return write!(f, "this request needs the {name} header"),
            Self::RequestTooLarge(limit) => {
                return write!(f, "the request's body is over the limit of {limit} bytes");
            }
            Self::ResultTooLarge(limit) => {
                return write!(f, "the result is over the limit of {limit} bytes");
            }
            Self::PayloadTooLarge(limit) => {
                let advice = "store it elsewhere, and pass a reference";
                return write!(f, "the payload is over the limit of {limit} bytes; {advice}");
            }
            Self::Damaged(why) => return write!(f, "a ledger record is damaged: {why}"),
            Self::NewerSchema(found, known) => {
                return write!(
                    f,
                    "the ledger's schema is version {found}, and this program knows only up to \
                     {known}; upgrade it"
                );
            }
        })
    }
}
