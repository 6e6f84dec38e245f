//! What a client makes of an HTTP reply, for the simulators and the playground to share.

use policy_core::call::CallOptions;
use policy_core::protocol::http::{Buffered, Reply, judge};
use policy_core::{Destination, Observation, Policy, Span};

/// [`judge`], for a reply that is in memory. It is large and generic, so the wasm has only this copy.
#[inline(never)]
pub fn read_reply(
    policy: &Policy,
    reply: &Reply<'_>,
    headers: &[(&str, &str)],
    body: Option<&str>,
    unix_ms: u64,
) -> Observation {
    let header = |name: &str| Some(headers.iter().find(|it| it.0.eq_ignore_ascii_case(name))?.1);
    judge(policy, reply, &Buffered::new(header, body.map(str::as_bytes), || unix_ms))
}

/// A simulated server's error reply, as a client under `policy` reads it. It answers a POST, and its
/// body is `{}`. `wait` is its `Retry-After`.
pub(crate) fn error_reply(
    policy: &Policy,
    options: &CallOptions,
    status: u16,
    wait: Option<Span>,
) -> Observation {
    let wait = wait.map(|wait| wait.as_millis_f64().to_string());
    let header = wait.as_deref().map(|wait| ("retry-after-ms", wait));
    let mut reply = Reply::new("POST", status);
    reply.assumed_destination = Some(options.assumed_destination);
    read_reply(policy, &reply, header.as_slice(), Some("{}"), 0)
}

/// What the worst case of a policy with no destination leaves out.
pub fn unknown_destination(policy: &Policy) -> &'static str {
    let repeats = |assumed| policy.worst_outcome(assumed).is_some_and(|it| it.attempts > 1);
    match [Destination::Idempotent, Destination::Opaque].map(repeats) {
        [_, true] => "This holds for a POST too, which can then take effect more than once.",
        [true, _] => {
            "This is for a request that is safe to repeat. A POST that times out is not sent again."
        }
        _ => "This holds for any request, even one that is safe to repeat.",
    }
}
