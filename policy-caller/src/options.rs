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
    pub(crate) key: Option<(Arc<Key>, KeyOrigin)>,
    pub(crate) resume: Option<Arc<ResumeToken>>,
    /// The key has been checked, together with its request's.
    pub(crate) is_checked: bool,
    budget: Option<Duration>,
    pub(crate) terms: Option<Arc<Terms>>,
}

impl Options {
    /// A new operation, with a key made for it.
    pub fn new() -> Self {
        Self::default()
    }

    /// The operation's idempotency key. A process that crashed may have used it, so the call cannot be
    /// failed until the destination has checked it.
    pub fn key(mut self, key: Key) -> Self {
        self.key = Some((Arc::new(key), KeyOrigin::Supplied));
        self
    }

    /// A key that has never been sent.
    pub fn fresh_key(mut self, key: Key) -> Self {
        self.key = Some((Arc::new(key), KeyOrigin::Fresh));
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
    pub(crate) fn check_key(
        &self,
        policy: &Policy,
        in_request: Option<&Key>,
    ) -> Result<(), KeyError> {
        let option = self.key.as_ref().map(|(key, _)| key.as_str());
        let in_token = self.resume.as_deref().map(ResumeToken::key);
        agreed_key(policy, option, in_request.map(Key::as_str), in_token).map(drop)
    }

    /// Fills in the engine's options, and returns the key if it is not to be generated.
    #[doc(hidden)]
    #[inline(always)]
    pub fn apply(
        &mut self,
        policy: &Policy,
        options: &mut CallOptions,
        inherited: Option<Duration>,
    ) -> Option<Arc<Key>> {
        options.budget = self.budget.into_iter().chain(inherited).min().map(Into::into);
        (self.key.is_some() || self.resume.is_some()).then_some(())?;
        self.apply_key(policy, options)
    }

    fn apply_key(&mut self, policy: &Policy, options: &mut CallOptions) -> Option<Arc<Key>> {
        let is_checked = self.is_checked && self.resume.is_none();
        options.key_is_refused = !is_checked && self.check_key(policy, None).is_err();
        if let Some(token) = &self.resume {
            return Some(resume(token, options));
        }
        let (key, origin) = self.key.take()?;
        options.key = origin;
        if let Some(terms) = &self.terms {
            *options = terms.options(policy, *options);
        }
        Some(key)
    }
}

#[cold]
fn resume(token: &ResumeToken, options: &mut CallOptions) -> Arc<Key> {
    *options = options.resuming(token, unix_ms());
    Arc::new(Key::new(token.key()).expect("a token holds a valid key"))
}

#[doc(hidden)]
pub fn unix_ms() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as u64)
}
