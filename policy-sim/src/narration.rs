//! Plain sentences for steps that no author has narrated. A move's sentence says only what was
//! tried, because what came of it depends on the world.

use policy_core::call::Suppression;
use policy_core::evidence::{Change, Reason};

use crate::{Fault, Frame, Lane, Mark, MessageId, Moment, Move, Plain, Run, Scenario, WorkerMove};

impl Move {
    /// What happens, as a sentence.
    fn sentence(self) -> String {
        let mut words = match self {
            Self::Plain(plain) => plain_words(plain),
            Self::Wait(span) => format!("{span} passes"),
            Self::Message { fault, id, hint: Some(hint) } => {
                format!("{id} {} that asks for {hint}", fault_words(fault))
            }
            Self::Message { fault, id, .. } => format!("{id} {}", fault_words(fault)),
            Self::Worker { worker, does, effect: 0 } => {
                format!("worker {worker} {}", worker_words(does))
            }
            Self::Worker { worker, does, effect } => {
                format!("worker {worker} {} (effect {})", worker_words(does), effect + 1)
            }
            Self::Look { .. } => "the service queries the destination".to_owned(),
            Self::Destination { .. } | Self::ClockJumps { .. } => format!("the {self}"),
        };
        words[..1].make_ascii_uppercase();
        words + "."
    }
}

fn plain_words(plain: Plain) -> String {
    let words = match plain {
        Plain::Call => "the caller presents the operation",
        Plain::CallWithAnotherIntent => "the caller reuses the key for another intent",
        Plain::CallWithoutKey => "the caller presents the operation without a key",
        Plain::CallDurably => "the caller presents the call to its record",
        Plain::Resume => "the caller resumes from its token",
        Plain::Cancel => "the caller cancels",
        Plain::JitterLow => "every backoff is now its shortest",
        Plain::JitterHigh => "every backoff is now its longest",
        Plain::RetireRecord => "the record is retired",
        Plain::Compensate => "someone asks to undo it",
        Plain::PersonResolves => "a person checks what happened",
        Plain::PersonReopens => "a person reopens it",
        Plain::PersonGivesUp => "a person marks it absent",
        Plain::WebhookArrives => "a webhook arrives",
        Plain::WebhookArrivesByKey => "a webhook arrives that names only the key",
        Plain::StaleWebhookArrives => "an old webhook arrives",
        Plain::FalseWebhookArrives => "a false webhook arrives",
        _ => return format!("the {}", plain.phrase()),
    };
    words.to_owned()
}

const fn worker_words(does: WorkerMove) -> &'static str {
    match does {
        WorkerMove::Claims => "asks for the work",
        WorkerMove::Dispatches => "asks to write",
        WorkerMove::Prepares => "asks to write, but does not send yet",
        WorkerMove::Renews => "asks to renew its lease",
        WorkerMove::EntersRegion => "asks to enter a region",
        WorkerMove::Wakes => "carries on",
        WorkerMove::Begins => "takes up the call",
        WorkerMove::Steps => "takes its next action",
        _ => does.phrase(),
    }
}

const fn fault_words(fault: Fault) -> &'static str {
    match fault {
        Fault::Deliver => "arrives",
        Fault::Drop => "is lost",
        Fault::Duplicate => "is copied, and the copy arrives",
        Fault::Refuse => "cannot connect",
        Fault::Cut => "is cut off part way",
        Fault::Reset => "has its connection reset",
        Fault::TimeOut => "gets a gateway's 504, and travels on",
        Fault::Overload => "is refused with a 429",
        Fault::Reject => "is rejected with a 400",
        Fault::Invalidate => "fails validation before its key is looked at",
        Fault::Deny => "is denied with a 401",
        Fault::Hold => "is being worked on",
        Fault::Truncate => "arrives without its body",
        Fault::Stall => "stalls after its status",
        Fault::Bloat => "is too large to read",
        Fault::Garble => "arrives garbled",
        Fault::BreakOff => "is broken off, and thrown away",
        Fault::RollBack => "is rolled back",
        Fault::Accept => "is accepted with a 202",
        Fault::Queue => "is queued, and answered with a 202",
        Fault::Redirect => "is carried out, and answered with a 303",
        Fault::Botch => "is carried out, and answered with a 500",
        Fault::Miss => "finds nothing left to delete",
        Fault::Usurp => "finds its key taken by another request",
    }
}

impl Scenario {
    /// The moves at the index `step` of a scenario with no endings.
    pub fn step_in_words(&self, step: usize) -> String {
        let sentences = self.steps[step].moves.iter().map(|&made| match made {
            Move::Message { fault, id, .. }
                if fault != Fault::Queue && self.has_queued(id, step) =>
            {
                let does = if fault == Fault::Reject { "declines" } else { "carries out" };
                format!("The destination {does} the work that {id} queued.")
            }
            _ => made.sentence(),
        });
        sentences.reduce(|said, next| said + " " + &next).unwrap_or("Time passes.".to_owned())
    }

    /// Whether a request has been queued by the index `step`, so that a move on it decides its work.
    pub fn has_queued(&self, request: MessageId, step: usize) -> bool {
        self.steps[..=step].iter().any(|it| it.moves.contains(&Move::on(request, Fault::Queue)))
    }
}

impl Frame {
    /// Why the advice is what it is.
    pub fn why(&self) -> String {
        use Suppression::{ClockWentBack, KeyExpired};
        // The rule calls a repeat harmless, but this call could not be sure of its key.
        match (self.assessment.reason, self.outcome.and_then(|outcome| outcome.stopped_by)) {
            (Reason::RepeatHarmless, Some(stop @ (ClockWentBack | KeyExpired))) => format!(
                "The effect may have happened. {} Resuming is safe, because it sends only while the key is sure to be remembered.",
                stop.sentence()
            ),
            (Reason::AttemptRunning, _) if self.stage.is_some() => {
                "The stored record shows only that a worker has claimed a send. What that worker hears counts once it is stored.".to_owned()
            }
            (Reason::EvidenceContradicts, _) if self.status.attempt_generation > 1 => {
                "The reports disagree, unless they are about different attempts. That is not known, so none of them can be acted on.".to_owned()
            }
            (reason, _) => reason.sentence().to_owned(),
        }
    }

    /// What would have to be learnt, and of which effect if there are several.
    pub fn change_in_words(&self, change: &Change) -> String {
        let scope = match change.effect {
            Some(index) => match self.effects.get(index) {
                Some(effect) => format!(" ({})", effect.name),
                None => format!(" (effect {})", index + 1),
            },
            None if change.clue.is_about_an_effect() && self.status.effects.len() > 1 => {
                " (each effect that this can apply to)".to_owned()
            }
            None => String::new(),
        };
        format!("{}{scope}", change.clue.sentence())
    }
}

impl Run {
    /// The run as far as `step`, with nothing in it that the caller could not know by then.
    pub fn known_until(&self, step: usize) -> Self {
        let blind =
            |frame: &Frame| Frame { say: String::new(), effects: Vec::new(), ..frame.clone() };
        let known = self.marks.iter().filter(|it| it.lane == Lane::Known && it.moment.step <= step);
        // The order of events within a step counts the unseen ones too.
        let renumbered = |(order, mark): (usize, &Mark)| Mark {
            moment: Moment { order, ..mark.moment },
            ..mark.clone()
        };
        Self {
            frames: self.frames[..=step].iter().map(blind).collect(),
            marks: known.enumerate().map(renumbered).collect(),
            messages: Vec::new(),
            violations: Vec::new(),
            trace: None,
        }
    }

    pub fn marks_at(&self, step: usize, lane: Lane) -> impl Iterator<Item = &Mark> {
        self.marks.iter().filter(move |mark| mark.lane == lane && mark.moment.step == step)
    }

    /// What reached the engine at a step, which gives nothing of the truth away.
    pub fn evidence_in_words(&self, step: usize) -> String {
        let labels: Vec<_> = self.marks_at(step, Lane::Known).map(|mark| &*mark.label).collect();
        if labels.is_empty() {
            "No new evidence.".to_owned()
        } else {
            format!("New evidence: {}.", labels.join("; "))
        }
    }
}
