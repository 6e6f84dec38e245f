//! Finds the reply rule that decides a response.

use super::{Content, Field, Reply, failure_body, has_body};
use crate::policy::Rule;
use crate::policy::Setting::{
    ReplyContains, ReplyEquals, ReplyField, ReplyHeader, ReplyNeedsPath, ReplyPath, ReplyRetry,
    ReplyRetryAfter, ReplyStreamed, ReplyWithout,
};
use crate::protocol::contains;
use crate::{AttemptEffect, Destination, Observation, Policy, RetryHint, Signal};

/// Judges a value that an SDK returned as if it were the JSON body of a 200. The SDK has already
/// dealt with the status and headers, so only the rules that test a field apply. `path` is that of
/// the SDK's request, if the driver saw it.
pub fn judge_result(policy: &Policy, path: Option<&str>, value: &impl Content) -> Observation {
    let reply = Reply { path, ..Reply::new("POST", 200) };
    let is_write = policy.destination() != Some(Destination::ReadOnly);
    first_match(policy, &reply, value, true).unwrap_or_else(|| {
        let says_no = is_write && failure_body::says_no(value, failure_body::Source::ReturnedValue);
        if says_no { failure_body::DOUBT } else { Signal::Success.into() }
    })
}

/// What the first rule to match says. A rule that needs a body that cannot be read gives "unknown",
/// because it might have matched.
pub(super) fn first_match(
    policy: &Policy,
    reply: &Reply<'_>,
    content: &impl Content,
    fields_only: bool,
) -> Option<Observation> {
    policy.has_reply_rules().then_some(())?;
    policy.reply_rules().zip(1..=u8::MAX).find_map(|(rule, number)| {
        let is_covered = rule.covers_status(reply.status)
            && rule.covers_method(reply.method)
            && match reply.path {
                Some(path) => rule.covers_path(path),
                None => rule.flag(ReplyNeedsPath) != Some(true),
            }
            && rule.flag(ReplyStreamed).is_none_or(|streamed| streamed == reply.streamed)
            && (!fields_only || rule.has(ReplyField));
        is_covered.then_some(())?;
        // A rule for some paths gives no verdict on a request whose path is not known.
        let is_a_guess = reply.path.is_none() && rule.has(ReplyPath);
        let passes = passes(rule, has_body(reply.method, reply.status), content);
        let observation = match (passes, rule.means().effect()) {
            (Some(false), _) => return None,
            (_, AttemptEffect::Committed) if is_a_guess => return None,
            (Some(true), AttemptEffect::Absent) if is_a_guess => failure_body::DOUBT,
            (Some(true), _) => Observation::new(rule.means()).with_hint(hint_of(rule)),
            (None, _) => Signal::Unrecognised.into(),
        };
        Some(observation.with_source(0, number))
    })
}

fn hint_of(rule: Rule<'_>) -> RetryHint {
    if rule.flag(ReplyRetry) == Some(false) {
        return RetryHint::Stop;
    }
    let wait = rule.value(ReplyRetryAfter).and_then(|wait| wait.parse().ok());
    wait.map_or(RetryHint::Absent, RetryHint::After)
}

/// `None` if that depends on a body that cannot be read.
fn passes(rule: Rule<'_>, has_body: bool, content: &impl Content) -> Option<bool> {
    let field = |pointer: &str| match content.field(pointer) {
        _ if !has_body => Some(Field::Missing),
        Field::Unreadable => None,
        field => Some(field),
    };
    let header = rule.value(ReplyHeader);
    let is_match = |text: &str| {
        let is_same = |wanted: &str| {
            wanted == text || (header.is_some() && wanted.eq_ignore_ascii_case(text.trim_ascii()))
        };
        rule.allows(ReplyEquals, &is_same) && rule.allows(ReplyContains, &|it| contains(text, it))
    };
    let passes_test = if let Some(name) = header {
        content.header(name).is_some_and(|value| is_match(value.as_ref()))
    } else if let Some(pointer) = rule.value(ReplyField) {
        match field(pointer)? {
            Field::Value(text) => is_match(text.as_ref()),
            Field::Null => rule.has(ReplyEquals) && is_match("null"),
            Field::Nested => !rule.has(ReplyEquals) && !rule.has(ReplyContains),
            Field::Missing | Field::Unreadable => false,
        }
    } else if let Some(first) = rule.value(ReplyContains) {
        has_body
            && (content.contains(first)?
                || rule.allows(ReplyContains, &|text| content.contains(text) == Some(true)))
    } else {
        true
    };
    match rule.value(ReplyWithout) {
        Some(pointer) if passes_test => Some(matches!(field(pointer)?, Field::Missing)),
        _ => Some(passes_test),
    }
}
