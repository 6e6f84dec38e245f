//! What holds a send back in every process: the operation's rate, and a pause that its destination
//! asked for.

use core::str::FromStr;

use super::duties::Sent;
use super::{Action, Machine, Moment};
use crate::call::{Recap, Terms};
use crate::support::names::explained_enum;
use crate::{Signal, Span, Time};

/// How far ahead a worker books sends under a rate. A caller's send waits for no more than those.
pub(super) const BOOKING_HORIZON: Span = Span::from_millis(100);

/// How often an operation may be sent, as in `"20/s"`, `"100/m"` or `"5/10s"`. Sends are evenly spaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Deserialize),
    serde(try_from = "alloc::string::String")
)]
pub struct Rate {
    pub(super) interval: Span,
}

explained_enum! {
    /// Why text is not a [`Rate`].
    pub enum RateError {
        Malformed = "malformed" => "A rate is a number of sends from 1, a slash and a length of time, as in 20/s, 100/m or 5/10s.",
    }
}

impl core::error::Error for RateError {}

impl FromStr for Rate {
    type Err = RateError;

    fn from_str(text: &str) -> Result<Self, RateError> {
        let parse = || {
            let (count, period) = text.split_once('/')?;
            let count: u64 = count.trim().parse().ok().filter(|count| *count > 0)?;
            let period = period.trim();
            period.ends_with(char::is_alphabetic).then_some(())?;
            let period: Span =
                period.parse().or_else(|_| alloc::format!("1{period}").parse()).ok()?;
            let interval = Span::from_micros(period.as_micros().div_ceil(count));
            (!interval.is_zero()).then_some(Self { interval })
        };
        parse().ok_or(RateError::Malformed)
    }
}

impl TryFrom<alloc::string::String> for Rate {
    type Error = &'static str;

    fn try_from(text: alloc::string::String) -> Result<Self, Self::Error> {
        text.parse().map_err(RateError::sentence)
    }
}

/// How one turn stands with the rate and the pause.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Pacing {
    /// It has booked a send under the rate, and has yet to claim it.
    pub(super) has_booking: bool,
    /// Its send is the one that tries the destination after a pause, while the others wait.
    pub(super) probe: Option<Terms>,
    /// When a caller that is still waiting may send again.
    pub(super) retry_at: Option<Time>,
    pub(super) sends: u32,
}

impl Machine {
    /// The action that books a send, if the operation has a rate and none is booked.
    pub(super) fn book(&mut self, now: Moment) -> Option<Action> {
        let Rate { interval } = self.definition.as_ref()?.limits.rate?;
        let within = now.patience.unwrap_or_default().max(BOOKING_HORIZON);
        let action = Action::Book { from: now.latest, until: now.latest + within, interval };
        (!core::mem::take(&mut self.pacing.has_booking)).then_some(action)
    }

    /// A send has been claimed, and there is a pause on record.
    pub(super) fn meet_pause(&mut self, terms: Terms, ends_at: Time, now: Moment) -> Action {
        if now.earliest < ends_at {
            self.pacing.retry_at = Some(ends_at);
            return self.give_back(terms, now);
        }
        self.pacing.probe = Some(terms);
        Action::SetPause { from: Some(ends_at), until: Some(terms.lease.expires_at) }
    }

    /// Gives back a claim under which nothing was sent.
    pub(super) fn give_back(&mut self, terms: Terms, now: Moment) -> Action {
        self.pacing.probe = None;
        let generation = terms.generation();
        let recap = Recap::paused();
        self.store_send(
            Sent { generation, recap, result: None, reference: None, detail: None },
            now,
        )
    }

    /// The change to the pause that a send's ending calls for.
    pub(super) fn pause_after(&mut self, recap: &Recap, now: Moment) -> Option<Action> {
        let definition = self.definition.as_ref()?;
        let was_cut_short = recap.asks_for_pause || definition.limits.rate.is_some();
        let may_retry = was_cut_short && self.pacing.sends < definition.max_attempts;
        self.pacing.retry_at = may_retry.then_some(now.latest);
        let from = self.pacing.probe.take().map(|terms| terms.lease.expires_at);
        let wait = match recap.signal {
            _ if recap.asks_for_pause => Some(recap.retry_after),
            // The probe was not let through, or never left.
            Some(Signal::Refused) | None => from.map(|_| definition.rules.poll_after),
            _ => None,
        };
        let until = wait.map(|wait| now.latest + wait.min(definition.limits.longest_wait));
        from.or(until).map(|_| Action::SetPause { from, until })
    }
}
