//! Building a policy in Rust. Documents are read through the same builder, so bounds agree.

use core::fmt;

use super::replies::{RuleError, RuleList, is_header_name, is_json_pointer};
use super::{Api, Delivery, Layer, MAX_LAYERS, Policy, ReplyRule, Setting, Statuses, UNSET};
use crate::serving::Horizons;
use crate::support::label::Label;
use crate::{Backoff, Destination, List, Ratio, Span};

/// A setting that is out of its bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PolicyError {
    /// The setting. Its [`kind`](Setting::kind) gives the bounds.
    pub setting: Setting,
    pub(super) rule: Option<RuleError>,
}

impl PolicyError {
    pub(super) const fn of(setting: Setting) -> Self {
        Self { setting, rule: None }
    }
}

impl fmt::Display for PolicyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(error) = self.rule.filter(|error| !matches!(error, RuleError::Value(_))) {
            return write!(f, "replies: {error}");
        }
        write!(f, "{} must be {}", self.setting, self.setting.text_kind())?;
        if self.setting == Setting::LayerName {
            write!(f, ", in at most {} layers", MAX_LAYERS as u64)?;
        }
        Ok(())
    }
}

impl core::error::Error for PolicyError {}

/// Collects settings, and reports the first that is out of bounds when it builds.
///
/// ```
/// use policy_core::Policy;
///
/// let error = Policy::builder().max_attempts(0).build().unwrap_err();
/// assert_eq!(error.to_string(), "max_attempts must be a whole number from 1 to 1000");
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct PolicyBuilder {
    draft: Policy,
    error: Option<PolicyError>,
    /// The draft's `api_replies` were given, so the profile's own are not wanted.
    has_api_replies: bool,
}

/// Defines a method for each setting that holds one duration, count or ratio.
macro_rules! setters {
    ($($method:ident($input:ty) = $setting:ident, $convert:expr, $advice:literal;)+) => {$(
        #[doc = concat!("Sets [`Setting::", stringify!($setting), "`]. ", $advice)]
        pub fn $method(mut self, value: $input) -> Self {
            self.set(Setting::$setting, $convert(value));
            self
        }
    )+};
}

fn micros(span: impl Into<Span>) -> u64 {
    span.into().as_micros()
}

fn millionths(ratio: Ratio) -> u64 {
    ratio.millionths().into()
}

impl PolicyBuilder {
    pub(super) fn new() -> Self {
        let mut refusal_statuses = List::new();
        [421, 425, 429].into_iter().for_each(|status| refusal_statuses.push(status));
        let draft = Policy {
            values: [UNSET; Setting::COUNT],
            refusal_statuses,
            success_statuses: List::new(),
            layers: None,
            version: Label::EMPTY,
            key_header: Label::EMPTY,
            key_field: Label::EMPTY,
            key_paths: RuleList::new(),
            replies: RuleList::new(),
            api_replies: RuleList::new(),
        };
        Self { draft, error: None, has_api_replies: false }
    }

    setters! {
        deadline(impl Into<Span>) = Deadline, micros, "Default 30 s. Keep it under the time that your own caller waits.";
        attempt_timeout(impl Into<Span>) = AttemptTimeout, micros, "Default a third of the deadline. Keep it above the server's slow replies.";
        cleanup_reserve(impl Into<Span>) = CleanupReserve, micros, "Default a twentieth of the deadline. Raise it for slow hooks.";
        min_attempt_time(impl Into<Span>) = MinAttemptTime, micros, "Default a tenth of the timeout. Raise it if no reply is that quick.";
        max_attempts(u32) = MaxAttempts, u64::from, "Default 3. Each further one adds load in an outage.";
        destination(Destination) = Destination, |choice| choice as u64, "By default the HTTP method decides, and other work is `opaque`.";
        delivery(Delivery) = Delivery, |choice| choice as u64, "Default `safe`, which never risks a duplicate.";
        key_retention(impl Into<Span>) = KeyRetention, micros, "Default 5 minutes. Take it from the API's documents.";
        settle_time(impl Into<Span>) = SettleTime, micros, "Default none, so a lookup that finds nothing proves nothing.";
        clock_skew(impl Into<Span>) = ClockSkew, micros, "Default 5 s. Raise it if tokens move between unsynchronised hosts.";
        propagate_budget(bool) = PropagateBudget, u64::from, "Default off. Turn it on for your own services.";
        browser(bool) = Browser, u64::from, "Default off. Only the lint and the check read it.";
        retry_budget_enabled(bool) = RetryBudgetEnabled, u64::from, "Default on. Without it, retries can prolong an outage.";
        retry_budget_ratio(Ratio) = RetryBudgetRatio, millionths, "Default 10%.";
        retry_budget_initial(u32) = RetryBudgetInitial, u64::from, "Default 10. Lower it if each of many clients makes few calls.";
        retry_budget_max(u32) = RetryBudgetMax, u64::from, "Default 100.";
        retry_budget_per_second(Ratio) = RetryBudgetPerSecond, millionths, "Default 0. Set it for a client that seldom calls.";
        hedge_enabled(bool) = HedgeEnabled, u64::from, "Default off, unless another hedge setting is given.";
        hedge_after(impl Into<Span>) = HedgeAfter, micros, "Default none. Try the server's 95th percentile.";
        hedge_percentile(Ratio) = HedgePercentile, |share| millionths(share).saturating_mul(100), "Default none. It applies after 20 samples.";
        hedge_max(u32) = HedgeMax, u64::from, "Default 1.";
        hedge_ratio(Ratio) = HedgeRatio, millionths, "Default 10%.";
        hedge_initial(u32) = HedgeInitial, u64::from, "Default 10.";
        breaker_enabled(bool) = BreakerEnabled, u64::from, "Default off, unless another breaker setting is given.";
        breaker_failure_ratio(Ratio) = BreakerFailureRatio, millionths, "Default 50%.";
        breaker_min_attempts(u32) = BreakerMinAttempts, u64::from, "Default 10.";
        breaker_window(impl Into<Span>) = BreakerWindow, micros, "Default 10 s.";
        breaker_open_for(impl Into<Span>) = BreakerOpenFor, micros, "Default 5 s.";
        breaker_probes(u32) = BreakerProbes, u64::from, "Default 1.";
        concurrency_enabled(bool) = ConcurrencyEnabled, u64::from, "Default off, unless a limit is given.";
        concurrency_max_in_flight(u32) = ConcurrencyMaxInFlight, u64::from, "Default 100.";
        concurrency_max_queue(u32) = ConcurrencyMaxQueue, u64::from, "Default 1,000.";
        reconcile_timeout(impl Into<Span>) = ReconcileTimeout, micros, "Default the attempt's timeout.";
        reconcile_interval(impl Into<Span>) = ReconcileInterval, micros, "Default the backoff, without jitter.";
        reconcile_max_lookups(u32) = ReconcileMaxLookups, u64::from, "Default 4.";
        key_max_length(u32) = KeyMaxLength, u64::from, "Default 255. Lower it if the API cuts longer keys short.";
        poll_interval(impl Into<Span>) = PollInterval, micros, "Default a third of the call's age.";
        poll_max(u32) = PollMax, u64::from, "Default 30.";
        poll_max_calls(u32) = PollMaxCalls, u64::from, "Default 100.";
    }

    /// Starts from a public API's profile: its destination, how it takes keys and for how long it
    /// keeps them, and what its replies mean. Any other setting overrides the profile's.
    pub fn api(mut self, api: Api) -> Self {
        self.set(Setting::Api, api as u64);
        self.has_api_replies = false;
        self
    }

    /// Adds a reply rule. The first rule that matches decides, and these come before the profile's.
    pub fn reply(mut self, rule: ReplyRule) -> Self {
        self.error = self.error.or(self.draft.replies.add(&rule).err().map(Into::into));
        self
    }

    /// Says that a write carries its key in its JSON body, at this pointer, and not in a header.
    pub fn key_field(mut self, pointer: &str) -> Self {
        self.set_text(Setting::KeyField, pointer);
        self
    }

    /// Says that the destination honours a key only at these URL paths, in which `*` stands for any
    /// text. A write to any other is judged by its method. The default is every path.
    pub fn key_paths(mut self, patterns: &[&str]) -> Self {
        self.set_key_paths(patterns.iter().copied());
        self
    }

    /// Sets [`Setting::Version`].
    pub fn version(mut self, label: &str) -> Self {
        self.set_text(Setting::Version, label);
        self
    }

    /// Sets [`Setting::KeyHeader`].
    pub fn key_header(mut self, name: &str) -> Self {
        self.set_text(Setting::KeyHeader, name);
        self
    }

    /// Sets [`Setting::RefusalStatuses`], replacing the default list.
    pub fn refusal_statuses(mut self, statuses: &[u16]) -> Self {
        self.set_statuses(Setting::RefusalStatuses, statuses);
        self
    }

    /// Sets [`Setting::SuccessStatuses`].
    pub fn success_statuses(mut self, statuses: &[u16]) -> Self {
        self.set_statuses(Setting::SuccessStatuses, statuses);
        self
    }

    /// Sets the whole `backoff` table.
    pub fn backoff(mut self, backoff: Backoff) -> Self {
        self.set(Setting::BackoffBase, micros(backoff.base));
        self.set(Setting::BackoffMax, micros(backoff.max));
        self.set(Setting::BackoffMultiplier, millionths(backoff.multiplier));
        self.set(Setting::BackoffJitter, backoff.jitter as u64);
        self
    }

    /// Sets the whole `retention` table.
    pub fn retention(mut self, horizons: Horizons) -> Self {
        self.set(Setting::RetentionCallerOffline, micros(horizons.caller_offline));
        self.set(Setting::RetentionQueue, micros(horizons.queue));
        self.set(Setting::RetentionExecution, micros(horizons.execution));
        self.set(Setting::RetentionLateResponse, micros(horizons.late_response));
        self.set(Setting::RetentionUncertainEffect, micros(horizons.uncertain_effect));
        self.set(Setting::RetentionDuplicateRisk, micros(horizons.duplicate_risk));
        self.set(Setting::RetentionCompensation, micros(horizons.compensation));
        self.set(Setting::RetentionAudit, micros(horizons.audit));
        self.set(Setting::RetentionIdentityIsSensitive, horizons.identity_is_sensitive.into());
        if let Some(privacy_maximum) = horizons.privacy_maximum {
            self.set(Setting::RetentionPrivacyMaximum, micros(privacy_maximum));
        }
        self
    }

    /// Describes another layer that makes `attempts`, each with `hedges` more beside it.
    pub fn layer(mut self, name: &str, attempts: u32, hedges: u32) -> Self {
        self.add_layer(name, attempts, hedges);
        self
    }

    /// Says that no proxy on the path resends a request. By default, nginx is taken to resend a PUT
    /// or a DELETE, so its refusal of one leaves doubt.
    pub fn no_layers(mut self) -> Self {
        self.clear_layers();
        self
    }

    /// Checks each setting's bounds. [`Policy::validate`] checks settings against one another.
    ///
    /// # Errors
    /// The first setting that was out of bounds.
    pub fn build(self) -> Result<Policy, PolicyError> {
        self.error.map_or_else(|| Ok(self.finish()), Err)
    }

    pub(super) fn finish(mut self) -> Policy {
        self.fill_in_profile();
        let mut policy = self.draft;
        let values = policy.values;
        let given =
            |setting: Setting| values.get(setting as usize).copied().filter(|it| *it != UNSET);
        for (slot, setting) in policy.values.iter_mut().zip(Setting::ALL) {
            let mentioned =
                |other: &Setting| other.switch() == Some(*setting) && given(*other).is_some();
            let default = setting.default_value();
            // A default never undercuts a setting that was given.
            let default = match setting {
                _ if Setting::ALL.iter().any(mentioned) => Some(1),
                Setting::BackoffMax => default.max(given(Setting::BackoffBase)),
                Setting::RetryBudgetMax => default.max(given(Setting::RetryBudgetInitial)),
                _ => default,
            };
            *slot = given(*setting).or(default).unwrap_or(UNSET);
        }
        policy
    }

    fn fill_in_profile(&mut self) {
        let Some(profile) = self.draft.api().and_then(Api::profile) else { return };
        for &(setting, value) in profile.values {
            if self.draft.value(setting).is_none() {
                self.set(setting, value);
            }
        }
        let Policy { key_header, key_field, key_paths, api_replies, .. } = &mut self.draft;
        for (label, text) in [(key_header, profile.key_header), (key_field, profile.key_field)] {
            *label = Label::new(label.get().unwrap_or(text)).unwrap_or(Label::EMPTY);
        }
        if key_paths.packed().is_empty() {
            key_paths.append(profile.packed_key_paths.as_bytes());
        }
        if !self.has_api_replies {
            *api_replies = RuleList::new();
            api_replies.append(profile.packed_replies.as_bytes());
        }
    }

    /// The setters below return whether the value was in bounds.
    pub(super) fn set(&mut self, setting: Setting, value: u64) -> bool {
        if let Some(slot) = self.draft.values.get_mut(setting as usize) {
            *slot = value;
        }
        self.require(setting, setting.kind().admits(value))
    }

    pub(super) fn set_text(&mut self, setting: Setting, text: &str) -> bool {
        let (slot, fits) = match setting {
            Setting::KeyHeader => (&mut self.draft.key_header, is_header_name(text)),
            Setting::KeyField => (&mut self.draft.key_field, is_json_pointer(text)),
            _ => (&mut self.draft.version, true),
        };
        let stored = Label::new(text).filter(|_| fits).map(|label| *slot = label);
        self.require(setting, stored.is_some())
    }

    pub(super) fn set_key_paths<'a>(&mut self, patterns: impl Iterator<Item = &'a str>) -> bool {
        let stored = ReplyRule::pack_paths(patterns).map(|packed| self.draft.key_paths = packed);
        self.require(Setting::KeyPaths, stored.is_some())
    }

    pub(super) fn set_statuses(&mut self, setting: Setting, statuses: &[u16]) -> bool {
        let mut list = Statuses::new();
        let fits = statuses
            .iter()
            .all(|&status| setting.kind().admits(status.into()) && list.try_push(status).is_ok());
        match setting {
            Setting::RefusalStatuses => self.draft.refusal_statuses = list,
            _ => self.draft.success_statuses = list,
        }
        self.require(setting, fits)
    }

    pub(super) fn add_layer(&mut self, name: &str, attempts: u32, hedges: u32) -> bool {
        let added = Label::new(name).is_some_and(|name| {
            self.draft
                .layers
                .get_or_insert_with(List::new)
                .try_push(Layer { name, attempts, hedges })
                .is_ok()
        });
        self.require(Setting::LayerName, added)
            && self.require(
                Setting::LayerAttempts,
                Setting::LayerAttempts.kind().admits(attempts.into()),
            )
            && self.require(Setting::LayerHedges, Setting::LayerHedges.kind().admits(hedges.into()))
    }

    #[cfg(all(feature = "alloc", feature = "serde"))]
    pub(super) fn unset(&mut self, setting: Setting) {
        if let Some(slot) = self.draft.values.get_mut(setting as usize) {
            *slot = UNSET;
        }
    }

    pub(super) fn clear_layers(&mut self) {
        self.draft.layers = Some(List::new());
    }

    /// Empties the policy's own rules or its profile's, and gives that list to fill.
    #[cfg(all(feature = "alloc", feature = "serde"))]
    pub(super) fn replace_replies(&mut self, of_api: bool) -> &mut RuleList {
        self.has_api_replies |= of_api;
        let list = if of_api { &mut self.draft.api_replies } else { &mut self.draft.replies };
        *list = RuleList::new();
        list
    }

    fn require(&mut self, setting: Setting, in_bounds: bool) -> bool {
        if !in_bounds {
            self.error.get_or_insert(PolicyError::of(setting));
        }
        in_bounds
    }
}

impl From<Policy> for PolicyBuilder {
    /// Continues from a finished policy, whose defaults now count as given.
    fn from(draft: Policy) -> Self {
        Self { draft, error: None, has_api_replies: true }
    }
}
