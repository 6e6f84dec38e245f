//! A program of its own, because setting the global subscriber races with other tests' spans.

use std::future::ready;
use std::io;
use std::sync::{Arc, Mutex};

use policy_tokio::{Client, Document, Signal};

const POLICY: &str = "
format = 1
version = 'v7'
deadline = '1s'
attempt_timeout = '300ms'
cleanup_reserve = '100ms'
backoff.jitter = 'none'
";

#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<u8>>>);

impl io::Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[tokio::test(start_paused = true)]
async fn spans_say_what_was_tried_and_why_it_stopped() {
    let log = Log::default();
    let writer = log.clone();
    tracing_subscriber::fmt()
        .with_ansi(false)
        .with_max_level(tracing::Level::DEBUG)
        .with_span_events(tracing_subscriber::fmt::format::FmtSpan::NEW)
        .with_writer(move || writer.clone())
        .init();
    let policy = Document::from_bytes(POLICY.as_bytes()).unwrap().policy().clone();
    let client = Client::builder(policy).name("payments").build().unwrap();
    let _ = client.run(|_| ready(Err::<(), _>(Signal::Refused))).await;
    let text = String::from_utf8(log.0.lock().unwrap().clone()).unwrap();
    for expected in [
        r#"indoubt.call{client="payments" policy_version="v7"}"#,
        r#"indoubt.attempt{attempt=2 kind="retry" budget_ms=850}"#,
        r#"attempt=2 signal="refused""#,
        "backoff_ms=100",
        "policy_tokio::telemetry::spans",
        r#"reason="attempts_exhausted""#,
    ] {
        assert!(text.contains(expected), "{expected} is not in {text}");
    }
}
