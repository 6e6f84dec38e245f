//! One message between two lifelines: delivered, lost or still in flight.

use policy_sim::{Fate, MarkKind};
use yew::prelude::*;

use super::geometry::{Label, Point, Rect};
use super::placement::Canvas;
use super::shapes::{self, GLYPH_RADIUS};

/// Keeps the head of a message in flight inside the current column.
const HEAD_MARGIN: f32 = 4.0;
/// How far across its last row an undelivered message stops. On the line it would seem to arrive.
const PART_OF_A_ROW: f32 = 0.6;
/// Messages that never end all run to the right edge, so they take these places in turn.
const PARTS_AT_THE_EDGE: [f32; 4] = [0.75, 0.55, 0.35, 0.15];

#[derive(Debug, PartialEq)]
pub struct Arrow {
    pub name: String,
    pub from: Point,
    /// Where it arrives, or would have.
    pub to: Point,
    pub rows_crossed: usize,
    /// How many earlier messages are still in flight when the run ends.
    pub unended_before: usize,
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

    /// Points that its name could sit beside, best first, on the part that is within `column`.
    pub fn label_spots(&self, column: Rect) -> [Point; 5] {
        let is_lost = self.end == Some((Fate::Lost, self.sent));
        let shares = if is_lost { [1.0, 0.8, 0.6, 0.4, 0.3] } else { [0.5, 0.35, 0.65, 0.2, 0.8] };
        shares.map(|share| self.reached(column.left).towards(self.reached(column.right()), share))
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
                let tip = self.reached(now);
                ("in-flight", tip, self.head(tip))
            }
        };
        let last_change = end.map_or(self.sent, |(_, ended)| ended);
        html! {
            <g class={classes!("message", state, shapes::freshness(last_change, step))}>
                <path class="shaft" d={shapes::segment(self.from, tip)} />
                if last_change == step {
                    <circle class="packet" r="3.5" style={format!("offset-path: path('{}')", shapes::segment(self.from, tip))} />
                }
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
            let rows = self.rows_crossed.max(1) as f32;
            let part = match self.end {
                Some(_) => PART_OF_A_ROW,
                None => PARTS_AT_THE_EDGE[self.unended_before % PARTS_AT_THE_EDGE.len()],
            };
            let short = self.from.towards(self.to, (rows - 1.0 + part) / rows);
            return Point { x: self.to.x, ..short };
        }
        self.to.towards(self.from, GLYPH_RADIUS / self.from.distance_to(self.to).max(1.0))
    }

    /// How far along its line the message is when the drawing ends at `now`.
    fn reached(&self, now: f32) -> Point {
        let share = (now - HEAD_MARGIN - self.from.x) / (self.tip().x - self.from.x).max(1.0);
        self.from.towards(self.tip(), share.clamp(0.0, 1.0))
    }

    fn head(&self, tip: Point) -> Html {
        let degrees = (tip.y - self.from.y).atan2(tip.x - self.from.x).to_degrees();
        let transform = format!("{} rotate({})", shapes::translate(tip), shapes::number(degrees));
        html! { <path class="head" d="M1 0L-7-3.5v7z" transform={transform} /> }
    }
}
