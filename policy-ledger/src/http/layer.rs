//! The tower layer.

use std::convert::Infallible;
use std::sync::Arc;
use std::task::{Context, Poll};

use axum::body::Body;
use axum::extract::Request;
use axum::http::HeaderName;
use axum::response::{IntoResponse, Response};
use policy_core::serving;
use policy_core::serving::store::{Failure, defaults};
use tower_service::Service;
use tracing::Instrument;

use super::admission;
use super::handling::{self, Handler};
use super::responses::{ended, problem};
use crate::unstoppable::Unstoppable;
use crate::{Admitted, Backend, BoxFuture, Effect, Error, Intent, Ledger, OperationId};

type Effects = Arc<dyn Fn(&OperationId, &Intent) -> Vec<Effect> + Send + Sync>;

/// Runs each write beneath it at most once for each key. Safe methods pass straight through.
///
/// An operation is named by its method and path, as in `POST /orders`. Its intent is its query and
/// body. A client that disconnects does not interrupt the handler.
#[must_use]
pub struct LedgerLayer<DB: Backend> {
    ledger: Ledger<DB>,
    effects: Option<Effects>,
    key_header: HeaderName,
    max_request_bytes: usize,
}

impl<DB: Backend> LedgerLayer<DB> {
    /// For handlers that write through an [`InTransaction`](super::InTransaction).
    pub fn in_transaction(ledger: Ledger<DB>) -> Self {
        let key_header = HeaderName::from_static(defaults::KEY_HEADER);
        Self { ledger, effects: None, key_header, max_request_bytes: defaults::MAX_BYTES }
    }

    /// For handlers that take a [`Worker`](crate::Worker), and dispatch and report these effects.
    pub fn with_effects(
        ledger: Ledger<DB>,
        effects: impl Fn(&OperationId, &Intent) -> Vec<Effect> + Send + Sync + 'static,
    ) -> Self {
        Self { effects: Some(Arc::new(effects)), ..Self::in_transaction(ledger) }
    }

    /// The header that carries the key. The default is `Idempotency-Key`.
    pub fn key_header(self, key_header: HeaderName) -> Self {
        Self { key_header, ..self }
    }

    /// The largest request body. The default is 1 MiB.
    pub fn max_request_bytes(self, max_request_bytes: usize) -> Self {
        Self { max_request_bytes, ..self }
    }

    async fn guard(self, request: Request, handler: Handler) -> Result<Response, Response> {
        let (mut head, body) = request.into_parts();
        let (ledger, max_bytes) = (&self.ledger, self.max_request_bytes);
        let allow_keyless = ledger.0.settings.rules.allow_keyless;
        let admission::Asked { id, has_key, intent, budget, body } =
            admission::read(&mut head, body, &self.key_header, max_bytes, allow_keyless).await?;
        let request = Request::from_parts(head, Body::from(body));
        let Some(effects) = &self.effects else {
            return match ledger.begin_request(&id, intent, budget).await {
                Ok(Admitted::Run(transaction)) => {
                    handling::in_transaction(ledger, transaction, handler, request).await
                }
                Ok(Admitted::Replay(replay)) => Ok(ended(&replay, None)),
                Err(Error::Busy) if !ledger.is_held_by_a_duplicate(&id) => {
                    Err(problem(Failure::Busy))
                }
                Err(error) => Err(error.into_response()),
            };
        };
        let asked = serving::Request::new(intent);
        let asked = budget.map_or(asked, |budget| asked.with_budget(budget));
        let asked = if has_key { asked } else { asked.without_key() };
        match ledger.claim_request(&id, &asked, &effects(&id, &intent)).await {
            Ok(Admitted::Run(worker)) => {
                handling::with_worker(ledger, worker, handler, request).await
            }
            Ok(Admitted::Replay(replay)) => Ok(ended(&replay, None)),
            Err(Error::Busy) => Err(problem(Failure::Busy)),
            Err(error) => Err(error.into_response()),
        }
    }
}

impl<DB: Backend> Clone for LedgerLayer<DB> {
    fn clone(&self) -> Self {
        let (ledger, effects, key_header) =
            (self.ledger.clone(), self.effects.clone(), self.key_header.clone());
        Self { ledger, effects, key_header, ..*self }
    }
}

impl<DB: Backend, S> tower_layer::Layer<S> for LedgerLayer<DB> {
    type Service = LedgerService<DB, S>;

    fn layer(&self, inner: S) -> Self::Service {
        LedgerService { layer: self.clone(), inner }
    }
}

/// The service that [`LedgerLayer`] makes.
pub struct LedgerService<DB: Backend, S> {
    layer: LedgerLayer<DB>,
    inner: S,
}

impl<DB: Backend, S: Clone> Clone for LedgerService<DB, S> {
    fn clone(&self) -> Self {
        Self { layer: self.layer.clone(), inner: self.inner.clone() }
    }
}

impl<DB: Backend, S> Service<Request> for LedgerService<DB, S>
where
    S: Service<Request, Response = Response, Error = Infallible, Future: Send>
        + Clone
        + Send
        + 'static,
{
    type Response = Response;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Response, Infallible>>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        self.inner.poll_ready(cx)
    }

    fn call(&mut self, request: Request) -> Self::Future {
        if request.method().is_safe() {
            return Box::pin(self.inner.call(request));
        }
        let unready = self.inner.clone();
        let mut inner = std::mem::replace(&mut self.inner, unready);
        let handler: Handler = Box::new(move |request: Request| {
            Box::pin(async move { inner.call(request).await.into_response() })
        });
        let guarded = self.layer.clone().guard(request, handler).in_current_span();
        Box::pin(Unstoppable::new(async { Ok(guarded.await.into_response()) }))
    }
}
