//! What a destination reports about its jobs, and whether the record has taken that in.

use policy_core::evidence::{Assessment, Reason, Verdict};
use policy_core::serving::durable::{Command, Reference, ReportedAs, Subject};
use policy_core::{Destination, Signal};

use super::direct::Direct;
use super::durable::Durable;
use super::impossible::Impossible;
use super::log::Log;
use crate::{Guard, MarkKind, MessageKind, Party, Plain};

/// The tables of references and of early reports, with the world's own account of what was reported.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Webhooks {
    pub(crate) count: u8,
    /// Each reference is the number of a job's request.
    indexed: Vec<(u16, u32)>,
    kept: Vec<(u16, ReportedAs)>,
    /// The endings that were reported for a call that could be found, since a person last decided.
    pub(super) heard: Vec<ReportedAs>,
    has_rejected: bool,
}

fn mark_kind(finding: ReportedAs) -> MarkKind {
    if finding == ReportedAs::Committed { MarkKind::Commit } else { MarkKind::Step }
}

impl Direct {
    pub(super) fn webhook(&mut self, which: Plain, log: &mut Log) -> Result<(), Impossible> {
        use Plain::*;
        let is_first = matches!(which, FirstWebhookArrives | FirstWebhookArrivesByKey);
        let job = if is_first { self.jobs.first() } else { self.jobs.last() };
        let job = *job.ok_or("the destination has queued nothing")?;
        let finding = match (which, job.has_committed) {
            (FalseWebhookArrives, None) => return Err("the work has not ended".to_owned()),
            (StaleWebhookArrives, _) | (_, None) => ReportedAs::InProgress,
            (_, Some(has_committed)) if has_committed != (which == FalseWebhookArrives) => {
                ReportedAs::Committed
            }
            _ => ReportedAs::Rejected,
        };
        let now = self.network.now;
        log.delivered_at_once(now, "webhook", Party::Destination, Party::Caller);

        let durable = self.durable();
        durable.was_misled |= which == FalseWebhookArrives;
        let webhooks = &mut durable.webhooks;
        webhooks.has_rejected |= finding == ReportedAs::Rejected;
        webhooks.count = webhooks.count.saturating_add(1);
        let indexed = webhooks.indexed.iter().find(|(request, _)| *request == job.request);
        let subject = match which {
            WebhookArrivesByKey | FirstWebhookArrivesByKey => Some(Subject::Call),
            _ => indexed.map(|(_, generation)| Subject::of(*generation, 1)),
        };
        let Some(subject) = subject else {
            webhooks.kept.push((job.request, finding));
            log.known(now, Party::Caller, MarkKind::Step, "webhook for an unknown reference");
            log.known(now, Party::Record, MarkKind::Step, "report kept");
            return Ok(());
        };
        log.known(now, Party::Caller, mark_kind(finding), format_args!("webhook: {finding}"));
        self.take_report(finding, subject, log);
        Ok(())
    }

    /// The reference in the reply that the running generation last heard.
    pub(super) fn reference_heard(
        &self,
        generation: u32,
        signal: Option<Signal>,
    ) -> Option<String> {
        let is_keyed = self.store.contract.destination() == Destination::IdempotencyKey;
        let job = self.jobs.iter().rfind(|job| is_keyed || job.generation == generation)?;
        (signal == Some(Signal::Accepted)).then(|| job.request.to_string())
    }

    pub(super) fn index(&mut self, reference: &Reference, log: &mut Log) {
        let request: u16 = reference.text.parse().expect("it is a request's number");
        let drops_early = self.setup.without == Some(Guard::EarlyReports);
        let webhooks = &mut self.durable().webhooks;
        webhooks.indexed.retain(|(known, _)| *known != request);
        webhooks.indexed.push((request, reference.generation));
        let early: Vec<_> = webhooks.kept.extract_if(.., |(kept, _)| *kept == request).collect();
        for (_, finding) in early {
            match drops_early {
                true => self.durable().webhooks.heard.push(finding),
                false => {
                    let label = format_args!("kept report: {finding}");
                    log.known(self.network.now, Party::Caller, mark_kind(finding), label);
                    self.take_report(finding, Subject::of(reference.generation, 1), log)
                }
            }
        }
    }

    fn take_report(&mut self, finding: ReportedAs, subject: Subject, log: &mut Log) {
        let heard = &mut self.durable().webhooks.heard;
        heard.extend(
            (finding != ReportedAs::InProgress && !heard.contains(&finding)).then_some(finding),
        );
        // If the record refuses it, `has_lost_a_report` says so.
        let _ = self.ask(Command::Report { finding, subject, result: None }, log);
    }

    /// A commit ends the call or contradicts it. So does a rejection of the only request that was
    /// sent, unless a crash keeps the record from knowing that there was only one.
    pub(super) fn has_lost_a_report(&self, durable: &Durable, assessment: Assessment) -> bool {
        let has_whole_record = durable.record().is_some_and(|it| it.reference().is_some());
        let is_shown = |finding: &ReportedAs| match (finding, assessment.verdict) {
            (ReportedAs::Committed, verdict) => verdict == Verdict::Succeeded,
            _ if self.has_unclear_rejection(durable) => true,
            (_, Verdict::Indeterminate) => !has_whole_record,
            (_, verdict) => verdict == Verdict::Failed,
        };
        assessment.reason != Reason::EvidenceContradicts
            && !durable.webhooks.heard.iter().all(is_shown)
    }

    /// Whether a rejection has been reported that could be about any of several requests, or
    /// of several claims that may each have made one.
    pub(super) fn has_unclear_rejection(&self, durable: &Durable) -> bool {
        let are_several = self.network.issued(MessageKind::Request) > 1
            || self.standing().is_some_and(|it| it.generation > 1)
            || self.setup.policy.has_unseen_resends();
        are_several && durable.webhooks.has_rejected
    }
}
