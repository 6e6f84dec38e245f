//! Three parties, and an arrow for each message between them so far.

use policy_sim::{Fate, Message, MessageKind, Party, Run};
use yew::prelude::*;

/// Until `shows_truth`, what became of the write is left out, because nobody has heard.
pub fn picture(run: &Run, step: usize, shows_truth: bool) -> Html {
    let is_shown = |message: &&Message| {
        message.sent.step <= step && (shows_truth || kind(message) != Some(MessageKind::Ack))
    };
    let mut turns = 0..;
    let arrows = run.messages.iter().filter(is_shown).filter_map(|message| {
        let label = label(kind(message)?)?;
        let fate = match message.end.filter(|(_, ended)| ended.step <= step) {
            _ if !shows_truth && kind(message) == Some(MessageKind::Write) => "unheard",
            Some((Fate::Lost, _)) => "lost",
            _ => "delivered",
        };
        let (from, to) = (place(message.from), place(message.to));
        // The messages of one step set off one after another.
        let turn = (message.sent.step == step).then(|| turns.next()).flatten();
        let class = classes!(
            "arrow",
            fate,
            (to < from).then_some("back"),
            (from.min(to) == 1).then_some("far"),
            turn.map(|_| "moving")
        );
        Some(html! {
            <li {class} style={turn.map(|turn| format!("--turn: {turn}"))}>
                { label }{ if fate == "lost" { " (lost)" } else { "" } }
            </li>
        })
    });
    html! {
        <figure class="picture">
            <p><strong>{ "You" }</strong>{ " " }<strong>{ "Service" }</strong>{ " " }<strong>{ "Storage" }</strong></p>
            <ol>{ for arrows }</ol>
        </figure>
    }
}

fn kind(message: &Message) -> Option<MessageKind> {
    message.id.map(|id| id.kind)
}

fn label(kind: MessageKind) -> Option<&'static str> {
    Some(match kind {
        MessageKind::Request => "export, key 42",
        MessageKind::Reply => "the result",
        MessageKind::Write => "write it",
        MessageKind::Ack => "written",
        MessageKind::Lookup => "is it there?",
        MessageKind::Answer => "it is",
        _ => return None,
    })
}

fn place(party: Party) -> u8 {
    match party {
        Party::Caller | Party::Record => 0,
        Party::Gateway | Party::Service | Party::Worker(_) => 1,
        Party::Destination => 2,
    }
}
