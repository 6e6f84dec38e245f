//! The form for opening a scenario of the reader's own.

use web_sys::{HtmlInputElement, HtmlTextAreaElement};
use yew::prelude::*;

use crate::intake::{open_file, open_text};
use crate::story::Opened;

#[derive(PartialEq, Properties)]
pub struct OpenerProps {
    pub on_open: Callback<Opened>,
}

#[component]
pub fn Opener(OpenerProps { on_open }: &OpenerProps) -> Html {
    let on_choose = {
        let on_open = on_open.clone();
        move |event: Event| {
            let input: HtmlInputElement = event.target_unchecked_into();
            if let Some(file) = input.files().and_then(|files| files.get(0)) {
                open_file(file, on_open.clone());
            }
            // Otherwise choosing the same file, once it is mended, would fire no event.
            input.set_value("");
        }
    };
    let field = use_node_ref();
    let on_submit = on_open.reform({
        let field = field.clone();
        move |event: SubmitEvent| {
            event.prevent_default();
            open_text(&field.cast().as_ref().map(HtmlTextAreaElement::value).unwrap_or_default())
        }
    });
    html! {
        <form class="opener" onsubmit={on_submit}>
            <p>
                { "A scenario in TOML or JSON, such as the counterexample from " }
                <code>{ "indoubt check --save" }</code>
                { ". You can also drop or paste one anywhere on the page. Nothing leaves your browser." }
            </p>
            <label>
                <span class="eyebrow">{ "Choose a file" }</span>
                <input type="file" onchange={on_choose} />
            </label>
            <label>
                <span class="eyebrow">{ "Or paste its text" }</span>
                <textarea ref={field} rows="9" spellcheck="false" placeholder="format = 1" />
            </label>
            <button type="submit" class="primary">{ "Open the text" }</button>
        </form>
    }
}
