//! What a request implies, which redirects it may follow, and what its failure proves.

use crate::call::CallOptions;
use crate::{Destination, Observation, Policy, Signal};

/// As in the Fetch standard.
const MAX_REDIRECTS: usize = 20;

/// The destination to assume for a method. Sending a key does not prove that a server honours it.
#[inline]
pub(super) fn assumed_destination(method: &str) -> Destination {
    let is_any = |names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(method));
    if is_any(&["GET", "HEAD", "OPTIONS"]) {
        Destination::ReadOnly
    } else if is_any(&["PUT", "DELETE"]) {
        Destination::Idempotent
    } else {
        Destination::Opaque
    }
}

/// What a request implies about its call. One that its caller gave a key has an effect at the
/// declared destination, whatever its method says, unless its path is outside `key_paths`.
#[cfg_attr(not(target_arch = "wasm32"), inline(always))]
pub fn options_for(policy: &Policy, method: &str, path: &str, has_key: bool) -> CallOptions {
    let mut options = CallOptions::default();
    options.overrides_destination = policy.is_outside_key_paths(path);
    let declared = policy.destination().filter(|_| has_key && !options.overrides_destination);
    options.assumed_destination = declared.unwrap_or_else(|| assumed_destination(method));
    options
}

/// Whether a client follows a redirect, having followed `hops` of them in this attempt. A write
/// follows only one that asks for the same request elsewhere. Even that can follow a commit, so set
/// [`Reply::moved`](super::Reply::moved) on what comes next.
pub const fn follows_redirect(status: u16, hops: usize, is_read: bool) -> bool {
    (is_read || matches!(status, 307 | 308)) && hops < MAX_REDIRECTS
}

/// Classifies a request that got no response. A failure to connect proves that nothing was sent
/// only if it cannot have come from a later hop of a redirect.
pub fn observe_failure(failed_to_connect: bool, may_have_redirected: bool) -> Observation {
    let not_sent = failed_to_connect && !may_have_redirected;
    Observation::new(if not_sent { Signal::NotSent } else { Signal::ConnectionLost })
}
