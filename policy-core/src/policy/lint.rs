//! Checks on settings that are each fine alone and wrong together.

use core::fmt;

use super::{Delivery, Policy, Setting, Timing};
use crate::support::names::{explained_enum, named_enum};
use crate::{Destination, Jitter, Span};

/// Below this, the number was probably meant as seconds.
const SHORTEST_SETTLE_TIME: Span = Span::from_millis(100);

named_enum! {
    /// How much a finding matters.
    pub enum Severity {
        /// The policy works, at a cost that its author may not intend.
        Warning = "warning",
        /// The policy cannot do what it says.
        Error = "error",
    }
}

explained_enum! {
    /// A kind of finding. Its name is a stable code.
    #[non_exhaustive]
    pub enum LintCode {
        NoRoomForAttempt = "no_room_for_attempt" => "The cleanup reserve leaves no room for an attempt.",
        UnsafeHedge = "unsafe_hedge" => "A hedge is a deliberate repeat, and here a repeat is not allowed or not harmless.",
        EffectivelyOnceUnsupported = "effectively_once_unsupported" => "This destination cannot give effectively-once delivery.",
        KeyRetentionTooShort = "key_retention_too_short" => "The destination may forget a key while repeats can still arrive.",
        AttemptsNeverFit = "attempts_never_fit" => "Some attempts can never start, even if every one before fails at once.",
        NoJitter = "no_jitter" => "Callers that fail together will retry together.",
        NoRetryBudget = "no_retry_budget" => "In an outage, every caller will multiply its load.",
        StackedRetries = "stacked_retries" => "More than one layer retries, and their attempts multiply.",
        AtMostOnceInBrowser = "at_most_once_in_browser" => "A browser can resend a request by itself, so one send is not one delivery.",
        DuplicatesAccepted = "duplicates_accepted" => "This destination does not deduplicate, so a repeat can apply the effect twice.",
        HedgeNeverFires = "hedge_never_fires" => "No hedge can ever start.",
        DoubtfulRefusal = "doubtful_refusal" => "A 408, 500, 502 or 504 can follow a commit, so calling one a refusal repeats writes blindly.",
        AttemptTimeoutIgnored = "attempt_timeout_ignored" => "The attempt timeout is over the deadline or under min_attempt_time, so it never applies.",
        BackoffNeverGrows = "backoff_never_grows" => "The first delay is already over the bound on every delay.",
        PrivacyCutsRetention = "privacy_cuts_retention" => "The privacy limit deletes keys while a repeat can still do harm.",
        LayerRepeatsBlindly = "layer_repeats_blindly" => "Another layer retries, and this destination applies every copy.",
        SettleTimeTooShort = "settle_time_too_short" => "Requests often arrive later than this, so a lookup that finds nothing would be trusted too early.",
        KeyRetentionAssumed = "key_retention_assumed" => "No key_retention is set, so five minutes is assumed. After that, a call in doubt needs a person, though the API may still have its key.",
        ReplyRuleNeverMatches = "reply_rule_never_matches" => "This reply rule can never match: earlier rules take every reply that it covers, or those replies have no body.",
        ReplyRuleTrustsServerError = "reply_rule_trusts_server_error" => "This reply rule takes a 5xx as proof of no effect, but a gateway can send one after a commit.",
    }
}

impl LintCode {
    /// How much it matters.
    pub const fn severity(self) -> Severity {
        match self {
            Self::NoRoomForAttempt
            | Self::UnsafeHedge
            | Self::EffectivelyOnceUnsupported
            | Self::SettleTimeTooShort
            | Self::KeyRetentionTooShort => Severity::Error,
            _ => Severity::Warning,
        }
    }

    /// What to change.
    pub const fn fix(self) -> &'static str {
        match self {
            Self::NoRoomForAttempt => {
                "Raise deadline, or lower cleanup_reserve or min_attempt_time."
            }
            Self::UnsafeHedge => {
                "Remove [hedge], or use a destination that absorbs repeats and a delivery that allows them."
            }
            Self::EffectivelyOnceUnsupported => {
                "Declare a destination that deduplicates or fences, or a lookup with a settle_time."
            }
            Self::KeyRetentionTooShort => {
                "Keep keys for longer at the destination and raise key_retention, or shorten the window."
            }
            Self::AttemptsNeverFit => "Lower max_attempts, shorten the backoff, or raise deadline.",
            Self::NoJitter => "Set backoff.jitter to \"full\", with a base above zero.",
            Self::NoRetryBudget => "Turn [retry_budget] on, with a ratio such as 0.1.",
            Self::StackedRetries => {
                "Retry in the one layer that knows whether a repeat is safe, and give the others one attempt."
            }
            Self::AtMostOnceInBrowser => {
                "Have the server deduplicate, and declare destination = \"idempotency_key\"."
            }
            Self::DuplicatesAccepted => {
                "Remove delivery, unless whatever consumes the effect tolerates duplicates."
            }
            Self::HedgeNeverFires => {
                "Set hedge.after below attempt_timeout or set hedge.percentile, with max_attempts of 2 or more."
            }
            Self::DoubtfulRefusal => {
                "List only statuses that are sent before any effect. The rest are retried wherever that is safe."
            }
            Self::AttemptTimeoutIgnored => {
                "Set attempt_timeout between min_attempt_time and deadline."
            }
            Self::BackoffNeverGrows => "Lower backoff.base, or raise backoff.max.",
            Self::PrivacyCutsRetention => {
                "Use keys that hold nothing sensitive, or stop redelivering before the privacy limit."
            }
            Self::LayerRepeatsBlindly => {
                "Give that layer one attempt, or use a destination that absorbs repeats."
            }
            Self::SettleTimeTooShort => {
                "Raise settle_time. A bare number is milliseconds; for seconds, write \"2s\"."
            }
            Self::KeyRetentionAssumed => {
                "Set key_retention to what the destination documents, or name its profile with api."
            }
            Self::ReplyRuleNeverMatches => "Move it above the wider rule, or remove it.",
            Self::ReplyRuleTrustsServerError => {
                "Give the rule a status below 500, or set means = \"server_error\"."
            }
        }
    }

    /// The setting to point at.
    pub const fn setting(self) -> Setting {
        match self {
            Self::NoRoomForAttempt => Setting::CleanupReserve,
            Self::UnsafeHedge | Self::HedgeNeverFires => Setting::HedgeAfter,
            Self::EffectivelyOnceUnsupported
            | Self::AtMostOnceInBrowser
            | Self::DuplicatesAccepted => Setting::Delivery,
            Self::KeyRetentionTooShort | Self::KeyRetentionAssumed => Setting::KeyRetention,
            Self::ReplyRuleNeverMatches | Self::ReplyRuleTrustsServerError => Setting::ReplyStatus,
            Self::AttemptsNeverFit => Setting::MaxAttempts,
            Self::NoJitter => Setting::BackoffJitter,
            Self::NoRetryBudget => Setting::RetryBudgetEnabled,
            Self::StackedRetries | Self::LayerRepeatsBlindly => Setting::LayerAttempts,
            Self::SettleTimeTooShort => Setting::SettleTime,
            Self::DoubtfulRefusal => Setting::RefusalStatuses,
            Self::AttemptTimeoutIgnored => Setting::AttemptTimeout,
            Self::BackoffNeverGrows => Setting::BackoffBase,
            Self::PrivacyCutsRetention => Setting::RetentionPrivacyMaximum,
        }
    }
}

/// One finding. It displays as its sentence, with the figures that led to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lint {
    code: LintCode,
    figures: Figures,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Figures {
    None,
    Shortfall {
        has: Span,
        needs: Span,
    },
    Fitting {
        fit: u32,
        of: u32,
    },
    Requests(u64),
    /// A position in `replies`, from 0.
    Rule(usize),
}

impl Lint {
    /// The kind of finding, which has its severity, setting and fix.
    pub const fn code(&self) -> LintCode {
        self.code
    }

    /// The dotted path of what to change: its setting, or its rule, as in `replies.0`.
    pub fn path(&self) -> impl fmt::Display + use<> {
        let Self { code, figures } = *self;
        fmt::from_fn(move |f| match figures {
            Figures::Rule(index) => write!(f, "replies.{}", index as u64),
            _ => f.write_str(code.setting().name()),
        })
    }

    /// The figures that led to it, as a sentence after a space, or nothing if there are none.
    pub const fn figures(&self) -> impl fmt::Display + use<> {
        self.figures
    }
}

impl fmt::Display for Lint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.code.sentence(), self.figures)
    }
}

impl fmt::Display for Figures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Figures::None => Ok(()),
            Figures::Shortfall { has, needs } => write!(f, " It has {has} and needs {needs}."),
            Figures::Fitting { fit, of } => {
                write!(f, " At most {} of {} fit.", u64::from(fit), u64::from(of))
            }
            Figures::Rule(index) => write!(f, " It is rule {}.", index.saturating_add(1) as u64),
            Figures::Requests(u64::MAX) => {
                f.write_str(" One operation can become more requests than can be counted.")
            }
            Figures::Requests(count) => write!(f, " One operation can become {count} requests."),
        }
    }
}

impl core::error::Error for Lint {}

impl Policy {
    /// Every finding, errors first.
    ///
    /// ```
    /// use policy_core::policy::LintCode;
    /// use policy_core::{Destination, Policy, Span};
    ///
    /// let email = Policy::builder().destination(Destination::Opaque);
    /// let hedged = email.hedge_after(Span::from_millis(150)).build()?;
    /// assert!(hedged.lint().map(|lint| lint.code()).eq([LintCode::UnsafeHedge]));
    /// # Ok::<(), policy_core::policy::PolicyError>(())
    /// ```
    pub fn lint(&self) -> impl Iterator<Item = Lint> {
        let of_settings = LintCode::ALL.iter().filter_map(|&code| {
            let figures = self.find_error(code).or_else(|| self.find_warning(code))?;
            Some(Lint { code, figures })
        });
        let of_rules = self.lint_reply_rules();
        of_settings
            .chain(of_rules.map(|(index, code)| Lint { code, figures: Figures::Rule(index) }))
    }

    /// Checks for errors alone. A driver should refuse a policy that has one, since the
    /// destination may then be unable to keep a write from happening twice.
    ///
    /// # Errors
    /// The first error-level finding.
    pub fn validate(&self) -> Result<(), Lint> {
        let error = |&code: &LintCode| Some(Lint { code, figures: self.find_error(code)? });
        LintCode::ALL.iter().find_map(error).map_or(Ok(()), Err)
    }

    fn find_error(&self, code: LintCode) -> Option<Figures> {
        let (timing, contract) = (self.timing(), self.contract(Destination::Opaque));
        let shortfall =
            |has: Span, needs: Span| (has < needs).then_some(Figures::Shortfall { has, needs });
        let found = match code {
            LintCode::NoRoomForAttempt => {
                let needs = timing.min_attempt_time.max(Span::from_micros(1));
                return shortfall(timing.deadline - timing.cleanup_reserve, needs);
            }
            LintCode::UnsafeHedge => {
                let harmful = self.destination().is_some_and(|kind| !kind.absorbs_repeats());
                self.hedges() > 0 && (harmful || self.delivery() == Delivery::AtMostOnce)
            }
            LintCode::EffectivelyOnceUnsupported => {
                let supported = match contract.destination() {
                    Destination::Lookup => contract.settle_time().is_some(),
                    destination => destination != Destination::Opaque,
                };
                self.delivery() == Delivery::EffectivelyOnce && !supported
            }
            LintCode::SettleTimeTooShort => {
                let time = self.span(Setting::SettleTime);
                !time.is_zero() && time < SHORTEST_SETTLE_TIME
            }
            LintCode::KeyRetentionTooShort
                if contract.destination() == Destination::IdempotencyKey
                    && self.maybe_span(Setting::KeyRetention).is_some() =>
            {
                let retrying = timing.deadline + self.settling_margin(&timing);
                return shortfall(
                    contract.key_retention(),
                    retrying.max(self.horizons().repeat_window()),
                );
            }
            _ => false,
        };
        found.then_some(Figures::None)
    }

    fn find_warning(&self, code: LintCode) -> Option<Figures> {
        let retries = self.max_attempts() > 1;
        let applies_every_copy =
            !self.contract(Destination::Opaque).destination().absorbs_repeats();
        let found = match code {
            LintCode::AttemptsNeverFit => {
                let (fit, of) = (self.attempts_that_can_fit(), self.max_attempts());
                let hedged = fit.saturating_mul(self.hedges().saturating_add(1));
                return (fit > 0 && hedged < of).then_some(Figures::Fitting { fit: hedged, of });
            }
            LintCode::NoJitter => {
                let backoff = self.backoff();
                retries
                    && (backoff.jitter == Jitter::None || backoff.base.min(backoff.max).is_zero())
            }
            LintCode::NoRetryBudget => retries && !self.flag(Setting::RetryBudgetEnabled),
            LintCode::StackedRetries => {
                let others = self.layers().filter(|layer| layer.amplification() > 1).count();
                return (others > usize::from(!retries))
                    .then_some(Figures::Requests(self.amplification()));
            }
            LintCode::AtMostOnceInBrowser => {
                let counts_on_one_send =
                    self.delivery() != Delivery::AtLeastOnce && applies_every_copy;
                self.flag(Setting::Browser)
                    && (counts_on_one_send || self.delivery() == Delivery::AtMostOnce)
            }
            LintCode::DuplicatesAccepted => {
                retries && self.delivery() == Delivery::AtLeastOnce && applies_every_copy
            }
            LintCode::HedgeNeverFires => {
                let in_time = self
                    .maybe_span(Setting::HedgeAfter)
                    .is_some_and(|after| after < self.timing().attempt_timeout);
                let triggered = in_time || self.count(Setting::HedgePercentile) > 0;
                self.hedges() > 0 && !(retries && triggered)
            }
            LintCode::DoubtfulRefusal => {
                [408, 500, 502, 504].into_iter().any(|status| self.is_refusal_status(status))
            }
            LintCode::AttemptTimeoutIgnored => {
                let Timing { deadline, attempt_timeout, min_attempt_time, .. } = self.timing();
                !(min_attempt_time..=deadline).contains(&attempt_timeout)
            }
            LintCode::LayerRepeatsBlindly => {
                let is_accepted = self.delivery() == Delivery::AtLeastOnce;
                applies_every_copy
                    && !is_accepted
                    && self.layers().any(|layer| layer.amplification() > 1)
            }
            LintCode::KeyRetentionAssumed => {
                self.destination() == Some(Destination::IdempotencyKey)
                    && self.maybe_span(Setting::KeyRetention).is_none()
            }
            LintCode::BackoffNeverGrows => self.backoff().base > self.backoff().max,
            LintCode::PrivacyCutsRetention => {
                let retention = self.horizons().retention();
                let has = retention.identity;
                return retention
                    .unprotected
                    .map(|gap| Figures::Shortfall { has, needs: has + gap });
            }
            _ => false,
        };
        found.then_some(Figures::None)
    }
}
