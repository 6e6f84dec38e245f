//! The tower layer.

use std::convert::Infallible;
use std::sync::Arc;
use std::task::{Context, Poll};

use axum::body::Body;
use axum::extract::Request;
use axum::http::HeaderName;
use axum::response::{IntoResponse, Response};
use tower_service::Service;
use tracing::Instrument;

use super::admission;
use super::answers::replay;
use super::handling::{self, Handler};
use super::unstoppable::Unstoppable;
use crate::{Admitted, Backend, BoxFuture, Effect, Intent, Ledger, OperationId};

const DEFAULT_MAX_REQUEST_BYTES: usize = 1024 * 1024;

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
        let key_header = HeaderName::from_static("idempotency-key");
        Self { ledger, effects: None, key_header, max_request_bytes: DEFAULT_MAX_REQUEST_BYTES }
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
        let admission::Asked { id, intent, budget, body } =
            admission::read(&mut head, body, &self.key_header, self.max_request_bytes).await?;
        let (ledger, request) = (&self.ledger, Request::from_parts(head, Body::from(body)));
        let Some(effects) = &self.effects else {
            return match ledger
                .begin_request(&id, intent, budget)
                .await
                .map_err(IntoResponse::into_response)?
            {
                Admitted::Run(transaction) => {
                    handling::in_transaction(ledger, transaction, handler, request).await
                }
                Admitted::Replay(ended) => Ok(replay(&ended)),
            };
        };
        let effects = effects(&id, &intent);
        match ledger
            .claim(&id, intent, &effects, budget.map(Into::into))
            .await
            .map_err(IntoResponse::into_response)?
        {
            Admitted::Run(worker) => handling::with_worker(ledger, worker, handler, request).await,
            Admitted::Replay(ended) => Ok(replay(&ended)),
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
