//! The facts that the reader has put together, and what the engine makes of them.

use policy_core::evidence::{Evidence, Fact, FactError, MAX_EFFECTS, Observer};
use policy_core::{Contract, Destination, Time};
use serde::{Deserialize, Serialize};

use super::facts::{About, SETTLE_TIME, Template};

pub const MAX_FACTS: usize = 60;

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
        let refusals = self.facts.iter().map(|report| evidence.record(report.fact()).err());
        let refusals = refusals.collect();
        (evidence, refusals)
    }
}

impl Report {
    /// From its usual observer. What does not apply to the fact is dropped, so equal facts are equal.
    pub fn of(template: &Template, number: u32, effect: usize) -> Self {
        Self {
            fact: template.name.to_owned(),
            observer: template.observer,
            number: if template.about == About::Operation { 0 } else { number },
            effect: if template.about == About::Effect { effect } else { 0 },
        }
    }

    pub fn template(&self) -> &'static Template {
        Template::named(&self.fact).expect("its name was checked")
    }

    /// Time never orders facts, so they all have the same.
    pub fn fact(&self) -> Fact {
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
    use policy_core::evidence::{RetryAdvice, State};

    use super::super::facts::GROUPS;
    use super::*;

    #[test]
    fn the_facts_on_offer_are_all_accepted_and_reach_every_state_and_advice() {
        let templates: Vec<_> = GROUPS.iter().flat_map(|(_, templates)| *templates).collect();
        let mut rng = Rng::new(26);
        let mut below = |count: usize| rng.between(0, count as u64 - 1) as usize;
        let (mut states, mut advice) = (BTreeSet::new(), BTreeSet::new());
        for _ in 0..20_000 {
            let effects = 1 + below(2);
            let destinations = (0..effects).map(|_| Destination::ALL[below(7)]).collect();
            let facts = (0..below(9))
                .map(|_| Report::of(templates[below(templates.len())], 1, below(effects)));
            let (evidence, refusals) =
                Case { destinations, settles: true, facts: facts.collect() }.weigh();
            assert!(refusals.iter().all(Option::is_none));
            states.extend(evidence.states().iter());
            advice.insert(evidence.assess().retry_advice);
        }
        assert!(states.iter().eq(State::ALL) && advice.iter().eq(RetryAdvice::ALL));
    }
}
