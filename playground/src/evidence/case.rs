//! The facts that the reader has put together, and what the engine makes of them.

use policy_core::evidence::{
    CancelCause, Change, Evidence, Fact, FactError, FactKind, MAX_EFFECTS, Observer, RetryAdvice,
};
use policy_core::{Contract, Destination, Time};
use serde::{Deserialize, Serialize};

use super::facts::{About, SETTLE_TIME, Template};

pub const MAX_FACTS: usize = 60;
/// The calls and attempts that a fact can be about.
pub const NUMBERS: [&str; 4] = ["1", "2", "3", "4"];

/// Links store this.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Case {
    /// One for each effect.
    pub destinations: Vec<Destination>,
    #[serde(default)]
    pub settles: bool,
    pub facts: Vec<Report>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// The name of a [`Template`].
    pub fact: String,
    pub observer: Observer,
    /// The call or attempt, if the fact is about one.
    pub number: u32,
    /// Counted from 0.
    #[serde(default)]
    pub effect: usize,
}

impl Default for Case {
    /// The lost response, as its deadline expires.
    fn default() -> Self {
        let names = ["intent_admitted", "attempt_started", "effect_sent", "wait_ended"];
        let facts = names.into_iter().filter_map(Template::named).map(|it| Report::of(it, 1, 0));
        Self {
            destinations: vec![Destination::ConditionalWrite],
            settles: false,
            facts: facts.collect(),
        }
    }
}

impl Case {
    /// Refuses what a link can hold and the view cannot show.
    pub fn checked(self) -> Result<Self, String> {
        if !(1..=MAX_EFFECTS).contains(&self.destinations.len()) {
            return Err(FactError::EffectCount.sentence().to_owned());
        }
        if self.facts.len() > MAX_FACTS {
            return Err(format!("it has more than {MAX_FACTS} facts"));
        }
        match self.facts.iter().find(|report| Template::named(&report.fact).is_none()) {
            Some(unknown) => Err(format!("there is no fact named `{}`", unknown.fact)),
            None => Ok(self),
        }
    }

    /// The evidence, and for each fact why the engine refused it, if it did.
    pub fn weigh(&self) -> (Evidence, Vec<Option<FactError>>) {
        let contracts = self.destinations.iter().map(|destination| Contract::new(*destination));
        let contracts: Vec<_> = contracts
            .map(|bare| if self.settles { bare.with_settle_time(SETTLE_TIME) } else { bare })
            .collect();
        let mut evidence = Evidence::with_effects(&contracts).expect("their number was checked");
        let refusals = self.facts.iter().map(|report| evidence.record(self.fact(report)).err());
        let refusals = refusals.collect();
        (evidence, refusals)
    }

    pub fn resize(&mut self, effects: usize) {
        self.destinations.resize(effects.clamp(1, MAX_EFFECTS), Destination::Opaque);
    }

    /// Adds the facts that would bring `change` about.
    pub fn suppose(&mut self, change: Change) {
        let evidence = self.weigh().0;
        evidence.facts_behind(change, |fact| {
            let report = Report::like(&fact).filter(|report| !self.facts.contains(report));
            self.facts.extend(report.filter(|_| self.facts.len() < MAX_FACTS));
        });
    }

    /// The advice once `report` has been added.
    pub fn advice_with(&self, report: &Report) -> RetryAdvice {
        let mut supposed = self.clone();
        supposed.facts.push(report.clone());
        supposed.weigh().0.assess().retry_advice
    }

    /// For each other advice that one more fact could lead to, the first such fact.
    pub fn facts_that_would_change_it(&self) -> Vec<(Report, RetryAdvice)> {
        let advice = self.weigh().0.assess().retry_advice;
        let mut found: Vec<(Report, RetryAdvice)> = Vec::new();
        for number in 1..=NUMBERS.len() as u32 {
            for template in Template::all() {
                for effect in 0..self.destinations.len() {
                    let report = Report::of(template, number, effect);
                    let then = self.advice_with(&report);
                    if then != advice && found.iter().all(|(_, known)| *known != then) {
                        found.push((report, then));
                    }
                }
            }
        }
        found
    }

    /// A cancel keeps its cause: its later steps are the deadline's unless someone else asked too.
    fn fact(&self, report: &Report) -> Fact {
        let asked = |name| self.facts.iter().filter(move |it| it.fact == name).map(|it| it.number);
        let by_deadline = asked("deadline_cancels").max();
        let mut fact = report.fact();
        if let FactKind::Cancellation { cause: cause @ CancelCause::Explicit, .. } = &mut fact.kind
            && let Some(call) = by_deadline.filter(|_| asked("cancel_requested").next().is_none())
        {
            *cause = CancelCause::Deadline { call };
        }
        fact
    }
}

impl Report {
    /// From its usual observer. What does not apply to the fact is dropped, so equal facts are equal.
    pub fn of(template: &Template, number: u32, effect: usize) -> Self {
        let (number, effect) = match template.about {
            About::Operation => (0, 0),
            About::Call | About::Attempt => (number, 0),
            About::Effect => (number, effect),
            About::WholeEffect => (0, effect),
        };
        Self { fact: template.name.to_owned(), observer: template.observer, number, effect }
    }

    fn like(fact: &Fact) -> Option<Self> {
        let number = match fact.kind {
            FactKind::Presented { call } | FactKind::WaitEnded { call } => call,
            _ => fact.generation,
        };
        let template = Template::all().find(|template| template.kind(number) == fact.kind)?;
        Some(Self::of(template, number, fact.effect))
    }

    pub fn template(&self) -> &'static Template {
        Template::named(&self.fact).expect("its name was checked")
    }

    /// Time never orders facts, so they all have the same.
    fn fact(&self) -> Fact {
        let template = self.template();
        let generation = if template.about == About::Call { 0 } else { self.number };
        let fact = Fact::new(self.observer, Time::ZERO, template.kind(self.number));
        fact.generation(generation).effect(self.effect)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use policy_core::Rng;
    use policy_core::evidence::State;

    use super::*;

    fn seeded_cases(count: usize) -> impl Iterator<Item = Case> {
        let templates: Vec<_> = Template::all().collect();
        let mut rng = Rng::new(26);
        let mut below = move |count: usize| rng.between(0, count as u64 - 1) as usize;
        (0..count).map(move |_| {
            let effects = 1 + below(2);
            let destinations = (0..effects).map(|_| Destination::ALL[below(7)]).collect();
            let facts = (0..below(9))
                .map(|_| Report::of(templates[below(templates.len())], 1, below(effects)));
            Case { destinations, facts: facts.collect(), settles: below(4) > 0 }
        })
    }

    #[test]
    fn the_facts_on_offer_are_all_accepted_and_reach_every_state_and_advice() {
        let (mut states, mut advice) = (BTreeSet::new(), BTreeSet::new());
        for (evidence, refusals) in seeded_cases(20_000).map(|case| case.weigh()) {
            assert!(refusals.iter().all(Option::is_none));
            states.extend(evidence.states().iter());
            advice.insert(evidence.assess().retry_advice);
        }
        assert!(states.iter().eq(State::ALL) && advice.iter().eq(RetryAdvice::ALL));
    }

    #[test]
    fn everything_that_would_change_the_advice_does_when_it_is_tried() {
        let (mut clues, mut named) = (BTreeSet::new(), 0);
        for case in seeded_cases(5_000) {
            for change in case.weigh().0.what_would_change() {
                let mut tried = case.clone();
                tried.suppose(change);
                assert_eq!(tried.weigh().0.assess().reason, change.reason, "{change:?} {case:?}");
                clues.insert(change.clue);
                named += usize::from(change.effect.is_some());
            }
        }
        assert!(clues.iter().eq(policy_core::evidence::Clue::ALL) && named > 100, "{clues:?}");
    }

    #[test]
    fn where_no_usual_report_would_change_the_advice_an_unusual_fact_is_found() {
        let only = |name| Case {
            facts: vec![Report::of(Template::named(name).unwrap(), 1, 0)],
            ..Case::default()
        };
        for mut case in ["rejected", "identity_conflict"].map(only) {
            assert_eq!(case.weigh().0.what_would_change().count(), 0);
            let (report, advice) = case.facts_that_would_change_it().remove(0);
            case.facts.push(report);
            assert_eq!(case.weigh().0.assess().retry_advice, advice);
            assert_ne!(advice, RetryAdvice::DoNotRepeat);
        }
        let read = Case { destinations: vec![Destination::ReadOnly], ..only("effect_committed") };
        assert_eq!(read.facts_that_would_change_it(), []);
    }

    #[test]
    fn a_webhook_is_the_same_fact_whichever_attempt_is_chosen() {
        for template in ["commit_reported", "rejection_reported"].map(Template::named) {
            assert_eq!(Report::of(template.unwrap(), 1, 1), Report::of(template.unwrap(), 2, 1));
            assert_ne!(Report::of(template.unwrap(), 1, 0), Report::of(template.unwrap(), 1, 1));
        }
    }

    #[test]
    fn a_cancel_by_the_deadline_keeps_its_cause() {
        let mut case = Case::default();
        for name in ["deadline_cancels", "cancel_delivered", "cancel_observed", "attempt_fenced"] {
            case.facts.push(Report::of(Template::named(name).unwrap(), 1, 0));
        }
        assert_eq!(case.weigh().0.assess().retry_advice, RetryAdvice::RecoverSameOperation);
    }
}
