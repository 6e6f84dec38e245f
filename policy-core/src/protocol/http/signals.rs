//! From a response to a signal: the policy's rules first, and then what its status proves anywhere.

use super::matching::first_match;
use super::resends::nginx_may_have_resent;
use super::{Content, Field, IDEMPOTENT_RESULT, Reply, assumed_destination, failure_body};
use crate::protocol::{contains, grpc};
use crate::{AttemptEffect, Destination, Observation, Policy, Response, RetryHint, Signal};

/// Classifies a response, asking `content` for whichever headers and fields matter. The
/// observation notes the status, and the reply rule if one decided.
#[cfg_attr(not(target_arch = "wasm32"), inline(always))]
pub fn judge(policy: &Policy, reply: &Reply<'_>, content: &impl Content) -> Observation {
    let seen = match is_plain_success(policy, reply, content) {
        true => Signal::Success.into(),
        false => classify(policy, reply, content),
    };
    Observation { status: reply.status, ..seen }
}

/// Recognises most replies at a fraction of the cost. It is true only where [`classify`] would
/// find a success and nothing more.
#[cfg_attr(not(target_arch = "wasm32"), inline(always))]
fn is_plain_success(policy: &Policy, reply: &Reply<'_>, content: &impl Content) -> bool {
    matches!(reply.status, 200 | 201 | 204)
        && !(policy.has_reply_rules() || reply.redirected || reply.moved)
        && !(reply.body_lost || reply.body_too_large || reply.streamed)
        && !is_grpc(reply, content)
        && (destination_of(policy, reply) == Destination::ReadOnly
            || !failure_body::may_say_no(content))
}

#[inline(never)]
fn classify(policy: &Policy, reply: &Reply<'_>, content: &impl Content) -> Observation {
    let reply = &reply.with_headers(|name| content.header(name), content.unix_ms());
    let destination = destination_of(policy, reply);
    let is_write = destination != Destination::ReadOnly;
    let mut seen = if reply.redirected && is_write && !is_declared_success(policy, reply) {
        Signal::Redirected.into()
    } else if reply.needs_body && reply.lacks_body() {
        Signal::Unrecognised.into()
    } else if let Some(ruled) = first_match(policy, reply, content, false) {
        ruled
    } else if is_grpc(reply, content) {
        grpc::observe_over_http(content, reply.streamed)
    } else {
        let signal = by_status(policy, destination, reply, content);
        let objection = (signal == Signal::Success && is_write).then(|| objection(reply, content));
        objection.flatten().unwrap_or(signal.into())
    };
    let is_keyed = destination == Destination::IdempotencyKey;
    let is_moved_write = reply.moved && is_write;
    seen.signal = match (seen.signal, reply.should_retry) {
        // A login page answers 200 to whatever is sent on to it.
        (Signal::Success, _)
            if is_moved_write && reply.status == 200 && media_type_has(content, "text/html") =>
        {
            Signal::Redirected
        }
        (signal, _) if is_moved_write && signal.effect() == AttemptEffect::Absent => {
            Signal::Redirected
        }
        (Signal::Success, _) if reply.body_too_large => Signal::ResultUnavailable,
        (Signal::Success, _) if reply.body_lost => Signal::BodyLost,
        (Signal::Rejected | Signal::Invalid | Signal::Denied, _) if is_keyed && reply.replayed => {
            Signal::ReplayedRejection
        }
        (Signal::Rejected | Signal::Invalid | Signal::Denied, Some(true)) => Signal::Refused,
        (Signal::ServerError, None | Some(false)) if is_keyed && reply.replayed => {
            Signal::ReplayedError
        }
        (signal, _) => signal,
    };
    let is_refusal = seen.signal.effect() == AttemptEffect::Absent;
    seen.with_hint(hint(reply, seen))
        .resent_if(is_write && is_refusal && nginx_may_have_resent(policy, reply, content))
}

#[inline]
fn is_grpc(reply: &Reply<'_>, content: &impl Content) -> bool {
    reply.status == 200 && media_type_has(content, "application/grpc")
}

#[inline]
fn media_type_has(content: &impl Content, part: &str) -> bool {
    content.header("content-type").is_some_and(|it| contains(it.as_ref(), part))
}

#[inline]
fn destination_of(policy: &Policy, reply: &Reply<'_>) -> Destination {
    let assumed = reply.assumed_destination.unwrap_or_else(|| assumed_destination(reply.method));
    let is_unkeyed = reply.path.is_some_and(|path| policy.is_outside_key_paths(path));
    if is_unkeyed { assumed } else { policy.contract(assumed).destination() }
}

/// A server that says that it committed is believed over its body.
fn objection(reply: &Reply<'_>, content: &impl Content) -> Option<Observation> {
    failure_body::objection(reply, content)
        .filter(|_| content.header(IDEMPOTENT_RESULT).is_none_or(|it| it.as_ref() != "committed"))
}

/// A redirect that could not be inspected may be one that the policy lists as a success.
fn is_declared_success(policy: &Policy, reply: &Reply<'_>) -> bool {
    (200..300).contains(&reply.status) && policy.success_statuses().any(|status| status >= 300)
}

/// The server's own word on when to come back, or else the rule's.
fn hint(reply: &Reply<'_>, seen: Observation) -> RetryHint {
    let is_answer = seen.signal == Signal::Accepted && (reply.replayed || reply.hands_on_accepted);
    let is_final = Observation::new(seen.signal).response() == Response::DoNotRetry;
    match (reply.hint, reply.quota_reset) {
        _ if seen.signal == Signal::Success => RetryHint::Absent,
        _ if is_answer || (reply.should_retry == Some(false) && reply.status >= 400) => {
            RetryHint::Stop
        }
        _ if seen.hint == RetryHint::Stop => RetryHint::Stop,
        (RetryHint::Absent, Some(reset)) if !is_final => RetryHint::After(reset),
        (RetryHint::Absent, _) => seen.hint,
        (hint, _) => hint,
    }
}

fn by_status(
    policy: &Policy,
    destination: Destination,
    reply: &Reply<'_>,
    content: &impl Content,
) -> Signal {
    let (status, is_read) = (reply.status, destination == Destination::ReadOnly);
    let is_keyed = destination == Destination::IdempotencyKey;
    let is_stored = is_keyed && reply.replayed;
    let is_listed = policy.success_statuses().any(|listed| listed == status);
    let invites_retry =
        reply.hint.delay().is_some() || (status == 403 && reply.quota_reset.is_some());
    let signal = match status {
        500..600 if reply.result_gone && !is_read => Signal::ResultUnavailable,
        200..400 if is_read || is_listed || reply.redirected || reply.took_effect == Some(true) => {
            Signal::Success
        }
        202 => Signal::Accepted,
        // Multi-Status says in its body which parts were done.
        207 => Signal::Unrecognised,
        200..300 => Signal::Success,
        // Frameworks redirect after a save, and some use 307 for that.
        300..400 => Signal::Redirected,
        _ if policy.is_refusal_status(status) => Signal::Refused,
        409 if is_keyed && !is_stored && reply.should_retry != Some(false) => Signal::InProgress,
        409 if destination == Destination::ConditionalWrite => Signal::PreconditionFailed,
        412 => Signal::PreconditionFailed,
        404 | 410 if reply.method.eq_ignore_ascii_case("DELETE") => Signal::AlreadyGone,
        422 if is_keyed && !is_stored && says_key_reused(content) => Signal::IdentityConflict,
        // Validation often comes before the key is looked up. A 402 comes from trying the payment.
        400 | 409 | 422 | 423 if is_keyed && reply.took_effect != Some(false) => Signal::Invalid,
        400 | 402 | 409 | 422 | 423 => Signal::Rejected,
        // A proxy or a router can send any of these without the key having been looked at.
        401 | 403..=405 | 407 | 410 | 411 | 413..=417 | 426 | 428 | 431 | 451 => Signal::Denied,
        // A timeout layer sends 408 while the handler runs on. Rails and Spring send 406 when they
        // cannot format what it returned. Gateways give the unregistered codes meanings of their own.
        400..600 => Signal::ServerError,
        _ => Signal::Unrecognised,
    };
    match signal {
        Signal::ServerError if reply.took_effect == Some(false) && is_stored => Signal::Rejected,
        Signal::ServerError if reply.took_effect == Some(false) => Signal::Refused,
        _ if is_stored && status >= 400 && signal.effect() == AttemptEffect::Absent => {
            Signal::ReplayedRejection
        }
        Signal::Rejected | Signal::Invalid | Signal::Denied if invites_retry => Signal::Refused,
        _ => signal,
    }
}

/// The ledger's problem document for a key that names another request.
fn says_key_reused(content: &impl Content) -> bool {
    matches!(content.field("/code"), Field::Value(code) if code.as_ref() == "key_reused")
}
