//! A worker's moves. It asks the record before it acts, and obeys the answer.

use policy_core::serving::Refusal;
use policy_core::{AttemptEffect, Signal};

use super::impossible::Impossible;
use super::log::Log;
use super::served::{Body, MAX_WORKERS, Served};
use super::worker::{Grant, Worker, Write};
use crate::MarkKind::{self, Commit, Fault, Step};
use crate::WorkerMove::{self, *};
use crate::{MessageKind, Party};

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
            Pauses | Wakes => worker.paused = does == Pauses,
            Crashes => *worker = Worker::default(),
            _ if worker.paused => return Err("the worker is paused".to_owned()),
            Sends => {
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
        let kind = if does == Wakes { Step } else { Fault };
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
            (Claims, _) => record.claim(now).map(|lease| lease.generation),
            (Begins | Steps | LosesWrite | LosesAck, _) => {
                return Err("this move is for a durable call".to_owned());
            }
            (_, None) => return Err("the worker has claimed nothing".to_owned()),
            (_, Some(generation)) => match does {
                Checks => record.checkpoint(generation, now),
                EntersRegion => record.enter_region(generation, region, now),
                LeavesRegion => record.leave_region(generation, now),
                Renews => record.renew(generation, now).map(drop),
                Finishes => record.finish(generation, now),
                Stops => record.release(generation, now),
                Fails => record.fail(generation, now),
                _ => record.dispatch(generation, effect, now),
            }
            .map(|()| generation),
        };
        self.follow_grant(does, answer);
        let worker = &mut self.workers[index];
        if matches!((answer, does), (Ok(_) | Err(Refusal::AlreadyCommitted), Dispatches | Prepares))
        {
            worker.next_effect = effect + 1;
        }
        match (answer, does) {
            (Err(Refusal::UnknownEffect), _) => return Err("there is no such effect".to_owned()),
            (Err(refusal), _) => {
                if matches!(refusal, Refusal::Stale | Refusal::Canceled) && does != Claims {
                    *worker = Worker { prepared: worker.prepared, ..Worker::default() };
                }
                log.known(now, party, MarkKind::Refusal, format_args!("refused: {refusal}"));
            }
            (Ok(generation), Claims) => {
                worker.generation = Some(generation);
                worker.next_effect = 0;
                log.known(now, party, Step, format_args!("attempt {generation} running"));
            }
            (Ok(generation), Dispatches | Prepares) => {
                worker.prepared = Some(Write { worker: number, generation, effect });
                let sends = does == Dispatches;
                log.known(now, party, Step, if sends { "write sent" } else { "write recorded" });
                if sends {
                    self.work(number, Sends, effect, log)?;
                }
            }
            (Ok(_), _) => {
                if matches!(does, Stops | Finishes | Fails) {
                    *worker = Worker { prepared: worker.prepared, ..Worker::default() };
                }
                log.known(now, party, Step, format_args!("worker {}", does.phrase()));
            }
        }
        Ok(())
    }

    /// Keeps the world's own account of who has authority, from what each worker was told.
    fn follow_grant(&mut self, does: WorkerMove, answer: Result<u32, Refusal>) {
        let (now, rules) = (self.network.now, self.rules);
        match (does, answer, &mut self.granted) {
            (Claims, Ok(generation), granted) => {
                self.has_unfenced_worker |= granted.is_some();
                self.end_grant(now);
                self.granted =
                    Some(Grant { generation, lease_ends: now + rules.lease, region_ends: None });
            }
            (Claims, Err(_), _) => {}
            (_, Ok(generation), Some(grant)) if grant.generation == generation => match does {
                Renews => grant.lease_ends = now + rules.lease,
                EntersRegion => grant.region_ends = Some(now + rules.max_region),
                LeavesRegion => grant.region_ends = None,
                Stops | Finishes | Fails => self.end_grant(now),
                _ => {}
            },
            (_, Ok(_), _) => self.has_unfenced_worker = true,
            (_, Err(Refusal::Canceled), _) => self.end_grant(now),
            (_, Err(_), _) => {}
        }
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
            log.truth(now, party, Fault, "nobody is listening");
            return Ok(());
        }
        let stale = self.record()?.report(write.generation, write.effect, signal, now).is_err();
        match signal.effect() {
            AttemptEffect::Committed if stale => log.known(now, party, Commit, "late success"),
            AttemptEffect::Committed => log.known(now, party, Commit, "success reply"),
            AttemptEffect::Absent => log.known(now, party, MarkKind::Refusal, signal),
            AttemptEffect::Unknown => log.known(now, party, Fault, signal),
        }
        Ok(())
    }
}
