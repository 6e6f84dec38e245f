//! How long to keep a record. A timeout is not a retention period.

use crate::Span;
use crate::support::names::named_enum;

/// The periods that bear on retention, each measured from the end of the operation. Start from
/// the default, in which only duplicate risk and the caller's absence are set, to 24 hours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize), serde(default, deny_unknown_fields))]
#[non_exhaustive]
pub struct Horizons {
    /// The longest that a caller may be away before it asks for the result.
    pub caller_offline: Span,
    /// The longest that an admitted request may wait to run.
    pub queue: Span,
    /// An attempt's budget, with cancellation and cleanup.
    pub execution: Span,
    /// How late a delayed reply can arrive.
    pub late_response: Span,
    /// The longest reconciliation window of any destination.
    pub uncertain_effect: Span,
    /// How long a repeat or redelivery can still arrive and do harm.
    pub duplicate_risk: Span,
    /// How long the original and a reversal can race.
    pub compensation: Span,
    /// How long audits and disputes need the evidence.
    pub audit: Span,
    /// The longest that sensitive detail may be kept.
    pub privacy_maximum: Option<Span>,
    /// Whether the key itself is sensitive, so that the privacy limit applies to it too.
    pub identity_is_sensitive: bool,
}

impl Default for Horizons {
    fn default() -> Self {
        Self {
            caller_offline: Span::from_hours(24),
            queue: Span::ZERO,
            execution: Span::ZERO,
            late_response: Span::ZERO,
            uncertain_effect: Span::ZERO,
            duplicate_risk: Span::from_hours(24),
            compensation: Span::ZERO,
            audit: Span::ZERO,
            privacy_maximum: None,
            identity_is_sensitive: false,
        }
    }
}

named_enum! {
    /// What is left of a record.
    pub enum RecordPhase {
        /// Everything. A repeat gets the result.
        Full = "full",
        /// The key, intent and outcome class. A repeat is recognised, and is not run.
        IdentityOnly = "identity_only",
        /// Nothing. A repeat would look new, so callers must not send one.
        Forgotten = "forgotten",
    }
}

/// The two schedules that follow from the horizons.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Retention {
    /// How long to keep results and other detail.
    pub detail: Span,
    /// How long to keep the minimal identity. Publish this as the callers' `key_retention`.
    pub identity: Span,
    /// How long a repeat can still do harm after privacy has forced the identity to be deleted.
    /// If there is such a gap, the promise to callers must be narrowed to `identity`.
    pub unprotected: Option<Span>,
    /// The longest that privacy allows an identity to be kept.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) identity_limit: Span,
    /// The same for results and other detail.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) detail_limit: Option<Span>,
}

impl Horizons {
    /// Derives the retention.
    ///
    /// ```
    /// use policy_core::Span;
    /// use policy_core::serving::Horizons;
    ///
    /// let mut horizons = Horizons::default();
    /// horizons.privacy_maximum = Some(Span::from_hours(1));
    /// assert_eq!(horizons.retention().detail, Span::from_hours(1));
    /// assert_eq!(horizons.retention().identity, Span::from_hours(24));
    ///
    /// horizons.identity_is_sensitive = true;
    /// assert_eq!(horizons.retention().unprotected, Some(Span::from_hours(23)));
    /// ```
    pub fn retention(&self) -> Retention {
        let privacy = self.privacy_maximum.unwrap_or(Span::MAX);
        let risk = self.repeat_window();
        let needed = risk.max(self.compensation).max(self.audit);
        let identity_limit = if self.identity_is_sensitive { privacy } else { Span::MAX };
        let identity = needed.min(identity_limit);
        Retention {
            detail: self.caller_offline.max(self.late_response).min(privacy),
            identity,
            unprotected: Some(risk - identity).filter(|gap| !gap.is_zero()),
            identity_limit,
            detail_limit: self.privacy_maximum,
        }
    }

    /// How long the same identity may still turn up.
    pub(crate) fn repeat_window(&self) -> Span {
        let in_transit = self.queue.max(self.execution).max(self.late_response);
        in_transit.max(self.caller_offline).max(self.uncertain_effect).max(self.duplicate_risk)
    }
}

impl Retention {
    /// The retention for a record with this intent.
    #[cfg(feature = "alloc")]
    pub(super) fn of(self, intent: &super::Intent) -> Self {
        /// Providers redeliver an event by themselves for days, and on request for a month.
        const EVENTS: Span = Span::from_hours(30 * 24);
        let floor = if *intent == super::Intent::EVENT { EVENTS } else { Span::ZERO };
        Self { identity: self.identity.max(floor), ..self }
    }

    /// What should be left of a record whose operation ended `age` ago. An operation that has not
    /// ended has no age, and is never swept.
    pub fn phase(&self, age: Span) -> RecordPhase {
        if age >= self.identity {
            RecordPhase::Forgotten
        } else if age >= self.detail {
            RecordPhase::IdentityOnly
        } else {
            RecordPhase::Full
        }
    }
}
