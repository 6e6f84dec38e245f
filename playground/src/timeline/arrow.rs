//! One message between two lifelines: delivered, lost or still in flight.

use policy_sim::{Fate, MarkKind};
use yew::prelude::*;

use super::geometry::{Label, Point, Rect};
use super::placement::Canvas;
use super::shapes::{self, GLYPH_RADIUS};

/// How far across a row an undelivered message stops. On a lifeline it would seem to have arrived.
const PART_OF_A_ROW: f32 = 0.6;

#[derive(Debug, PartialEq)]
pub struct Arrow {
    pub name: String,
    pub from: Point,
    /// Where it arrives, or would have.
    pub to: Point,
    pub rows_crossed: usize,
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
        let is_lost = matches!(self.end, Some((Fate::Lost, _)));
        let shares = if is_lost { [1.0, 0.8, 0.6, 0.4, 0.3] } else { [0.5, 0.35, 0.65, 0.2, 0.8] };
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
                let tip = self.between_lifelines(elapsed);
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
        if !self.arrives() {
            return self.between_lifelines(1.0);
        }
        self.to.towards(self.from, GLYPH_RADIUS / self.from.distance_to(self.to).max(1.0))
    }

    /// A point in the row that the message has reached after `share` of its way.
    fn between_lifelines(&self, share: f32) -> Point {
        let rows = self.rows_crossed.max(1) as f32;
        let row = (share * rows).floor().min(rows - 1.0);
        self.from.towards(self.to, (row + PART_OF_A_ROW) / rows)
    }

    fn head(&self, tip: Point) -> Html {
        let degrees = (self.to.y - self.from.y).atan2(self.to.x - self.from.x).to_degrees();
        let transform = format!("{} rotate({})", shapes::translate(tip), shapes::number(degrees));
        html! { <path class="head" d="M1 0L-7-3.5v7z" transform={transform} /> }
    }
}
