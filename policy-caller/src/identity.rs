//! A call's key, which is worked out only if something reads it.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use policy_core::protocol::Key;
use siphasher::sip128::SipHasher24;

use crate::dependency::Dependency;

#[doc(hidden)]
#[derive(Clone)]
pub enum Identity {
    /// The text of a valid key. A [`Key`] has room for the longest, and so is slow to move.
    Given(Arc<str>),
    /// The secret makes keys unguessable. The clock tells apart copies of a restored process.
    Generated { secret: [u8; 16], serial: u64, nanos: u64 },
}

impl Identity {
    #[inline]
    pub fn new(given: Option<Arc<str>>, client: &Dependency, serial: u64, now: Duration) -> Self {
        let (secret, nanos) = (client.secret, now.subsec_nanos().into());
        given.map_or(Self::Generated { secret, serial, nanos }, Self::Given)
    }

    /// A number that differs for each call that is running.
    #[inline]
    pub(crate) fn tag(&self) -> u64 {
        match self {
            Self::Given(key) => Arc::as_ptr(key).addr() as u64,
            Self::Generated { serial, nanos, .. } => serial ^ nanos,
        }
    }

    pub fn key(&self) -> Key {
        match self {
            Self::Given(key) => Key::new(key).expect("it was a key when it was given"),
            Self::Generated { secret, serial, nanos } => {
                let message = [serial.to_le_bytes(), nanos.to_le_bytes()];
                let hash = SipHasher24::new_with_key(secret).hash(message.as_flattened());
                let uuid = uuid::Builder::from_random_bytes(hash.as_bytes()).into_uuid();
                Key::new(uuid.hyphenated().encode_lower(&mut [0; 36])).expect("a UUID is a key")
            }
        }
    }
}

impl fmt::Debug for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.key().fmt(f)
    }
}
