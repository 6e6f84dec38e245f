//! Every move that the reader can make next, under the thing that it acts on.

use policy_core::Span;
use policy_sim::{Fault, Move, Plain, WorkerMove};
use yew::prelude::*;

use super::{Command, Player};
use crate::advice_badge::badge;
use crate::field::Note;
use crate::widgets::{fleeting_button, hint, panel};
use crate::words::{brief, capitalised};

const SHORT_WAITS: [Span; 2] = [Span::from_millis(100), Span::from_secs(1)];

struct Offer {
    subject: String,
    label: String,
    chosen: Move,
}

pub fn takeover(player: &Player, on_command: &Callback<Command>) -> Html {
    let offers = match offers(player) {
        Ok(offers) => offers,
        Err(why) => return Note::error(why).draw(),
    };
    let rows = offers.chunk_by(|a, b| a.subject == b.subject).map(|offers| {
        let subject = &offers[0].subject;
        let buttons = offers.iter().map(|&Offer { ref label, chosen, .. }| {
            let on_press = on_command.reform(move |()| Command::Make(chosen));
            fleeting_button(label, format!("{subject}: {label}"), on_press)
        });
        html! { <div class="moves"><strong>{ subject }</strong><div>{ for buttons }</div></div> }
    });
    let undo = |label: &str, command: Command| {
        fleeting_button(label, label.to_owned(), on_command.reform(move |()| command))
    };
    let content = html! {
        <>
            if player.is_at_tip_of_fork() {
                { hint("Nothing happens until you say so. Each move adds to your fork.") }
            } else {
                { hint("A move forks the run from here. This run is kept.") }
            }
            if !player.shows_truth() {
                { hint("You act for the network too, so these moves show more than the caller knows.") }
            }
            <p class="advice-here">{ "Advice now " }{ badge(player.frame().assessment.retry_advice) }</p>
            { for rows }
            if player.ending().fork.is_some() {
                <div class="buttons">
                    { undo("Undo the last move", Command::UndoMove) }
                    { undo("Discard this fork", Command::DiscardFork) }
                </div>
            }
        </>
    };
    panel("Your move", "takeover", content)
}

fn offers(player: &Player) -> Result<Vec<Offer>, String> {
    let scenario = &player.ending().scenario;
    let openings = scenario.openings(player.step()).map_err(|e| e.to_string())?;
    let effects = &player.frame().effects;
    let of = |effect: usize| match effects.as_slice() {
        [_] => String::new(),
        _ => format!(" ({})", effects[effect].name),
    };
    let mut offers = Vec::new();
    let mut offer = |subject: &str, label: &str, chosen| {
        offers.push(Offer { subject: capitalised(subject), label: label.to_owned(), chosen });
    };
    // To delay a message is to leave it in flight while the next timer fires.
    let delay = Move::Wait(openings.next_timer.unwrap_or(SHORT_WAITS[1]));
    for &chosen in &openings.moves {
        match chosen {
            Move::Message { fault, id, .. } if scenario.has_queued(id, player.step()) => {
                let label = if fault == Fault::Reject { "Decline" } else { "Commit" };
                offer(&format!("queued work {}", id.number), label, chosen);
            }
            Move::Message { fault, id, .. } => {
                if fault == Fault::Drop {
                    offer(&id.to_string(), "Delay", delay);
                }
                offer(&id.to_string(), &fault_label(fault), chosen);
            }
            Move::Plain(Plain::StoreRecovers) => offer("service", "Store recovers", chosen),
            Move::Plain(Plain::PersonResolves) => offer("person", "Record the truth", chosen),
            Move::Plain(Plain::PersonGivesUp) => offer("person", "Mark it absent", chosen),
            Move::Plain(Plain::WebhookArrives) => offer("webhook", "Arrives, by reference", chosen),
            Move::Plain(Plain::WebhookArrivesByKey) => offer("webhook", "Arrives, by key", chosen),
            Move::Plain(plain) => offer("caller", &caller_label(plain, player), chosen),
            Move::Look { effect } => {
                offer("service", &format!("Query the destination{}", of(effect)), chosen);
            }
            Move::Worker { worker, does, effect } => {
                let label = match does {
                    WorkerMove::Claims => "Claim the work".to_owned(),
                    WorkerMove::Dispatches => format!("Write{}", of(effect)),
                    _ => worker_label(does).to_owned(),
                };
                offer(&format!("worker {worker}"), &label, chosen);
            }
            Move::Destination { change, effect } => {
                offer(&format!("destination{}", of(effect)), &capitalised(change.phrase()), chosen);
            }
            Move::Wait(_) | Move::ClockJumps { .. } => {}
        }
    }
    for wait in SHORT_WAITS {
        offer("time", &format!("Wait {wait}"), Move::Wait(wait));
    }
    if let Some(wait) = openings.next_timer {
        offer("time", &format!("Next timer, in {}", brief(wait)), delay);
    }
    Ok(offers)
}

fn fault_label(fault: Fault) -> String {
    match fault {
        Fault::TimeOut => "504".to_owned(),
        Fault::Overload => "429".to_owned(),
        Fault::Reject => "400".to_owned(),
        Fault::Truncate => "Cut its body".to_owned(),
        _ => capitalised(fault.phrase()),
    }
}

fn caller_label(plain: Plain, player: &Player) -> String {
    let is_first = player.run().messages.iter().all(|sent| sent.sent.step > player.step());
    let label = match plain {
        Plain::Call if is_first => "Call",
        Plain::Call => "Retry, same intent",
        Plain::CallWithAnotherIntent => "Retry, changed intent",
        Plain::CallDurably => "Repeat the call",
        Plain::Resume => "Retry, from the token",
        Plain::CallerPauses => "Pause",
        Plain::CallerWakes => "Wake",
        Plain::CallerCrashes => "Crash",
        _ => plain.phrase(),
    };
    capitalised(label)
}

fn worker_label(does: WorkerMove) -> &'static str {
    match does {
        WorkerMove::Checks => "Check in",
        WorkerMove::Steps => "Next action",
        WorkerMove::Sends => "Send",
        WorkerMove::LeavesRegion => "Leave the region",
        WorkerMove::Stops => "Stop",
        WorkerMove::Pauses => "Pause",
        WorkerMove::Wakes => "Wake",
        WorkerMove::Crashes => "Crash",
        _ => does.phrase(),
    }
}
