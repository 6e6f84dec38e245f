//! What a record is kept under.

use policy_core::protocol::Key;
use policy_core::serving::fingerprint::wire_key;
use policy_core::serving::{Operation, store};

use crate::Error;
use crate::store::Value;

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
        store::check_identity(tenant, operation, key).map_err(Error::Invalid)?;
        Ok(Self { tenant: tenant.into(), operation: operation.into(), key: key.into() })
    }

    /// The first three values of a statement about it.
    pub(crate) fn values(&self) -> [Value<'_>; 3] {
        [&self.tenant, &self.key, &self.operation].map(|part| Value::text(part))
    }

    /// The key that [`Worker::send`](crate::Worker) gives the effect at this position.
    pub(crate) fn effect_key(&self, operation: &Operation, effect: usize) -> Key {
        let position = effect.to_string();
        let scope = operation.key_scope(effect).map(|scope| scope.to_string());
        let parts = [&self.tenant, &self.operation, &self.key, &position];
        wire_key(&parts.into_iter().chain(&scope).map(String::as_str).collect::<Vec<_>>())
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
    store::check_name(what, name).map_err(Error::Invalid)
}

pub fn check_text(what: &str, text: &str, max_bytes: usize) -> Result<(), Error> {
    store::check_text(what, text, max_bytes).map_err(Error::Invalid)
}
