//! The storm that the reader has described, as typed.

use jobs::Job;
use policy_core::{Destination, Policy, Ratio, Span};
use policy_sim::blind_retries;
use policy_sim::storm::{Baseline, MAX_CLIENTS, Outage, OutageKind, Setup, SetupError, Spike};
use serde::{Deserialize, Serialize};

use crate::policy::Draft;

pub const MAX_POLICIES: usize = 3;
/// Each is a point on a chart and a row of a table.
const MAX_WINDOWS: u64 = 300;
/// With the default timeout nobody would retry in the spike, and every line would be the same.
const EXAMPLE: &str =
    "destination = \"idempotency_key\"\nkey_retention = \"24h\"\nattempt_timeout = \"3s\"\n";

pub const OUTAGE_KINDS: [(&str, OutageKind); 4] = [
    ("stall", OutageKind::Stall),
    ("silence", OutageKind::Silence),
    ("errors", OutageKind::Errors),
    ("refusal", OutageKind::Refusal),
];

/// A usual way to retry, made from the first policy.
pub struct Rival {
    /// Its name in links.
    pub id: &'static str,
    pub name: &'static str,
    pub about: &'static str,
    of: fn(&Policy) -> Policy,
}

pub const RIVALS: [Rival; 3] = [
    Rival {
        id: "backoff",
        name: "Backoff",
        about: "jitter, but no retry budget",
        of: |policy| Baseline::Backoff.of(policy),
    },
    Rival {
        id: "naive",
        name: "Immediate",
        about: "no backoff and no budget",
        of: |policy| Baseline::Naive.of(policy),
    },
    Rival { id: "blind", name: "Blind", about: "immediate, and with no key", of: blind_retries },
];

/// Links store this.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// Each field's dotted path in a [`Setup`], and its text.
    pub fields: Vec<(String, String)>,
    pub policies: Vec<String>,
    pub rivals: Vec<String>,
}

impl Default for Plan {
    fn default() -> Self {
        let rivals = vec!["backoff".to_owned(), "blind".to_owned()];
        Self { fields: fields_of(&Setup::outage()), policies: vec![EXAMPLE.to_owned()], rivals }
    }
}

impl Plan {
    /// Refuses what a link can hold and the view cannot show.
    pub fn checked(self) -> Result<Self, String> {
        let is_sound = (1..=MAX_POLICIES).contains(&self.policies.len());
        is_sound.then_some(self).ok_or(format!("a storm has from 1 to {MAX_POLICIES} policies"))
    }

    /// Every fault. Each field at fault is given a usual value, so that the next can show.
    pub fn faults(&self) -> Vec<SetupError> {
        let (mut mended, usual) = (self.clone(), Self::default());
        let mut faults: Vec<SetupError> = Vec::new();
        while let Err(fault) = mended.setup()
            && faults.iter().all(|known| known.field != fault.field)
        {
            mended.set(fault.field, usual.text(fault.field).to_owned());
            faults.push(fault);
        }
        faults
    }

    pub fn text(&self, field: &str) -> &str {
        self.fields.iter().find(|(name, _)| name == field).map_or("", |(_, text)| text)
    }

    pub fn set(&mut self, field: &str, text: String) {
        match self.fields.iter_mut().find(|(name, _)| name == field) {
            Some((_, old)) => *old = text,
            None => self.fields.push((field.to_owned(), text)),
        }
    }

    /// Puts a policy first, and keeps those that the reader wrote.
    pub fn lead_with(&mut self, policy: String) -> Result<(), String> {
        let others = self.policies.iter().filter(|other| **other != policy && *other != EXAMPLE);
        let policies: Vec<_> = [&policy].into_iter().chain(others).cloned().collect();
        if policies.len() > MAX_POLICIES {
            return Err(format!(
                "The storm has {MAX_POLICIES} policies already. Remove one first."
            ));
        }
        self.policies = policies;
        Ok(())
    }

    /// `None` while a field or a policy is invalid.
    pub fn job(&self) -> Option<Job> {
        let mut contenders = Vec::new();
        for (index, text) in self.policies.iter().enumerate() {
            contenders.push((policy_name(index), Draft::of(text).read().policy?));
        }
        for rival in RIVALS.iter().filter(|rival| self.rivals.iter().any(|id| id == rival.id)) {
            contenders.push((rival.name.to_owned(), (rival.of)(&contenders[0].1)));
        }
        Some(Job::Storm { setup: self.setup().ok()?, contenders })
    }

    pub fn setup(&self) -> Result<Setup, SetupError> {
        let kind = OUTAGE_KINDS.iter().find(|(name, _)| *name == self.text("outage.kind"));
        let outage = kind.map(|&(_, kind)| {
            Ok(Outage { at: self.span("outage.at")?, length: self.span("outage.length")?, kind })
        });
        let spike = (!self.text("spike.rate").trim().is_empty()).then(|| {
            let (at, length) = (self.span("spike.at")?, self.span("spike.length")?);
            Ok(Spike { at, length, rate: self.number("spike.rate")? })
        });
        let failures = Ratio::parse(self.text("failure_rate")).map(Ratio::as_f64);
        let setup = Setup {
            seed: self.whole("seed", 0, u32::MAX)?,
            clients: self.whole("clients", 1, MAX_CLIENTS)?,
            rate: self.number("rate")?,
            duration: self.span("duration")?,
            interval: self.span("interval")?,
            hop: self.span("hop")?,
            service_time: self.span("service_time")?,
            slowdown: self.span("slowdown")?,
            failure_rate: failures.ok_or(fault("failure_rate", "a share, such as 0.1 or 10%"))?,
            outage: outage.transpose()?,
            spike: spike.transpose()?,
            actual_destination: Destination::from_name(self.text("actual_destination")),
        };
        let finest = Span::from_micros(setup.duration.as_micros().div_ceil(MAX_WINDOWS));
        match setup.validate() {
            Err(fault) if fault.field != "interval" => Err(fault),
            _ if setup.interval < finest => Err(fault(
                "interval",
                &format!("at least {finest}, as a chart has at most {MAX_WINDOWS} windows"),
            )),
            validity => validity.map(|()| setup),
        }
    }

    /// A policy reads a bare number as milliseconds, but whoever types 60 here means seconds.
    fn span(&self, field: &'static str) -> Result<Span, SetupError> {
        let has_unit = !self.number(field).is_ok_and(|number| number != 0.0);
        let span = self.text(field).parse().ok().filter(|_| has_unit);
        span.ok_or_else(|| fault(field, "a time with a unit, such as 30s or 50ms"))
    }

    fn number(&self, field: &'static str) -> Result<f64, SetupError> {
        self.text(field)
            .trim()
            .parse()
            .map_err(|_| fault(field, "a number with no commas, such as 1000 or 0.5"))
    }

    fn whole(&self, field: &'static str, least: u32, most: u32) -> Result<u32, SetupError> {
        let requirement = format!("from {least} to {most}, in digits alone");
        self.text(field).trim().parse().map_err(|_| SetupError { field, requirement })
    }
}

fn fault(field: &'static str, requirement: &str) -> SetupError {
    SetupError { field, requirement: requirement.to_owned() }
}

pub fn policy_name(index: usize) -> String {
    format!("Policy {}", index + 1)
}

/// Each contender keeps its own colour, whichever others run beside it.
pub fn series_of(name: &str) -> usize {
    let names =
        (0..MAX_POLICIES).map(policy_name).chain(RIVALS.iter().map(|it| it.name.to_owned()));
    names.take_while(|other| other != name).count()
}

/// Always in seconds past one, so that an axis does not switch to minutes and back.
pub fn seconds(span: Span) -> String {
    if span < Span::from_secs(1) {
        span.to_string()
    } else {
        format!("{}s", span.as_millis_f64() / 1e3)
    }
}

/// A model with no outage or spike still gets their times, ready for when one is turned on.
pub fn fields_of(setup: &Setup) -> Vec<(String, String)> {
    let usual = (setup.duration.divided_by(4), setup.duration.divided_by(4));
    let outage = setup.outage.map_or(usual, |outage| (outage.at, outage.length));
    let spike = setup.spike.map_or(usual, |spike| (spike.at, spike.length));
    let kind =
        OUTAGE_KINDS.iter().find(|(_, kind)| setup.outage.is_some_and(|it| it.kind == *kind));
    let fields = [
        ("seed", setup.seed.to_string()),
        ("clients", setup.clients.to_string()),
        ("rate", setup.rate.to_string()),
        ("duration", seconds(setup.duration)),
        ("interval", seconds(setup.interval)),
        ("hop", seconds(setup.hop)),
        ("service_time", seconds(setup.service_time)),
        ("slowdown", seconds(setup.slowdown)),
        ("failure_rate", setup.failure_rate.to_string()),
        ("outage.kind", kind.map_or("", |(name, _)| name).to_owned()),
        ("outage.at", seconds(outage.0)),
        ("outage.length", seconds(outage.1)),
        ("spike.rate", setup.spike.map(|spike| spike.rate.to_string()).unwrap_or_default()),
        ("spike.at", seconds(spike.0)),
        ("spike.length", seconds(spike.1)),
        ("actual_destination", setup.actual_destination.map_or("", Destination::name).to_owned()),
    ];
    fields.map(|(name, text)| (name.to_owned(), text)).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_model_reads_back_from_its_fields() {
        let weaker = Setup { actual_destination: Some(Destination::Opaque), ..Setup::steady() };
        for model in [Setup::outage(), Setup::spike(), Setup::steady(), weaker] {
            assert_eq!(Plan { fields: fields_of(&model), ..Plan::default() }.setup(), Ok(model));
        }
    }

    #[test]
    fn a_bad_value_is_blamed_on_its_field() {
        for (field, text) in
            [("duration", "60"), ("rate", "NaN"), ("clients", "0"), ("interval", "100ms")]
        {
            let mut plan = Plan::default();
            plan.set(field, text.to_owned());
            assert_eq!(plan.setup().unwrap_err().field, field);
        }
    }
}
