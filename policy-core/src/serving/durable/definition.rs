//! What an application declares about one kind of durable call.

use alloc::format;
use alloc::string::String;

use super::Rate;
use super::reference::References;
use crate::policy::Delivery;
use crate::serving::{Retention, Rules};
use crate::support::names::explained_enum;
use crate::{Contract, Destination, Policy, Span};

/// The tenant of an application that has only one.
pub const DEFAULT_TENANT: &str = "default";

/// Why a store cannot make wire keys.
pub const NO_DATABASE_ID: &str =
    "indoubt_database has no row; restore it from a backup, or insert any random text as its id";

/// As good as never, and still a time that JavaScript holds exactly.
pub(super) const NEVER: Span = Span::from_hours(100 * 365 * 24);

/// How long a durable call is pursued, and kept. Start from the default and set fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
#[non_exhaustive]
pub struct Limits {
    /// How long workers keep trying. The call then fails if nothing can have taken effect, and
    /// otherwise goes to review. Default 24 hours.
    pub give_up_after: Span,
    /// The cap on the wait between tries, which starts at [`Rules::poll_after`] and doubles.
    /// Default 5 minutes.
    pub longest_wait: Span,
    /// How many times a hook may fail before the call goes to review. Default 10.
    pub hook_tries: u32,
    /// How long after the ending the key is remembered, so that the same call is not made again. It
    /// is never less than for the ledger's other keys, or the destination's `key_retention`. By
    /// default it is a century.
    pub keep_for: Span,
    /// How long a call that the destination has accepted waits for its answer, before it goes to
    /// review. Default 7 days.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "is_a_week"))]
    pub answer_within: Span,
    /// How often it may be sent, by all processes together. By default there is no limit.
    #[cfg_attr(feature = "serde", serde(skip_serializing))]
    pub rate: Option<Rate>,
    /// How many of one worker's slots it may have. By default it shares them evenly.
    #[cfg_attr(feature = "serde", serde(skip_serializing))]
    pub concurrency: Option<u32>,
}

const WEEK: Span = Span::from_hours(7 * 24);

/// A release that reads only the first format knows no `answer_within`.
pub(super) fn is_a_week(span: &Span) -> bool {
    *span == WEEK
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            give_up_after: Span::from_hours(24),
            longest_wait: Span::from_secs(300),
            hook_tries: 10,
            keep_for: NEVER,
            answer_within: WEEK,
            rate: None,
            concurrency: None,
        }
    }
}

explained_enum! {
    /// Why no call could ever be sent under a definition.
    #[non_exhaustive]
    pub enum DefinitionError {
        LeaseTooShort = "lease_too_short" => "The ledger's lease is too short for the policy's min_attempt_time and cleanup_reserve.",
        NoTries = "no_tries" => "give_up_after, answer_within, hook_tries and concurrency must be more than zero.",
        BadPointer = "bad_pointer" => "A reference is a JSON pointer, which starts with a slash, as in /id.",
    }
}

impl core::error::Error for DefinitionError {}

/// One kind of durable call, as the running program defines it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Definition {
    /// Whether the destination can be asked whether a call committed.
    pub can_look: bool,
    /// Whether a hook is to run after each ending.
    pub has_hook: bool,
    pub(super) references: References,
    /// Whether a generation can get only one request past the destination's refusals.
    pub(super) sends_once: bool,
    /// How often a caller sends before it leaves the call to a worker.
    pub(super) max_attempts: u32,
    longest_try: Span,
    pub(super) contract: Contract,
    pub(super) delivery: Delivery,
    /// Whom the key is sent to, and where in the request. A key protects nothing anywhere else.
    pub(super) key_place: String,
    pub(super) rules: Rules,
    pub(super) retention: Retention,
    pub(super) limits: Limits,
}

impl Definition {
    /// A definition with no lookup and no hook. `rules` and `retention` are the ledger's.
    ///
    /// # Errors
    /// No call could ever be sent under it.
    pub fn new(
        policy: &Policy,
        rules: Rules,
        retention: Retention,
        limits: Limits,
    ) -> Result<Self, DefinitionError> {
        let timing = policy.timing_within(rules.lease);
        if timing.cleanup_reserve + timing.min_attempt_time >= rules.lease {
            return Err(DefinitionError::LeaseTooShort);
        }
        if limits.give_up_after.min(limits.answer_within).is_zero()
            || limits.hook_tries == 0
            || limits.concurrency == Some(0)
        {
            return Err(DefinitionError::NoTries);
        }
        let (api, header) = (policy.api().map(|api| api.name()), policy.key_header());
        let place = policy.key_field().map_or(header.to_ascii_lowercase(), Into::into);
        let contract = policy.contract(Destination::Opaque);
        let may_repeat = contract.destination().absorbs_repeats()
            || contract.settle_time().is_some()
            || policy.delivery() == Delivery::AtLeastOnce;
        Ok(Self {
            can_look: false,
            has_hook: false,
            references: References::OfProfile(policy.api()),
            sends_once: !may_repeat && !policy.has_unseen_resends(),
            max_attempts: policy.max_attempts(),
            longest_try: timing.deadline,
            contract,
            delivery: policy.delivery(),
            key_place: api.map_or(place.clone(), |api| format!("{api} {place}")),
            rules,
            retention,
            limits,
        })
    }

    /// The longest that a worker can spend on one send or lookup.
    pub const fn longest_try(&self) -> Span {
        self.longest_try
    }

    /// How long the key is remembered after the ending.
    pub(super) fn keeps_key_for(&self) -> Span {
        let is_keyed = self.contract.destination() == Destination::IdempotencyKey;
        let at_destination = if is_keyed { self.contract.key_retention() } else { Span::ZERO };
        let wanted = match self.limits.keep_for {
            NEVER => NEVER.min(self.retention.identity_limit),
            chosen => chosen,
        };
        self.retention.identity.max(at_destination).max(wanted)
    }

    /// The shorter retention and the longer settle time, of this contract and an `earlier` one for
    /// the same kind of destination.
    pub(super) fn cautious_contract(&self, earlier: Contract) -> Contract {
        let retention = earlier.key_retention().min(self.contract.key_retention());
        let contract = Contract::new(earlier.destination()).with_key_retention(retention);
        let settle_times = earlier.settle_time().zip(self.contract.settle_time());
        settle_times.map_or(contract, |(a, b)| contract.with_settle_time(a.max(b)))
    }
}
