//! A fixed-size set of attempt generations.

/// Generations up to this are tracked one by one. A later one that was cleanly refused still
/// counts as a possible commit, unless a settled lookup covers it.
pub const TRACKED_GENERATIONS: u32 = 32;

/// Exact for the tracked generations and for the highest member; forgetful in between.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Generations {
    tracked: u32,
    highest: u32,
}

fn bit(generation: u32) -> u32 {
    generation.checked_sub(1).and_then(|shift| 1_u32.checked_shl(shift)).unwrap_or(0)
}

/// The bits of generations `1..=generation`.
fn through(generation: u32) -> u32 {
    1_u32.checked_shl(generation).map_or(u32::MAX, |above| above.wrapping_sub(1))
}

impl Generations {
    pub(crate) fn insert(&mut self, generation: u32) {
        self.tracked |= bit(generation);
        self.highest = self.highest.max(generation);
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self { tracked: self.tracked | other.tracked, highest: self.highest.max(other.highest) }
    }

    pub(crate) fn is_empty(self) -> bool {
        self.highest == 0
    }

    pub(crate) fn contains(self, generation: u32) -> bool {
        self.tracked & bit(generation) != 0 || (generation != 0 && generation == self.highest)
    }

    pub(crate) fn overlaps(self, other: Self) -> bool {
        self.tracked & other.tracked != 0 || other.contains(self.highest)
    }

    /// Whether a member is known to be at most `generation`.
    pub(crate) fn any_through(self, generation: u32) -> bool {
        self.tracked & through(generation) != 0 || (1..=generation).contains(&self.highest)
    }

    /// How many of the generations after `floor`, up to `ceiling`, are not known to be members.
    pub(crate) fn missing(self, floor: u32, ceiling: u32) -> u32 {
        let tracked = (through(ceiling) & !through(floor) & !self.tracked).count_ones();
        let untracked_floor = floor.max(TRACKED_GENERATIONS);
        let known = self.highest > untracked_floor && self.highest <= ceiling;
        let untracked = ceiling.saturating_sub(untracked_floor).saturating_sub(known.into());
        tracked.saturating_add(untracked)
    }
}
