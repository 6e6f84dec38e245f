//! What HTTP proves, after RFC 9110, the Idempotency-Key draft, and what real gateways do.
//!
//! A reply proves "no effect" only if the policy vouches for it, or if no ordinary gateway or
//! framework sends it after a commit. Where real software disagrees with the RFC, the outcome is
//! unknown.

mod answers;
#[cfg(feature = "files")]
mod buffered;
mod content;
mod date;
mod failure_body;
mod hints;
mod matching;
mod replay;
mod reply;
mod request;
mod resends;
mod serving;
mod signals;

pub use answers::{Answer, Problem, Source};
#[cfg(feature = "files")]
pub use buffered::Buffered;
pub use content::{Content, Field, Head};
pub use matching::judge_result;
pub use replay::is_marked_as_replay;
pub(crate) use reply::has_body;
pub use reply::{IDEMPOTENT_RESULT, Reply};
use request::assumed_destination;
pub use request::{follows_redirect, observe_failure, options_for};
pub use resends::{MAX_WRITES_IN_DOUBT, Sighted, tells_writes_apart};
pub use serving::{is_stored_success, may_pass_on, served};
pub use signals::judge;
