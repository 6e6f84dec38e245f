//! A stored operation, in plain words.

use std::time::{Duration, UNIX_EPOCH};

use policy_core::call::{Recap, Suppression};
use policy_core::evidence::{EffectState, Finding, Reason, State, Verdict};
use policy_core::{Signal, Span};
use policy_ledger::Milestone;
use policy_ledger::durable::{ReportedAs, ReviewCause, Stage};
use policy_ledger::operations::{Kind, Listed, Overview};
use serde_json::{Value, json};

use crate::text::count;

pub fn heading(Listed { created_at, kind, id }: &Listed) -> Value {
    json!({
        "kind": kind,
        "tenant": id.tenant(),
        "operation": id.operation(),
        "key": id.key(),
        "created_at": timestamp(created_at.elapsed().as_millis()),
    })
}

/// Adds a durable call's reference, its last reply and the end of its wait, if it has them.
pub fn add_call_details(json: &mut Value, overview: &Overview) {
    if let Some(reference) = &overview.reference {
        json["reference"] = reference.as_str().into();
    }
    if let Some(reply) = &overview.last_reply {
        json["last_reply"] = json!(reply);
    }
    if let Some(until) = overview.waits_until {
        json["waits_until"] = timestamp(until.elapsed().as_millis()).into();
    }
}

pub fn timestamp(unix_ms: u64) -> String {
    humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_millis(unix_ms)).to_string()
}

/// To the second, or past an hour to the minute.
pub fn age(span: Span) -> String {
    let seconds = span.as_millis() / 1_000;
    let rounded = if seconds < 3_600 { seconds } else { seconds - seconds % 60 };
    humantime::format_duration(Duration::from_secs(rounded)).to_string()
}

/// The code that best says what it is waiting for.
pub fn why(overview: &Overview) -> &'static str {
    match overview.review_cause {
        Some(cause) => cause.name(),
        None if owes_hook(overview) => "hook_owed",
        None => overview.status.reason.name(),
    }
}

fn owes_hook(overview: &Overview) -> bool {
    overview.stage == Stage::Pending && overview.status.result_version.is_some()
}

/// The questions that the person on call asks first, each with its answer.
pub fn answers(overview: &Overview) -> Vec<(&'static str, String)> {
    let mut answers = vec![
        ("Where it stands", standing(overview)),
        ("Did the write happen?", happened(overview).into()),
    ];
    answers.extend(overview.reference.clone().map(|reference| ("Its reference", reference)));
    answers.extend(
        overview
            .last_reply
            .as_ref()
            .map(|reply| ("Its last reply", format!("At {}: {reply}", timestamp(reply.at_ms)))),
    );
    let checks = things_to_check(overview);
    answers.extend((!checks.is_empty()).then(|| ("What to check", checks.join(" "))));
    answers.push(("What to do now", next(overview)));
    answers
}

fn standing(overview: &Overview) -> String {
    let reason = overview.status.reason;
    if let Some(until) = overview.waits_until {
        let until = timestamp(until.elapsed().as_millis());
        return format!(
            "It is waiting for an answer, until {until}. {}",
            Stage::Waiting.sentence()
        );
    }
    let (lead, why) = match (overview.stage, reason) {
        (Stage::Review, _) => (
            "It needs a person.",
            overview.review_cause.map_or(reason.sentence(), ReviewCause::sentence),
        ),
        (Stage::Ended, _) => ("It has ended.", reason.sentence()),
        _ if owes_hook(overview) => {
            ("It has ended, and the application's hook has yet to run.", reason.sentence())
        }
        (_, Reason::AttemptRunning) => ("A worker holds its lease, and may be sending it.", ""),
        (_, Reason::NotStartedYet) => ("It is waiting for its first attempt.", ""),
        (_, Reason::NothingApplied) => {
            ("It is waiting for another attempt.", "No attempt so far took effect.")
        }
        (_, Reason::Reconciling) if !overview.would_be_sent => {
            ("It is waiting for a lookup.", "Until then, another attempt could duplicate it.")
        }
        _ => (
            "It is waiting for another attempt.",
            "That is the same request, with any key that it had.",
        ),
    };
    format!("{lead} {why}").trim_end().into()
}

fn happened(overview: &Overview) -> &'static str {
    let some_are = |state: EffectState| overview.status.effects.iter().any(|it| it.state == state);
    match (overview.verdict, overview.status.effect_state) {
        (Verdict::Succeeded, _) => "Yes.",
        (Verdict::Failed, _) => "No, and it will not be sent again.",
        (_, state) if state <= EffectState::InFlight => "Unknown. Do not treat it as failed.",
        _ if some_are(EffectState::Committed) => {
            "In part: only some of its effects have committed."
        }
        _ => "Not so far, but it may yet. Do not treat it as failed.",
    }
}

fn things_to_check(overview: &Overview) -> Vec<String> {
    if overview.review_cause == Some(ReviewCause::HookFailed) {
        let operation = overview.listed.id.operation();
        return vec![format!(
            "Look in the application's log for the hook's error, and check that a running worker defines `{operation}`."
        )];
    }
    let since = timestamp(overview.listed.created_at.elapsed().as_millis());
    let effects = (1..).zip(overview.status.effects.iter()).zip(&overview.identities);
    let open = effects.filter(|((_, effect), _)| effect.state != EffectState::NotStarted);
    open.filter(|_| overview.stage == Stage::Review)
        .map(|((number, effect), identity)| match overview.listed.kind {
            Kind::Call => format!(
                "Look at the destination for a request made since {since} with the idempotency key {identity}. \
                 `show --payload` prints what was sent."
            ),
            Kind::Served if effect.state > EffectState::InFlight => format!("Effect {number}, `{identity}`, is {}.", effect.state),
            Kind::Served => format!("Look for effect {number}, `{identity}`, at its destination. It was sent after {since}."),
        })
        .collect()
}

fn next(overview: &Overview) -> String {
    const RESOLVE: &str = "If it happened, resolve it `--as committed`. If it did not, resolve it \
        `--as retry` to have it sent again, or `--as absent` to end it.";
    let overdue = overview.due_at.map(|due| overview.read_at.since(due));
    match (overview.stage, overview.review_cause, overview.status.reason) {
        (Stage::Ended, _, Reason::FailedForGood) if overview.listed.kind == Kind::Call => {
            "Workers gave up, and nothing took effect. Mend the cause in its last reply. If it is still wanted, make it again under a new key.".into()
        }
        (Stage::Ended, ..) => "Nothing.".into(),
        (Stage::Pending | Stage::Waiting, ..) => match overview.due_at.zip(overdue) {
            Some(_) if let Some(advice) = what_would_unblock(overview) => advice.into(),
            Some((_, overdue)) if overdue > Span::from_secs(60) => format!(
                "It has been due for {}. Either a backlog is ahead of it, or no worker that defines `{}` is running.",
                age(overdue),
                overview.listed.id.operation()
            ),
            Some(_) if overview.stage == Stage::Waiting => {
                "Nothing. A report or a lookup will settle it, or it goes to review when the wait ends.".into()
            }
            Some((due, _)) => format!("Nothing. A worker takes it up at {}.", timestamp(due.elapsed().as_millis())),
            None => "Nothing. The service carries it on, or its caller does by retrying.".into(),
        },
        (_, Some(ReviewCause::HookFailed), _) => {
            "Mend the hook, and reopen it. Or do the hook's work yourself, and resolve it `--as acknowledged`.".into()
        }
        (.., Reason::EvidenceContradicts) => "Check for a duplicate too. Then resolve it `--as committed` or `--as absent`.".into(),
        (.., Reason::PartlyCommitted | Reason::CanceledAfterEffect) => {
            "Finish or undo the effects that stand, and then resolve it `--as acknowledged`.".into()
        }
        (_, Some(ReviewCause::KillsWorkers), _) => format!(
            "Look in the application's log for a crash, and at the size of its payload. Once that is mended, reopen it. Otherwise, check. {RESOLVE}"
        ),
        (_, Some(ReviewCause::NoAnswer), _) => format!(
            "Check that the destination's webhooks arrive. To wait as long again, reopen it. Otherwise, check. {RESOLVE}"
        ),
        (_, Some(ReviewCause::GaveUp), _) | (_, None, Reason::ReconciliationClosed) => {
            format!("If the destination was down and is back, reopen it. Otherwise, check. {RESOLVE}")
        }
        _ => RESOLVE.into(),
    }
}

/// For a pending call whose last reply will not change by itself.
fn what_would_unblock(overview: &Overview) -> Option<&'static str> {
    let reply = overview
        .last_reply
        .as_ref()
        .filter(|_| overview.stage == Stage::Pending && !owes_hook(overview))?;
    Some(match (Signal::from_name(&reply.signal), reply.status) {
        (Some(Signal::Denied), Some(404 | 405 | 410)) => {
            "Check the request's address. Workers keep trying until give_up_after."
        }
        (Some(Signal::Denied), _) => {
            "Check the credential and its permissions. Workers keep trying until give_up_after."
        }
        (Some(Signal::NotSent), _) => {
            "Check the destination's address, and that the workers can reach it. They keep trying until give_up_after."
        }
        (None, _) if reply.signal == "unbuilt" => {
            "Mend the code that builds its request. Workers keep trying until give_up_after."
        }
        _ => return None,
    })
}

/// One line of the history.
pub fn sentence(Milestone { step, reason, by, repeats, .. }: &Milestone) -> String {
    let person = by.as_deref().unwrap_or("Someone");
    let explained =
        |lead: &str, sentence: Option<&str>| format!("{lead} {}", sentence.unwrap_or(reason));
    let sentence = match (step.as_str(), reason.as_str()) {
        ("recorded", _) => "The call was recorded.".into(),
        ("sent", _) => attempt(reason),
        ("reported_late", _) => {
            format!("A worker reported after its lease had run out. {}", attempt(reason))
        }
        ("lease_expired", _) => {
            "The worker that was sending it crashed or paused, and its lease ran out.".into()
        }
        ("lookup", _) => {
            explained("A lookup was made.", Finding::from_name(reason).map(Finding::sentence))
        }
        ("waiting", _) => {
            "The destination had accepted it, so it began to wait for the answer.".into()
        }
        ("report", _) => {
            ReportedAs::from_name(reason).map_or(reason.as_str(), |it| it.sentence()).into()
        }
        ("shared_report", _) => {
            format!("The destination reported {reason} under a name that several calls have.")
        }
        ("policy_changed", _) => {
            "The policy had changed, so the more cautious settings were taken.".into()
        }
        ("gave_up", _) => "give_up_after passed.".into(),
        ("cancel_requested", _) => "The application cancelled it.".into(),
        ("ended", _) => explained("It ended.", Reason::from_name(reason).map(Reason::sentence)),
        ("review", _) => explained(
            "It went to review.",
            ReviewCause::from_name(reason).map(ReviewCause::sentence),
        ),
        ("hook", "ran") => "The application's hook ran.".into(),
        ("hook", _) => "The application's hook failed.".into(),
        ("resolved", _) => format!("{person} resolved it as {reason}."),
        ("reopened" | "acknowledged", _) => format!("{person} {step} it."),
        ("result_supplied", _) => format!("{person} supplied its result."),
        ("compensation_authorised", _) => {
            format!("{person} authorised its reversal, under the key {reason}.")
        }
        ("abandoned", _) => "Its caller never came back, so it was cancelled.".into(),
        _ => State::from_name(step).map_or(format!("{step}: {reason}"), |it| it.sentence().into()),
    };
    match repeats {
        0 => sentence,
        _ => format!("{sentence} That happened {} more.", count(repeats, "time")),
    }
}

fn attempt(ending: &str) -> String {
    match (Signal::from_name(ending), Suppression::from_name(ending), ending) {
        (Some(signal), ..) => format!("A worker tried it. {}", signal.sentence()),
        (_, Some(why), _) => format!("A worker sent nothing. {}", why.sentence()),
        (.., Recap::PAUSED) => {
            "A worker sent nothing, because the destination had asked for a pause.".into()
        }
        (.., "found") => "A worker's lookup found it at the destination.".into(),
        _ => "A worker could not build its request, so it sent nothing. Its log says why.".into(),
    }
}
