//! The provider's webhooks, which settle the charges that it answered with a 202.

use std::error::Error;

use axum::http::HeaderMap;
use axum::routing::MethodRouter;
use hmac::Mac;
use policy_ledger::durable::{By, ReportedAs};
use policy_ledger::http::{InTransaction, webhook};
use policy_ledger::{Backend, Ledger};
use serde::Deserialize;

use crate::signature;

#[derive(Deserialize)]
struct Event {
    id: String,
    charge: String,
    status: String,
}

pub fn route<DB: Backend>(ledger: Ledger<DB>) -> MethodRouter {
    webhook(ledger.clone(), "provider", verify, move |event: Event, mut tx: InTransaction<DB>| {
        let ledger = ledger.clone();
        async move {
            let finding = match event.status.as_str() {
                "paid" => ReportedAs::Committed,
                "declined" => ReportedAs::Rejected,
                _ => return Ok(()),
            };
            let report = ledger.report("charge", By::Reference(&event.charge), finding);
            report.transaction(&mut tx).await?;
            Ok(())
        }
    })
}

fn verify(headers: &HeaderMap, body: &[u8]) -> Result<(String, Event), Box<dyn Error>> {
    let given = hex::decode(headers.get("signature").ok_or("it has no signature")?)?;
    signature::of(body).verify_slice(&given).map_err(|_| "its signature is wrong")?;
    let event: Event = serde_json::from_slice(body)?;
    Ok((event.id.clone(), event))
}
