//! One keyed write. The playground's guide shows everything below this comment.

use policy_tokio::http::PolicyLayer;
use policy_tokio::reqwest::{SendForOutcome, wrap};
use policy_tokio::{Client, Destination, Options, Policy};
use std::time::Duration;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let policy = Policy::builder()
        .deadline(Duration::from_secs(5))
        .destination(Destination::IdempotencyKey)
        .key_retention(Duration::from_hours(24))
        .build()?;
    let api = wrap(reqwest::Client::builder(), PolicyLayer::new(Client::new(policy)?))?.build();
    let key = Options::new().key("42".parse()?);
    let request = api.post("https://api.example/exports").with_extension(key);
    println!("{}", request.send_for_outcome().await?.verdict());
    Ok(())
}
