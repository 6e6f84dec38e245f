//! What the destination says by itself, as in a webhook. It is evidence, and is never refused.

use alloc::string::String;

use super::{DurableCall, ReviewCause};
use crate::call::Recap;
use crate::evidence::{EffectView, Fact, FactKind, Observer, Verdict};
use crate::policy::Delivery;
use crate::serving::{Resolution, Retention};
use crate::support::names::explained_enum;
use crate::{Destination, Span, Time};

/// How many reports that match no call a store keeps. The oldest make room.
pub const MAX_UNMATCHED_REPORTS: u32 = 10_000;
const MAX_UNMATCHED_RESULT_BYTES: usize = 64 * 1024;
const KEEP_UNMATCHED_FOR: Span = Span::from_hours(24);

explained_enum! {
    /// What the destination reports about a call.
    pub enum ReportedAs {
        Committed = "committed" => "The destination reported that it took effect.",
        Rejected = "rejected" => "The destination reported that it was turned down, with no effect.",
        InProgress = "in_progress" => "The destination reported that it is still working on it.",
    }
}

/// What a report is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    /// The call, and no particular send of it.
    Call,
    /// What this generation sent.
    Send(u32),
    /// One of several calls that have the same reference or wire key.
    OneOfSeveral,
}

impl Subject {
    /// For one of the `matches` calls that a report names. `generation` is the
    /// [reference's](super::Reference::generation), or 0.
    pub const fn of(generation: u32, matches: usize) -> Self {
        match (generation, matches) {
            (_, 2..) => Self::OneOfSeveral,
            (0, _) => Self::Call,
            _ => Self::Send(generation),
        }
    }
}

/// For a report whose reference no call has yet: the result to keep with it, and until when.
pub fn keep_unmatched(
    result: Option<String>,
    retention: &Retention,
    now: Time,
) -> (Option<String>, Time) {
    let is_allowed = retention.detail_limit.is_none_or(|limit| limit >= KEEP_UNMATCHED_FOR);
    let result = result.filter(|it| is_allowed && it.len() <= MAX_UNMATCHED_RESULT_BYTES);
    (result, now + KEEP_UNMATCHED_FOR)
}

impl DurableCall {
    pub(super) fn take_report(
        &mut self,
        finding: ReportedAs,
        subject: Subject,
        result: Option<&str>,
        now: Time,
    ) {
        self.change(now, |call| {
            call.expect_reports();
            let is_ours = subject != Subject::OneOfSeveral;
            call.note(if is_ours { "report" } else { "shared_report" }, finding.name(), None);
            match finding {
                ReportedAs::InProgress if is_ours => call.await_answer(),
                ReportedAs::Committed if is_ours => {
                    call.hear(FactKind::CommitReported, 0);
                    call.operation.conclude();
                    call.keep_result(Verdict::Succeeded, result);
                }
                ReportedAs::Rejected if is_ours => {
                    call.take_rejection(subject);
                    call.keep_result(Verdict::Failed, result);
                }
                ReportedAs::Committed | ReportedAs::Rejected if call.version() == 0 => {
                    call.close(ReviewCause::AmbiguousReport);
                }
                _ => {}
            }
        });
        self.waive_missing_hook();
    }

    /// A rejection speaks for the key if the destination deduplicates, and otherwise for one send.
    pub(super) fn take_rejection(&mut self, subject: Subject) {
        let effect = self.effect();
        let named = if let Subject::Send(generation) = subject { Some(generation) } else { None };
        // After a person has had it sent again, it may be about the send that they ruled out.
        let speaks_for_key = self.deduplicates() && (named.is_some() || !self.was_retried());
        let is_ruled_out = named.map_or(effect.never_lands(), |it| !effect.is_open(it));
        // A commit that only a person upheld has no other send to come from.
        let has_no_author = effect.is_committed() && effect.open_attempts() == 0;
        let names_nothing = effect.unrefused_attempts() == 0 && !effect.is_committed();
        if (is_ruled_out && self.was_retried() && !has_no_author)
            || (names_nothing && !speaks_for_key)
        {
            return;
        }
        if speaks_for_key {
            self.hear(FactKind::EffectBarred, 0);
        } else if let Some(generation) = named.or(self.only_request()) {
            self.hear(FactKind::EffectNotApplied, generation);
            self.has_rejected_send = true;
        }
        // Another send that is still open can commit without any contradiction. But a commit that
        // has only been found could be this send's.
        if named.is_none() || self.effect().open_attempts() == 0 || self.effect().was_found() {
            self.hear(FactKind::RejectionReported, 0);
        }
        self.hear(FactKind::Rejected, 0);
        self.operation.conclude();
        self.not_before = self.not_before.min(self.operation.now);
    }

    /// Notes whether the generation made one request, which a waiting rejection is then about.
    pub(super) fn count_requests(&mut self, generation: u32, recap: &Recap) {
        if recap.is_one_request && !recap.says(FactKind::EffectNotApplied) {
            self.single_request = Some(generation);
        }
        if let Some(generation) = self.only_request()
            && self.effect().was_reported_rejected()
            && self.version() == 0
        {
            self.hear(FactKind::EffectNotApplied, generation);
            self.operation.conclude();
        }
    }

    /// Whether every request that may have arrived had the key, while the destination knew it.
    pub(super) fn deduplicates(&self) -> bool {
        let effect = self.effect();
        let may_outlive_key = self.operation.evidence.delivery == Some(Delivery::AtLeastOnce);
        effect.destination() == Destination::IdempotencyKey
            && !effect.was_sent_elsewhere()
            && !(may_outlive_key && effect.key_has_expired())
    }

    /// The generation of the only request that the destination can ever have taken on.
    fn only_request(&self) -> Option<u32> {
        let effect = self.effect();
        let is_alone = effect.unrefused_attempts() == 1 && !self.has_rejected_send;
        self.single_request.filter(|it| effect.is_open(*it) && is_alone)
    }

    /// The history keeps every step that a person took.
    fn was_retried(&self) -> bool {
        self.steps.iter().any(|it| it.by.is_some() && it.reason == Resolution::Retry.name())
    }

    pub(super) fn effect(&self) -> EffectView<'_> {
        self.operation.evidence.first_effect()
    }

    fn hear(&mut self, kind: FactKind, generation: u32) {
        let fact = Fact::new(Observer::Destination, self.operation.now, kind);
        self.operation.evidence.fold(fact.generation(generation));
    }
}
