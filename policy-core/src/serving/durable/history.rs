//! What has happened to a durable call, in a bounded number of lines.

use super::DurableCall;
use crate::serving::Milestone;

/// Past this, a line from the middle makes room, so that the story keeps its start and its end.
const MAX_STEPS: usize = 40;

impl DurableCall {
    pub(super) fn note(&mut self, step: &str, reason: &str, by: Option<&str>) {
        if let Some(last) = self.steps.last_mut()
            && (last.step.as_str(), last.reason.as_str(), by) == (step, reason, None)
        {
            last.repeats = last.repeats.saturating_add(1);
            return;
        }
        let mut later = self.steps.iter().enumerate().skip(MAX_STEPS / 2);
        let spare = later.find(|(_, it)| it.by.is_none()).map(|(index, _)| index);
        if let Some(index) = spare.filter(|_| self.steps.len() >= MAX_STEPS) {
            self.steps.remove(index);
        }
        self.steps.push(Milestone::new(self.operation.now, step, reason, by));
    }
}
