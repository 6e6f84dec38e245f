//! What passes between the layer, the host's authentication and a handler.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::response::Response;
use tokio::sync::{Mutex, OwnedMappedMutexGuard, OwnedMutexGuard};

use super::responses::misconfigured;
use crate::{Backend, Transaction, Worker};

pub type Lent<DB> = Arc<Mutex<Option<Transaction<DB>>>>;

/// Whose request this is. Take it from your own authentication, and never from the request's say-so.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tenant(String);

impl Tenant {
    /// A tenant's name, of up to 255 bytes.
    pub fn new(name: impl Into<String>) -> Self {
        Self(name.into())
    }

    /// The name.
    pub fn name(&self) -> &str {
        &self.0
    }
}

impl<S: Sync> FromRequestParts<S> for Tenant {
    type Rejection = Response;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self, Response> {
        let tenant = request.extensions.get().cloned();
        tenant.ok_or_else(|| {
            misconfigured(
                "no Tenant is in the request's extensions; authenticate before the ledger",
            )
        })
    }
}

/// The ledger's transaction, for a handler under
/// [`LedgerLayer::in_transaction`](super::LedgerLayer::in_transaction). It dereferences to the
/// connection. The handler's status decides whether it commits.
pub struct InTransaction<DB: Backend>(
    OwnedMappedMutexGuard<Option<Transaction<DB>>, Transaction<DB>>,
);

impl<DB: Backend> InTransaction<DB> {
    pub(super) fn borrow(lent: Lent<DB>) -> Option<Self> {
        OwnedMutexGuard::try_map(lent.try_lock_owned().ok()?, Option::as_mut).ok().map(Self)
    }
}

impl<DB: Backend, S: Sync> FromRequestParts<S> for InTransaction<DB> {
    type Rejection = Response;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self, Response> {
        request
            .extensions
            .remove()
            .and_then(Self::borrow)
            .ok_or_else(|| misconfigured("this route is not under LedgerLayer::in_transaction"))
    }
}

impl<DB: Backend> Deref for InTransaction<DB> {
    type Target = DB::Connection;

    fn deref(&self) -> &DB::Connection {
        &self.0
    }
}

impl<DB: Backend> DerefMut for InTransaction<DB> {
    fn deref_mut(&mut self) -> &mut DB::Connection {
        &mut self.0
    }
}

impl<DB: Backend, S: Sync> FromRequestParts<S> for Worker<DB> {
    type Rejection = Response;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self, Response> {
        request
            .extensions
            .remove()
            .ok_or_else(|| misconfigured("this route is not under LedgerLayer::with_effects"))
    }
}
