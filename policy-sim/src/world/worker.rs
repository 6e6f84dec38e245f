//! A service's worker, and the authority that the world saw it given.

use policy_core::Time;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Write {
    pub(crate) worker: u8,
    pub(crate) generation: u32,
    pub(crate) effect: usize,
}

/// A lease by the world's own arithmetic. The engine's fencing is judged against it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Grant {
    pub(super) generation: u32,
    pub(super) lease_ends: Time,
    pub(crate) region_ends: Option<Time>,
}

impl Grant {
    pub(super) fn ends(&self) -> Time {
        self.region_ends.map_or(self.lease_ends, |region_ends| region_ends.min(self.lease_ends))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Worker {
    /// The generation that it believes it holds.
    pub(crate) generation: Option<u32>,
    /// A write that passed the fence check and has not left the process.
    pub(crate) prepared: Option<Write>,
    /// The first effect that this attempt has not yet dispatched or skipped.
    pub(crate) next_effect: usize,
    pub(super) paused: bool,
}
