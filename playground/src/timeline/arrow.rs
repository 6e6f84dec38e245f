//! One message between two lifelines: delivered, lost or still in flight.

use policy_sim::{Fate, MarkKind};
use yew::prelude::*;

use super::geometry::{Label, Point, Rect};
use super::placement::Canvas;
use super::shapes::{self, GLYPH_RADIUS};

/// How far a message is drawn if it does not arrive.
const UNDELIVERED_SHARE: f32 = 0.6;

#[derive(Debug, PartialEq)]
pub struct Arrow {
    pub name: String,
    pub from: Point,
    /// Where it arrives, or would have.
    pub to: Point,
    pub sent: usize,
    /// What became of it, and at which step.
    pub end: Option<(Fate, usize)>,
}

impl Arrow {
    /// Keeps labels off the line, and off the cross that ends a lost message.
    pub fn reserve(&self, canvas: &mut Canvas) {
        canvas.add_line(self.from, self.tip());
        if !self.arrives() {
            canvas.add_solid(Rect::around(self.tip(), GLYPH_RADIUS));
        }
    }

    /// Points along the line that its name could sit beside, best first.
    pub fn label_spots(&self) -> [Point; 5] {
        let shares =
            if self.arrives() { [0.5, 0.35, 0.65, 0.2, 0.8] } else { [1.0, 0.8, 0.6, 0.4, 0.3] };
        shares.map(|share| self.from.towards(self.tip(), share))
    }

    /// Draws the message as it stands at `step`, whose column ends at `now`.
    pub fn draw(&self, label: &Label, step: usize, now: f32) -> Html {
        let end = self.end.filter(|(_, ended)| *ended <= step);
        let (state, tip, ending) = match end {
            Some((Fate::Delivered, _)) => ("delivered", self.tip(), self.head(self.tip())),
            Some((Fate::Lost, _)) => {
                ("lost", self.tip(), shapes::glyph(MarkKind::Fault, self.tip()))
            }
            None => {
                let elapsed = (now - self.from.x) / (self.to.x - self.from.x).max(1.0);
                let tip = self.from.towards(self.to, elapsed.min(UNDELIVERED_SHARE));
                ("in-flight", tip, self.head(tip))
            }
        };
        let last_change = end.map_or(self.sent, |(_, ended)| ended);
        html! {
            <g class={classes!("message", state, shapes::freshness(last_change, step))}>
                <path class="shaft" d={shapes::segment(self.from, tip)} />
                { ending }
                { shapes::label(label) }
            </g>
        }
    }

    fn arrives(&self) -> bool {
        matches!(self.end, Some((Fate::Delivered, _)))
    }

    /// Where the line finally ends. It stops short of any glyph at its destination.
    fn tip(&self) -> Point {
        let clear_of_glyph = 1.0 - GLYPH_RADIUS / self.length();
        self.from.towards(self.to, if self.arrives() { clear_of_glyph } else { UNDELIVERED_SHARE })
    }

    fn length(&self) -> f32 {
        self.from.distance_to(self.to).max(1.0)
    }

    fn head(&self, tip: Point) -> Html {
        let degrees = (self.to.y - self.from.y).atan2(self.to.x - self.from.x).to_degrees();
        let transform = format!("{} rotate({})", shapes::translate(tip), shapes::number(degrees));
        html! { <path class="head" d="M1 0L-7-3.5v7z" transform={transform} /> }
    }
}
