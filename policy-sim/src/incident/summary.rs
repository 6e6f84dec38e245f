//! The four things that the person on call asks first.

use policy_core::call::{Action, Call, Event, KeyOrigin, Trace};
use policy_core::evidence::{Ground, Reason, Verdict};
use policy_core::{Destination, Observation, RetryHint, Signal, Span};
use serde::Serialize;

use super::Instruction;

/// Each answer is a sentence or two.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Summary {
    pub instruction: Instruction,
    pub ended: String,
    pub happened: String,
    pub next: String,
    pub safe_until: String,
}

impl Summary {
    /// `call` is the machine after the trace's last entry.
    pub fn of(trace: &Trace, call: &Call) -> Self {
        let instruction = Instruction::after(trace, call);
        Self {
            instruction,
            ended: ending(trace, call),
            happened: effect(trace, call),
            next: next(instruction, trace, call),
            safe_until: window(instruction, trace, call),
        }
    }

    /// Each question, with its answer.
    pub fn answers(&self) -> [(&'static str, &str); 4] {
        [
            ("How the call ended", &self.ended),
            ("Did the write happen?", &self.happened),
            ("What to do now", &self.next),
            ("A retry is safe", &self.safe_until),
        ]
    }
}

/// Whether the entry at `index` only reports a connection that the client itself had closed.
pub fn is_echo_of_giving_up(trace: &Trace, index: usize) -> bool {
    let Some((entry, earlier)) = trace.entries()[..=index].split_last() else { return false };
    let Event::Ended { attempt: ended, observation } = entry.event else { return false };
    let mut actions = earlier.iter().flat_map(|entry| entry.actions.iter());
    matches!(observation.signal(), Signal::ConnectionLost | Signal::TimedOut)
        && actions.any(|it| matches!(*it, Action::Abandon { attempt, .. } if attempt == ended))
}

/// What an observation shows, and what the server asked for.
pub fn meaning(observation: Observation) -> String {
    let sentence = observation.signal().sentence();
    match observation.hint() {
        RetryHint::Absent => sentence.to_owned(),
        RetryHint::After(delay) => format!("{sentence} The server asks for a wait of {delay}."),
        RetryHint::Stop => format!("{sentence} The reply shows that a retry would not help."),
    }
}

fn ending(trace: &Trace, call: &Call) -> String {
    let Some(outcome) = call.outcome() else {
        return "The trace ends before the call did.".to_owned();
    };
    let finishes = |action: &Action| matches!(action, Action::Finish(_));
    let last = trace.entries().iter().find(|entry| entry.actions.iter().any(finishes));
    let took = rounded(last.map(|entry| entry.at).unwrap_or_default());
    let (verdict, attempts) = (outcome.verdict, outcome.attempts);
    let plural = if attempts == 1 { "" } else { "s" };
    let reason = (verdict != Verdict::Succeeded).then(|| outcome.reason.sentence());
    let why = outcome.stopped_by.map(|why| why.sentence()).or(reason).unwrap_or_default();
    let ending =
        format!("It returned {verdict} after {attempts} attempt{plural} and {took}. {why}");
    ending.trim_end().to_owned()
}

fn is_read(call: &Call) -> bool {
    call.evidence().contracts().all(|to| to.destination() == Destination::ReadOnly)
}

fn effect(trace: &Trace, call: &Call) -> String {
    let assessment = call.evidence().assess();
    let mut actions = trace.entries().iter().flat_map(|entry| entry.actions.iter());
    let risked_a_duplicate = actions
        .any(|it| matches!(it, Action::Send(sent) if sent.permitted_by == Ground::AtLeastOnce));
    let answer = match assessment.verdict {
        _ if is_read(call) => "There was none: this call only reads.",
        _ if assessment.reason == Reason::PartlyCommitted => {
            "In part. Some of its effects committed, and the rest never will."
        }
        Verdict::Succeeded if risked_a_duplicate => {
            "Yes, and perhaps more than once: at_least_once repeated an attempt that was in doubt."
        }
        Verdict::Succeeded => "Yes. The destination confirmed it.",
        _ if assessment.reason == Reason::IdentityConflict
            && assessment.verdict == Verdict::Failed =>
        {
            "Not by this call. Another request had its key, and that one may have taken effect."
        }
        Verdict::Failed if trace.options().key == KeyOrigin::Supplied => {
            "Not in this call. If an earlier call used the same key, check how that one ended."
        }
        Verdict::Failed => "No. No attempt took effect, and none still can.",
        Verdict::Indeterminate if risked_a_duplicate => {
            "Unknown, and perhaps more than once. Do not treat it as failed."
        }
        Verdict::Indeterminate => "Unknown. Do not treat it as failed.",
    };
    let is_late = call.outcome().is_some_and(|outcome| outcome.verdict != assessment.verdict);
    let late = if is_late { " The call did not know that when it returned." } else { "" };
    let caveat = if rests_on_other_rules(trace, call) { OTHER_RULES } else { "" };
    format!("{answer}{late}{caveat}")
}

const OTHER_RULES: &str = " That is how another release read the replies. Earlier releases misread some, such as a 408, or a 200 whose body says no, so check the statuses in your own logs.";

/// A trace holds what each reply was taken to mean, so a replay cannot correct that.
pub(super) fn rests_on_other_rules(trace: &Trace, call: &Call) -> bool {
    let is_settled = call.evidence().assess().verdict != Verdict::Indeterminate;
    trace.has_other_rules() && is_settled && !is_read(call)
}

fn next(instruction: Instruction, trace: &Trace, call: &Call) -> String {
    let is_in_doubt = call.evidence().assess().verdict == Verdict::Indeterminate && !is_read(call);
    let wait = call.outcome().and_then(|outcome| outcome.retry_after).map(rounded);
    let action = match instruction {
        Instruction::Nothing => return "Nothing. It need not be sent again.".to_owned(),
        Instruction::Check => return format!("Do not resend it. {}", check(trace, call, wait)),
        Instruction::FindTheRest => "Find the rest of the trace. Send nothing until then.",
        Instruction::StartAfresh => {
            "Do not resend it. If the work is still wanted, fix the cause and make a new request, with a new key."
        }
        Instruction::AskAgain if !can_ask(trace, call) => {
            "Do not resend it. Ask the destination what became of it."
        }
        Instruction::AskAgain => {
            "Do not resend it. Ask the destination what became of it, or resume the call to have it ask."
        }
        Instruction::FixThenRetry => {
            "Fix the cause, such as a bad credential. Then retry the same request, with any key that it had."
        }
        Instruction::Retry if is_in_doubt => {
            "Retry the same request with the same key, by resuming the call. Never use a new key."
        }
        Instruction::Retry => "Retry the same request, if it is still wanted.",
    };
    let wait = wait.map(|wait| format!(" First let {wait} pass from the end of the call."));
    action.to_owned() + &wait.unwrap_or_default()
}

/// A call asks through its reconcile hook, or by a repeat that the destination absorbs.
fn can_ask(trace: &Trace, call: &Call) -> bool {
    trace.options().can_reconcile
        || call.evidence().contracts().all(|to| to.destination().absorbs_repeats())
}

/// What a person has to find out.
fn check(trace: &Trace, call: &Call, wait: Option<String>) -> String {
    let task = match (call.evidence().assess().reason, wait) {
        (Reason::PartlyCommitted | Reason::CanceledAfterEffect, _) => {
            "A person has to find which effects committed, and finish or undo them."
        }
        (Reason::IdentityConflict, _) => {
            "A person has to find the other request with this key, and whether it was meant to be this one."
        }
        (_, Some(wait)) if call.hint_outlasts_key(trace.policy()) => {
            return format!(
                "A person has to check at the destination. The server asked for a wait of {wait}, and by then the key would no longer protect a retry."
            );
        }
        _ => "A person has to check at the destination whether it took effect.",
    };
    task.to_owned()
}

fn window(instruction: Instruction, trace: &Trace, call: &Call) -> String {
    match instruction {
        Instruction::Nothing => return "None is needed.".to_owned(),
        Instruction::StartAfresh => return "No: this request is finished.".to_owned(),
        _ if !instruction.permits_a_retry() => return "Not on this evidence.".to_owned(),
        _ if is_read(call) => return "At any time: it only reads.".to_owned(),
        _ => {}
    }
    let is_in_doubt = call.evidence().assess().verdict == Verdict::Indeterminate;
    let Some(left) = call.key_protects_for(trace.policy()).filter(|_| is_in_doubt) else {
        return "At any time, as far as this call's attempts go.".to_owned();
    };
    let options = trace.options();
    let start = if options.key == KeyOrigin::Supplied && !options.is_resumed() {
        "the key was first sent, by this call or an earlier one"
    } else {
        "this call began"
    };
    format!(
        "Until {} after {start}. Then the destination may have forgotten the key.",
        rounded(left)
    )
}

/// Rounded down, to the units that a person would say.
fn rounded(span: Span) -> String {
    let seconds = span.as_millis() / 1_000;
    match seconds {
        0 if span.as_millis() == 0 => span.to_string(),
        0..60 => Span::from_millis(span.as_millis()).to_string(),
        60..3_600 => format!("{} min {} s", seconds / 60, seconds % 60),
        _ => format!("{} h {} min", seconds / 3_600, seconds / 60 % 60),
    }
}
