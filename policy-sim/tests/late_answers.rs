//! How work that a destination has queued is drawn, narrated and offered to a reader.

use policy_sim::{Fate, Lane, MarkKind, Move, Plain, Scenario, built_in};

/// The request has just been queued, and these moves follow, one in each step.
fn after_queueing(moves: &[&str]) -> Scenario {
    let moves: Vec<Move> = moves.iter().map(|it| it.parse().unwrap()).collect();
    built_in("late-answer").unwrap().along(None).unwrap().forked(0, &moves).unwrap()
}

#[test]
fn a_request_arrives_before_its_202_leaves() {
    let run = after_queueing(&["deliver request 1"]).run(None).unwrap();
    let (fate, arrival) = run.messages[0].end.unwrap();
    let reply = run.messages[1].sent;
    assert_eq!(fate, Fate::Delivered);
    assert!((arrival.step, arrival.order) < (reply.step, reply.order));
}

#[test]
fn a_202_is_not_drawn_as_a_fault() {
    let run = after_queueing(&["deliver reply 1"]).run(None).unwrap();
    assert_eq!(run.marks_at(1, Lane::Known).next().unwrap().kind, MarkKind::Step);
}

#[test]
fn the_end_of_queued_work_is_not_narrated_as_its_requests_fate() {
    for made in ["deliver request 1", "reject request 1"] {
        let mut scenario = after_queueing(&[made]);
        let said = scenario.step_in_words(scenario.steps.len() - 1);
        scenario.steps.drain(..scenario.steps.len() - 1);
        assert_ne!(said, scenario.step_in_words(0));
    }
}

#[test]
fn a_destination_that_is_down_queues_and_finishes_no_work() {
    let commit = "deliver request 1".parse().unwrap();
    let scenario = after_queueing(&["destination goes down", "destination recovers"]);
    let is_offered = |step| scenario.openings(step).unwrap().moves.contains(&commit);
    assert_eq!([0, 1, 2].map(is_offered), [true, false, true]);
    let file = "format = 1\npolicy = {}\nsteps = [{ do = ['call', 'MOVE', 'queue request 1'] }]";
    let queues_after = |made| {
        Scenario::from_bytes(file.replace("MOVE", made).as_bytes()).unwrap().run(None).is_ok()
    };
    assert_eq!(["destination lags", "destination goes down"].map(queues_after), [true, false]);
}

#[test]
fn a_webhook_counts_after_a_lost_202_only_if_it_names_the_key() {
    let lost = ["drop reply 1", "caller crashes", "deliver request 1"];
    let by_key = Move::Plain(Plain::WebhookArrivesByKey);
    assert!(after_queueing(&lost).openings(3).unwrap().moves.contains(&by_key));
    let drawn_as = |webhook| {
        let run = after_queueing(&[&lost[..], &[webhook]].concat()).run(None).unwrap();
        run.marks_at(4, Lane::Known).next().unwrap().kind
    };
    assert_eq!(drawn_as("webhook arrives"), MarkKind::Step);
    assert_eq!(drawn_as("webhook arrives by key"), MarkKind::Commit);
}

#[test]
fn a_rule_that_could_not_read_the_body_is_not_said_to_have_decided() {
    let slack =
        policy_core::Policy::builder().api(policy_core::policy::Api::Slack).build().unwrap();
    let is_credited = |body| {
        let reply = policy_core::protocol::http::Reply::new("POST", 200);
        let seen = policy_sim::read_reply(&slack, &reply, &[], body, 0);
        slack.source_of(seen).unwrap().to_string().contains("by rule 1")
    };
    assert_eq!([None, Some("<p>"), Some(r#"{"ok":true}"#)].map(is_credited), [false, false, true]);
}
