//! A modal dialog. It stays mounted while closed, so it keeps what was typed into it.

use web_sys::HtmlDialogElement;
use yew::prelude::*;

#[derive(PartialEq, Properties)]
pub struct DialogProps {
    pub title: &'static str,
    pub open: bool,
    pub on_close: Callback<()>,
    pub children: Html,
}

#[component]
pub fn Dialog(DialogProps { title, open, on_close, children }: &DialogProps) -> Html {
    let node = use_node_ref();
    use_effect_with((*open, node.clone()), |(open, node)| match node.cast::<HtmlDialogElement>() {
        Some(dialog) if *open => _ = dialog.show_modal(),
        Some(dialog) => dialog.close(),
        None => {}
    });
    html! {
        <dialog ref={node} aria-label={*title} closedby="any" onclose={on_close.reform(drop)}>
            <header>
                <h2>{ *title }</h2>
                <button type="button" onclick={on_close.reform(drop)}>{ "Close" }</button>
            </header>
            { children.clone() }
        </dialog>
    }
}
