//! A lane of what the engine knows: what arrived at each step, above a band for what follows from it.
//! One holds the evidence and the advice, and another a durable call's record and its stage.

use policy_core::evidence::RetryAdvice;
use policy_core::serving::durable::Stage;
use policy_sim::{Lane, Party, Run};
use yew::prelude::*;

use super::axis::Axis;
use super::geometry::{LINE_HEIGHT, Label, Point, Rect};
use super::shapes::{self, GLYPH_RADIUS, PlacedMark};
use super::{LANE_HEADING, caption};
use crate::advice_badge::icon_path;

const PADDING: f32 = 5.0;
const TEXT_INDENT: f32 = PADDING + 2.0 * GLYPH_RADIUS + 5.0;
const FACT_GAP: f32 = 5.0;
const SHORTEST_EVIDENCE: f32 = 52.0;
const BAND_HEIGHT: f32 = 47.0;

/// What a lane is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Evidence,
    Record,
}

/// A word in the band, with the colour and sign of some advice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Spell {
    name: &'static str,
    look: RetryAdvice,
}

#[derive(Debug, PartialEq)]
pub struct KnownLane {
    pub area: Rect,
    subject: Subject,
    facts: Vec<PlacedMark>,
    /// For each step.
    band: Vec<Option<Spell>>,
}

impl KnownLane {
    pub fn new(subject: Subject, run: &Run, axis: &Axis, top: f32) -> Self {
        let is_record = subject == Subject::Record;
        let mut facts = Vec::new();
        let mut bottom = top + LANE_HEADING + if is_record { 0.0 } else { SHORTEST_EVIDENCE };
        for (step, column) in axis.columns.iter().enumerate() {
            let mut y = top + LANE_HEADING + FACT_GAP;
            // Bold text can run into the next column's padding, but the last has none after it.
            let is_last = step + 1 == axis.columns.len();
            let room = column.width - TEXT_INDENT - if is_last { PADDING } else { 0.0 };
            let marks = run.marks_at(step, Lane::Known);
            for mark in marks.filter(|mark| (mark.party == Party::Record) == is_record) {
                let label =
                    Label::wrapped(&caption(run, mark), room).at(column.left + TEXT_INDENT, y);
                let centre =
                    Point { x: column.left + PADDING + GLYPH_RADIUS, y: y + LINE_HEIGHT / 2.0 };
                y = label.area.bottom() + FACT_GAP;
                facts.push(PlacedMark { step, kind: mark.kind, centre, label });
            }
            bottom = bottom.max(y);
        }
        let height = bottom + BAND_HEIGHT + 2.0 * PADDING - top;
        let band = run.frames.iter().map(|frame| {
            let advice = frame.assessment.retry_advice;
            match subject {
                Subject::Evidence => Some(Spell { name: advice.name(), look: advice }),
                Subject::Record => frame.stage.map(stage_spell),
            }
        });
        let area = Rect { left: 0.0, top, width: axis.width(), height };
        Self { area, subject, facts, band: band.collect() }
    }

    /// Each row's name and the height of its middle.
    pub fn rows(&self) -> Vec<(String, f32)> {
        let [facts, band] = match self.subject {
            Subject::Evidence => ["Evidence", "Advice"],
            Subject::Record => ["Writes", "Stage"],
        };
        vec![
            (facts.to_owned(), self.area.top + LANE_HEADING + FACT_GAP + LINE_HEIGHT / 2.0),
            (band.to_owned(), self.band_top() + BAND_HEIGHT / 2.0),
        ]
    }

    pub fn draw(&self, axis: &Axis, step: usize) -> Html {
        let facts = shapes::marks(&self.facts, step);
        let mut next = 0;
        let spells = self.band[..=step].chunk_by(PartialEq::eq).filter_map(|steps| {
            let left = axis.columns[next].left;
            next += steps.len();
            let last = &axis.columns[next - 1];
            // A spell that began out of view is named where it comes into view.
            let name_left = axis.view_left(step).clamp(left, last.left);
            Some(self.draw_spell(steps[0]?, left, name_left, last.right()))
        });
        let id = if self.subject == Subject::Record { "record-lane" } else { "known-lane" };
        html! { <g data-testid={id}>{ facts }<g>{ for spells }</g></g> }
    }

    fn band_top(&self) -> f32 {
        self.area.bottom() - PADDING - BAND_HEIGHT
    }

    fn draw_spell(&self, spell: Spell, left: f32, name_left: f32, right: f32) -> Html {
        let top = self.band_top();
        let area = Rect { left, top, width: right - left, height: BAND_HEIGHT }.grown(-1.5);
        let label = Label::wrapped(spell.name, area.right() - name_left - TEXT_INDENT - PADDING);
        let middle = top + BAND_HEIGHT / 2.0;
        let label_top = middle - label.area.height / 2.0;
        let icon_corner = Point { x: name_left + PADDING, y: middle - 7.0 };
        html! {
            <g class="spell" data-advice={spell.look.name()}>
                { shapes::rect(area, "spell-box") }
                <path class="spell-icon" d={icon_path(spell.look)}
                    transform={format!("{} scale(.875)", shapes::translate(icon_corner))} />
                { shapes::label(&label.at(name_left + TEXT_INDENT, label_top)) }
            </g>
        }
    }
}

fn stage_spell(stage: Stage) -> Spell {
    let look = match stage {
        Stage::Review => RetryAdvice::ManualReview,
        Stage::Ended => RetryAdvice::DoNotRepeat,
        _ => RetryAdvice::Wait,
    };
    Spell { name: stage.name(), look }
}
