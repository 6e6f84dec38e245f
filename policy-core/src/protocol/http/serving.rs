//! What a handler's own status means to the service that ran it.

use crate::Signal;
use crate::evidence::{EffectState, RetryAdvice, Status};

/// What a handler's own status asks of the operation that it ran: [`Signal::Success`] to commit,
/// [`Signal::Rejected`] to end it for good, or [`Signal::RolledBack`] to leave room for a retry.
///
/// ```
/// use policy_core::Signal::{Rejected, RolledBack, Success};
/// use policy_core::protocol::http::served;
///
/// assert_eq!([201, 303, 400, 409].map(served), [Success, Success, Rejected, Rejected]);
/// assert_eq!([307, 401, 429, 500].map(served), [RolledBack; 4]);
/// ```
pub fn served(status: u16) -> Signal {
    match status {
        307 | 308 => Signal::RolledBack,
        200..400 => Signal::Success,
        // These are about the caller's credentials, the route or the moment, which can all change.
        401 | 403..=408 | 410 | 411 | 413..=417 | 421 | 425 | 426 | 428 | 429 | 431 | 451 => {
            Signal::RolledBack
        }
        400..499 => Signal::Rejected,
        _ => Signal::RolledBack,
    }
}

/// Whether a handler's status may be passed on though its operation has not ended. A 5xx claims
/// nothing. A refusal such as 429 claims that nothing was applied, so that must be true.
pub fn may_pass_on<Id>(status: u16, operation: &Status<Id>) -> bool {
    let is_untouched = operation.effects.iter().all(|effect| {
        matches!(effect.state, EffectState::NotStarted | EffectState::Absent)
            && effect.may_still_land == 0
    });
    served(status) == Signal::RolledBack
        && ((500..600).contains(&status) || is_untouched)
        && operation.retry_advice != RetryAdvice::ManualReview
}

/// Whether a response from a service's result route is the operation's own stored success, and not
/// the route's error.
pub fn is_stored_success(status: u16) -> bool {
    served(status) == Signal::Success
}
