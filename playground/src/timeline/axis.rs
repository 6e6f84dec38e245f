//! Where each moment falls across the page.
//!
//! Events bunch within milliseconds and then wait for seconds, so the axis is ordered but not to
//! scale: each step is a column, as wide as its contents need.

use policy_sim::Run;

use super::geometry::Label;
use super::sequence::{Happening, slots};

/// The drawing is stretched to this width if it needs less.
const FULL_WIDTH: f32 = 770.0;
const NARROWEST_COLUMN: f32 = 84.0;
const NARROWEST_SLOT: f32 = 36.0;
/// Room in a column for a glyph and padding, beside its longest word.
const WORD_MARGIN: f32 = 28.0;

#[derive(Debug, PartialEq)]
pub struct Axis {
    /// One for each frame.
    pub columns: Vec<Column>,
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
    pub fn new(run: &Run) -> Self {
        let mut columns: Vec<_> = (0..run.frames.len()).map(|step| column(run, step)).collect();
        let needed: f32 = columns.iter().map(|column| column.width).sum();
        let stretch = (FULL_WIDTH / needed).max(1.0);
        let mut left = 0.0;
        for column in &mut columns {
            column.left = left;
            column.width = (column.width * stretch).round();
            left = column.right();
        }
        Self { columns }
    }

    pub fn width(&self) -> f32 {
        self.columns.last().map_or(0.0, Column::right)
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

fn column(run: &Run, step: usize) -> Column {
    let slots = slots(run, step);
    let longest_word = (run.marks.iter())
        .filter(|mark| mark.moment.step == step)
        .map(|mark| Label::wrapped(&mark.label, 0.0).area.width)
        .fold(0.0, f32::max);
    let width =
        NARROWEST_COLUMN.max(slots.len() as f32 * NARROWEST_SLOT).max(longest_word + WORD_MARGIN);
    Column { left: 0.0, width, slots }
}
