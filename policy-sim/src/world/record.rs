//! A durable call's stored row, as a run shows it.

use policy_core::evidence::Verdict;
use policy_core::serving::durable::{DurableCall, Stage, Standing};

use super::direct::Direct;
use super::log::Log;
use crate::MarkKind::{Commit, Refusal, Step};
use crate::Party;

impl Direct {
    pub(super) fn standing(&self) -> Option<Standing> {
        self.durable.as_ref()?.record().map(DurableCall::standing)
    }

    /// Marks what has changed in the stored row since the log last saw it.
    pub(super) fn note_write(&self, log: &mut Log) {
        let Some(after) = log.is_recording().then(|| self.standing()).flatten() else { return };
        let before = log.standing.replace(after);
        let now = self.network.now;
        if before.is_none() {
            log.known(now, Party::Record, Step, "call stored");
        }
        if after.generation > before.map_or(0, |it| it.generation) {
            log.known(now, Party::Record, Step, format_args!("send {} claimed", after.generation));
        }
        if after.stage == Stage::Review && before.is_none_or(|it| it.stage != Stage::Review) {
            log.known(now, Party::Record, Refusal, "needs a person");
        } else if after.stage == Stage::Waiting && before.is_none_or(|it| it.stage != after.stage) {
            log.known(now, Party::Record, Step, "waits for an answer");
        } else if after.version > before.map_or(0, |it| it.version) {
            let kind = if after.verdict == Verdict::Succeeded { Commit } else { Step };
            log.known(now, Party::Record, kind, format_args!("outcome: {}", after.verdict));
        }
    }
}
