//! Runs a handler once, and ends its operation as its status asks.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::extract::Request;
use axum::http::StatusCode;
use axum::http::response::Parts;
use axum::response::{IntoResponse, Response};
use futures_util::FutureExt;
use policy_core::protocol::http::{may_pass_on, served};
use tokio::sync::Mutex;

use super::admission::whole;
use super::answers::{NotYet, RESULT, misconfigured, problem, replay, unsettled, vouched};
use super::extract::Lent;
use super::stored;
use crate::{Backend, BoxFuture, Ended, Error, Ledger, Refusal, Signal, Transaction, Worker};

pub type Handler = Box<dyn FnOnce(Request) -> BoxFuture<'static, Response> + Send>;

/// A handler's response, in memory.
struct Answered {
    head: Parts,
    body: Bytes,
}

impl Answered {
    /// A panic ends only the handler, so that its operation is still ended properly.
    async fn by(handler: Handler, request: Request, limit: usize) -> Result<Self, Response> {
        let broken =
            |detail: &str| problem(StatusCode::INTERNAL_SERVER_ERROR, "handler_failed", detail);
        let mut response = AssertUnwindSafe(handler(request))
            .catch_unwind()
            .await
            .map_err(|_| broken("the handler panicked"))?;
        if response.extensions().get::<NotYet>().is_some() {
            response = unsettled(Error::Busy);
        }
        let (mut head, body) = response.into_parts();
        // A handler may be passing on another service's answer, which does not speak for this one.
        head.headers.remove(RESULT);
        let body = whole(body, limit).await.map_err(|is_too_large| match is_too_large {
            true => Error::ResultTooLarge(limit).into_response(),
            false => broken("the handler's response was cut short"),
        })?;
        Ok(Self { head, body })
    }

    fn result(&self) -> Vec<u8> {
        stored::encode(&self.head, &self.body)
    }

    /// Only the first caller gets the handler's own response, with its cookies.
    fn unless_overruled_by(self, ended: &Ended) -> Response {
        if ended.is_replay || ended.result.is_none() {
            replay(ended)
        } else {
            vouched(self.into_response(), ended)
        }
    }
}

impl IntoResponse for Answered {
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
    let answered = Answered::by(handler, request, ledger.0.settings.max_result_bytes).await?;
    let transaction = lent.try_lock().ok().and_then(|mut lent| lent.take());
    let transaction = transaction
        .ok_or_else(|| misconfigured("the handler kept its transaction after it returned"))?;
    let ended = match served(answered.head.status.as_u16()) {
        Signal::Success => transaction.commit(&answered.result()).await,
        Signal::Rejected => transaction.reject(&answered.result()).await,
        _ => return Ok(answered.into_response()),
    };
    Ok(answered.unless_overruled_by(&ended.map_err(IntoResponse::into_response)?))
}

pub async fn with_worker<DB: Backend>(
    ledger: &Ledger<DB>,
    worker: Worker<DB>,
    handler: Handler,
    mut request: Request,
) -> Result<Response, Response> {
    request.extensions_mut().insert(worker.clone());
    let answered = match Answered::by(handler, request, ledger.0.settings.max_result_bytes).await {
        Ok(answered) => answered,
        Err(failure) => return Err(worker.release().await.map_or(failure, |ended| replay(&ended))),
    };
    let asked = answered.head.status.as_u16();
    let ended = match served(asked) {
        Signal::Success => worker.finish(&answered.result()).await,
        Signal::Rejected => worker.reject(&answered.result()).await,
        _ => worker.release().await,
    };
    // From here the record speaks, because a handler's 200 or 400 may not be the whole truth.
    let ended = match ended {
        Err(Error::Refused(Refusal::Stale)) => {
            ledger.record(worker.id()).await.and_then(|record| record.ended(true))
        }
        ended => ended,
    };
    match ended {
        Ok(ended) => Ok(answered.unless_overruled_by(&ended)),
        Err(Error::Unfinished(status)) if may_pass_on(asked, &status) => {
            Ok(answered.into_response())
        }
        Err(error) => Err(unsettled(error)),
    }
}
