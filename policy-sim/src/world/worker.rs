//! A worker's moves. It asks the record before it acts, and obeys the answer.

use policy_core::serving::{Lease, Operation, Refusal};
use policy_core::{AttemptEffect, Signal};

use super::served::{Body, MAX_WORKERS, Served, Write};
use super::{Impossible, Log};
use crate::{MarkKind, MessageKind, Party, WorkerMove};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Worker {
    /// The generation that it believes it holds.
    pub(crate) generation: Option<u32>,
    /// A write that passed the fence check and has not left the process.
    pub(crate) prepared: Option<Write>,
    /// The first effect that this attempt has not yet dispatched or skipped.
    pub(crate) next_effect: usize,
    paused: bool,
}

impl Served {
    pub(super) fn work(
        &mut self,
        number: u8,
        does: WorkerMove,
        effect: usize,
        log: &mut Log,
    ) -> Result<(), Impossible> {
        let (now, party) = (self.network.now, Party::Worker(number));
        let index = usize::from(number).wrapping_sub(1);
        let no_such_worker = || format!("workers are numbered from 1 to {MAX_WORKERS}");
        let worker = self.workers.get_mut(index).ok_or_else(no_such_worker)?;
        match does {
            WorkerMove::Pauses | WorkerMove::Wakes => worker.paused = does == WorkerMove::Pauses,
            WorkerMove::Crashes => *worker = Worker::default(),
            _ if worker.paused => return Err("the worker is paused".to_owned()),
            WorkerMove::Sends => {
                let write = worker.prepared.take().ok_or("the worker has prepared nothing")?;
                self.network.send(
                    MessageKind::Write,
                    (party, Party::Destination),
                    Body::Write(write),
                    log,
                );
                return Ok(());
            }
            _ => return self.ask_record(number, does, effect, log),
        }
        let kind = if does == WorkerMove::Wakes { MarkKind::Step } else { MarkKind::Fault };
        log.truth(now, party, kind, does.phrase());
        Ok(())
    }

    fn ask_record(
        &mut self,
        number: u8,
        does: WorkerMove,
        effect: usize,
        log: &mut Log,
    ) -> Result<(), Impossible> {
        let (now, party, index) =
            (self.network.now, Party::Worker(number), usize::from(number) - 1);
        let (held, region) = (self.workers[index].generation, self.rules.max_region);
        let record = self.record()?;
        let answer = match (does, held) {
            (WorkerMove::Claims, _) => record.claim(now).map(|lease| lease.generation),
            (_, None) => return Err("the worker has claimed nothing".to_owned()),
            (_, Some(generation)) => match does {
                WorkerMove::Checks => record.checkpoint(generation, now),
                WorkerMove::EntersRegion => record.enter_region(generation, region, now),
                WorkerMove::LeavesRegion => record.leave_region(generation, now),
                WorkerMove::Stops => record.release(generation, now),
                WorkerMove::Fails => record.fail(generation, now),
                _ => record.dispatch(generation, effect, now),
            }
            .map(|()| generation),
        };
        let worker = &mut self.workers[index];
        match (answer, does) {
            (Ok(_), WorkerMove::Claims) => worker.next_effect = 0,
            (
                Ok(_) | Err(Refusal::AlreadyCommitted),
                WorkerMove::Dispatches | WorkerMove::Prepares,
            ) => worker.next_effect = effect + 1,
            _ => {}
        }
        match (answer, does) {
            (Err(Refusal::UnknownEffect), _) => return Err("there is no such effect".to_owned()),
            (Err(refusal), _) => {
                if matches!(refusal, Refusal::Stale | Refusal::Canceled)
                    && does != WorkerMove::Claims
                {
                    *worker = Worker { prepared: worker.prepared, ..Worker::default() };
                }
                log.known(now, party, MarkKind::Refusal, format_args!("refused: {refusal}"));
            }
            (Ok(generation), WorkerMove::Claims) => {
                worker.generation = Some(generation);
                self.granted = self.operation.as_ref().and_then(Operation::lease);
                log.known(now, party, MarkKind::Step, format_args!("attempt {generation} running"));
            }
            (Ok(generation), WorkerMove::Dispatches | WorkerMove::Prepares) => {
                let holds = |lease: Lease| lease.generation == generation && now < lease.expires_at;
                self.stale_dispatch |= !self.granted.is_some_and(holds);
                worker.prepared = Some(Write { worker: number, generation, effect });
                let sends = does == WorkerMove::Dispatches;
                log.known(
                    now,
                    party,
                    MarkKind::Step,
                    if sends { "write sent" } else { "write recorded" },
                );
                if sends {
                    self.work(number, WorkerMove::Sends, effect, log)?;
                }
            }
            (Ok(_), _) => {
                if matches!(does, WorkerMove::Stops | WorkerMove::Fails) {
                    *worker = Worker { prepared: worker.prepared, ..Worker::default() };
                }
                log.known(now, party, MarkKind::Step, does.phrase());
            }
        }
        Ok(())
    }

    /// A destination's answer reaches the worker that asked, if that process is still there.
    pub(super) fn acknowledge(
        &mut self,
        write: Write,
        signal: Signal,
        log: &mut Log,
    ) -> Result<(), Impossible> {
        let (now, party) = (self.network.now, Party::Worker(write.worker));
        let worker = &self.workers[usize::from(write.worker) - 1];
        if worker.paused {
            return Err("the worker is paused".to_owned());
        }
        if worker.generation != Some(write.generation) {
            log.truth(now, party, MarkKind::Fault, "nobody is listening");
            return Ok(());
        }
        let stale = self.record()?.report(write.generation, write.effect, signal, now).is_err();
        match signal.effect() {
            AttemptEffect::Committed if stale => {
                log.known(now, party, MarkKind::Commit, "late success")
            }
            AttemptEffect::Committed => log.known(now, party, MarkKind::Commit, "success reply"),
            AttemptEffect::Absent => log.known(now, party, MarkKind::Refusal, signal),
            AttemptEffect::Unknown => log.known(now, party, MarkKind::Fault, signal),
        }
        Ok(())
    }
}
