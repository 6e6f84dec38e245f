//! What ureq's errors prove.

use http::{HeaderMap, StatusCode};
use policy_core::protocol::http::observe_failure;
use policy_core::{Observation, Policy, Signal};
use ureq::{Error, Timeout};

use super::was_unprocessed;
use crate::Classify;

/// An agent follows redirects by default, so a refused connection or a 404 may have come after a
/// commit. `policy_blocking::ureq::send` follows none for a write, and can therefore prove more.
impl Classify for Error {
    fn classify(&self) -> Observation {
        self.classify_under(&Policy::default())
    }

    fn classify_under(&self, policy: &Policy) -> Observation {
        observe_ureq(policy, self, true)
    }
}

#[doc(hidden)]
pub fn observe_ureq(policy: &Policy, error: &Error, may_have_redirected: bool) -> Observation {
    let is_unsent = match error {
        Error::StatusCode(status) if let Ok(status) = StatusCode::from_u16(*status) => {
            return crate::http::observe_head(policy, status, &HeaderMap::new());
        }
        Error::BadUri(_) | Error::TlsRequired if !may_have_redirected => {
            return Signal::Denied.into();
        }
        Error::HostNotFound | Error::ConnectionFailed => true,
        Error::Timeout(Timeout::Resolve | Timeout::Connect) => true,
        Error::Timeout(_) => return Signal::TimedOut.into(),
        Error::Io(error) => was_unprocessed(error),
        _ => false,
    };
    observe_failure(is_unsent, may_have_redirected)
}
