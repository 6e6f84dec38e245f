//! The form for opening a file of the reader's own.

use web_sys::{HtmlInputElement, HtmlTextAreaElement};
use yew::prelude::*;

use super::Request;
use super::intake::{open_file, open_text};

#[derive(PartialEq, Properties)]
pub struct OpenerProps {
    pub act: Callback<Request>,
    /// It changes once the reader has gone on to other work, which empties the box.
    pub arrivals: u32,
}

#[component]
pub fn Opener(OpenerProps { act, arrivals }: &OpenerProps) -> Html {
    let on_choose = {
        let act = act.clone();
        move |event: Event| {
            let input: HtmlInputElement = event.target_unchecked_into();
            if let Some(file) = input.files().and_then(|files| files.get(0)) {
                open_file(file, act.clone());
            }
            // Otherwise choosing the same file, once it is mended, would fire no event.
            input.set_value("");
        }
    };
    let field = use_node_ref();
    use_effect_with((*arrivals, field.clone()), |(_, field)| {
        field.cast::<HtmlTextAreaElement>().inspect(|field| field.set_value(""));
    });
    let on_submit = act.reform({
        let field = field.clone();
        move |event: SubmitEvent| {
            event.prevent_default();
            let field = field.cast::<HtmlTextAreaElement>();
            // If the text is refused, the next paste takes its place.
            field.iter().for_each(|field| {
                field.focus().ok();
                field.select();
            });
            open_text(field.as_ref().map(HtmlTextAreaElement::value).unwrap_or_default())
        }
    });
    html! {
        <form class="opener" onsubmit={on_submit}>
            <p>
                { "A scenario, a policy, a link, or a call's trace or the log line that holds it. " }
                { "You can also drop or paste one anywhere on the page. Nothing leaves your browser." }
            </p>
            <label>
                <span class="eyebrow">{ "Choose a file" }</span>
                <input type="file" onchange={on_choose} />
            </label>
            <label>
                <span class="eyebrow">{ "Or paste its text" }</span>
                <textarea ref={field} rows="9" spellcheck="false" />
            </label>
            <button type="submit" class="primary">{ "Open the text" }</button>
        </form>
    }
}
