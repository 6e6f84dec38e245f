//! A button that copies text, and says whether it did.

use gloo_timers::callback::Timeout;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use yew::prelude::*;

const REPORT_MS: u32 = 3_000;

#[derive(PartialEq, Properties)]
pub struct CopyButtonProps {
    pub label: AttrValue,
    /// Gives the text, or `None` once it has told the reader why there is none.
    pub text: Callback<(), Option<String>>,
}

#[component]
pub fn CopyButton(CopyButtonProps { label, text }: &CopyButtonProps) -> Html {
    let report = use_state_eq(|| "");
    use_effect_with((*report, report.setter()), |(_, report)| {
        let report = report.clone();
        let timer = Timeout::new(REPORT_MS, move || report.set(""));
        move || drop(timer)
    });
    let (text, setter) = (text.clone(), report.setter());
    let onclick = move |_| {
        let (Some(text), setter) = (text.emit(()), setter.clone()) else { return };
        spawn_local(async move {
            let copied = copy(&text).await;
            setter.set(if copied { "Copied" } else { "The browser would not copy it" });
        });
    };
    html! {
        <span class="copy">
            <button type="button" {onclick}>{ label }</button>
            <span role="status">{ *report }</span>
        </span>
    }
}

async fn copy(text: &str) -> bool {
    // Only a secure page has a clipboard.
    let Some(window) = web_sys::window().filter(web_sys::Window::is_secure_context) else {
        return false;
    };
    JsFuture::from(window.navigator().clipboard().write_text(text)).await.is_ok()
}
