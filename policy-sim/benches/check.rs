//! How long the default check takes, for a policy on each kind of destination.

use std::time::Instant;

use policy_core::policy::Document;
use policy_sim::check::{Options, check};

const TIMING: &str = "deadline = '1s'\nattempt_timeout = '300ms'\ncleanup_reserve = '100ms'\n";

fn main() {
    let verbose = std::env::args().any(|argument| argument == "--worlds");
    for (name, settings) in [
        ("defaults", "#".to_owned()),
        ("idempotency_key", format!("{TIMING}destination = 'idempotency_key'")),
        (
            "idempotency_key, hedged",
            format!("{TIMING}destination = 'idempotency_key'\nhedge.after = 150"),
        ),
        ("conditional_write", format!("{TIMING}destination = 'conditional_write'")),
        (
            "idempotency_key, in a browser",
            format!("{TIMING}destination = 'idempotency_key'\nbrowser = true"),
        ),
        (
            "conditional, in a browser",
            format!("{TIMING}destination = 'conditional_write'\nbrowser = true"),
        ),
        ("fenced", format!("{TIMING}destination = 'fenced'")),
        ("lookup, settling", format!("{TIMING}destination = 'lookup'\nsettle_time = 100")),
    ] {
        let document = Document::from_bytes(settings.as_bytes()).expect("a valid policy");
        let started = Instant::now();
        let report = check(document.policy(), Options::default());
        println!(
            "{name:30} {:>9} states {:>7.2?}  {:?}",
            report.states,
            started.elapsed(),
            report.conclusion
        );
        for world in report.worlds.iter().filter(|_| verbose) {
            println!("  {:>9}  {}: {}", world.states, world.destination, world.name);
        }
        if let Some(counterexample) = report.counterexample {
            println!("{}", counterexample.title);
            counterexample.steps.iter().for_each(|step| println!("  {}", step.say));
        }
    }
}
