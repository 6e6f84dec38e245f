//! What a record is kept under.

use policy_core::protocol::Key;
use policy_core::serving::fingerprint::wire_key;

use crate::Error;
use crate::store::Value;

const MAX_NAME_BYTES: usize = 255;
const MAX_OPERATION_BYTES: usize = 1_024;

/// One operation's identity. The same key means different operations for different tenants.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct OperationId {
    pub(crate) tenant: String,
    pub(crate) operation: String,
    pub(crate) key: String,
}

impl OperationId {
    /// `tenant` must come from your own authentication. `operation` names what is being done.
    ///
    /// # Errors
    /// A part is empty or has a control character; the tenant is over 255 bytes or the operation
    /// over 1,024; or the key is not 1 to 255 printable ASCII characters.
    pub fn new(tenant: &str, operation: &str, key: &str) -> Result<Self, Error> {
        check_name("the tenant", tenant)?;
        check_text("the operation", operation, MAX_OPERATION_BYTES)?;
        Key::new(key).map_err(|error| Error::Invalid(error.sentence().into()))?;
        Ok(Self { tenant: tenant.into(), operation: operation.into(), key: key.into() })
    }

    /// The first three values of a statement about it.
    pub(crate) fn values(&self) -> [Value<'_>; 3] {
        [&self.tenant, &self.key, &self.operation].map(|part| Value::text(part))
    }

    /// The key that [`Worker::send`](crate::Worker) gives the effect at this position.
    pub(crate) fn effect_key(&self, effect: usize) -> Key {
        wire_key(&[&self.tenant, &self.operation, &self.key, &effect.to_string()])
    }

    /// Whose it is.
    pub fn tenant(&self) -> &str {
        &self.tenant
    }

    /// What is being done.
    pub fn operation(&self) -> &str {
        &self.operation
    }

    /// The caller's key.
    pub fn key(&self) -> &str {
        &self.key
    }
}

pub fn check_name(what: &str, name: &str) -> Result<(), Error> {
    check_text(what, name, MAX_NAME_BYTES)
}

pub fn check_text(what: &str, text: &str, max_bytes: usize) -> Result<(), Error> {
    if (1..=max_bytes).contains(&text.len()) && !text.contains(char::is_control) {
        return Ok(());
    }
    Err(Error::Invalid(format!(
        "{what} must be 1 to {max_bytes} bytes, with no control characters"
    )))
}
