//! Measures and scrolls the element that the timeline is seen through.

use web_sys::Element;
use yew::prelude::*;

use crate::window_event::use_window_event;

/// Any smaller and the text is hard to read, so the timeline scrolls instead.
pub const SMALLEST_SCALE_PERCENT: u8 = 90;
const SMALLEST_SCALE: f32 = SMALLEST_SCALE_PERCENT as f32 / 100.0;
/// In pixels. Also stands in for the width until there is an element to measure.
const NARROWEST: i32 = 240;

/// The most SVG units that fit across `scroller`.
#[hook]
pub fn use_room(scroller: &NodeRef) -> f32 {
    let width = use_state_eq(|| NARROWEST);
    let gauge = (scroller.clone(), width.setter());
    use_window_event("resize", gauge.clone(), |_, gauge| measure(gauge));
    use_effect_with(gauge, measure);
    (*width as f32 / SMALLEST_SCALE).floor()
}

fn measure((scroller, width): &(NodeRef, UseStateSetter<i32>)) {
    if let Some(scroller) = scroller.cast::<Element>() {
        width.set(scroller.client_width().max(NARROWEST));
    }
}

/// Scrolls `left` SVG units along whenever that changes.
#[hook]
pub fn use_scroll_to(scroller: &NodeRef, left: f32) {
    use_effect_with((scroller.clone(), left), |(scroller, left)| {
        if let Some(scroller) = scroller.cast::<Element>() {
            scroller.set_scroll_left((left * SMALLEST_SCALE).round() as i32);
        }
    });
}
