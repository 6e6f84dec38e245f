//! The field's terms, each of which explains itself on hover, focus or tap.

use gloo_events::EventListener;
use wasm_bindgen::JsCast;
use yew::prelude::*;

const TERMS: [(&str, &str); 10] = [
    (
        "key",
        "An idempotency key: an ID that you send with a request, so that the server can tell a retry from a new request.",
    ),
    ("commit", "To take effect for good."),
    ("deadline", "How long the caller is willing to wait, retries included."),
    (
        "destination",
        "The system in which the write takes effect, such as a database or a payment API.",
    ),
    ("hook", "Your code that runs when a durable call ends, in one transaction with its record."),
    ("intent", "What a request asks for: its body and query."),
    ("lease", "A worker's permission to act, which runs out by itself."),
    ("fence", "To refuse whatever an old attempt sends from now on."),
    ("lookup", "Asking the destination whether it has the write."),
    ("reconcil", "Finding out what happened, by asking the destination."),
];

/// Escape closes an explanation and leaves the focus where it is, until the reader moves on.
pub fn close_on_escape() {
    let Some(root) = web_sys::window().and_then(|it| it.document()?.document_element()) else {
        return;
    };
    for name in ["keydown", "focusin", "pointerover", "pointerdown"] {
        let page = root.clone();
        let on_event = move |event: &Event| {
            let is_escape = event.dyn_ref::<KeyboardEvent>().is_some_and(|it| it.key() == "Escape");
            page.toggle_attribute_with_force("data-escaped", is_escape).ok();
        };
        EventListener::new(&root, name, on_event).forget();
    }
}

/// `text`, with the first use of each term marked.
pub fn explained(text: &str) -> Html {
    let (mut unused, mut parts, mut plain) = (TERMS.to_vec(), Vec::new(), String::new());
    for piece in text.split_inclusive(|letter: char| !letter.is_alphabetic() && letter != '_') {
        let word = piece.trim_end_matches(|letter: char| !letter.is_alphabetic());
        let Some(found) = unused.iter().position(|(stem, _)| word.starts_with(stem)) else {
            plain.push_str(piece);
            continue;
        };
        let (before, means) =
            (std::mem::replace(&mut plain, piece[word.len()..].into()), unused.remove(found).1);
        parts.push(html! { <>{ before }<span class="term" tabindex="0" aria-description={means}>{ word }</span></> });
    }
    html! { <span class="explained">{ for parts }{ plain }</span> }
}
