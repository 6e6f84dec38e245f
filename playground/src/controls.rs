//! The narration of one step, with the buttons, slider and keys that move to another.

use gloo_timers::callback::Interval;
use policy_core::Time;
use web_sys::{HtmlElement, HtmlInputElement};
use yew::prelude::*;

use crate::cursor::{Cursor, Motion};
use crate::keyboard::use_arrow_keys;
use crate::terms::explained;
use crate::widgets::icon;
use crate::words::clock;

/// Long enough to read a step's sentence.
pub const READING_PACE_MS: u32 = 4_000;

#[derive(PartialEq, Properties)]
pub struct PlaybackProps {
    pub cursor: Cursor,
    pub at: Time,
    pub say: String,
    pub on_motion: Callback<Motion>,
    /// How many steps remain would say which ending this is.
    #[prop_or_default]
    pub hides_length: bool,
    /// How long Play stays on this step.
    #[prop_or(READING_PACE_MS)]
    pub pace_ms: u32,
    /// The step asks a question, which Play cannot answer.
    #[prop_or_default]
    pub awaits_reader: bool,
}

#[component]
pub fn Playback(props: &PlaybackProps) -> Html {
    let PlaybackProps { cursor, at, say, on_motion, hides_length, pace_ms, awaits_reader } = props;
    // The timer must outlive a change of callback, or any redraw would restart it.
    let latest = use_mut_ref(Callback::noop);
    latest.replace(on_motion.clone());
    let steady = use_callback((), move |motion, ()| {
        let on_motion = latest.borrow().clone();
        on_motion.emit(motion);
    });
    use_arrow_keys(steady.clone());
    use_effect_with((cursor.is_playing(), *pace_ms), move |&(playing, pace_ms)| {
        let tick = move || steady.emit(Motion::Tick);
        let timer = playing.then(|| Interval::new(pace_ms, tick));
        move || drop(timer)
    });
    let group = use_node_ref();
    let (at_start, at_end) = (cursor.step() == 0, cursor.is_at_end());
    use_effect_with((at_start, at_end, *awaits_reader), {
        let group = group.clone();
        move |_| rescue_focus(&group)
    });

    // After the render, because a value that is set before its maximum is clamped to the old one.
    let slider = use_node_ref();
    use_effect_with((*cursor, slider.clone(), *hides_length), |(cursor, slider, _)| {
        if let Some(slider) = slider.cast::<HtmlInputElement>() {
            slider.set_value_as_number(cursor.step() as f64);
        }
    });

    let send = |motion: Motion| on_motion.reform(move |_: MouseEvent| motion);
    let scrub = on_motion.reform(|event: InputEvent| {
        let slider: HtmlInputElement = event.target_unchecked_into();
        Motion::GoTo(slider.value_as_number() as usize)
    });
    let count = if *hides_length { "?".to_owned() } else { cursor.count().to_string() };
    let position = format!("{} of {count}", cursor.step() + 1);
    let (play_label, play_icon) =
        if cursor.is_playing() { ("Pause", "M5 3v10M11 3v10") } else { ("Play", "M4 3l9 5-9 5z") };
    html! {
        <div class="playback">
            <div class="narration" aria-live="polite" aria-atomic="true">
                <p class="clock">
                    <strong>{ clock(*at) }</strong>{ " " }
                    <span data-testid="position">{ &position }</span>
                </p>
                <p class="say">{ explained(say) }</p>
            </div>
            <div class="transport" role="group" aria-label="Playback" tabindex="-1" ref={group}>
                <button type="button" disabled={at_start} aria-keyshortcuts="ArrowLeft"
                    onclick={send(Motion::Back)}>
                    { icon("M13 8H3m4-4L3 8l4 4") }{ "Back" }
                </button>
                <button type="button" class="primary" disabled={at_end} aria-keyshortcuts="ArrowRight"
                    onclick={send(Motion::Step)}>
                    { "Step" }{ icon("M3 8h10M9 4l4 4-4 4") }
                </button>
                <button type="button" class="play" disabled={*awaits_reader} onclick={send(Motion::PlayOrPause)}>
                    { icon(play_icon) }{ play_label }
                </button>
                <button type="button" onclick={send(Motion::Reset)}>
                    { icon("M3 2.5V6h3.5M3.3 6a5.2 5.2 0 1 1-.1 4") }{ "Reset" }
                </button>
                if !hides_length {
                    <input ref={slider} type="range" aria-label="Scrub" aria-valuetext={position}
                        min="0" max={(cursor.count() - 1).to_string()} oninput={scrub} />
                }
            </div>
        </div>
    }
}

/// A button that is disabled while focused swallows keys, or loses the reader's place in the page.
fn rescue_focus(group: &NodeRef) {
    if let Some(group) = group.cast::<HtmlElement>()
        && let Ok(Some(_)) = group.query_selector(":disabled:focus")
    {
        group.focus().ok();
    }
}
