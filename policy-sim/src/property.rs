//! The promises that a run is judged by.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Property {
    NoDuplicate,
    NoFalseVerdict,
    NoLateAttempt,
    NoFencedEffect,
    NoNeedlessDoubt,
    SuccessIsReachable,
    AdviceIsSafe,
    EveryOperationEnds,
    NoReportLost,
}

impl Property {
    pub const ALL: [Self; 9] = [
        Self::NoDuplicate,
        Self::NoFalseVerdict,
        Self::NoLateAttempt,
        Self::NoFencedEffect,
        Self::NoNeedlessDoubt,
        Self::SuccessIsReachable,
        Self::AdviceIsSafe,
        Self::EveryOperationEnds,
        Self::NoReportLost,
    ];

    /// Its name in data, what it promises, and how it is broken.
    const fn words(self) -> [&'static str; 3] {
        match self {
            Self::NoDuplicate => {
                ["no_duplicate", "No effect happens twice", "an effect happened twice"]
            }
            Self::NoFalseVerdict => [
                "no_false_verdict",
                "No verdict is false, even after everything in flight has landed",
                "the verdict is false",
            ],
            Self::NoLateAttempt => [
                "no_late_attempt",
                "No attempt runs into the cleanup reserve, and no call past its deadline",
                "an attempt or a call ran past its time",
            ],
            Self::NoFencedEffect => [
                "no_fenced_effect",
                "No fenced worker starts an effect",
                "a fenced worker started an effect",
            ],
            Self::NoNeedlessDoubt => [
                "no_needless_doubt",
                "No repeat is withheld that is safe in every world that fits the evidence",
                "the engine doubted what the evidence settles",
            ],
            Self::SuccessIsReachable => {
                ["success_is_reachable", "Some run succeeds", "no run succeeds"]
            }
            Self::AdviceIsSafe => [
                "advice_is_safe",
                "Following the advice never duplicates or loses an effect, and each ending is true",
                "the advice is unsafe, cannot be followed, or misstates the ending",
            ],
            Self::EveryOperationEnds => [
                "every_operation_ends",
                "With no caller, every stored operation ends or reaches review, and then rests",
                "an operation never ends and never reaches review",
            ],
            Self::NoReportLost => [
                "no_report_lost",
                "What the destination reports counts, whenever it arrives and however often",
                "the destination reported an ending, and the record does not show it",
            ],
        }
    }

    pub const fn promise(self) -> &'static str {
        self.words()[1]
    }

    pub const fn breach(self) -> &'static str {
        self.words()[2]
    }
}

impl fmt::Display for Property {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.words()[0])
    }
}

/// A promise that a run broke.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Violation {
    pub property: Property,
    /// The first step after which it was broken, counted from 1.
    pub step: usize,
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "step {}: {} ({})", self.step, self.property.breach(), self.property)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Properties(u16);

impl Properties {
    pub(crate) fn with(self, property: Property, included: bool) -> Self {
        Self(self.0 | u16::from(included) << property as u8)
    }

    pub(crate) fn and(self, others: Self) -> Self {
        Self(self.0 | others.0)
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = Property> {
        Property::ALL.into_iter().filter(move |property| self.0 & 1 << *property as u8 != 0)
    }
}
