use std::time::Duration;

use serde_json::json;

use crate::programs::Provider;
use crate::{Relay, both_databases};

fn order(card: &str, email: &str) -> String {
    json!({ "card": card, "cents": 1_250, "email": email }).to_string()
}

async fn place(relay: &Relay, key: &str, order: &str) -> u16 {
    relay.post("/orders", key, order).send().await.unwrap().status().as_u16()
}

async fn status(relay: &Relay, key: &str) -> String {
    loop {
        match relay.get("acme", &format!("/orders/{key}")).await["status"].as_str().unwrap() {
            "pending" => tokio::time::sleep(Duration::from_millis(50)).await,
            status => return status.to_owned(),
        }
    }
}

#[tokio::test]
async fn a_decline_is_a_402_and_a_failed_email_does_not_fail_the_order() {
    for database in both_databases() {
        let mut provider = Provider::start("0s").await;
        let relay = Relay::start(&database, &["--provider", &provider.url]).await;
        for (key, order, code, expected, effects) in [
            ("1", order("visa", "bounce@example.com"), 201, "paid", &["charged"][..]),
            ("2", order("declined", "a@example.com"), 402, "declined", &["declined"]),
            ("3", order("visa", "a@example.com"), 201, "paid", &["charged", "emailed"]),
        ] {
            for round in ["first", "repeat"] {
                assert_eq!(place(&relay, key, &order).await, code, "{key}: {round}");
            }
            assert_eq!(status(&relay, key).await, expected);
            for effect in effects {
                assert_eq!(provider.next().await.unwrap(), *effect);
            }
        }
        assert_eq!(place(&relay, "3", &order("amex", "a@example.com")).await, 422);
        assert_eq!(place(&relay, "", &order("amex", "a@example.com")).await, 400);
        assert!(provider.did_nothing_else().await);
    }
}

#[tokio::test]
async fn a_kill_during_the_charge_and_during_the_receipt_repeats_neither() {
    for database in both_databases() {
        let mut provider = Provider::start("1h").await;
        let (url, order) = (provider.url.clone(), order("visa", "a@example.com"));
        let start = async || Relay::start(&database, &["--provider", &url, "--lease", "3s"]).await;
        let mut relay = start().await;
        tokio::spawn(relay.post("/orders", "k", &order).send());
        for effect in ["charged", "emailed"] {
            assert_eq!(provider.next().await.unwrap(), effect);
            relay.process.kill().await.unwrap();
            relay = start().await;
            assert_eq!(relay.get("acme", "/orders/k").await["order"], "k");
        }
        tokio::time::sleep(Duration::from_secs(4)).await;
        assert_eq!(status(&relay, "k").await, "paid");
        assert_eq!(place(&relay, "k", &order).await, 201);
        assert!(provider.did_nothing_else().await);
    }
}

#[tokio::test]
async fn a_webhook_settles_a_charge_that_was_only_accepted() {
    for database in both_databases() {
        let Relay { address, mut process } = Relay::start(&database, &[]).await;
        let webhook = format!("http://{address}/webhooks");
        let provider = Provider::start_with(&["--webhook", &webhook]).await;
        // Each has to be told the other's address.
        process.kill().await.unwrap();
        let flags = ["--provider", &provider.url, "--patience", "200ms"];
        let relay = Relay::start_at(address, &database, &flags).await;
        let forged = relay.post("/webhooks", "", "{}").header("signature", "00").send().await;
        assert_eq!(forged.unwrap().status(), 400);

        let order = order("debit", "bounce@example.com");
        assert_eq!(place(&relay, "k", &order).await, 202);
        assert_eq!(status(&relay, "k").await, "paid");
        assert_eq!(place(&relay, "k", &order).await, 201);
    }
}
