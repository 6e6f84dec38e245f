use crate::{Folder, indoubt};

const IMPATIENT: &str = "destination = 'idempotency_key'\nattempt_timeout = '3s'";

#[test]
fn a_comparison_says_who_recovers() {
    indoubt("storm - --model spike --spike-rate 120 --clients 10 --compare", IMPATIENT)
        .exits(0)
        .prints("policy: recovered")
        .prints("naive: had not recovered")
        .prints("backoff: had not recovered");
}

#[test]
fn the_seed_decides_the_storm() {
    let runs = |seed: u32| {
        let output = indoubt(&format!("storm - --model spike --json --seed {seed}"), "{}");
        output.exits(0).json()["runs"].clone()
    };
    assert_eq!(runs(1), runs(1));
    assert_ne!(runs(1), runs(2));
}

#[test]
fn csv_has_a_row_for_each_window_and_agrees_with_the_json() {
    let (folder, storm) = (Folder::new(), "storm - --model spike --compare --interval 1s");
    let report = folder.indoubt(&format!("{storm} --csv out.csv --json"), "{}").exits(0).json();
    let csv = folder.read("out.csv");
    let rows: Vec<Vec<&str>> = csv.lines().map(|line| line.split(',').collect()).collect();
    assert_eq!(rows.len(), 1 + 3 * 80);
    assert!(rows.iter().all(|row| row.len() == rows[0].len()));
    for name in ["operations", "attempts", "succeeded", "indeterminate", "in_service"] {
        let column = rows[0].iter().position(|heading| *heading == name).unwrap();
        assert_eq!(rows[25][column], report["runs"][0]["windows"][24][name].to_string());
    }
    assert_eq!(folder.indoubt(&format!("{storm} --csv -"), "{}").exits(0).out, csv);
}

#[test]
fn duplicates_fail_the_storm() {
    let stall = "storm - --rate 10 --outage-length 15s";
    indoubt(stall, IMPATIENT).exits(0);
    indoubt(&format!("{stall} --actual-destination opaque"), IMPATIENT)
        .exits(1)
        .prints("duplicates reached the destination");
}

#[test]
fn a_storm_that_is_cut_short_is_no_answer() {
    indoubt("storm - --model steady --rate 1000000", "{}").exits(2).prints("cut short at");
}

#[test]
fn a_bad_option_is_named() {
    for (options, cause) in [
        ("--clients 0", "--clients must be from 1 to 100000"),
        ("--rate NaN", "--rate must be from"),
        ("--failure-rate 150%", "--failure-rate must be from 0 to 1"),
        ("--outage-length 0", "--outage-length must be from"),
        ("--duration 60", "give a unit"),
        ("--duration 60s", "at least 90s, which is when the outage ends"),
        ("--rate 1 --csv missing/out.csv", "cannot write it"),
    ] {
        indoubt(&format!("storm - {options}"), "{}").refuses(cause);
    }
    let both = indoubt("storm - --csv - --json", "{}").exits(2).json();
    assert!(both["error"]["message"].as_str().unwrap().contains("cannot both print"));
}

#[test]
fn a_window_that_is_too_wide_gives_no_verdict_on_recovery() {
    let storm =
        |flags: &str| indoubt(&format!("storm - --rate 20 {flags}"), "max_attempts = 2").out;
    assert!(storm("--interval 1s").contains("policy: was healthy"));
    assert!(storm("--interval 210s").contains("cannot be judged"));
    assert!(!storm("--failure-rate 1").contains("given up"));
}

#[test]
fn a_few_failures_among_many_are_counted_and_not_rounded() {
    let arguments = "storm - --model steady --rate 200 --failure-rate 0.05";
    let policy = "destination = 'idempotent'";
    let totals = &indoubt(&format!("{arguments} --json"), policy).json()["runs"][0]["totals"];
    let others = totals["failed"].as_u64().unwrap() + totals["indeterminate"].as_u64().unwrap();
    indoubt(arguments, policy).prints(&format!(" {others} of its operations"));
}
