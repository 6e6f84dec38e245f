//! The options that shape a storm. Each overrides one field of the chosen model.

use clap::ValueEnum;
use policy_core::{Destination, Ratio, Span};
use policy_sim::storm::{Outage, OutageKind, Setup, Spike};

use crate::policy_file::parse_destination;

#[derive(Clone, Copy, ValueEnum)]
enum Model {
    /// A busy server stalls for a minute
    Outage,
    /// The load on a slow server doubles for five seconds
    Spike,
    /// Nothing goes wrong
    Steady,
}

#[derive(Clone, Copy, ValueEnum)]
enum Fault {
    /// Requests are held, and served afterwards
    Stall,
    /// Requests vanish
    Silence,
    /// Requests get an error that does not say what was done
    Errors,
    /// Connections are refused
    Refusal,
}

#[derive(clap::Args)]
#[command(next_help_heading = "The storm")]
pub struct SetupArguments {
    /// The starting point for the options below
    #[arg(long, value_enum, default_value = "outage", ignore_case = true)]
    model: Model,
    /// The same seed gives the same storm
    #[arg(long, value_name = "N")]
    seed: Option<u32>,
    /// Clients, each with its own retry budget
    #[arg(long, value_name = "N")]
    clients: Option<u32>,
    /// Operations a second, over the whole fleet
    #[arg(long, value_name = "N")]
    rate: Option<f64>,
    /// How long operations keep arriving
    #[arg(long, value_name = "TIME", value_parser = parse_span)]
    duration: Option<Span>,
    /// The length of one row of the report
    #[arg(long, value_name = "TIME", value_parser = parse_span)]
    interval: Option<Span>,
    /// The mean one-way trip
    #[arg(long, value_name = "TIME", value_parser = parse_span)]
    hop: Option<Span>,
    /// What a request takes on an idle server
    #[arg(long, value_name = "TIME", value_parser = parse_span)]
    service_time: Option<Span>,
    /// Added for each request in service; 1ms means a capacity of 1000 a second
    #[arg(long, value_name = "TIME", value_parser = parse_span)]
    slowdown: Option<Span>,
    /// The share of requests that fail at random, as 0.1 or 10%
    #[arg(long, value_name = "SHARE", value_parser = parse_share)]
    failure_rate: Option<f64>,
    /// When the outage begins
    #[arg(long, value_name = "TIME", value_parser = parse_span)]
    outage_at: Option<Span>,
    /// How long it lasts
    #[arg(long, value_name = "TIME", value_parser = parse_span)]
    outage_length: Option<Span>,
    /// What it does to requests
    #[arg(long, value_name = "KIND", value_enum, ignore_case = true)]
    outage_kind: Option<Fault>,
    /// When the spike begins
    #[arg(long, value_name = "TIME", value_parser = parse_span)]
    spike_at: Option<Span>,
    /// How long it lasts
    #[arg(long, value_name = "TIME", value_parser = parse_span)]
    spike_length: Option<Span>,
    /// Operations a second while it lasts [default: twice the rate]
    #[arg(long, value_name = "N")]
    spike_rate: Option<f64>,
    /// What if the destination really behaves as this?
    #[arg(long, value_name = "KIND", value_parser = parse_destination)]
    actual_destination: Option<Destination>,
}

impl SetupArguments {
    pub fn resolve(&self) -> Setup {
        let model = match self.model {
            Model::Outage => Setup::outage(),
            Model::Spike => Setup::spike(),
            Model::Steady => Setup::steady(),
        };
        let rate = self.rate.unwrap_or(model.rate);
        Setup {
            seed: self.seed.unwrap_or(model.seed),
            clients: self.clients.unwrap_or(model.clients),
            rate,
            duration: self.duration.unwrap_or(model.duration),
            interval: self.interval.unwrap_or(model.interval),
            hop: self.hop.unwrap_or(model.hop),
            service_time: self.service_time.unwrap_or(model.service_time),
            slowdown: self.slowdown.unwrap_or(model.slowdown),
            failure_rate: self.failure_rate.unwrap_or(model.failure_rate),
            outage: self.outage(&model),
            spike: self.spike(&model, rate),
            actual_destination: self.actual_destination,
        }
    }

    /// Any of its options adds an outage to a model that has none.
    fn outage(&self, model: &Setup) -> Option<Outage> {
        let asked = self.outage_at.or(self.outage_length).is_some() || self.outage_kind.is_some();
        let usual = model.outage.or(Setup::outage().outage.filter(|_| asked))?;
        Some(Outage {
            at: self.outage_at.unwrap_or(usual.at),
            length: self.outage_length.unwrap_or(usual.length),
            kind: self.outage_kind.map_or(usual.kind, |fault| match fault {
                Fault::Stall => OutageKind::Stall,
                Fault::Silence => OutageKind::Silence,
                Fault::Errors => OutageKind::Errors,
                Fault::Refusal => OutageKind::Refusal,
            }),
        })
    }

    fn spike(&self, model: &Setup, rate: f64) -> Option<Spike> {
        let asked = self.spike_at.or(self.spike_length).is_some() || self.spike_rate.is_some();
        let usual = model.spike.or(Setup::spike().spike.filter(|_| asked))?;
        Some(Spike {
            at: self.spike_at.unwrap_or(usual.at),
            length: self.spike_length.unwrap_or(usual.length),
            rate: self.spike_rate.unwrap_or(2.0 * rate),
        })
    }
}

/// A policy reads a bare number as milliseconds, but whoever types `--duration 60` means seconds.
fn parse_span(text: &str) -> Result<Span, String> {
    if text.trim().parse::<f64>().is_ok_and(|number| number != 0.0) {
        return Err(format!("give a unit, such as {text}s or {text}ms"));
    }
    text.parse::<Span>().map_err(|error| error.to_string())
}

fn parse_share(text: &str) -> Result<f64, &'static str> {
    Ratio::parse(text).map(Ratio::as_f64).ok_or("a share is written as 0.1 or 10%")
}
