//! The one rule for whether an effect may be sent again: now, after a lookup, or never.
//!
//! The advice, a call's next send, a worker's claim and dispatch, and the worst-case analysis all
//! ask this rule, so they cannot disagree.

use crate::Destination;
use crate::policy::Delivery;
use crate::support::names::named_enum;
use crate::suppression::Suppression;

named_enum! {
    /// Why a send is permitted.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum Ground {
        /// No earlier attempt can have applied the effect.
        #[default]
        NothingApplied = "nothing_applied",
        /// A lookup found nothing, and a late arrival could do no harm.
        SafeAbsence = "safe_absence",
        /// An earlier attempt may have applied it, and the destination deduplicates.
        RepeatHarmless = "repeat_harmless",
        /// It could be a duplicate, and the policy says `at_least_once`.
        AtLeastOnce = "at_least_once",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Resend {
    Send(Ground),
    /// Not now, but a lookup could change that.
    LookFirst(Suppression),
    Never(Suppression),
}

/// Who would send.
#[derive(Clone, Copy)]
pub(crate) enum Sender {
    /// The call that made the earlier attempts.
    Call(Delivery),
    /// A call that resumes a token. A token can be copied, so it is no authority to replace a write.
    Token { delivery: Delivery, knows_key_age: bool },
    /// A service's worker. It cannot know how long ago its predecessor's request really left, so
    /// the destination is asked once even if it has a key or a condition.
    Worker { delivery: Delivery, awaits_lookup: bool },
}

/// A proposal to send an effect, with what is known about the attempts before it.
#[derive(Clone, Copy)]
pub(crate) struct Repeat {
    pub(crate) sender: Sender,
    pub(crate) destination: Destination,
    /// An earlier attempt may have applied the effect, or still may.
    pub(crate) could_duplicate: bool,
    pub(crate) is_committed: bool,
    pub(crate) is_safely_absent: bool,
    /// The server's last word was that it is working on the effect.
    pub(crate) is_in_progress: bool,
    /// The destination may forget the key before this send has settled.
    pub(crate) key_may_lapse: bool,
    /// It would only get the same unhelpful answer.
    pub(crate) is_uninformative: bool,
    pub(crate) was_sent_elsewhere: bool,
}

impl Repeat {
    /// A repeat after an attempt that got no answer, with nothing else known.
    pub(crate) fn after_silence(sender: Sender, destination: Destination) -> Self {
        Self {
            sender,
            destination,
            could_duplicate: destination != Destination::ReadOnly,
            is_committed: false,
            is_safely_absent: false,
            is_in_progress: false,
            key_may_lapse: false,
            is_uninformative: false,
            was_sent_elsewhere: false,
        }
    }

    #[cfg_attr(not(target_arch = "wasm32"), inline(always))]
    pub(crate) fn ruling(&self) -> Resend {
        use Suppression::*;
        let destination = self.destination;
        let objection = match self.sender {
            _ if !self.could_duplicate => return Resend::Send(Ground::NothingApplied),
            Sender::Call(Delivery::AtMostOnce)
            | Sender::Token { delivery: Delivery::AtMostOnce, .. }
            | Sender::Worker { delivery: Delivery::AtMostOnce, .. } => AtMostOnce,
            // Only under a key is a repeat a way to ask about the work.
            _ if self.is_in_progress && destination != Destination::IdempotencyKey => InProgress,
            _ if self.was_sent_elsewhere => ResumedLookOnly,
            Sender::Token { .. } if !destination.absorbs_repeats() => ResumedLookOnly,
            Sender::Token { knows_key_age: false, .. } => ClockWentBack,
            _ if self.key_may_lapse => KeyExpired,
            _ if self.is_safely_absent => return Resend::Send(Ground::SafeAbsence),
            _ if !destination.absorbs_repeats() => UnsafeToRepeat,
            _ if self.is_uninformative => PermanentFailure,
            Sender::Worker { awaits_lookup: true, .. } if destination.guards_identity() => {
                UnsafeToRepeat
            }
            _ => return Resend::Send(Ground::RepeatHarmless),
        };
        match (self.sender, objection) {
            // Opting in to duplicates covers the sender's own doubt, never a known commit.
            (
                Sender::Call(Delivery::AtLeastOnce)
                | Sender::Worker { delivery: Delivery::AtLeastOnce, .. },
                UnsafeToRepeat | KeyExpired,
            ) if !self.is_committed => Resend::Send(Ground::AtLeastOnce),
            _ if destination.can_prove_absence() && !self.key_may_lapse => {
                Resend::LookFirst(objection)
            }
            _ => Resend::Never(objection),
        }
    }
}

impl Resend {
    pub(crate) fn permits(self) -> bool {
        self.permission().is_ok()
    }

    pub(crate) fn permission(self) -> Result<Ground, Suppression> {
        match self {
            Self::Send(ground) => Ok(ground),
            Self::LookFirst(objection) | Self::Never(objection) => Err(objection),
        }
    }
}
