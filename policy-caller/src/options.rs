//! What a caller can say about one call.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use policy_core::Policy;
use policy_core::call::{CallOptions, KeyOrigin, ResumeToken, Terms};
use policy_core::protocol::{Key, KeyError, agreed_key};

/// One call's key and budget. For HTTP, put it in the request's extensions.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    pub(crate) key: Option<Arc<str>>,
    is_fresh: bool,
    pub(crate) resume: Option<Arc<ResumeToken>>,
    /// The key has been checked, together with its request's.
    pub(crate) is_checked: bool,
    budget: Option<Duration>,
    pub(crate) terms: Option<Arc<Terms>>,
}

impl Options {
    /// A new operation, with a key made for it.
    // Unless this is inlined into the call's future, copying it there costs a tenth of a quick call.
    #[inline(always)]
    pub const fn new() -> Self {
        Self {
            key: None,
            is_fresh: false,
            resume: None,
            is_checked: false,
            budget: None,
            terms: None,
        }
    }

    /// The operation's idempotency key. A process that crashed may have used it, so the call cannot be
    /// failed until the destination has checked it.
    pub fn key(mut self, key: Key) -> Self {
        self.key = Some(key.as_str().into());
        self.is_fresh = false;
        self
    }

    /// A key that has never been sent.
    pub fn fresh_key(mut self, key: Key) -> Self {
        self.key = Some(key.as_str().into());
        self.is_fresh = true;
        self
    }

    /// Continues an indeterminate operation. A key that is also given must be the token's.
    pub fn resume(mut self, token: ResumeToken) -> Self {
        self.resume = Some(Arc::new(token));
        self
    }

    /// What is left of an enclosing deadline. It can only shorten the policy's.
    pub fn budget(mut self, budget: Duration) -> Self {
        self.budget = Some(budget);
        self
    }

    /// The options of a call that sends a stored operation's effect. `policy-ledger` makes these.
    pub fn of_generation(key: Key, terms: Terms, budget: Duration) -> Self {
        Self { terms: Some(Arc::new(terms)), ..Self::new().key(key).budget(budget) }
    }

    /// Whether the caller has the key, and so can send it without reading it from the attempt.
    #[doc(hidden)]
    #[inline]
    pub fn has_callers_key(&self) -> bool {
        (self.key.is_some() || self.resume.is_some()) && self.terms.is_none()
    }

    /// Checks that the option, the request and the token name the same key, if they name one.
    #[inline]
    pub(crate) fn check_key(
        &self,
        policy: &Policy,
        in_request: Option<&str>,
    ) -> Result<(), KeyError> {
        let option = self.key.as_deref();
        let in_token = self.resume.as_deref().map(ResumeToken::key);
        agreed_key(policy, option, in_request, in_token).map(drop)
    }

    /// Fills in the engine's options, and returns the key if it is not to be generated.
    #[doc(hidden)]
    #[inline(always)]
    pub fn apply(
        &mut self,
        policy: &Policy,
        options: &mut CallOptions,
        inherited: Option<Duration>,
    ) -> Option<Arc<str>> {
        options.budget = self.budget.into_iter().chain(inherited).min().map(Into::into);
        (self.key.is_some() || self.resume.is_some()).then_some(())?;
        self.apply_key(policy, options)
    }

    fn apply_key(&mut self, policy: &Policy, options: &mut CallOptions) -> Option<Arc<str>> {
        let is_checked = self.is_checked && self.resume.is_none();
        options.key_is_refused = !is_checked && self.check_key(policy, None).is_err();
        if let Some(token) = &self.resume {
            return Some(resume(token, options));
        }
        let key = self.key.take()?;
        options.key = if self.is_fresh { KeyOrigin::Fresh } else { KeyOrigin::Supplied };
        if let Some(terms) = &self.terms {
            *options = terms.options(policy, *options);
        }
        Some(key)
    }
}

#[cold]
fn resume(token: &ResumeToken, options: &mut CallOptions) -> Arc<str> {
    *options = options.resuming(token, unix_ms());
    token.key().into()
}

#[doc(hidden)]
pub fn unix_ms() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as u64)
}
