//! Runs a handler once, and ends its operation as its status asks.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::extract::Request;
use axum::http::response::Parts;
use axum::response::{IntoResponse, Response};
use futures_util::FutureExt;
use policy_core::protocol::http::{IDEMPOTENT_RESULT, served};
use policy_core::serving::store::Failure;
use tokio::sync::Mutex;

use super::admission::whole;
use super::extract::Lent;
use super::responses::{self, NotYet, misconfigured, problem, unrecorded};
use super::stored;
use crate::{Backend, BoxFuture, Error, Ledger, Signal, Transaction, Worker};

pub type Handler = Box<dyn FnOnce(Request) -> BoxFuture<'static, Response> + Send>;

/// A handler's response, in memory.
struct Handled {
    head: Parts,
    body: Bytes,
}

impl Handled {
    /// A panic ends only the handler, so that its operation is still ended properly.
    async fn by(handler: Handler, request: Request, limit: usize) -> Result<Self, Response> {
        let broken = |detail: &str| problem(Failure::HandlerFailed(detail));
        let mut response = AssertUnwindSafe(handler(request))
            .catch_unwind()
            .await
            .map_err(|_| broken("the handler panicked"))?;
        if response.extensions().get::<NotYet>().is_some() {
            response = unrecorded(Error::Busy);
        }
        let (mut head, mut body) = response.into_parts();
        // A handler may be passing on another service's answer, which does not speak for this one.
        head.headers.remove(IDEMPOTENT_RESULT);
        let body = whole(&mut body, limit).await.map_err(|is_too_large| match is_too_large {
            true => Error::ResultTooLarge(limit).into_response(),
            false => broken("the handler's response was cut short"),
        })?;
        Ok(Self { head, body })
    }

    fn result(&self) -> Vec<u8> {
        stored::encode(&self.head, &self.body)
    }
}

impl IntoResponse for Handled {
    fn into_response(self) -> Response {
        Response::from_parts(self.head, Body::from(self.body))
    }
}

pub async fn in_transaction<DB: Backend>(
    ledger: &Ledger<DB>,
    transaction: Transaction<DB>,
    handler: Handler,
    mut request: Request,
) -> Result<Response, Response> {
    let lent: Lent<DB> = Arc::new(Mutex::new(Some(transaction)));
    request.extensions_mut().insert(lent.clone());
    let handled = Handled::by(handler, request, ledger.0.settings.max_result_bytes).await?;
    let transaction = lent.try_lock().ok().and_then(|mut lent| lent.take());
    let transaction = transaction
        .ok_or_else(|| misconfigured("the handler kept its transaction after it returned"))?;
    let ended = match served(handled.head.status.as_u16()) {
        Signal::Success => transaction.commit(&handled.result()).await,
        Signal::Rejected => transaction.reject(&handled.result()).await,
        _ => return Ok(handled.into_response()),
    };
    Ok(responses::ended(
        &ended.map_err(IntoResponse::into_response)?,
        Some(handled.into_response()),
    ))
}

pub async fn with_worker<DB: Backend>(
    ledger: &Ledger<DB>,
    worker: Worker<DB>,
    handler: Handler,
    mut request: Request,
) -> Result<Response, Response> {
    request.extensions_mut().insert(worker.clone());
    let handled = match Handled::by(handler, request, ledger.0.settings.max_result_bytes).await {
        Ok(handled) => handled,
        Err(failure) => {
            return Err(worker
                .release()
                .await
                .map_or(failure, |ended| responses::ended(&ended, None)));
        }
    };
    // From here the record speaks, because a handler's 200 or 400 may not be the whole truth.
    let ended = worker.end_handler(handled.head.status.as_u16(), &handled.result()).await;
    let own = Some(handled.into_response());
    match ended {
        Ok(ended) => Ok(responses::ended(&ended, own)),
        Err(Error::Unfinished(status)) => Ok(responses::unfinished(&status, own)),
        Err(error) => Err(unrecorded(error)),
    }
}
