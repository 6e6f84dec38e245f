//! What is known about one effect, judged by its own destination.

use super::generations::Generations;
use super::{Fact, FactKind, LookupBasis, Observer};
use crate::support::flags::flags;
use crate::support::names::explained_enum;
use crate::{AttemptEffect, Contract, Destination};

explained_enum! {
    /// What the evidence says about one effect, from the most doubtful to the least.
    #[non_exhaustive]
    pub enum EffectState {
        Contradicted = "contradicted" => "The reports about it disagree.",
        Unknown = "unknown" => "An earlier attempt may have sent it, and nothing says either way.",
        InFlight = "in_flight" => "A write may be on its way or may have committed, and nothing says which.",
        Absent = "absent" => "The evidence shows that it has not committed.",
        NotStarted = "not_started" => "No attempt has begun to apply it.",
        Committed = "committed" => "The destination holds it.",
    }
}

flags! {
    struct Marks(u16) {
        FOUND, ABSENT_AFTER_COMMIT, BARRED, UNINFORMATIVE,
        KEY_MAY_BE_REUSED, KEY_CHECKED, KEY_EXPIRED, RESUMED, COMMIT_UPHELD, KEY_UNUSED,
        COMMIT_REPORTED, REJECTION_REPORTED,
    }
}

/// Every field only grows, by a union or a maximum, which is why order and repeats cannot matter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct EffectFacet {
    sent: Generations,
    not_applied: Generations,
    committed: Generations,
    /// The latest generation covered by a lookup that found nothing.
    absent_through: Option<u32>,
    /// The same, counting only lookups after which no request could still commit.
    settled_through: Option<u32>,
    /// The latest generation covered by a lookup that could not say, or 0.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "crate::is_default"))]
    inconclusive_through: u32,
    /// The latest generation that no lookup is to be made for, or 0.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "crate::is_default"))]
    waived_through: u32,
    /// The latest generation that was sent before the destination changed.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Option::is_none"))]
    moved_through: Option<u32>,
    marks: Marks,
}

impl EffectFacet {
    pub(super) fn record(&mut self, fact: &Fact, contract: &Contract) {
        let destination = contract.destination();
        match fact.kind {
            FactKind::EffectSent => self.sent.insert(fact.generation),
            FactKind::EffectNotApplied => self.not_applied.insert(fact.generation),
            FactKind::EffectCommitted => self.committed.insert(fact.generation),
            FactKind::EffectFound => self.marks |= Marks::FOUND,
            FactKind::CommitReported => self.marks |= Marks::FOUND | Marks::COMMIT_REPORTED,
            FactKind::RejectionReported => self.marks |= Marks::REJECTION_REPORTED,
            FactKind::EffectAbsent(basis) => self.record_absence(fact, basis, contract),
            FactKind::EffectBarred if destination.guards_identity() => self.marks |= Marks::BARRED,
            FactKind::EndedWithoutEffect => self.marks |= Marks::BARRED,
            FactKind::LookupInconclusive => {
                self.inconclusive_through = self.inconclusive_through.max(fact.generation);
            }
            FactKind::LookupWaived => {
                self.waived_through = self.waived_through.max(fact.generation)
            }
            FactKind::DestinationChanged => {
                self.moved_through = self.moved_through.max(Some(fact.generation));
            }
            FactKind::RepeatUninformative => self.marks |= Marks::UNINFORMATIVE,
            FactKind::KeyMayBeReused => self.marks |= Marks::KEY_MAY_BE_REUSED,
            FactKind::KeyChecked if destination == Destination::IdempotencyKey => {
                self.marks |= Marks::KEY_CHECKED;
            }
            FactKind::KeyExpired if destination == Destination::IdempotencyKey => {
                self.marks |= Marks::KEY_EXPIRED;
            }
            FactKind::KeyUnused if destination == Destination::IdempotencyKey => {
                self.marks |= Marks::KEY_UNUSED;
            }
            FactKind::DoubtResumed => self.marks |= Marks::RESUMED,
            _ => {}
        }
    }

    fn record_absence(&mut self, fact: &Fact, basis: LookupBasis, contract: &Contract) {
        let destination = contract.destination();
        let by_operator = fact.observer == Observer::Operator;
        if fact.observer == Observer::Replica || !(by_operator || destination.can_prove_absence()) {
            return;
        }
        let covered = Some(fact.generation);
        self.absent_through = self.absent_through.max(covered);
        let fenced = basis.after_fence && (by_operator || destination.can_fence());
        if fenced || basis.quiet_for.is_some_and(|quiet_for| contract.has_settled(quiet_for)) {
            self.settled_through = self.settled_through.max(covered);
        }
        if basis.after_commit {
            self.marks |= Marks::ABSENT_AFTER_COMMIT;
        }
    }

    pub(super) fn settle_through(&mut self, generation: u32) {
        self.settled_through = self.settled_through.max(Some(generation));
    }

    /// Sets aside the reports that a person has ruled against. Nothing else ever shrinks a facet.
    pub(super) fn overrule(&mut self, is_committed: bool) {
        if is_committed {
            self.marks = self.marks.without(Marks::REJECTION_REPORTED) | Marks::COMMIT_UPHELD;
        } else {
            *self = Self { sent: self.sent, ..Self::default() };
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.sent = self.sent.union(other.sent);
        self.not_applied = self.not_applied.union(other.not_applied);
        self.committed = self.committed.union(other.committed);
        self.absent_through = self.absent_through.max(other.absent_through);
        self.settled_through = self.settled_through.max(other.settled_through);
        self.inconclusive_through = self.inconclusive_through.max(other.inconclusive_through);
        self.waived_through = self.waived_through.max(other.waived_through);
        self.moved_through = self.moved_through.max(other.moved_through);
        self.marks |= other.marks;
    }
}

/// An effect's facet, read in the light of the whole operation.
#[derive(Clone, Copy)]
pub(crate) struct EffectView<'a> {
    pub(super) facet: &'a EffectFacet,
    pub(crate) contract: &'a Contract,
    pub(super) latest: u32,
    pub(super) ended: Generations,
    pub(super) retired: bool,
    pub(super) has_stray_request: bool,
    pub(super) is_wanted: bool,
}

impl EffectView<'_> {
    fn has(&self, mark: Marks) -> bool {
        self.facet.marks.has(mark)
    }

    /// The contract's, unless a request went without the key that the contract relies on.
    pub(crate) fn destination(&self) -> Destination {
        if self.key_went_unused() { Destination::Opaque } else { self.contract.destination() }
    }

    pub(crate) fn key_went_unused(&self) -> bool {
        self.has(Marks::KEY_UNUSED)
    }

    pub(crate) fn is_committed(&self) -> bool {
        !self.facet.committed.is_empty() || self.has(Marks::FOUND)
    }

    pub(crate) fn was_found(&self) -> bool {
        self.has(Marks::FOUND)
    }

    pub(crate) fn was_reported_rejected(&self) -> bool {
        self.has(Marks::REJECTION_REPORTED)
    }

    pub(crate) fn was_read_absent(&self) -> bool {
        self.facet.absent_through.is_some()
    }

    /// Whether a lookup that covered every open attempt could not say what they did, or was waived.
    pub(crate) fn awaits_no_lookup(&self) -> bool {
        self.open_after(self.facet.inconclusive_through.max(self.facet.waived_through)) == 0
    }

    /// Whether a request that may have applied the effect went where a repeat would not go.
    pub(crate) fn was_sent_elsewhere(&self) -> bool {
        let is_open = |through: u32| self.open_attempts() > self.open_after(through);
        self.facet.moved_through.is_some_and(|through| self.was_resumed() || is_open(through))
    }

    pub(crate) fn is_barred(&self) -> bool {
        self.has(Marks::BARRED)
    }

    pub(crate) fn was_resumed(&self) -> bool {
        self.has(Marks::RESUMED)
    }

    /// What an attempt's own answer said that it did.
    pub(crate) fn answer_of(&self, generation: u32) -> AttemptEffect {
        if self.facet.committed.contains(generation) {
            AttemptEffect::Committed
        } else if self.facet.not_applied.contains(generation) {
            AttemptEffect::Absent
        } else {
            AttemptEffect::Unknown
        }
    }

    /// Whether any sender but this attempt may have applied the effect.
    pub(crate) fn has_doubt_besides(&self, generation: u32) -> bool {
        self.has_open_besides(generation) || self.has_inherited_doubt()
    }

    /// Whether another of these attempts may have.
    pub(crate) fn has_open_besides(&self, generation: u32) -> bool {
        self.open_attempts() > u32::from(self.is_open(generation))
    }

    /// Whether neither its own answer nor a lookup has cleared this attempt.
    pub(crate) fn is_open(&self, generation: u32) -> bool {
        self.answer_of(generation) != AttemptEffect::Absent
            && generation > self.facet.settled_through.unwrap_or(0)
    }

    /// The attempts that the destination may have taken on, whatever has been found since.
    pub(crate) fn unrefused_attempts(&self) -> u32 {
        self.facet.not_applied.missing(0, self.latest)
    }

    pub(crate) fn was_ever_sent(&self) -> bool {
        !self.facet.sent.is_empty()
    }

    pub(crate) fn was_sent_by(&self, generation: u32) -> bool {
        self.facet.sent.contains(generation)
    }

    /// Attempts that may have applied the effect, or still may. A generation counts until it is
    /// cleared, because the report of its send may simply not have arrived.
    pub(crate) fn open_attempts(&self) -> u32 {
        self.open_after(self.facet.settled_through.unwrap_or(0))
    }

    fn open_after(&self, generation: u32) -> u32 {
        if self.has(Marks::BARRED) || self.destination() == Destination::ReadOnly {
            return 0;
        }
        self.facet.not_applied.missing(generation, self.latest)
    }

    /// Attempts with no answer of their own that may still reach the destination.
    pub(crate) fn may_still_land(&self) -> u32 {
        let answered = self.facet.not_applied.union(self.facet.committed);
        let unanswered = answered.missing(self.facet.settled_through.unwrap_or(0), self.latest);
        // What a lookup found must have been written by one of them.
        let one_has_landed = self.has(Marks::FOUND)
            && self.facet.committed.is_empty()
            && !self.has(Marks::KEY_MAY_BE_REUSED | Marks::RESUMED);
        unanswered.min(self.open_attempts()).saturating_sub(one_has_landed.into())
    }

    /// Whether a sender that this evidence knows nothing else about may have applied the effect.
    pub(crate) fn has_inherited_doubt(&self) -> bool {
        let reused = self.has(Marks::KEY_MAY_BE_REUSED) && !self.has(Marks::KEY_CHECKED);
        let forgotten = self.retired && self.facet.settled_through.is_none();
        let cleared = self.has(Marks::BARRED) || self.destination() == Destination::ReadOnly;
        (reused || forgotten || self.has_stray_request || self.has(Marks::RESUMED)) && !cleared
    }

    /// Provably not applied, now or later.
    pub(crate) fn never_lands(&self) -> bool {
        !self.is_committed() && self.open_attempts() == 0 && !self.has_inherited_doubt()
    }

    pub(crate) fn is_resolved(&self) -> bool {
        self.is_committed() || self.never_lands()
    }

    /// Unresolved for a better reason than that the running attempt has yet to send it.
    pub(crate) fn is_in_doubt(&self) -> bool {
        let open = self.open_attempts() > u32::from(self.is_yet_to_be_sent());
        !self.is_committed() && (open || self.has_inherited_doubt())
    }

    pub(crate) fn can_be_looked_for(&self) -> bool {
        self.is_in_doubt() && self.destination().can_prove_absence()
    }

    pub(crate) fn is_yet_to_be_sent(&self) -> bool {
        self.latest > 0
            && !self.ended.contains(self.latest)
            && !self.was_sent_by(self.latest)
            && self.answer_of(self.latest) == AttemptEffect::Unknown
    }

    /// Whether the destination would ignore a second copy.
    pub(crate) fn repeat_is_harmless(&self) -> bool {
        self.destination().absorbs_repeats() && !self.has(Marks::KEY_EXPIRED)
    }

    pub(crate) fn repeat_is_uninformative(&self) -> bool {
        self.has(Marks::UNINFORMATIVE)
    }

    pub(crate) fn key_has_expired(&self) -> bool {
        self.has(Marks::KEY_EXPIRED)
    }

    /// A lookup found nothing, no later send voids it, and a late arrival could do no harm.
    pub(crate) fn is_safely_absent(&self) -> bool {
        let covers_all = |through: Option<u32>| through.is_some_and(|g| self.open_after(g) == 0);
        let guarded = self.destination().guards_identity()
            && self.repeat_is_harmless()
            && !self.repeat_is_uninformative();
        let unbounded = self.has(Marks::RESUMED) || self.has_stray_request;
        let settled = covers_all(self.facet.settled_through) && !unbounded;
        !self.is_committed() && (settled || (guarded && covers_all(self.facet.absent_through)))
    }

    /// Whether an absence was read since the latest attempt began, so its permission is unused.
    pub(crate) fn has_fresh_absence(&self) -> bool {
        self.is_safely_absent() && self.facet.absent_through.is_some_and(|g| g >= self.latest)
    }

    pub(crate) fn is_contradicted(&self) -> bool {
        let facet = self.facet;
        let replied_yet_absent = facet.committed.overlaps(facet.not_applied)
            || facet.settled_through.is_some_and(|settled| facet.committed.any_through(settled));
        let no_possible_author = self.has(Marks::FOUND)
            && (self.latest > 0 || (self.has(Marks::COMMIT_REPORTED) && !self.is_wanted))
            && self.open_attempts() == 0
            && !self.has(Marks::KEY_MAY_BE_REUSED | Marks::RESUMED)
            && !self.retired
            && !self.has_stray_request;
        let denied = self.has(Marks::ABSENT_AFTER_COMMIT | Marks::BARRED);
        let is_disputed =
            !self.has(Marks::COMMIT_UPHELD) && (replied_yet_absent || no_possible_author || denied);
        self.destination() != Destination::ReadOnly
            && self.is_committed()
            && (is_disputed || self.was_reported_rejected())
    }

    pub(crate) fn state(&self) -> EffectState {
        if self.is_contradicted() {
            EffectState::Contradicted
        } else if self.is_committed() {
            EffectState::Committed
        } else if self.is_safely_absent() && self.facet.absent_through.is_some() {
            EffectState::Absent
        } else if self.is_in_doubt() {
            let sent_unanswered = !self.facet.sent.is_empty() && self.open_attempts() > 0;
            if sent_unanswered { EffectState::InFlight } else { EffectState::Unknown }
        } else if self.facet.sent.is_empty() {
            EffectState::NotStarted
        } else {
            EffectState::Absent
        }
    }

    /// The latest generation that a lookup issued now would cover.
    pub(crate) fn lookup_covers(&self) -> u32 {
        let over = self.was_sent_by(self.latest) || self.ended.contains(self.latest);
        if over { self.latest } else { self.latest.saturating_sub(1) }
    }
}
