//! One world: its messages so far, the files in storage, and the advice.

use policy_core::evidence::RetryAdvice;
use yew::prelude::*;

use super::worlds::{Event, Kind};
use crate::advice_badge::{self, in_plain_words};
use crate::terms::explained;
use crate::widgets::icon;

const FILE: &str = "M3.5 1.5h6l3.5 3.5v9.5H3.5zM9.5 1.5V5H13";

pub struct Picture {
    pub title: &'static str,
    pub events: Vec<Event>,
    /// The event that is happening now, unless this world has already ended.
    pub moving: Option<usize>,
    /// Until the reader has chosen, nobody knows what became of the write.
    pub shows_truth: bool,
}

impl Picture {
    /// `step` restarts the motion when it changes.
    pub fn draw(&self, step: usize) -> Html {
        let events = self.events.as_slice();
        let last = events.len() - 1;
        let marked = cause_of_advice(events);
        let rows = (0..events.len()).map(|nth| self.row(nth, marked == Some(nth)));
        // The count and the advice keep their old values until the message arrives.
        let before = self.moving.filter(|nth| *nth == last && last > 0).map(|_| &events[..last]);
        let until_arrival = |old: Option<Html>| {
            old.map(|old| html! { <div key={step} class="was" aria-hidden="true">{ old }</div> })
        };
        let (tone, lead, caption) = self.caption();
        html! {
            <section class={classes!("world", tone)} aria-label={self.title}>
                <h2>{ self.title }</h2>
                <p class="parties"><b>{ "You" }</b>{ " " }<b>{ "Service" }</b>{ " " }<b>{ "Storage" }</b></p>
                <ol>{ for rows }</ol>
                <div class="counts">
                    { self.counts(events) }
                    { for until_arrival(before.map(|before| self.counts(before))) }
                </div>
                <div class="caption" aria-live="polite">
                    if !caption.is_empty() {
                        <p><strong>{ lead }</strong>{ " " }{ explained(caption) }</p>
                    }
                </div>
                <div class="advised" aria-live="polite">
                    { advice(events, Some("retry-advice")) }
                    { for until_arrival(before.map(|before| advice(before, None))) }
                </div>
            </section>
        }
    }

    fn row(&self, nth: usize, is_marked: bool) -> Html {
        let event = self.events[nth];
        let (route, label) = match event.kind {
            Kind::Request | Kind::SameRequest => ("near", "key 42"),
            Kind::NewRequest => ("near", "key 43"),
            Kind::Success => ("near back", "done"),
            Kind::Write => ("far", "write"),
            Kind::Lookup => ("far", "look up"),
            Kind::Ack => ("far back", "saved"),
            Kind::Found => ("far back", "found"),
            Kind::NotFound => ("far back", "no file"),
            Kind::Deadline => ("aside deadline", "deadline passes"),
            Kind::Failure => ("aside", "you give up"),
        };
        let (fate, note) = match event.kind {
            _ if event.is_lost => ("lost", "lost"),
            Kind::Write if !self.shows_truth => ("unheard", "no answer"),
            Kind::SameRequest => ("stopped", "known key"),
            Kind::NewRequest => ("", "new key"),
            _ => ("", ""),
        };
        let advice = is_marked.then_some(event.assessment.retry_advice);
        html! {
            <li class={classes!(route, fate, (self.moving == Some(nth)).then_some("moving"))}
                data-advice={advice.map(RetryAdvice::name)}>
                { for advice.map(advice_badge::icon) }
                <span>{ label }<i /></span>{ " " }<em>{ note }</em>
            </li>
        }
    }

    /// What the reader can report, and what storage holds.
    fn counts(&self, events: &[Event]) -> Html {
        let last = events[events.len() - 1];
        let report = match last.kind {
            Kind::Success => "“Done”",
            Kind::Failure => "“Failed”",
            _ => "No answer",
        };
        let count = if self.shows_truth { last.files.to_string() } else { "?".to_owned() };
        html! {
            <p>
                <b class="report">{ report }</b>{ " " }
                <b class="files">
                    { for (0..last.files).map(|_| icon(FILE)) }
                    { count }{ if last.files == 1 { " file" } else { " files" } }
                </b>
            </p>
        }
    }

    /// What has just happened, or at the end how it turned out: a class, a verdict and a sentence.
    fn caption(&self) -> (&'static str, &'static str, &'static str) {
        let last = self.events[self.events.len() - 1];
        let has = |kind| self.events.iter().any(|event| event.kind == kind);
        let sentence = match (last.kind, last.files) {
            (Kind::Request, _) => "",
            _ if !self.shows_truth => last.assessment.reason.sentence(),
            (Kind::Success, 2..) => {
                return ("wrong", "A duplicate.", "You pay for both, and never know.");
            }
            (Kind::Success, _) if has(Kind::NewRequest) => {
                return ("lucky", "Right, by luck.", "The first write had been lost.");
            }
            (Kind::Success, _) => {
                return ("right", "Right.", "There is one file, and you know it.");
            }
            (Kind::Failure, 0) => return ("lucky", "True, by luck.", "The work is still to do."),
            (Kind::Failure, _) => {
                return ("wrong", "A false report.", "Someone will order it again.");
            }
            (Kind::Deadline, 0) => "The write never reached storage.",
            (Kind::Deadline, _) => "Storage saved the file, and its answer was lost.",
            (Kind::SameRequest, _) => "The service knows key 42, and does not start again.",
            (Kind::NewRequest, _) => "Key 43 is new, so the service starts again.",
            (Kind::Lookup, _) => "It asks storage what happened.",
            (Kind::Found, _) => "Storage has the file, so nothing more is written.",
            (Kind::NotFound, _) => "There is no file, so one more write is safe.",
            (Kind::Write, 2..) => "It writes a second file.",
            (Kind::Write, _) => "It writes the file.",
            (Kind::Ack, _) => "Storage confirms the write.",
        };
        ("", "", sentence)
    }
}

/// The latest event that changed the advice.
fn cause_of_advice(events: &[Event]) -> Option<usize> {
    let advice = |nth: usize| events[nth].assessment.retry_advice;
    (1..events.len()).rfind(|&nth| advice(nth) != advice(nth - 1))
}

fn advice(events: &[Event], id: Option<&'static str>) -> Html {
    let advice = events[events.len() - 1].assessment.retry_advice;
    let evidence = cause_of_advice(events).map(|nth| match events[nth].kind {
        Kind::Deadline => "time ran out",
        Kind::Lookup => "a lookup began",
        Kind::Found => "the file was found",
        Kind::NotFound => "no file was found",
        Kind::Ack => "the file was saved",
        Kind::Write => "a new write began",
        _ => "the work goes on",
    });
    html! {
        <div data-advice={advice.name()}>
            <p class="eyebrow">{ "Indoubt's " }<code>{ "retry_advice" }</code></p>
            <p class="advice-name">
                { advice_badge::icon(advice) }<span>{ in_plain_words(advice) }</span>{ " " }
                <code data-testid={id}>{ advice.name() }</code>
            </p>
            <p class="cause">
                if let Some(evidence) = evidence {
                    { "because " }<mark>{ evidence }</mark>
                }
            </p>
        </div>
    }
}
