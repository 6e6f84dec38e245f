//! Marc Brooker's contention model, from "Exponential Backoff And Jitter".
//!
//! Every client must write once to the same versioned row, and starts again after a conflict for
//! as long as it takes. A call has a last attempt, so this drives a backoff alone.

use policy_core::{Rng, Span, Time};
use serde::Serialize;

use super::SetupError;
use super::agenda::Agenda;
use super::dice::Dice;
use super::setup::within;

/// The writes grow with the square of the clients.
const MAX_CLIENTS: u32 = 1_000;
const HOP: Span = Span::from_millis(10);
const HOP_DEVIATION: Span = Span::from_millis(2);

/// What it took for every client to get its write in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Cost {
    pub writes: u64,
    pub time: Span,
}

/// What reaches the row.
enum Request {
    Read,
    Write { expected_version: u32 },
}

/// Starts `clients` at the same moment. `backoff` gives one client's delays from its seed, as
/// [`Backoff::delays`](policy_core::Backoff::delays) does.
pub fn contend<Delays: Iterator<Item = Span>>(
    backoff: impl Fn(u64) -> Delays,
    clients: u32,
    seed: u32,
) -> Result<Cost, SetupError> {
    within("clients", clients, 1, MAX_CLIENTS)?;
    let mut seeds = Rng::new(seed.into());
    let mut network = Dice::split_from(&mut seeds);
    let mut hop = || network.folded_normal_span(HOP, HOP_DEVIATION);
    let mut delays: Vec<_> = (0..clients).map(|_| backoff(seeds.next_u64())).collect();
    let mut agenda = Agenda::new();
    for client in 0..delays.len() {
        agenda.schedule(Time::ZERO + hop(), (client, Request::Read));
    }

    let (mut version, mut cost) = (0, Cost { writes: 0, time: Span::ZERO });
    while let Some((now, (client, request))) = agenda.pop() {
        let answered = now + hop();
        cost.time = cost.time.max(answered.elapsed());
        let Request::Write { expected_version } = request else {
            let write = Request::Write { expected_version: version };
            agenda.schedule(answered + hop(), (client, write));
            continue;
        };
        cost.writes += 1;
        if expected_version == version {
            version += 1;
        } else if let Some(delay) = delays[client].next() {
            agenda.schedule(answered + delay + hop(), (client, Request::Read));
        }
    }
    Ok(cost)
}
