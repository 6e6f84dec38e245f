//! Recent writes that may have happened, so that a retry layer above ours cannot repeat them.

#![allow(missing_docs)]

use std::hash::Hash;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use policy_core::Time;
use policy_core::call::ResumeToken;
use policy_core::protocol::http::{MAX_WRITES_IN_DOUBT, tells_writes_apart};
use siphasher::sip128::{Hasher128, SipHasher13};

use crate::Options;
use crate::dependency::Dependency;
use crate::http::Asking;
use crate::machine::Machine;

#[derive(Default)]
pub struct WritesInDoubt {
    /// Lets nearly every request skip the lock and the digest.
    has_any: AtomicBool,
    /// The oldest is first.
    writes: Mutex<Vec<Write>>,
}

struct Write {
    digest: u128,
    token: ResumeToken,
    expires_at: Time,
}

/// One request's dealings with the list.
pub struct Repeat {
    is_key_given: bool,
    /// When the write that it continues would have been forgotten.
    continues_until: Option<Time>,
}

impl WritesInDoubt {
    /// Makes `given` resume an identical write, if one is in doubt. Gives `None` for a call whose
    /// caller is already tracking it. `carried` is the request's own key, if `given` lacks that.
    #[inline]
    pub fn begin(
        &self,
        client: &Dependency,
        given: &mut Options,
        carried: Option<&str>,
        request: Asking<'_>,
    ) -> Option<Repeat> {
        let is_comparable = request.body.is_some();
        (is_comparable && given.resume.is_none() && given.terms.is_none()).then_some(())?;
        let given_key = given.key.as_deref().or(carried);
        let mut repeat = Repeat { is_key_given: given_key.is_some(), continues_until: None };
        if self.has_any.load(Relaxed)
            && let Some(write) = self.take(client, digest(client, request, given_key))
        {
            given.resume = Some(write.token.into());
            repeat.continues_until = Some(write.expires_at);
        }
        Some(repeat)
    }

    /// For a call that has ended without giving its caller a response.
    pub fn remember(
        &self,
        client: &Dependency,
        repeat: Repeat,
        machine: &Machine,
        request: Asking<'_>,
    ) {
        let Some(window) = client.policy.continues_identical_writes_for() else { return };
        let Some((token, has_sent)) = machine.token_for_a_repeat() else { return };
        // A repeat that was held back adds no doubt, so it does not extend the window.
        let unextended = repeat.continues_until.filter(|_| !has_sent);
        let expires_at = unextended.unwrap_or(client.now() + window);
        let digest = digest(client, request, repeat.is_key_given.then(|| token.key()));
        let mut writes = self.lock();
        if writes.len() == MAX_WRITES_IN_DOUBT {
            writes.remove(0);
        }
        writes.push(Write { digest, token, expires_at });
        self.has_any.store(true, Relaxed);
    }

    /// It is taken off the list, so that two requests cannot both be given one write's result.
    fn take(&self, client: &Dependency, digest: u128) -> Option<Write> {
        let now = client.now();
        let mut writes = self.lock();
        writes.retain(|write| now < write.expires_at);
        let position = writes.iter().position(|write| write.digest == digest);
        let found = position.map(|position| writes.remove(position));
        self.has_any.store(!writes.is_empty(), Relaxed);
        found
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Write>> {
        self.writes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn digest(client: &Dependency, request: Asking<'_>, given_key: Option<&str>) -> u128 {
    let mut hasher = SipHasher13::new_with_key(&client.secret);
    (request.method, request.url.to_string(), request.body, given_key).hash(&mut hasher);
    for (name, value) in request.headers {
        if tells_writes_apart(name.as_str(), value.to_str().unwrap_or_default()) {
            (name, value).hash(&mut hasher);
        }
    }
    hasher.finish128().as_u128()
}
