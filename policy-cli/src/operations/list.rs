//! `indoubt operations list`.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use policy_core::Time;
use policy_ledger::operations::{Backlog, Kind, Listed};
use policy_ledger::{Backend, Error, Ledger, OperationId};
use serde_json::json;

use super::Scope;
use super::story::{add_call_details, age, heading, why};
use crate::answer::{Answer, Failure, Status};
use crate::text::{paragraph, table};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    pub scope: Scope,
    /// Only those that need a person
    #[arg(long)]
    review: bool,
    /// How many to list
    #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..=1_000))]
    limit: u32,
    /// Go on from the end of an earlier page, which gave this
    #[arg(long, value_name = "CURSOR", value_parser = place_at)]
    after: Option<Listed>,
}

pub async fn list<DB: Backend>(
    ledger: &Ledger<DB>,
    arguments: &Arguments,
) -> Result<Answer, Failure> {
    let mut filter = arguments.scope.filter();
    (filter.in_review, filter.after) = (arguments.review, arguments.after.clone());
    let mut page = ledger.list(&filter, arguments.limit + 1).await?;
    let has_more = page.drain(page.len().min(arguments.limit as usize)..).count() > 0;
    let next = page.last().filter(|_| has_more).map(cursor);

    let mut rows =
        vec![["KEY", "OPERATION", "TENANT", "KIND", "STAGE", "WHY", "AGE"].map(String::from)];
    let mut operations = Vec::new();
    for listed in &page {
        let mut line = heading(listed);
        let (stage, why, age) = match ledger.overview(listed.kind, &listed.id).await {
            Ok(it) => {
                add_call_details(&mut line, &it);
                (it.stage.name(), why(&it), age(it.read_at.since(listed.created_at)))
            }
            Err(Error::Damaged(_)) => ("review", "damaged", String::new()),
            Err(Error::NotFound) => continue,
            Err(error) => return Err(error.into()),
        };
        let id = &listed.id;
        rows.push(
            [id.key(), id.operation(), id.tenant(), listed.kind.name(), stage, why, &age]
                .map(String::from),
        );
        (line["stage"], line["why"]) = (stage.into(), why.into());
        operations.push(line);
    }

    let backlog = ledger.backlog().await?;
    let mut text =
        if operations.is_empty() { paragraph("Nothing to list.") } else { table(&rows, 6) };
    text += &format!("\n{}", totals(&backlog));
    text.extend(next.iter().map(|next| format!("For the next page, add --after {next}\n")));
    let millis = |age: Option<std::time::Duration>| age.map(|age| age.as_millis() as u64);
    let backlog = json!({
        "pending": backlog.pending,
        "waiting": backlog.waiting,
        "in_review": backlog.in_review,
        "oldest_pending_ms": millis(backlog.oldest_pending),
        "oldest_waiting_ms": millis(backlog.oldest_waiting),
        "oldest_in_review_ms": millis(backlog.oldest_in_review),
    });
    let json = json!({ "operations": operations, "next": next, "backlog": backlog });
    Ok(Answer { status: Status::Fine, text, json })
}

fn totals(backlog: &Backlog) -> String {
    let oldest = |it: Option<std::time::Duration>| {
        it.map(|it| format!(" (the oldest is {} old)", age(it.into()))).unwrap_or_default()
    };
    let [in_review, waiting, pending] =
        [backlog.oldest_in_review, backlog.oldest_waiting, backlog.oldest_pending].map(oldest);
    paragraph(&format!(
        "The whole ledger has {} in review{in_review}, {} waiting for an answer{waiting} and {} pending{pending}.",
        backlog.in_review, backlog.waiting, backlog.pending
    ))
}

/// A key can hold any character, so the cursor is encoded to be safe in a shell.
fn cursor(Listed { created_at, kind, id }: &Listed) -> String {
    let place =
        json!([created_at.elapsed().as_micros(), kind, id.tenant(), id.operation(), id.key()]);
    BASE64_URL_SAFE_NO_PAD.encode(place.to_string())
}

fn place_at(cursor: &str) -> Result<Listed, &'static str> {
    let read = || {
        let (micros, kind, tenant, operation, key): (u64, Kind, String, String, String) =
            serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(cursor).ok()?).ok()?;
        let id = OperationId::new(&tenant, &operation, &key).ok()?;
        Some(Listed { created_at: Time::from_micros(micros), kind, id })
    };
    read().ok_or("it is not a cursor that an earlier page gave")
}
