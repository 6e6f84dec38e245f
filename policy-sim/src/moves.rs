//! Everything that can happen in a world, as the short sentences that scenario files use.

use std::fmt;
use std::str::FromStr;

use policy_core::Span;
use serde::{Deserialize, Serialize};

/// Defines an enum with the phrase that stands for each variant.
macro_rules! phrases {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $phrase:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name { $($(#[$doc])* $variant,)+ }

        impl $name {
            pub const ALL: &'static [Self] = &[$(Self::$variant),+];

            pub const fn phrase(self) -> &'static str {
                match self { $(Self::$variant => $phrase,)+ }
            }

            fn from_words(words: &[&str]) -> Option<Self> {
                let said = |known: &Self| known.phrase().split(' ').eq(words.iter().copied());
                Self::ALL.iter().copied().find(said)
            }
        }
    };
}

phrases! {
    MessageKind {
        /// From the caller.
        Request = "request",
        Reply = "reply",
        /// From a worker to a destination.
        Write = "write",
        Ack = "ack",
        Lookup = "lookup",
        Answer = "answer",
        Cancel = "cancel",
    }
}

/// Messages of each kind are numbered from 1, and a response takes its question's number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MessageId {
    pub kind: MessageKind,
    pub number: u16,
}

impl MessageId {
    /// The name of the response to this message.
    pub(crate) fn response(self) -> Self {
        let kind = match self.kind {
            MessageKind::Write => MessageKind::Ack,
            MessageKind::Lookup => MessageKind::Answer,
            _ => MessageKind::Reply,
        };
        Self { kind, ..self }
    }
}

phrases! {
    /// What becomes of a message in flight.
    Fault {
        Deliver = "deliver",
        Drop = "drop",
        /// A copy arrives and is never answered. The original stays in flight.
        Duplicate = "duplicate",
        /// The connection fails before any byte is written.
        Refuse = "refuse",
        /// The connection fails part way through writing, and the prefix may still be acted on.
        Cut = "cut",
        /// The connection breaks, and the request stays in flight.
        Reset = "reset",
        /// A gateway answers 504, and the request stays in flight.
        TimeOut = "time out",
        /// The destination answers 429.
        Overload = "overload",
        /// The destination answers 400.
        Reject = "reject",
        /// A gateway answers 401, in front of the destination's key check.
        Deny = "deny",
        /// The destination answers 400, without looking at the key.
        Invalidate = "invalidate",
        /// The destination takes the key and starts work, to finish when the request is delivered.
        Hold = "hold",
        /// A success reply arrives without its body.
        Truncate = "truncate",
        /// A reply's status arrives, and its body stays in flight.
        Stall = "stall",
        /// A success reply is over the caller's limit.
        Bloat = "bloat",
        /// A reply, or the answer to a service's lookup, arrives in a form that says nothing.
        Garble = "garble",
        /// The connection fails part way through writing, and the prefix is thrown away.
        BreakOff = "break off",
        /// The destination starts work and undoes it, as after a deadlock.
        RollBack = "roll back",
        /// The destination answers 202, and does the work when the request is delivered.
        Accept = "accept",
        /// The same, but the 202 travels like any reply, and only a webhook tells how the work ended.
        /// Rejecting the request then declines it.
        Queue = "queue",
        /// The destination does the work and answers 303.
        Redirect = "redirect",
        /// The destination does the work and answers 500. Under a key it stores that answer.
        Botch = "botch",
        /// An idempotent destination answers 404, because an earlier request did the deleting.
        Miss = "miss",
        /// Another request has just taken the key.
        Usurp = "usurp",
    }
}

phrases! {
    WorkerMove {
        Claims = "claims",
        Checks = "checks",
        /// Records the dispatch and sends the write.
        Dispatches = "dispatches",
        /// Records the dispatch, and has yet to send.
        Prepares = "prepares",
        /// Sends what it prepared, however long ago.
        Sends = "sends",
        EntersRegion = "enters region",
        LeavesRegion = "leaves region",
        Renews = "renews",
        Stops = "stops",
        /// Says that its work is done.
        Finishes = "finishes",
        Fails = "fails",
        Pauses = "pauses",
        Wakes = "wakes",
        Crashes = "crashes",
        /// Takes up a durable call, one action for each later move. Worker 1 does so as its caller.
        Begins = "begins",
        /// Carries out the next action: a write, a read, a send, a lookup or the hook.
        Steps = "steps",
        /// The next write never reaches the database.
        LosesWrite = "loses its write",
        /// The next write reaches the database, and the answer is lost.
        LosesAck = "loses its ack",
    }
}

phrases! {
    /// A change in a destination.
    Health {
        GoesDown = "goes down",
        /// Lookups reach a replica that has seen nothing.
        Lags = "lags",
        Recovers = "recovers",
        /// It breaks its contract by losing a committed write.
        LosesData = "loses data",
    }
}

phrases! {
    /// A move that names nothing.
    Plain {
        Call = "call",
        CallWithAnotherIntent = "call with another intent",
        CallWithoutKey = "call without a key",
        /// The caller records the call before it sends it.
        CallDurably = "call durably",
        Resume = "resume",
        Cancel = "cancel",
        CallerPauses = "caller pauses",
        CallerWakes = "caller wakes",
        CallerCrashes = "caller crashes",
        JitterLow = "jitter low",
        JitterHigh = "jitter high",
        StoreGoesDown = "store goes down",
        StoreRecovers = "store recovers",
        /// The service gives a waiting caller the result that it has stored.
        ServiceReplies = "service replies",
        RetireRecord = "retire record",
        Compensate = "compensate",
        /// A person establishes the truth about every effect that is open.
        PersonResolves = "person resolves",
        PersonReopens = "person reopens",
        /// A person marks a durable call absent, whatever the truth.
        PersonGivesUp = "person gives up",
        /// The destination reports the truth about the latest work that it queued, by its reference.
        WebhookArrives = "webhook arrives",
        /// The same, naming only the call's key.
        WebhookArrivesByKey = "webhook arrives by key",
        /// These two are about the first work that it queued.
        FirstWebhookArrives = "first webhook arrives",
        FirstWebhookArrivesByKey = "first webhook arrives by key",
        /// It says "in progress", though the work has ended.
        StaleWebhookArrives = "stale webhook arrives",
        /// It says the opposite of how the work ended.
        FalseWebhookArrives = "false webhook arrives",
    }
}

/// One thing that happens. Effects are positions here and are counted from 1 in text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Move {
    Plain(Plain),
    /// Time passes, and every timer that falls due fires.
    Wait(Span),
    /// Only an overload has a hint.
    Message {
        fault: Fault,
        id: MessageId,
        hint: Option<Span>,
    },
    Worker {
        worker: u8,
        does: WorkerMove,
        effect: usize,
    },
    Look {
        effect: usize,
    },
    Destination {
        change: Health,
        effect: usize,
    },
    /// The caller's wall clock jumps. Its monotonic clock does not.
    ClockJumps {
        by: Span,
        back: bool,
    },
}

impl Move {
    pub const fn on(id: MessageId, fault: Fault) -> Self {
        Self::Message { fault, id, hint: None }
    }
}

impl FromStr for Move {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let lowered = text.to_ascii_lowercase();
        let words: Vec<&str> = lowered.split_whitespace().collect();
        parse(&words).ok_or_else(|| {
            let shown: String = text.chars().take(60).collect();
            format!(
                "`{shown}` is not a move; moves look like `call`, `deliver request 1`, \
                 `drop reply 1`, `worker 1 claims` or `wait 2s`"
            )
        })
    }
}

fn parse(words: &[&str]) -> Option<Move> {
    // A bare number would be read as milliseconds, and is usually meant as seconds.
    let span = |words: &[&str]| {
        Some(words.join(" "))
            .filter(|text| text.ends_with(char::is_alphabetic))?
            .parse::<Span>()
            .ok()
    };
    let (words, effect) = match words {
        [rest @ .., "effect", number] => {
            (rest, Some(number.parse::<usize>().ok()?.checked_sub(1)?))
        }
        _ => (words, None),
    };
    let (named_effect, effect) = (effect.is_some(), effect.unwrap_or(0));
    Some(match words {
        ["worker", number, does @ ..] => Move::Worker {
            worker: number.parse().ok()?,
            does: WorkerMove::from_words(does)?,
            effect,
        },
        ["look"] | ["look", "for"] => Move::Look { effect },
        ["destination", change @ ..] => {
            let change = Health::from_words(change.strip_suffix(&["for"]).unwrap_or(change))?;
            Move::Destination { change, effect }
        }
        _ if named_effect => return None,
        ["wait", by @ ..] => Move::Wait(span(by)?),
        ["clock", "jumps", way @ ("back" | "forward"), by @ ..] => {
            Move::ClockJumps { by: span(by)?, back: *way == "back" }
        }
        ["overload", kind, number, "for", hint @ ..] => {
            let id = message_id(kind, number)?;
            Move::Message { fault: Fault::Overload, id, hint: Some(span(hint)?) }
        }
        [fault @ .., kind, number] if Fault::from_words(fault).is_some() => {
            Move::on(message_id(kind, number)?, Fault::from_words(fault)?)
        }
        _ => Move::Plain(Plain::from_words(words)?),
    })
}

fn message_id(kind: &str, number: &str) -> Option<MessageId> {
    Some(MessageId { kind: MessageKind::from_words(&[kind])?, number: number.parse().ok()? })
}

impl fmt::Display for MessageId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind.phrase(), self.number)
    }
}

impl fmt::Display for Move {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let which = |joiner: &str, effect: usize| match effect {
            0 => String::new(),
            _ => format!("{joiner} effect {}", effect + 1),
        };
        match *self {
            Self::Plain(plain) => f.write_str(plain.phrase()),
            Self::Wait(by) => write!(f, "wait {by}"),
            Self::Message { fault, id, hint: None } => write!(f, "{} {id}", fault.phrase()),
            Self::Message { fault, id, hint: Some(hint) } => {
                write!(f, "{} {id} for {hint}", fault.phrase())
            }
            Self::Worker { worker, does, effect } => {
                write!(f, "worker {worker} {}{}", does.phrase(), which("", effect))
            }
            Self::Look { effect } => write!(f, "look{}", which(" for", effect)),
            Self::Destination { change, effect } => {
                write!(f, "destination {}{}", change.phrase(), which(" for", effect))
            }
            Self::ClockJumps { by, back } => {
                write!(f, "clock jumps {} {by}", if back { "back" } else { "forward" })
            }
        }
    }
}

impl TryFrom<String> for Move {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Move> for String {
    fn from(chosen: Move) -> Self {
        chosen.to_string()
    }
}
