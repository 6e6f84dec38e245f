//! The common ways in which a JSON body says "no" under a 2xx status.

use super::{Content, Field, Reply};
use crate::protocol::contains;
use crate::support::decimal;
use crate::{Observation, RetryHint, Signal};

/// A body that says no may follow an effect, and a retry would only get the same answer.
pub(super) const DOUBT: Observation =
    Observation::new(Signal::Unrecognised).with_hint(RetryHint::Stop);

/// A streamed JSON reply that is declared to be this small is read whole, in case it says no.
const SMALL_BODY_BYTES: u64 = 64 * 1024;

/// Fields that describe an error, and so do not show that anything was made.
const ABOUT_THE_ERROR: [&str; 11] = [
    "/error",
    "/errors",
    "/message",
    "/code",
    "/details",
    "/error_code",
    "/error_description",
    "/request_id",
    "/requestId",
    "/extensions",
    "/jsonrpc",
];

/// Where some JSON came from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    ResponseBody,
    /// It may be a database's row, in which `status` and `error` are ordinary columns.
    ReturnedValue,
}

/// What the body of a write's 2xx says against its status, if anything.
pub(super) fn objection(reply: &Reply<'_>, content: &impl Content) -> Option<Observation> {
    if reply.streamed {
        // A driver reads the body of any reply that its head does not prove a success.
        return (!reply.head_only && is_small_json(content)).then_some(Signal::Unrecognised.into());
    }
    (may_say_no(content) && says_no(content, Source::ResponseBody)).then_some(DOUBT)
}

/// Most bodies have none of these names, and need not be parsed.
#[inline]
pub(super) fn may_say_no(content: &impl Content) -> bool {
    ["\"ok\"", "\"success\"", "\"error"].iter().any(|name| content.contains(name) == Some(true))
}

fn is_small_json(content: &impl Content) -> bool {
    let length = content.header("content-length");
    let length = length.and_then(|length| decimal::whole(length.as_ref().as_bytes()));
    length.is_some_and(|length| length <= SMALL_BODY_BYTES)
        && content.header("content-type").is_some_and(|kind| contains(kind.as_ref(), "json"))
}

/// Whether the top level has `ok: false` or `success: false`, or nothing but an error.
pub(super) fn says_no(content: &impl Content, source: Source) -> bool {
    let is_any = |pointer: &str, values: &[&str]| matches!(content.field(pointer), Field::Value(text) if values.contains(&text.as_ref()));
    let has = |pointer: &str| matches!(content.field(pointer), Field::Value(_) | Field::Nested);
    let is_error =
        |pointer: &str| has(pointer) && !is_any(pointer, &["", "false", "0", "[]", "{}"]);
    let fields_about_the_error = || {
        let status = (source == Source::ResponseBody).then_some("/status");
        // Outside JSON-RPC, an ID names what was made.
        let id = has("/jsonrpc").then_some("/id");
        ABOUT_THE_ERROR.into_iter().chain(status).chain(id).filter(|it| has(it)).count()
    };
    is_any("/ok", &["false"])
        || is_any("/success", &["false"])
        || ((is_error("/error") || is_error("/errors"))
            && fields_about_the_error() == content.field_count())
}
