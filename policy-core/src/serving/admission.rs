//! Create-or-read: what a request is entitled to, given what is stored under its key.

use super::{Operation, Rules, TerminalResult};
use crate::evidence::{Evidence, Fact, FactKind, Observer};
use crate::{Destination, Span, Time};

/// What a request asks for, reduced to something that can be compared and kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Intent {
    fingerprint: [u8; 32],
    version: u32,
}

impl Intent {
    /// A webhook's event. Its ID alone tells it from another, since a redelivery's bytes can differ.
    pub const EVENT: Self = Self::new([0xEE; 32], 1);

    /// A digest of the normalised request, and the version of the rules that normalised it.
    pub const fn new(fingerprint: [u8; 32], version: u32) -> Self {
        Self { fingerprint, version }
    }

    /// The digest.
    pub const fn fingerprint(&self) -> &[u8; 32] {
        &self.fingerprint
    }

    /// The version of the rules that normalised the request.
    pub const fn version(&self) -> u32 {
        self.version
    }
}

/// A request that has been validated and authorised.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Request {
    pub(super) intent: Intent,
    pub(super) budget: Option<Span>,
    pub(super) has_key: bool,
}

impl Request {
    /// A request under a stable key, whose caller will wait or poll for as long as it takes.
    pub const fn new(intent: Intent) -> Self {
        Self { intent, budget: None, has_key: true }
    }

    /// Sets how much longer the caller will wait.
    #[must_use]
    pub fn with_budget(mut self, budget: impl Into<Span>) -> Self {
        self.budget = Some(budget.into());
        self
    }

    /// Says that the caller gave no key.
    #[must_use]
    pub const fn without_key(mut self) -> Self {
        self.has_key = false;
        self
    }
}

/// What the store holds under a request's key.
#[derive(Clone, Copy, Debug)]
pub enum Stored<'a> {
    /// Nothing, on authority.
    Missing,
    /// An operation.
    Found(&'a Operation),
    /// Only a marker that the key was used, with the intent if that was kept.
    Retired(Option<Intent>),
    /// The store did not answer, or a write to it had no clear outcome.
    Unreadable,
}

/// What to do with a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Admission {
    /// Insert [`Operation::new`], atomically. If another request got there first, read again.
    Create,
    /// The same operation is unfinished. Call [`Operation::present`], and start no second one.
    Join,
    /// The same operation has ended. Return its result.
    Replay(TerminalResult),
    /// The key names another intent. Refuse, and leave the stored operation alone.
    Conflict,
    /// The key was used and its record is gone. Refuse: this is not a new operation.
    Retired,
    /// Nobody knows whether the key was admitted. Refuse: never run it unprotected.
    Unknown,
    /// A repeat would duplicate an effect, and there is no key to recognise one by. Refuse.
    KeyRequired,
    /// The caller has already stopped waiting. Refuse before doing any work.
    Expired,
}

/// Decides what to do with a request. `effects` is the blank evidence for its kind of operation.
///
/// ```
/// use policy_core::evidence::Evidence;
/// use policy_core::serving::{Admission, Intent, Operation, Request, Rules, Stored, admit};
/// use policy_core::{Destination, Time};
///
/// let (rules, effects) = (Rules::default(), Evidence::new(Destination::ConditionalWrite));
/// let request = Request::new(Intent::new([1; 32], 1));
/// assert_eq!(admit(&rules, &effects, &request, Stored::Missing), Admission::Create);
///
/// let stored = Operation::new(rules, effects.clone(), &request, Time::ZERO);
/// let changed = Request::new(Intent::new([2; 32], 1));
/// assert_eq!(admit(&rules, &effects, &request, Stored::Found(&stored)), Admission::Join);
/// assert_eq!(admit(&rules, &effects, &changed, Stored::Found(&stored)), Admission::Conflict);
/// ```
pub fn admit(
    rules: &Rules,
    effects: &Evidence,
    request: &Request,
    stored: Stored<'_>,
) -> Admission {
    let needs_key = !effects.all(|effect| effect.destination().is_safe_without_identity());
    match stored {
        _ if !request.has_key && needs_key && !rules.allow_keyless => Admission::KeyRequired,
        Stored::Unreadable => Admission::Unknown,
        Stored::Retired(Some(intent)) if intent != request.intent => Admission::Conflict,
        Stored::Retired(_) => Admission::Retired,
        Stored::Found(operation) if *operation.intent() != request.intent => Admission::Conflict,
        Stored::Found(operation) => operation.result().map_or(Admission::Join, Admission::Replay),
        Stored::Missing if request.budget == Some(Span::ZERO) => Admission::Expired,
        Stored::Missing => Admission::Create,
    }
}

impl Admission {
    /// What a refusal proves to the request that got it, for that request's status document.
    /// `None` if the request was admitted, because the operation's own evidence then applies.
    pub fn refusal_evidence(self, effects: &Evidence, now: Time) -> Option<Evidence> {
        const ENDED: FactKind = FactKind::WaitEnded { call: 1 };
        let kinds: &[FactKind] = match self {
            Self::Create | Self::Join | Self::Replay(_) => return None,
            Self::Conflict => &[FactKind::IdentityConflict],
            Self::Retired => &[FactKind::RecordRetired],
            Self::Unknown => &[FactKind::ReceiptUnknown, FactKind::DoubtResumed, ENDED],
            Self::KeyRequired => &[FactKind::NoStableKey, FactKind::Rejected],
            Self::Expired => &[ENDED],
        };
        let mut evidence = match self {
            // What is in doubt is the admission, and for that the service is a keyed destination.
            Self::Unknown => Evidence::new(Destination::IdempotencyKey),
            _ => effects.clone(),
        };
        evidence.ended_early = self != Self::Expired;
        for kind in kinds {
            evidence.fold(Fact::new(Observer::Service, now, *kind));
        }
        Some(evidence)
    }
}
