//! Where each moment falls across the page.
//!
//! Events bunch within milliseconds and then wait for seconds, so the axis is ordered but not to
//! scale: each step is a column, as wide as its contents need.

use policy_sim::Run;

use super::caption;
use super::geometry::Label;
use super::sequence::{Happening, slots};
use crate::words::clock;

/// The drawing is stretched to this width if it needs less and has the room.
const FULL_WIDTH: f32 = 770.0;
const NARROWEST_COLUMN: f32 = 84.0;
const ROOMY_SLOT: f32 = 40.0;
const NARROWEST_SLOT: f32 = 26.0;
/// Room in a column for a glyph and padding, beside its longest word.
const WORD_MARGIN: f32 = 26.0;
/// A scrolling axis is ruled in cells of at least this width, which holds a column's time.
const NARROWEST_CELL: f32 = 60.0;

#[derive(Debug, PartialEq)]
pub struct Axis {
    /// One for each frame.
    pub columns: Vec<Column>,
    /// How much of the axis is in view at once.
    pub view_width: f32,
}

#[derive(Debug, PartialEq)]
pub struct Column {
    pub left: f32,
    pub width: f32,
    slots: Vec<Vec<Happening>>,
}

impl Column {
    pub fn right(&self) -> f32 {
        self.left + self.width
    }
}

impl Axis {
    /// `room` is the most that can be in view at once.
    pub fn new(run: &Run, room: f32) -> Self {
        let mut columns: Vec<_> =
            (0..run.frames.len()).map(|step| column(run, step, room)).collect();
        let needed: f32 = columns.iter().map(|column| column.width).sum();
        let view_width = needed.max(FULL_WIDTH).min(room);
        let cell = room / (room / NARROWEST_CELL).floor().max(1.0);
        let mut left = 0.0;
        for column in &mut columns {
            column.left = left;
            column.width = if needed <= room {
                column.width * view_width / needed
            } else {
                // With whole cells, the far edge of the view never falls within a time.
                (column.width / cell - 0.001).ceil() * cell
            };
            left = column.right();
        }
        Self { columns, view_width }
    }

    /// Includes any blank that lets the last view start at the edge of a column.
    pub fn width(&self) -> f32 {
        let last = self.columns.len() - 1;
        self.columns[last].right().max(self.view_left(last) + self.view_width)
    }

    /// Where the view starts at `step`: as many whole columns back as fit.
    pub fn view_left(&self, step: usize) -> f32 {
        let current = &self.columns[step];
        let fits = |left: &f32| current.right() - left <= self.view_width + 1.0;
        self.columns[..step].iter().map(|column| column.left).find(fits).unwrap_or(current.left)
    }

    /// `None` for what never happens, such as the end of a message that stays in flight.
    pub fn x(&self, happening: Happening) -> Option<f32> {
        self.columns.iter().find_map(|column| {
            let slot = column.slots.iter().position(|slot| slot.contains(&happening))?;
            let share = (slot as f32 + 0.5) / column.slots.len() as f32;
            Some((column.left + column.width * share).round())
        })
    }
}

fn column(run: &Run, step: usize, room: f32) -> Column {
    let (slots, frame) = (slots(run, step), &run.frames[step]);
    let marks = run.marks.iter().filter(|mark| mark.moment.step == step);
    let longest_word = (marks.map(|mark| caption(run, mark)))
        .chain([frame.assessment.retry_advice.to_string(), clock(frame.at)])
        .map(|text| Label::wrapped(&text, 0.0).area.width)
        .fold(0.0, f32::max);
    let count = slots.len() as f32;
    let for_slots = (count * ROOMY_SLOT).min(room).max(count * NARROWEST_SLOT);
    let width = NARROWEST_COLUMN.max(for_slots).max(longest_word + WORD_MARGIN);
    Column { left: 0.0, width, slots }
}
