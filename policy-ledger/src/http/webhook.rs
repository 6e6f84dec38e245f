//! An endpoint for a provider's events, whose key is the event's ID.

use std::fmt::Display;
use std::sync::Arc;

use axum::extract::Request;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, post};
use policy_core::serving::store::{Failure, Reply, defaults, events_from};

use super::InTransaction;
use super::admission::read_body;
use super::handling::{self, Handler};
use super::responses::{misconfigured, problem, respond};
use crate::durable::HookError;
use crate::unstoppable::Unstoppable;
use crate::{Admitted, Backend, Error, Intent, Ledger, OperationId};

/// A POST route that runs `handler` once for each event from `source`, in a transaction.
///
/// `verify` is given the headers and the raw body before anything is stored. It checks the signature,
/// and gives the event with its ID. If it fails, the answer is a 400. If `handler` fails, it is rolled
/// back and the answer is a 500, so that the provider sends the event again. A redelivery gets a 200
/// without the handler, for at least 30 days.
pub fn webhook<DB, Event, Refusal, Handled, State>(
    ledger: Ledger<DB>,
    source: &str,
    verify: impl Fn(&HeaderMap, &[u8]) -> Result<(String, Event), Refusal> + Send + Sync + 'static,
    handler: impl Fn(Event, InTransaction<DB>) -> Handled + Send + Sync + 'static,
) -> MethodRouter<State>
where
    DB: Backend,
    Event: Send + 'static,
    Refusal: Display,
    Handled: Future<Output = Result<(), HookError>> + Send + 'static,
    State: Clone + Send + Sync + 'static,
{
    let shared = Arc::new((source.to_owned(), verify, handler));
    post(move |request: Request| {
        Unstoppable::new(async move {
            let (source, verify, _) = &*shared;
            let [tenant, operation] = events_from(source).map_err(|why| misconfigured(&why))?;
            let (head, body) = request.into_parts();
            let body = read_body(body, defaults::MAX_BYTES).await?;
            let (key, event) = verify(&head.headers, &body).map_err(|why| {
                tracing::warn!(error = %why, source, "a webhook could not be verified");
                problem(Failure::Unverified)
            })?;
            let id = OperationId::new(&tenant, &operation, &key)
                .map_err(|why| misconfigured(&format!("the event's ID is unusable: {why}")))?;
            let handler: Handler = Box::new(move |mut request: Request| {
                Box::pin(async move {
                    let lent = request.extensions_mut().remove().and_then(InTransaction::borrow);
                    let (source, _, handler) = &*shared;
                    answer(source, handler(event, lent.expect("it was just lent")).await)
                })
            });
            once(&ledger, &id, handler).await
        })
    })
}

async fn once<DB: Backend>(
    ledger: &Ledger<DB>,
    id: &OperationId,
    handler: Handler,
) -> Result<Response, Response> {
    let begin = async {
        ledger.migrate_calls().await?;
        ledger.begin(id, Intent::EVENT).await
    };
    match begin.await {
        Ok(Admitted::Run(transaction)) => {
            handling::in_transaction(ledger, transaction, handler, Request::default()).await
        }
        Ok(Admitted::Replay(_)) => Ok(respond(Reply::event_received(), None)),
        Err(Error::Busy) => Err(problem(Failure::Busy)),
        Err(error) => Err(error.into_response()),
    }
}

fn answer(source: &str, handled: Result<(), HookError>) -> Response {
    let Err(error) = handled else { return StatusCode::OK.into_response() };
    tracing::warn!(%error, source, "a webhook's handler failed");
    problem(Failure::HandlerFailed("the handler failed"))
}
