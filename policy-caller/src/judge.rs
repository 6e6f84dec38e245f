//! How a closure's attempt ended, and the mistakes in one that can be caught.

use policy_core::{Destination, Observation, Policy, Signal, call};

use crate::Attempt;
use crate::attempt::KEY_READS;
use crate::classify::{ByFunction, ByTrait, Classifier};
use crate::dependency::Dependency;
use crate::identity::Identity;

type ResultClassifier<'a, T> = Box<dyn FnMut(&T) -> Option<Observation> + Send + 'a>;

#[doc(hidden)]
pub struct Judge<'a, T, C> {
    classifier: C,
    classify_result: Option<ResultClassifier<'a, T>>,
    has_read_key: bool,
}

impl<T> Default for Judge<'_, T, ByTrait> {
    fn default() -> Self {
        Self { classifier: ByTrait, classify_result: None, has_read_key: false }
    }
}

impl<'a, T, C> Judge<'a, T, C> {
    pub fn classifying<G>(self, classify: G) -> Judge<'a, T, ByFunction<G>> {
        let Self { classify_result, has_read_key, .. } = self;
        Judge { classifier: ByFunction(classify), classify_result, has_read_key }
    }

    pub fn classify_results<O: Into<Observation>>(
        &mut self,
        mut classify: impl FnMut(&T) -> Option<O> + Send + 'a,
    ) {
        self.classify_result = Some(Box::new(move |value: &T| classify(value).map(Into::into)));
    }

    #[inline]
    pub fn attempt(
        &self,
        client: &Dependency,
        decided: call::Attempt,
        identity: &Identity,
    ) -> Attempt {
        if decided.number > 1 && !self.has_read_key && !matches!(identity, Identity::Given(_)) {
            warn_of_unread_key(client);
        }
        Attempt { decided, identity: identity.clone() }
    }

    /// Runs some of the work, and notes whether it read its key.
    #[inline]
    pub fn watch<R>(&mut self, work: impl FnOnce() -> R) -> R {
        let reads = KEY_READS.get();
        let result = work();
        self.has_read_key |= KEY_READS.get() != reads;
        result
    }

    #[inline]
    pub fn observe<E>(&mut self, policy: &Policy, result: &Result<T, E>) -> Observation
    where
        C: Classifier<E>,
    {
        match result {
            Ok(value) => (self.classify_result.as_mut().and_then(|classify| classify(value)))
                .or_else(|| crate::errors::observe_response(policy, value))
                .unwrap_or(Signal::Success.into()),
            Err(error) => self.classifier.observe(policy, error),
        }
    }
}

/// The repeat cannot be refused, because the work may be sending a key of its own.
#[cold]
fn warn_of_unread_key(client: &Dependency) {
    const WARNING: &str =
        "repeating work that never read attempt.key(); send it, or pass your own as the call's key";
    if client.policy.destination() == Some(Destination::IdempotencyKey) {
        client.unread_key_warning.call_once(|| {
            #[cfg(feature = "tracing")]
            tracing::warn!(client = client.name.as_deref(), "{WARNING}");
            #[cfg(not(feature = "tracing"))]
            eprintln!("indoubt: {WARNING}");
        });
    }
}
