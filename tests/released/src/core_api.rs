use policy_core::*;

use crate::prelude::*;

mod other_paths {
    use policy_core::call::Actions as _;
    use policy_core::policy::Policy as _;
    use policy_core::shared::Shared as _;
}

mod in_call {
    use super::*;
    fn actions(a: call::Actions) -> List<call::Action, 10> { a }
    const _: usize = call::MAX_TRACE_BYTES;
}

mod in_evidence {
    use super::*;
    const _: usize = evidence::MAX_EFFECTS;
    const _: u32 = evidence::TRACKED_GENERATIONS;
}

mod in_policy {
    use super::*;
    const _: usize = policy::MAX_CLASSES;
    const _: usize = policy::MAX_HEDGES;
    const _: usize = policy::MAX_LAYERS;
    const _: usize = policy::MAX_POLICY_BYTES;
}

mod in_protocol {
    use super::*;
    const _: &str = protocol::IDEMPOTENCY_KEY;
    const _: usize = protocol::MAX_KEY_BYTES;
    const _: &str = protocol::REQUEST_ATTEMPT;
    const _: &str = protocol::REQUEST_BUDGET;
    fn received_budget(a: &str) -> Option<Span> { protocol::received_budget(a) }
}

mod in_protocol_grpc {
    use super::*;
    fn decode_timeout(a: &str) -> Option<Span> { protocol::grpc::decode_timeout(a) }
    fn encode_timeout(a: Span) -> impl Display { protocol::grpc::encode_timeout(a) }
    fn observe(a: u32, b: Option<&str>) -> Observation { protocol::grpc::observe(a, b) }
    fn pushback(a: &str) -> RetryHint { protocol::grpc::pushback(a) }
}

mod in_protocol_http {
    use super::*;
    fn assumed_destination(a: &str) -> Destination { protocol::http::assumed_destination(a) }
    fn assumed_for(a: &Policy, b: &str, c: bool) -> Destination { protocol::http::assumed_for(a, b, c) }
    fn may_pass_on<Id>(a: u16, b: &evidence::Status<Id>) -> bool { protocol::http::may_pass_on(a, b) }
    const fn moves_request(a: u16) -> bool { protocol::http::moves_request(a) }
    fn observe(a: &Policy, b: &protocol::http::Reply<'_>) -> Observation { protocol::http::observe(a, b) }
    fn observe_failure(a: bool, b: bool) -> Observation { protocol::http::observe_failure(a, b) }
    fn retry_after(a: &str, b: Option<&str>, c: u64) -> RetryHint { protocol::http::retry_after(a, b, c) }
    fn served(a: u16) -> Signal { protocol::http::served(a) }
}

mod in_protocol_node {
    use super::*;
    fn failed_to_connect(a: &str, b: &str) -> bool { protocol::node::failed_to_connect(a, b) }
}

mod in_protocol_postgres {
    use super::*;
    fn observe(a: Option<&str>, b: protocol::postgres::Phase) -> Observation { protocol::postgres::observe(a, b) }
}

mod in_protocol_sqlite {
    use super::*;
    fn observe(a: i32) -> Observation { protocol::sqlite::observe(a) }
}

mod in_root {
    use super::*;
    fn classify(a: Observation, b: Room) -> Classification { policy_core::classify(a, b) }
    fn same_name(a: &str, b: &str) -> bool { policy_core::same_name(a, b) }
}

mod in_serving {
    use super::*;
    fn admit(a: &serving::Rules, b: &evidence::Evidence, c: &serving::Request, d: serving::Stored<'_>) -> serving::Admission { serving::admit(a, b, c, d) }
}

mod of_attempt_effect {
    use super::*;
    type It = AttemptEffect;
    fn its_variants(a: &It) { match a { It::Absent | It::Unknown | It::Committed => {} } }
    const _: &[It] = It::ALL;
    const _: &[&str] = It::NAMES;
    const fn name(a: It) -> &'static str { It::name(a) }
    fn from_name(a: &str) -> Option<It> { It::from_name(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Display + Serialize + for<'de> Deserialize<'de> { a }
}

mod of_backoff {
    use super::*;
    type It = Backoff;
    const _: It = It::DEFAULT;
    const fn new(a: Span, b: Span, c: Jitter) -> It { It::new(a, b, c) }
    const fn with_multiplier(a: It, b: Ratio) -> It { It::with_multiplier(a, b) }
    const fn base(a: &It) -> Span { It::base(a) }
    const fn max(a: &It) -> Span { It::max(a) }
    const fn multiplier(a: &It) -> Ratio { It::multiplier(a) }
    const fn jitter(a: &It) -> Jitter { It::jitter(a) }
    fn range(a: &It, b: u32, c: Span) -> (Span, Span) { It::range(a, b, c) }
    fn delay(a: &It, b: u32, c: Span, d: &mut Rng) -> Span { It::delay(a, b, c, d) }
    fn delays(a: It, b: u64) -> impl Iterator<Item = Span> + Clone { It::delays(a, b) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + Hash + Default { a }
}

mod of_budget_fit {
    use super::*;
    type It = BudgetFit;
    fn its_variants(a: &It) { match a { It::Fits | It::NoAttemptsLeft | It::NoTimeLeft | It::HintTooLong | _ => {} } }
    const _: &[It] = It::ALL;
    const _: &[&str] = It::NAMES;
    const fn name(a: It) -> &'static str { It::name(a) }
    fn from_name(a: &str) -> Option<It> { It::from_name(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Display + Serialize + for<'de> Deserialize<'de> { a }
}

mod of_call_abandoned {
    use super::*;
    type It = call::Abandoned;
    fn its_variants(a: &It) { match a { It::TimedOut | It::Superseded | It::Aborted | _ => {} } }
    const _: &[It] = It::ALL;
    const _: &[&str] = It::NAMES;
    const fn name(a: It) -> &'static str { It::name(a) }
    fn from_name(a: &str) -> Option<It> { It::from_name(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Display + Serialize + for<'de> Deserialize<'de> { a }
}

mod of_call_action {
    use super::*;
    type It = call::Action;
    fn its_variants(a: &It) { match a { It::Send { 0: b } => { let _: &call::Attempt = b; } It::Abandon { attempt, why, .. } => { let _: &(&u32, &call::Abandoned) = &(attempt, why); } It::Sleep { 0: b } => { let _: &Span = b; } It::Reconcile { lookup, attempt, timeout, .. } => { let _: &(&u32, &u32, &Span) = &(lookup, attempt, timeout); } It::AbandonLookup { lookup, .. } => { let _: &u32 = lookup; } It::RequestCancel { timeout, explicit, .. } => { let _: &(&Span, &bool) = &(timeout, explicit); } It::Suppress { kind, reason, .. } => { let _: &(&call::AttemptKind, &call::Suppression) = &(kind, reason); } It::Finish { 0: b } => { let _: &call::Outcome = b; } It::Queue | _ => {} } }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Serialize + for<'de> Deserialize<'de> + Clone + Copy + Debug + PartialEq + Eq + Hash { a }
}

mod of_call_attempt {
    use super::*;
    type It = call::Attempt;
    fn its_fields(It { number, kind, timeout, budget, previous, .. }: &It) { let _: &(&u32, &call::AttemptKind, &Span, &Span, &Option<Signal>) = &(number, kind, timeout, budget, previous); }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Serialize + for<'de> Deserialize<'de> + Clone + Copy + Debug + PartialEq + Eq + Hash { a }
}

mod of_call_attempt_kind {
    use super::*;
    type It = call::AttemptKind;
    fn its_variants(a: &It) { match a { It::First | It::Retry | It::Hedge | _ => {} } }
    const _: &[It] = It::ALL;
    const _: &[&str] = It::NAMES;
    const fn name(a: It) -> &'static str { It::name(a) }
    fn from_name(a: &str) -> Option<It> { It::from_name(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Display + Serialize + for<'de> Deserialize<'de> { a }
}

mod of_call_call {
    use super::*;
    type It = call::Call;
    fn resume_token(a: &It, b: &str, c: Time, d: u64) -> Option<call::ResumeToken> { It::resume_token(a, b, c, d) }
    fn new(a: &Policy, b: &mut Shared, c: call::CallOptions, d: Time) -> It { It::new(a, b, c, d) }
    fn handle(a: &mut It, b: &Policy, c: &mut Shared, d: Time, e: call::Event) -> call::Step { It::handle(a, b, c, d, e) }
    const fn outcome(a: &It) -> Option<&call::Outcome> { It::outcome(a) }
    const fn evidence(a: &It) -> &evidence::Evidence { It::evidence(a) }
    const fn deadline(a: &It) -> Time { It::deadline(a) }
    fn is_queued(a: &It) -> bool { It::is_queued(a) }
    const fn seed(a: &It) -> u64 { It::seed(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Debug + PartialEq + Eq + Hash { a }
}

mod of_call_call_options {
    use super::*;
    type It = call::CallOptions;
    fn its_fields(It { assumed_destination, budget, key, replayable, can_reconcile, can_cancel, .. }: &It) { let _: &(&Destination, &Option<Span>, &call::KeyOrigin, &bool, &bool, &bool) = &(assumed_destination, budget, key, replayable, can_reconcile, can_cancel); }
    fn resuming(a: It, b: &call::ResumeToken, c: u64) -> It { It::resuming(a, b, c) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Serialize + for<'de> Deserialize<'de> + Clone + Copy + Debug + PartialEq + Eq + Hash + Default { a }
}

mod of_call_divergence {
    use super::*;
    type It = call::Divergence;
    fn its_fields(It { entry, .. }: &It) { let _: &usize = entry; }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + Display + std::error::Error { a }
}

mod of_call_entry {
    use super::*;
    type It = call::Entry;
    fn its_fields(It { at, event, conditions, actions, .. }: &It) { let _: &(&Span, &call::Event, &shared::Conditions, &call::Actions) = &(at, event, conditions, actions); }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Serialize + for<'de> Deserialize<'de> + Clone + Debug + PartialEq + Eq { a }
}

mod of_call_event {
    use super::*;
    type It = call::Event;
    fn its_variants(a: &It) { match a { It::StatusSeen { attempt, observation } => { let _: &(&u32, &Observation) = &(attempt, observation); } It::Ended { attempt, observation } => { let _: &(&u32, &Observation) = &(attempt, observation); } It::Answered { lookup, finding } => { let _: &(&u32, &evidence::Finding) = &(lookup, finding); } It::Wake | It::CancelReturned | It::Abort | _ => {} } }
    fn ended(a: u32, b: impl Into<Observation>) -> It { It::ended(a, b) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Serialize + for<'de> Deserialize<'de> + Clone + Copy + Debug + PartialEq + Eq + Hash { a }
}

mod of_call_first_attempt {
    use super::*;
    type It = call::FirstAttempt;
    fn begin(a: &Policy, b: &mut Shared, c: &call::CallOptions, d: Time) -> Option<It> { It::begin(a, b, c, d) }
    const fn attempt(a: &It) -> call::Attempt { It::attempt(a) }
    const fn began(a: &It) -> Time { It::began(a) }
    fn wake(a: &It) -> Time { It::wake(a) }
    const fn seed(a: &It) -> u64 { It::seed(a) }
    fn succeed(a: It, b: &Policy, c: &mut Shared, d: Time) -> call::Outcome { It::succeed(a, b, c, d) }
    fn into_call(a: It, b: &Policy, c: call::CallOptions) -> call::Call { It::into_call(a, b, c) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Debug + PartialEq + Eq { a }
}

mod of_call_key_origin {
    use super::*;
    type It = call::KeyOrigin;
    fn its_variants(a: &It) { match a { It::Fresh | It::Supplied | _ => {} } }
    const _: &[It] = It::ALL;
    const _: &[&str] = It::NAMES;
    const fn name(a: It) -> &'static str { It::name(a) }
    fn from_name(a: &str) -> Option<It> { It::from_name(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Display + Serialize + for<'de> Deserialize<'de> { a }
}

mod of_call_outcome {
    use super::*;
    type It = call::Outcome;
    fn its_fields(It { verdict, retry_advice, reason, terminal_class, stopped_by, attempts, result_from, may_still_land, retry_after, .. }: &It) { let _: &(&evidence::Verdict, &evidence::RetryAdvice, &evidence::Reason, &Option<evidence::TerminalClass>, &Option<call::Suppression>, &u32, &Option<u32>, &u32, &Option<Span>) = &(verdict, retry_advice, reason, terminal_class, stopped_by, attempts, result_from, may_still_land, retry_after); }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Serialize + for<'de> Deserialize<'de> + Clone + Copy + Debug + PartialEq + Eq + Hash { a }
}

mod of_call_resume_token {
    use super::*;
    type It = call::ResumeToken;
    fn key(a: &It) -> &str { It::key(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Serialize + for<'de> Deserialize<'de> + Clone + Debug + PartialEq + Eq + Hash { a }
}

mod of_call_step {
    use super::*;
    type It = call::Step;
    fn its_fields(It { at, actions, wake, conditions, .. }: &It) { let _: &(&Time, &call::Actions, &Option<call::Wake>, &shared::Conditions) = &(at, actions, wake, conditions); }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Debug + PartialEq + Eq + Hash { a }
}

mod of_call_suppression {
    use super::*;
    type It = call::Suppression;
    fn its_variants(a: &It) { match a { It::UnsafeToRepeat | It::AtMostOnce | It::KeyExpired | It::ClockWentBack | It::ResumedLookOnly | It::InProgress | It::NotReplayable | It::PermanentFailure | It::ServerSaidStop | It::AttemptsExhausted | It::NoTimeLeft | It::HintTooLong | It::RetryBudgetSpent | It::HedgeBudgetSpent | It::BreakerOpen | It::ConcurrencyLimit | It::Aborted | _ => {} } }
    const _: &[It] = It::ALL;
    const _: &[&str] = It::NAMES;
    const fn name(a: It) -> &'static str { It::name(a) }
    fn from_name(a: &str) -> Option<It> { It::from_name(a) }
    const fn sentence(a: It) -> &'static str { It::sentence(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Display + Serialize + for<'de> Deserialize<'de> { a }
}

mod of_call_trace {
    use super::*;
    type It = call::Trace;
    fn new(a: &Policy, b: &call::Call) -> It { It::new(a, b) }
    fn rebuild(a: &Policy, b: call::CallOptions, c: u64, d: impl IntoIterator<Item = (Span, call::Event, shared::Conditions)>) -> It { It::rebuild(a, b, c, d) }
    fn in_class(a: It, b: &str) -> It { It::in_class(a, b) }
    fn record(a: &mut It, b: &call::Call, c: call::Event, d: &call::Step) { It::record(a, b, c, d) }
    const fn policy(a: &It) -> &Policy { It::policy(a) }
    fn class(a: &It) -> Option<&str> { It::class(a) }
    fn entries(a: &It) -> &[call::Entry] { It::entries(a) }
    fn replay(a: &It, b: impl FnMut(&call::Entry, &call::Call)) -> Result<call::Call, call::Divergence> { It::replay(a, b) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Serialize + for<'de> Deserialize<'de> + Clone + Debug + PartialEq + Eq { a }
}

mod of_call_wake {
    use super::*;
    type It = call::Wake;
    fn its_fields(It { at, reason, .. }: &It) { let _: &(&Time, &call::WakeReason) = &(at, reason); }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + Hash { a }
}

mod of_call_wake_reason {
    use super::*;
    type It = call::WakeReason;
    fn its_variants(a: &It) { match a { It::AttemptTimeout | It::Hedge | It::Backoff | It::QueueTimeout | It::Poll | It::LookupTimeout | It::Cleanup | _ => {} } }
    const _: &[It] = It::ALL;
    const _: &[&str] = It::NAMES;
    const fn name(a: It) -> &'static str { It::name(a) }
    fn from_name(a: &str) -> Option<It> { It::from_name(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Display + Serialize + for<'de> Deserialize<'de> { a }
}

mod of_classification {
    use super::*;
    type It = Classification;
    fn its_fields(It { permanence, effect, scope, budget, progress, connection, response, .. }: &It) { let _: &(&Permanence, &AttemptEffect, &Scope, &BudgetFit, &WriteProgress, &ConnectionUse, &Response) = &(permanence, effect, scope, budget, progress, connection, response); }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Serialize + Clone + Copy + Debug + PartialEq + Eq + Hash { a }
}

mod of_connection_use {
    use super::*;
    type It = ConnectionUse;
    fn its_variants(a: &It) { match a { It::Reuse | It::CancelStream | It::Discard => {} } }
    const _: &[It] = It::ALL;
    const _: &[&str] = It::NAMES;
    const fn name(a: It) -> &'static str { It::name(a) }
    fn from_name(a: &str) -> Option<It> { It::from_name(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Display + Serialize + for<'de> Deserialize<'de> { a }
}

mod of_contract {
    use super::*;
    type It = Contract;
    const _: Span = It::DEFAULT_KEY_RETENTION;
    const fn new(a: Destination) -> It { It::new(a) }
    const fn with_settle_time(a: It, b: Span) -> It { It::with_settle_time(a, b) }
    const fn with_key_retention(a: It, b: Span) -> It { It::with_key_retention(a, b) }
    const fn destination(a: &It) -> Destination { It::destination(a) }
    const fn settle_time(a: &It) -> Option<Span> { It::settle_time(a) }
    const fn key_retention(a: &It) -> Span { It::key_retention(a) }
    fn has_settled(a: &It, b: Span) -> bool { It::has_settled(a, b) }
    fn key_may_have_expired(a: &It, b: Span) -> bool { It::key_may_have_expired(a, b) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Serialize + for<'de> Deserialize<'de> + Clone + Copy + Debug + PartialEq + Eq + Hash + From<Destination> { a }
}

mod of_deadline {
    use super::*;
    type It = Deadline;
    fn after(a: Time, b: Span) -> It { It::after(a, b) }
    fn received(a: Time, b: Option<Span>, c: Span) -> It { It::received(a, b, c) }
    const fn expires_at(a: &It) -> Time { It::expires_at(a) }
    fn observe(a: &mut It, b: Time) -> Time { It::observe(a, b) }
    fn remaining(a: &mut It, b: Time) -> Span { It::remaining(a, b) }
    fn has_expired(a: &mut It, b: Time) -> bool { It::has_expired(a, b) }
    fn attempt_timeout(a: &mut It, b: Time, c: Span, d: Span) -> Option<Span> { It::attempt_timeout(a, b, c, d) }
    fn child(a: &mut It, b: Time, c: Span, d: Span) -> It { It::child(a, b, c, d) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Debug + PartialEq + Eq + Hash { a }
}

mod of_destination {
    use super::*;
    type It = Destination;
    fn its_variants(a: &It) { match a { It::ReadOnly | It::Idempotent | It::IdempotencyKey | It::ConditionalWrite | It::Fenced | It::Lookup | It::Opaque | _ => {} } }
    const _: &[It] = It::ALL;
    const _: &[&str] = It::NAMES;
    const fn name(a: It) -> &'static str { It::name(a) }
    fn from_name(a: &str) -> Option<It> { It::from_name(a) }
    const fn sentence(a: It) -> &'static str { It::sentence(a) }
    const fn absorbs_repeats(a: It) -> bool { It::absorbs_repeats(a) }
    const fn is_safe_without_identity(a: It) -> bool { It::is_safe_without_identity(a) }
    const fn guards_identity(a: It) -> bool { It::guards_identity(a) }
    const fn can_prove_absence(a: It) -> bool { It::can_prove_absence(a) }
    const fn can_fence(a: It) -> bool { It::can_fence(a) }
    fn is_from_1(a: Contract) -> impl From<It> { a }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Display + Serialize + for<'de> Deserialize<'de> { a }
}

mod of_evidence_assessment {
    use super::*;
    type It = evidence::Assessment;
    fn its_fields(It { retry_advice, reason, terminal_class, verdict, .. }: &It) { let _: &(&evidence::RetryAdvice, &evidence::Reason, &Option<evidence::TerminalClass>, &evidence::Verdict) = &(retry_advice, reason, terminal_class, verdict); }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Serialize + Clone + Copy + Debug + PartialEq + Eq + Hash { a }
}

mod of_evidence_cancel_cause {
    use super::*;
    type It = evidence::CancelCause;
    fn its_variants(a: &It) { match a { It::Deadline { call } => { let _: &u32 = call; } It::Explicit => {} } }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Serialize + for<'de> Deserialize<'de> + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash { a }
}

mod of_evidence_cancel_step {
    use super::*;
    type It = evidence::CancelStep;
    fn its_variants(a: &It) { match a { It::Requested | It::Delivered | It::Deferred | It::Observed => {} } }
    const _: &[It] = It::ALL;
    const _: &[&str] = It::NAMES;
    const fn name(a: It) -> &'static str { It::name(a) }
    fn from_name(a: &str) -> Option<It> { It::from_name(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Display + Serialize + for<'de> Deserialize<'de> { a }
}

mod of_evidence_cancellation_state {
    use super::*;
    type It = evidence::CancellationState;
    fn its_variants(a: &It) { match a { It::None | It::Requested | It::Delivered | It::Deferred | It::Observed | It::Superseded => {} } }
    const _: &[It] = It::ALL;
    const _: &[&str] = It::NAMES;
    const fn name(a: It) -> &'static str { It::name(a) }
    fn from_name(a: &str) -> Option<It> { It::from_name(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Display + Serialize + for<'de> Deserialize<'de> { a }
}

mod of_evidence_change {
    use super::*;
    type It = evidence::Change;
    fn its_fields(It { clue, retry_advice, reason, .. }: &It) { let _: &(&evidence::Clue, &evidence::RetryAdvice, &evidence::Reason) = &(clue, retry_advice, reason); }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Serialize + Clone + Copy + Debug + PartialEq + Eq + Hash { a }
}

mod of_evidence_clue {
    use super::*;
    type It = evidence::Clue;
    fn its_variants(a: &It) { match a { It::CommitConfirmed | It::AbsenceProven | It::AttemptRefused | It::WaitEnds | It::PresentedAgain | It::AttemptStarts | It::WindowCloses | It::CommitDenied | It::CommitSurfaces | _ => {} } }
    const _: &[It] = It::ALL;
    const _: &[&str] = It::NAMES;
    const fn name(a: It) -> &'static str { It::name(a) }
    fn from_name(a: &str) -> Option<It> { It::from_name(a) }
    const fn sentence(a: It) -> &'static str { It::sentence(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Display + Serialize + for<'de> Deserialize<'de> { a }
}

mod of_evidence_deadline_state {
    use super::*;
    type It = evidence::DeadlineState;
    fn its_variants(a: &It) { match a { It::Open | It::Expired => {} } }
    const _: &[It] = It::ALL;
    const _: &[&str] = It::NAMES;
    const fn name(a: It) -> &'static str { It::name(a) }
    fn from_name(a: &str) -> Option<It> { It::from_name(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Display + Serialize + for<'de> Deserialize<'de> { a }
}

mod of_evidence_effect_state {
    use super::*;
    type It = evidence::EffectState;
    fn its_variants(a: &It) { match a { It::Contradicted | It::Unknown | It::InFlight | It::Absent | It::NotStarted | It::Committed | _ => {} } }
    const _: &[It] = It::ALL;
    const _: &[&str] = It::NAMES;
    const fn name(a: It) -> &'static str { It::name(a) }
    fn from_name(a: &str) -> Option<It> { It::from_name(a) }
    const fn sentence(a: It) -> &'static str { It::sentence(a) }
    fn is_from_1(a: evidence::State) -> impl From<It> { a }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Display + Serialize + for<'de> Deserialize<'de> { a }
}

mod of_evidence_effect_status {
    use super::*;
    type It = evidence::EffectStatus;
    fn its_fields(It { destination, state, may_still_land, .. }: &It) { let _: &(&Destination, &evidence::EffectState, &u32) = &(destination, state, may_still_land); }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Serialize + for<'de> Deserialize<'de> + Clone + Copy + Debug + PartialEq + Eq + Hash { a }
}

mod of_evidence_evidence {
    use super::*;
    type It = evidence::Evidence;
    fn assess(a: &It) -> evidence::Assessment { It::assess(a) }
    fn states(a: &It) -> evidence::States { It::states(a) }
    fn state(a: &It) -> evidence::State { It::state(a) }
    fn status<Id>(a: &It, b: Id, c: u32, d: Span) -> evidence::Status<Id> { It::status(a, b, c, d) }
    fn what_would_change(a: &It) -> impl Iterator<Item = evidence::Change> { It::what_would_change(a) }
    fn new(a: impl Into<Contract>) -> It { It::new(a) }
    fn with_effects(a: &[Contract]) -> Result<It, evidence::FactError> { It::with_effects(a) }
    fn record(a: &mut It, b: evidence::Fact) -> Result<(), evidence::FactError> { It::record(a, b) }
    fn merge(a: &mut It, b: &It) -> Result<(), evidence::FactError> { It::merge(a, b) }
    fn effect_count(a: &It) -> usize { It::effect_count(a) }
    fn contracts(a: &It) -> impl Iterator<Item = Contract> { It::contracts(a) }
    fn effect_states(a: &It) -> impl Iterator<Item = evidence::EffectState> { It::effect_states(a) }
    const fn generation(a: &It) -> u32 { It::generation(a) }
    fn call(a: &It) -> u32 { It::call(a) }
    fn cancellation(a: &It) -> Option<evidence::CancelCause> { It::cancellation(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Serialize + for<'de> Deserialize<'de> + Clone + Debug + PartialEq + Eq + Hash { a }
}

mod of_evidence_fact {
    use super::*;
    type It = evidence::Fact;
    fn its_fields(It { observer, at, generation, effect, kind, .. }: &It) { let _: &(&evidence::Observer, &Time, &u32, &usize, &evidence::FactKind) = &(observer, at, generation, effect, kind); }
    const fn new(a: evidence::Observer, b: Time, c: evidence::FactKind) -> It { It::new(a, b, c) }
    const fn generation(a: It, b: u32) -> It { It::generation(a, b) }
    const fn effect(a: It, b: usize) -> It { It::effect(a, b) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Serialize + for<'de> Deserialize<'de> + Clone + Copy + Debug + PartialEq + Eq + Hash { a }
}

mod of_evidence_fact_error {
    use super::*;
    type It = evidence::FactError;
    fn its_variants(a: &It) { match a { It::UnknownEffect | It::MissingGeneration | It::ZeroOrdinal | It::WrongObserver | It::EffectCount | It::DifferentOperation | _ => {} } }
    const _: &[It] = It::ALL;
    const _: &[&str] = It::NAMES;
    const fn name(a: It) -> &'static str { It::name(a) }
    fn from_name(a: &str) -> Option<It> { It::from_name(a) }
    const fn sentence(a: It) -> &'static str { It::sentence(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Display + Serialize + for<'de> Deserialize<'de> + std::error::Error { a }
}

mod of_evidence_fact_kind {
    use super::*;
    type It = evidence::FactKind;
    fn its_variants(a: &It) { match a { It::Presented { call } => { let _: &u32 = call; } It::WaitEnded { call } => { let _: &u32 = call; } It::ResultRetained { version } => { let _: &u32 = version; } It::Cancellation { step, cause } => { let _: &(&evidence::CancelStep, &evidence::CancelCause) = &(step, cause); } It::EffectAbsent { 0: b } => { let _: &evidence::LookupBasis = b; } It::RequestIncomplete | It::ReceiptUnknown | It::IntentAdmitted | It::IdentityConflict | It::Rejected | It::FailedForGood | It::NoStableKey | It::RecordRetired | It::CompensationProposed | It::AttemptStarted | It::AttemptFenced | It::WorkerStopped | It::InProgress | It::ReconciliationStarted | It::ReconciliationClosed | It::EffectSent | It::EffectNotApplied | It::EffectCommitted | It::EffectFound | It::EffectBarred | It::RepeatUninformative | It::KeyMayBeReused | It::KeyChecked | It::KeyExpired | It::DoubtResumed | _ => {} } }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Serialize + for<'de> Deserialize<'de> + Clone + Copy + Debug + PartialEq + Eq + Hash { a }
}

mod of_evidence_finding {
    use super::*;
    type It = evidence::Finding;
    fn its_variants(a: &It) { match a { It::Committed | It::Absent | It::AbsentBehindFence | It::InProgress | It::Conflict | It::Unknown | _ => {} } }
    const _: &[It] = It::ALL;
    const _: &[&str] = It::NAMES;
    const fn name(a: It) -> &'static str { It::name(a) }
    fn from_name(a: &str) -> Option<It> { It::from_name(a) }
    const fn sentence(a: It) -> &'static str { It::sentence(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Display + Serialize + for<'de> Deserialize<'de> { a }
}

mod of_evidence_lookup {
    use super::*;
    type It = evidence::Lookup;
    const fn effect(a: &It) -> usize { It::effect(a) }
    const fn generation(a: &It) -> u32 { It::generation(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Serialize + for<'de> Deserialize<'de> + Clone + Copy + Debug + PartialEq + Eq + Hash { a }
}

mod of_evidence_lookup_basis {
    use super::*;
    type It = evidence::LookupBasis;
    fn its_fields(It { quiet_for, after_fence, after_commit, .. }: &It) { let _: &(&Option<Span>, &bool, &bool) = &(quiet_for, after_fence, after_commit); }
    const _: It = It::UNSETTLED;
    const fn quiet_for(a: It, b: Span) -> It { It::quiet_for(a, b) }
    const fn after_fence(a: It) -> It { It::after_fence(a) }
    const fn after_commit(a: It) -> It { It::after_commit(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Serialize + for<'de> Deserialize<'de> + Clone + Copy + Debug + Default + PartialEq + Eq + Hash { a }
}

mod of_evidence_observer {
    use super::*;
    type It = evidence::Observer;
    fn its_variants(a: &It) { match a { It::Caller | It::Gateway | It::Service | It::Worker | It::Driver | It::Destination | It::Replica | It::Operator | _ => {} } }
    const _: &[It] = It::ALL;
    const _: &[&str] = It::NAMES;
    const fn name(a: It) -> &'static str { It::name(a) }
    fn from_name(a: &str) -> Option<It> { It::from_name(a) }
    const fn can_report(a: It, b: evidence::FactKind) -> bool { It::can_report(a, b) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Display + Serialize + for<'de> Deserialize<'de> { a }
}

mod of_evidence_reason {
    use super::*;
    type It = evidence::Reason;
    fn its_variants(a: &It) { match a { It::EvidenceContradicts | It::Committed | It::IdentityConflict | It::CanceledNoEffect | It::CanceledAfterEffect | It::PartlyCommitted | It::Rejected | It::FailedForGood | It::RecordRetired | It::ReconciliationClosed | It::SafeAbsence | It::Reconciling | It::InProgressElsewhere | It::AttemptRunning | It::NotStartedYet | It::NothingApplied | It::IdentityProtects | It::RepeatHarmless | It::NoStableKey | It::KeyExpired | It::NoRouteLeft | _ => {} } }
    const _: &[It] = It::ALL;
    const _: &[&str] = It::NAMES;
    const fn name(a: It) -> &'static str { It::name(a) }
    fn from_name(a: &str) -> Option<It> { It::from_name(a) }
    const fn sentence(a: It) -> &'static str { It::sentence(a) }
    const fn finding(a: It) -> evidence::Finding { It::finding(a) }
    const fn advice(a: It) -> evidence::RetryAdvice { It::advice(a) }
    const fn terminal_class(a: It) -> Option<evidence::TerminalClass> { It::terminal_class(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Display + Serialize + for<'de> Deserialize<'de> { a }
}

mod of_evidence_retry_advice {
    use super::*;
    type It = evidence::RetryAdvice;
    fn its_variants(a: &It) { match a { It::Wait | It::PollAfter | It::RecoverSameOperation | It::ReplacementPermitted | It::ManualReview | It::DoNotRepeat => {} } }
    const _: &[It] = It::ALL;
    const _: &[&str] = It::NAMES;
    const fn name(a: It) -> &'static str { It::name(a) }
    fn from_name(a: &str) -> Option<It> { It::from_name(a) }
    const fn sentence(a: It) -> &'static str { It::sentence(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Display + Serialize + for<'de> Deserialize<'de> { a }
}

mod of_evidence_state {
    use super::*;
    type It = evidence::State;
    fn its_variants(a: &It) { match a { It::Waiting | It::CallerBudgetExpired | It::RequestTransmissionIncomplete | It::RequestReceiptUnknown | It::IntentAdmitted | It::Queued | It::Running | It::CancellationRequested | It::CancellationDelivered | It::CancellationObserved | It::CancellationDeferred | It::NewEffectsFenced | It::WorkerStopped | It::EffectNotStarted | It::EffectInFlight | It::EffectCommitted | It::EffectAbsent | It::Reconciling | It::CompensationProposed | It::Succeeded | It::CanceledNoEffect | It::CanceledAfterEffect | It::FailedTerminally | It::IdentityConflict | It::Indeterminate | It::TerminalResultRetained => {} } }
    const _: &[It] = It::ALL;
    const _: &[&str] = It::NAMES;
    const fn name(a: It) -> &'static str { It::name(a) }
    fn from_name(a: &str) -> Option<It> { It::from_name(a) }
    const fn sentence(a: It) -> &'static str { It::sentence(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Display + Serialize + for<'de> Deserialize<'de> + From<evidence::TerminalClass> + From<evidence::EffectState> { a }
}

mod of_evidence_states {
    use super::*;
    type It = evidence::States;
    const fn contains(a: It, b: evidence::State) -> bool { It::contains(a, b) }
    fn iter(a: It) -> impl Iterator<Item = evidence::State> { It::iter(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + Default + PartialEq + Eq + Hash { a }
}

mod of_evidence_status {
    use super::*;
    type It<Id> = evidence::Status<Id>;
    fn its_fields<Id>(It { operation_id, intent_version, state, attempt_generation, deadline_state, cancellation_state, effect_state, terminal_class, result_version, retry_advice, evidence_observed_at, reason, poll_after_ms, effects, .. }: &It<Id>) { let _: &(&Id, &u32, &evidence::State, &u32, &evidence::DeadlineState, &evidence::CancellationState, &evidence::EffectState, &Option<evidence::TerminalClass>, &Option<u32>, &evidence::RetryAdvice, &u64, &evidence::Reason, &Option<u64>, &List<evidence::EffectStatus, 4>) = &(operation_id, intent_version, state, attempt_generation, deadline_state, cancellation_state, effect_state, terminal_class, result_version, retry_advice, evidence_observed_at, reason, poll_after_ms, effects); }
    fn is_send_1<Id>(a: It<Id>) -> impl Send where Id: Send { a }
    fn is_sync_2<Id>(a: It<Id>) -> impl Sync where Id: Sync { a }
    fn is_serialize_3<Id>(a: It<Id>) -> impl Serialize where Id: Serialize { a }
    fn is_deserialize_4<'de, Id>(a: It<Id>) -> impl Deserialize<'de> where Id: Deserialize<'de> { a }
    fn is_clone_5<Id: Clone>(a: It<Id>) -> impl Clone { a }
    fn is_debug_6<Id: Debug>(a: It<Id>) -> impl Debug { a }
    fn is_partial_eq_7<Id: PartialEq>(a: It<Id>) -> impl PartialEq { a }
    fn is_eq_8<Id: Eq>(a: It<Id>) -> impl Eq { a }
    fn is_hash_9<Id: Hash>(a: It<Id>) -> impl Hash { a }
}

mod of_evidence_terminal_class {
    use super::*;
    type It = evidence::TerminalClass;
    fn its_variants(a: &It) { match a { It::Succeeded | It::CanceledNoEffect | It::CanceledAfterEffect | It::Failed | It::Rejected | It::Conflicted | It::Indeterminate => {} } }
    const _: &[It] = It::ALL;
    const _: &[&str] = It::NAMES;
    const fn name(a: It) -> &'static str { It::name(a) }
    fn from_name(a: &str) -> Option<It> { It::from_name(a) }
    const fn sentence(a: It) -> &'static str { It::sentence(a) }
    fn is_from_1(a: evidence::State) -> impl From<It> { a }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Display + Serialize + for<'de> Deserialize<'de> { a }
}

mod of_evidence_verdict {
    use super::*;
    type It = evidence::Verdict;
    fn its_variants(a: &It) { match a { It::Succeeded | It::Failed | It::Indeterminate => {} } }
    const _: &[It] = It::ALL;
    const _: &[&str] = It::NAMES;
    const fn name(a: It) -> &'static str { It::name(a) }
    fn from_name(a: &str) -> Option<It> { It::from_name(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Display + Serialize + for<'de> Deserialize<'de> { a }
}

mod of_files_file {
    use super::*;
    type It = files::File;
    fn decode(a: &[u8], b: usize) -> Result<It, files::FileError> { It::decode(a, b) }
    fn text(a: &It) -> &str { It::text(a) }
    fn parse<T: serde::de::DeserializeOwned>(a: &It) -> Result<T, files::FileError> { It::parse(a) }
    fn locate(a: &It, b: &str) -> Option<files::Position> { It::locate(a, b) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Debug + PartialEq + Eq { a }
}

mod of_files_file_error {
    use super::*;
    type It = files::FileError;
    fn its_fields(It { message, position, .. }: &It) { let _: &(&String, &Option<files::Position>) = &(message, position); }
    fn new(a: impl Into<String>, b: Option<files::Position>) -> It { It::new(a, b) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Debug + PartialEq + Eq + Serialize + Display + std::error::Error { a }
}

mod of_files_position {
    use super::*;
    type It = files::Position;
    fn its_fields(It { line, column, .. }: &It) { let _: &(&usize, &usize) = &(line, column); }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + Serialize { a }
}

mod of_framing {
    use super::*;
    type It = Framing;
    fn its_variants(a: &It) { match a { It::Atomic | It::Streamed => {} } }
    const _: &[It] = It::ALL;
    const _: &[&str] = It::NAMES;
    const fn name(a: It) -> &'static str { It::name(a) }
    fn from_name(a: &str) -> Option<It> { It::from_name(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Display + Serialize + for<'de> Deserialize<'de> { a }
}

mod of_jitter {
    use super::*;
    type It = Jitter;
    fn its_variants(a: &It) { match a { It::None | It::Full | It::Equal | It::Decorrelated | It::Symmetric | _ => {} } }
    const _: &[It] = It::ALL;
    const _: &[&str] = It::NAMES;
    const fn name(a: It) -> &'static str { It::name(a) }
    fn from_name(a: &str) -> Option<It> { It::from_name(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Display + Serialize + for<'de> Deserialize<'de> { a }
}

mod of_list {
    use super::*;
    type It<T, const N: usize> = List<T, N>;
    const fn new<T, const N: usize>() -> It<T, N> { It::<T, N>::new() }
    fn try_push<T, const N: usize>(a: &mut It<T, N>, b: T) -> Result<(), T> { It::<T, N>::try_push(a, b) }
    fn iter<T, const N: usize>(a: &It<T, N>) -> impl Iterator<Item = &T> + Clone { It::<T, N>::iter(a) }
    fn len<T, const N: usize>(a: &It<T, N>) -> usize { It::<T, N>::len(a) }
    fn is_empty<T, const N: usize>(a: &It<T, N>) -> bool { It::<T, N>::is_empty(a) }
    fn is_send_1<T, const N: usize>(a: It<T, N>) -> impl Send where T: Send { a }
    fn is_sync_2<T, const N: usize>(a: It<T, N>) -> impl Sync where T: Sync { a }
    fn is_clone_3<T: Clone, const N: usize>(a: It<T, N>) -> impl Clone { a }
    fn is_copy_4<T: Copy, const N: usize>(a: It<T, N>) -> impl Copy { a }
    fn is_partial_eq_5<T: PartialEq, const N: usize>(a: It<T, N>) -> impl PartialEq { a }
    fn is_eq_6<T: Eq, const N: usize>(a: It<T, N>) -> impl Eq { a }
    fn is_hash_7<T: Hash, const N: usize>(a: It<T, N>) -> impl Hash { a }
    fn is_default_8<T, const N: usize>(a: It<T, N>) -> impl Default { a }
    fn is_debug_9<T: Debug, const N: usize>(a: It<T, N>) -> impl Debug { a }
    fn is_into_iterator_10<T, const N: usize>(a: It<T, N>) -> impl IntoIterator<Item = T, IntoIter = std::iter::Flatten<std::array::IntoIter<Option<T>, N>>> { a }
    fn is_serialize_11<T: Serialize, const N: usize>(a: It<T, N>) -> impl Serialize { a }
    fn is_deserialize_12<'de, T: Deserialize<'de>, const N: usize>(a: It<T, N>) -> impl Deserialize<'de> { a }
}

mod of_observation {
    use super::*;
    type It = Observation;
    const fn new(a: Signal) -> It { It::new(a) }
    const fn interrupted(a: WriteProgress, b: Framing) -> It { It::interrupted(a, b) }
    const fn with_hint(a: It, b: RetryHint) -> It { It::with_hint(a, b) }
    const fn with_scope(a: It, b: Scope) -> It { It::with_scope(a, b) }
    const fn multiplexed(a: It) -> It { It::multiplexed(a) }
    const fn signal(a: &It) -> Signal { It::signal(a) }
    const fn hint(a: &It) -> RetryHint { It::hint(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Serialize + for<'de> Deserialize<'de> + Clone + Copy + Debug + PartialEq + Eq + Hash + From<Signal> + for<'e> From<&'e std::io::Error> { a }
}

mod of_permanence {
    use super::*;
    type It = Permanence;
    fn its_variants(a: &It) { match a { It::Transient | It::Permanent => {} } }
    const _: &[It] = It::ALL;
    const _: &[&str] = It::NAMES;
    const fn name(a: It) -> &'static str { It::name(a) }
    fn from_name(a: &str) -> Option<It> { It::from_name(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Display + Serialize + for<'de> Deserialize<'de> { a }
}

mod of_policy {
    use super::*;
    type It = Policy;
    fn worst_case(a: &It) -> impl Iterator<Item = policy::Segment> { It::worst_case(a) }
    fn attempts_that_can_fit(a: &It) -> u32 { It::attempts_that_can_fit(a) }
    fn amplification(a: &It) -> u64 { It::amplification(a) }
    fn lint(a: &It) -> impl Iterator<Item = policy::Lint> { It::lint(a) }
    fn validate(a: &It) -> Result<(), policy::Lint> { It::validate(a) }
    fn builder() -> policy::PolicyBuilder { It::builder() }
    fn version(a: &It) -> Option<&str> { It::version(a) }
    fn timing(a: &It) -> policy::Timing { It::timing(a) }
    fn timing_within(a: &It, b: Span) -> policy::Timing { It::timing_within(a, b) }
    fn max_attempts(a: &It) -> u32 { It::max_attempts(a) }
    fn destination(a: &It) -> Option<Destination> { It::destination(a) }
    fn contract(a: &It, b: Destination) -> Contract { It::contract(a, b) }
    fn delivery(a: &It) -> policy::Delivery { It::delivery(a) }
    fn backoff(a: &It) -> Backoff { It::backoff(a) }
    fn hedges(a: &It) -> u32 { It::hedges(a) }
    fn key_header(a: &It) -> &str { It::key_header(a) }
    fn propagates_budget(a: &It) -> bool { It::propagates_budget(a) }
    fn layers(a: &It) -> impl Iterator<Item = &policy::Layer> { It::layers(a) }
    fn horizons(a: &It) -> serving::Horizons { It::horizons(a) }
    fn is_from_1(a: policy::PolicyBuilder) -> impl From<It> { a }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + for<'de> Deserialize<'de> + Serialize + Clone + Debug + PartialEq + Eq + Hash + Default { a }
}

mod of_policy_delivery {
    use super::*;
    type It = policy::Delivery;
    fn its_variants(a: &It) { match a { It::Safe | It::AtMostOnce | It::AtLeastOnce | It::EffectivelyOnce | _ => {} } }
    const _: &[It] = It::ALL;
    const _: &[&str] = It::NAMES;
    const fn name(a: It) -> &'static str { It::name(a) }
    fn from_name(a: &str) -> Option<It> { It::from_name(a) }
    const fn sentence(a: It) -> &'static str { It::sentence(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Display + Serialize + for<'de> Deserialize<'de> { a }
}

mod of_policy_document {
    use super::*;
    type It = policy::Document;
    fn from_node(a: &policy::Node) -> Result<It, policy::DocumentError> { It::from_node(a) }
    const fn policy(a: &It) -> &Policy { It::policy(a) }
    fn class<'s>(a: &'s It, b: &str) -> Option<&'s Policy> { It::class(a, b) }
    fn classes(a: &It) -> impl Iterator<Item = (&str, &Policy)> { It::classes(a) }
    fn from_bytes(a: &[u8]) -> Result<It, files::FileError> { It::from_bytes(a) }
    fn from_file(a: &files::File) -> Result<It, files::FileError> { It::from_file(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Debug + PartialEq + Eq + for<'de> Deserialize<'de> { a }
}

mod of_policy_document_error {
    use super::*;
    type It = policy::DocumentError;
    fn its_fields(It { path, message, .. }: &It) { let _: &(&String, &String) = &(path, message); }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Debug + PartialEq + Eq + Display + std::error::Error { a }
}

mod of_policy_kind {
    use super::*;
    type It = policy::Kind;
    fn its_variants(a: &It) { match a { It::Duration { 0: b, 1: c } => { let _: &(&Span, &Span) = &(b, c); } It::Count { 0: b, 1: c } => { let _: &(&u32, &u32) = &(b, c); } It::Ratio { 0: b, 1: c } => { let _: &(&Ratio, &Ratio) = &(b, c); } It::Choice { 0: b } => { let _: &&'static [&'static str] = b; } It::Statuses { 0: b, 1: c } => { let _: &(&u16, &u16) = &(b, c); } It::Flag | It::Text | _ => {} } }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + Display { a }
}

mod of_policy_layer {
    use super::*;
    type It = policy::Layer;
    fn name(a: &It) -> &str { It::name(a) }
    fn amplification(a: &It) -> u64 { It::amplification(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Serialize + Clone + Copy + Debug + PartialEq + Eq + Hash { a }
}

mod of_policy_lint {
    use super::*;
    type It = policy::Lint;
    const fn code(a: &It) -> policy::LintCode { It::code(a) }
    const fn figures(a: &It) -> impl Display + use<> { It::figures(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + Display + std::error::Error { a }
}

mod of_policy_lint_code {
    use super::*;
    type It = policy::LintCode;
    fn its_variants(a: &It) { match a { It::NoRoomForAttempt | It::UnsafeHedge | It::EffectivelyOnceUnsupported | It::KeyRetentionTooShort | It::AttemptsNeverFit | It::NoJitter | It::NoRetryBudget | It::StackedRetries | It::AtMostOnceInBrowser | It::DuplicatesAccepted | It::HedgeNeverFires | It::DoubtfulRefusal | It::AttemptTimeoutIgnored | It::BackoffNeverGrows | It::PrivacyCutsRetention | It::LayerRepeatsBlindly | It::SettleTimeTooShort | _ => {} } }
    const _: &[It] = It::ALL;
    const _: &[&str] = It::NAMES;
    const fn name(a: It) -> &'static str { It::name(a) }
    fn from_name(a: &str) -> Option<It> { It::from_name(a) }
    const fn sentence(a: It) -> &'static str { It::sentence(a) }
    const fn severity(a: It) -> policy::Severity { It::severity(a) }
    const fn fix(a: It) -> &'static str { It::fix(a) }
    const fn setting(a: It) -> policy::Setting { It::setting(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Display + Serialize + for<'de> Deserialize<'de> { a }
}

mod of_policy_node {
    use super::*;
    type It = policy::Node;
    fn its_variants(a: &It) { match a { It::Flag { 0: b } => { let _: &bool = b; } It::Number { 0: b } => { let _: &f64 = b; } It::Text { 0: b } => { let _: &String = b; } It::List { 0: b } => { let _: &Vec<policy::Node> = b; } It::Table { 0: b } => { let _: &Vec<(String, policy::Node)> = b; } It::Nothing | _ => {} } }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Debug + PartialEq + for<'de> Deserialize<'de> { a }
}

mod of_policy_policy_builder {
    use super::*;
    type It = policy::PolicyBuilder;
    fn deadline(a: It, b: impl Into<Span>) -> It { It::deadline(a, b) }
    fn attempt_timeout(a: It, b: impl Into<Span>) -> It { It::attempt_timeout(a, b) }
    fn cleanup_reserve(a: It, b: impl Into<Span>) -> It { It::cleanup_reserve(a, b) }
    fn min_attempt_time(a: It, b: impl Into<Span>) -> It { It::min_attempt_time(a, b) }
    fn max_attempts(a: It, b: u32) -> It { It::max_attempts(a, b) }
    fn destination(a: It, b: Destination) -> It { It::destination(a, b) }
    fn delivery(a: It, b: policy::Delivery) -> It { It::delivery(a, b) }
    fn key_retention(a: It, b: impl Into<Span>) -> It { It::key_retention(a, b) }
    fn settle_time(a: It, b: impl Into<Span>) -> It { It::settle_time(a, b) }
    fn clock_skew(a: It, b: impl Into<Span>) -> It { It::clock_skew(a, b) }
    fn propagate_budget(a: It, b: bool) -> It { It::propagate_budget(a, b) }
    fn browser(a: It, b: bool) -> It { It::browser(a, b) }
    fn retry_budget_enabled(a: It, b: bool) -> It { It::retry_budget_enabled(a, b) }
    fn retry_budget_ratio(a: It, b: Ratio) -> It { It::retry_budget_ratio(a, b) }
    fn retry_budget_initial(a: It, b: u32) -> It { It::retry_budget_initial(a, b) }
    fn retry_budget_max(a: It, b: u32) -> It { It::retry_budget_max(a, b) }
    fn retry_budget_per_second(a: It, b: Ratio) -> It { It::retry_budget_per_second(a, b) }
    fn hedge_enabled(a: It, b: bool) -> It { It::hedge_enabled(a, b) }
    fn hedge_after(a: It, b: impl Into<Span>) -> It { It::hedge_after(a, b) }
    fn hedge_percentile(a: It, b: Ratio) -> It { It::hedge_percentile(a, b) }
    fn hedge_max(a: It, b: u32) -> It { It::hedge_max(a, b) }
    fn hedge_ratio(a: It, b: Ratio) -> It { It::hedge_ratio(a, b) }
    fn hedge_initial(a: It, b: u32) -> It { It::hedge_initial(a, b) }
    fn breaker_enabled(a: It, b: bool) -> It { It::breaker_enabled(a, b) }
    fn breaker_failure_ratio(a: It, b: Ratio) -> It { It::breaker_failure_ratio(a, b) }
    fn breaker_min_attempts(a: It, b: u32) -> It { It::breaker_min_attempts(a, b) }
    fn breaker_window(a: It, b: impl Into<Span>) -> It { It::breaker_window(a, b) }
    fn breaker_open_for(a: It, b: impl Into<Span>) -> It { It::breaker_open_for(a, b) }
    fn breaker_probes(a: It, b: u32) -> It { It::breaker_probes(a, b) }
    fn concurrency_enabled(a: It, b: bool) -> It { It::concurrency_enabled(a, b) }
    fn concurrency_max_in_flight(a: It, b: u32) -> It { It::concurrency_max_in_flight(a, b) }
    fn concurrency_max_queue(a: It, b: u32) -> It { It::concurrency_max_queue(a, b) }
    fn reconcile_timeout(a: It, b: impl Into<Span>) -> It { It::reconcile_timeout(a, b) }
    fn reconcile_interval(a: It, b: impl Into<Span>) -> It { It::reconcile_interval(a, b) }
    fn reconcile_max_lookups(a: It, b: u32) -> It { It::reconcile_max_lookups(a, b) }
    fn version(a: It, b: &str) -> It { It::version(a, b) }
    fn key_header(a: It, b: &str) -> It { It::key_header(a, b) }
    fn refusal_statuses(a: It, b: &[u16]) -> It { It::refusal_statuses(a, b) }
    fn success_statuses(a: It, b: &[u16]) -> It { It::success_statuses(a, b) }
    fn backoff(a: It, b: Backoff) -> It { It::backoff(a, b) }
    fn retention(a: It, b: serving::Horizons) -> It { It::retention(a, b) }
    fn layer(a: It, b: &str, c: u32, d: u32) -> It { It::layer(a, b, c, d) }
    fn build(a: It) -> Result<Policy, policy::PolicyError> { It::build(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Debug + From<Policy> { a }
}

mod of_policy_policy_error {
    use super::*;
    type It = policy::PolicyError;
    fn its_fields(It { setting, .. }: &It) { let _: &policy::Setting = setting; }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + Display + std::error::Error { a }
}

mod of_policy_segment {
    use super::*;
    type It = policy::Segment;
    fn its_fields(It { kind, start, length, .. }: &It) { let _: &(&policy::SegmentKind, &Span, &Span) = &(kind, start, length); }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Serialize + Clone + Copy + Debug + PartialEq + Eq { a }
}

mod of_policy_segment_kind {
    use super::*;
    type It = policy::SegmentKind;
    fn its_variants(a: &It) { match a { It::Attempt | It::Backoff | It::Unused | It::Reserve | _ => {} } }
    const _: &[It] = It::ALL;
    const _: &[&str] = It::NAMES;
    const fn name(a: It) -> &'static str { It::name(a) }
    fn from_name(a: &str) -> Option<It> { It::from_name(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Display + Serialize + for<'de> Deserialize<'de> { a }
}

mod of_policy_setting {
    use super::*;
    type It = policy::Setting;
    fn its_variants(a: &It) { match a { It::Version | It::Deadline | It::AttemptTimeout | It::CleanupReserve | It::MinAttemptTime | It::MaxAttempts | It::Destination | It::Delivery | It::KeyRetention | It::SettleTime | It::ClockSkew | It::RefusalStatuses | It::SuccessStatuses | It::KeyHeader | It::PropagateBudget | It::Browser | It::BackoffBase | It::BackoffMax | It::BackoffMultiplier | It::BackoffJitter | It::RetryBudgetEnabled | It::RetryBudgetRatio | It::RetryBudgetInitial | It::RetryBudgetMax | It::RetryBudgetPerSecond | It::HedgeEnabled | It::HedgeAfter | It::HedgePercentile | It::HedgeMax | It::HedgeRatio | It::HedgeInitial | It::BreakerEnabled | It::BreakerFailureRatio | It::BreakerMinAttempts | It::BreakerWindow | It::BreakerOpenFor | It::BreakerProbes | It::ConcurrencyEnabled | It::ConcurrencyMaxInFlight | It::ConcurrencyMaxQueue | It::ReconcileTimeout | It::ReconcileInterval | It::ReconcileMaxLookups | It::RetentionCallerOffline | It::RetentionQueue | It::RetentionExecution | It::RetentionLateResponse | It::RetentionUncertainEffect | It::RetentionDuplicateRisk | It::RetentionCompensation | It::RetentionAudit | It::RetentionPrivacyMaximum | It::RetentionIdentityIsSensitive | It::LayerName | It::LayerAttempts | It::LayerHedges | _ => {} } }
    const _: &[It] = It::ALL;
    const _: &[&str] = It::NAMES;
    const fn name(a: It) -> &'static str { It::name(a) }
    fn from_name(a: &str) -> Option<It> { It::from_name(a) }
    const fn sentence(a: It) -> &'static str { It::sentence(a) }
    const fn kind(a: It) -> policy::Kind { It::kind(a) }
    fn table_and_key(a: It) -> (&'static str, &'static str) { It::table_and_key(a) }
    const fn is_optional(a: It) -> bool { It::is_optional(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Display + Serialize + for<'de> Deserialize<'de> { a }
}

mod of_policy_severity {
    use super::*;
    type It = policy::Severity;
    fn its_variants(a: &It) { match a { It::Warning | It::Error => {} } }
    const _: &[It] = It::ALL;
    const _: &[&str] = It::NAMES;
    const fn name(a: It) -> &'static str { It::name(a) }
    fn from_name(a: &str) -> Option<It> { It::from_name(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Display + Serialize + for<'de> Deserialize<'de> { a }
}

mod of_policy_timing {
    use super::*;
    type It = policy::Timing;
    fn its_fields(It { deadline, attempt_timeout, cleanup_reserve, min_attempt_time, .. }: &It) { let _: &(&Span, &Span, &Span, &Span) = &(deadline, attempt_timeout, cleanup_reserve, min_attempt_time); }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + Hash { a }
}

mod of_protocol_attempt_metadata {
    use super::*;
    type It = protocol::AttemptMetadata;
    fn its_fields(It { ordinal, maximum, kind, previous, .. }: &It) { let _: &(&u32, &u32, &call::AttemptKind, &Option<Signal>) = &(ordinal, maximum, kind, previous); }
    fn new(a: &Policy, b: &call::Attempt) -> It { It::new(a, b) }
    fn parse(a: &str, b: u32) -> Option<It> { It::parse(a, b) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + Hash + Display { a }
}

mod of_protocol_http_reply {
    use super::*;
    type It<'a> = protocol::http::Reply<'a>;
    fn its_fields<'a>(It { method, status, assumed_destination, hint, body_lost, body_too_large, redirected, replayed, result_gone, should_retry, .. }: &It<'a>) { let _: &(&&'a str, &u16, &Option<Destination>, &RetryHint, &bool, &bool, &bool, &bool, &bool, &Option<bool>) = &(method, status, assumed_destination, hint, body_lost, body_too_large, redirected, replayed, result_gone, should_retry); }
    const fn new<'a>(a: &'a str, b: u16) -> It<'a> { It::<'a>::new(a, b) }
    fn with_headers<'a, Value: AsRef<str>>(a: It<'a>, b: impl Fn(&'static str) -> Option<Value>, c: u64) -> It<'a> { It::<'a>::with_headers(a, b, c) }
    fn is_send_1<'a>(a: It<'a>) -> impl Send { a }
    fn is_sync_2<'a>(a: It<'a>) -> impl Sync { a }
    fn is_clone_3<'a>(a: It<'a>) -> impl Clone { a }
    fn is_copy_4<'a>(a: It<'a>) -> impl Copy { a }
    fn is_debug_5<'a>(a: It<'a>) -> impl Debug { a }
    fn is_partial_eq_6<'a>(a: It<'a>) -> impl PartialEq { a }
    fn is_eq_7<'a>(a: It<'a>) -> impl Eq { a }
}

mod of_protocol_key {
    use super::*;
    type It = protocol::Key;
    fn new(a: &str) -> Result<It, protocol::KeyError> { It::new(a) }
    fn from_header(a: &str) -> Result<It, protocol::KeyError> { It::from_header(a) }
    fn as_str(a: &It) -> &str { It::as_str(a) }
    fn quoted(a: &It) -> impl Display { It::quoted(a) }
    fn header_value(a: &It) -> impl Display { It::header_value(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + PartialEq + Eq + Hash + std::str::FromStr<Err = protocol::KeyError> + Display + Debug { a }
}

mod of_protocol_key_error {
    use super::*;
    type It = protocol::KeyError;
    fn its_variants(a: &It) { match a { It::Empty | It::TooLong | It::NotPrintableAscii | It::BadQuoting | _ => {} } }
    const _: &[It] = It::ALL;
    const _: &[&str] = It::NAMES;
    const fn name(a: It) -> &'static str { It::name(a) }
    fn from_name(a: &str) -> Option<It> { It::from_name(a) }
    const fn sentence(a: It) -> &'static str { It::sentence(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Display + Serialize + for<'de> Deserialize<'de> + std::error::Error { a }
}

mod of_protocol_postgres_phase {
    use super::*;
    type It = protocol::postgres::Phase;
    fn its_variants(a: &It) { match a { It::Connecting | It::BeforeCommit | It::Committing | _ => {} } }
    const _: &[It] = It::ALL;
    const _: &[&str] = It::NAMES;
    const fn name(a: It) -> &'static str { It::name(a) }
    fn from_name(a: &str) -> Option<It> { It::from_name(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Display + Serialize + for<'de> Deserialize<'de> { a }
}

mod of_protocol_received {
    use super::*;
    type It = protocol::Received;
    fn its_fields(It { operation_id, deadline, attempt, .. }: &It) { let _: &(&Option<protocol::Key>, &Deadline, &Option<protocol::AttemptMetadata>) = &(operation_id, deadline, attempt); }
    fn new(a: &Policy, b: Time, c: Option<&str>, d: Option<&str>, e: Option<&str>) -> Result<It, protocol::KeyError> { It::new(a, b, c, d, e) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Debug + PartialEq + Eq { a }
}

mod of_ratio {
    use super::*;
    type It = Ratio;
    const _: It = It::ZERO;
    const _: It = It::ONE;
    const fn percent(a: u32) -> It { It::percent(a) }
    const fn from_millionths(a: u32) -> It { It::from_millionths(a) }
    fn from_f64(a: f64) -> Option<It> { It::from_f64(a) }
    fn parse(a: &str) -> Option<It> { It::parse(a) }
    const fn millionths(a: It) -> u32 { It::millionths(a) }
    fn as_f64(a: It) -> f64 { It::as_f64(a) }
    fn of(a: It, b: Span) -> Span { It::of(a, b) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + Default + PartialEq + Eq + PartialOrd + Ord + Hash + Display { a }
}

mod of_response {
    use super::*;
    type It = Response;
    fn its_variants(a: &It) { match a { It::Done | It::RecoverResult | It::Retry | It::RetryIfSafe | It::Poll | It::DoNotRetry | _ => {} } }
    const _: &[It] = It::ALL;
    const _: &[&str] = It::NAMES;
    const fn name(a: It) -> &'static str { It::name(a) }
    fn from_name(a: &str) -> Option<It> { It::from_name(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Display + Serialize + for<'de> Deserialize<'de> { a }
}

mod of_retry_hint {
    use super::*;
    type It = RetryHint;
    fn its_variants(a: &It) { match a { It::After { 0: b } => { let _: &Span = b; } It::Absent | It::Stop => {} } }
    const fn delay(a: It) -> Option<Span> { It::delay(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Serialize + for<'de> Deserialize<'de> + Clone + Copy + Debug + Default + PartialEq + Eq + Hash { a }
}

mod of_rng {
    use super::*;
    type It = Rng;
    const _: It = It::LOWEST;
    const _: It = It::HIGHEST;
    const fn new(a: u64) -> It { It::new(a) }
    fn next_u64(a: &mut It) -> u64 { It::next_u64(a) }
    fn between(a: &mut It, b: u64, c: u64) -> u64 { It::between(a, b, c) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Debug + PartialEq + Eq + Hash { a }
}

mod of_room {
    use super::*;
    type It = Room;
    const fn new(a: u32, b: Span, c: Span) -> It { It::new(a, b, c) }
    fn fit(a: &It, b: Span, c: RetryHint) -> BudgetFit { It::fit(a, b, c) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + Hash { a }
}

mod of_scope {
    use super::*;
    type It = Scope;
    fn its_variants(a: &It) { match a { It::Request | It::Connection | It::Endpoint | It::Shard | It::Dependency | _ => {} } }
    const _: &[It] = It::ALL;
    const _: &[&str] = It::NAMES;
    const fn name(a: It) -> &'static str { It::name(a) }
    fn from_name(a: &str) -> Option<It> { It::from_name(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Display + Serialize + for<'de> Deserialize<'de> { a }
}

mod of_serving_admission {
    use super::*;
    type It = serving::Admission;
    fn its_variants(a: &It) { match a { It::Replay { 0: b } => { let _: &serving::TerminalResult = b; } It::Create | It::Join | It::Conflict | It::Retired | It::Unknown | It::KeyRequired | It::Expired | _ => {} } }
    fn refusal_evidence(a: It, b: &evidence::Evidence, c: Time) -> Option<evidence::Evidence> { It::refusal_evidence(a, b, c) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + Hash { a }
}

mod of_serving_compensation {
    use super::*;
    type It = serving::Compensation;
    fn new<Key: PartialEq + ?Sized>(a: &Key, b: &Key) -> It { It::new(a, b) }
    const fn authorised(a: It) -> It { It::authorised(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + Hash { a }
}

mod of_serving_compensation_refusal {
    use super::*;
    type It = serving::CompensationRefusal;
    fn its_variants(a: &It) { match a { It::SameIdentity | It::NotAuthorised | It::OriginalUnsettled | It::OriginalMayStillLand | It::NothingToUndo | _ => {} } }
    const _: &[It] = It::ALL;
    const _: &[&str] = It::NAMES;
    const fn name(a: It) -> &'static str { It::name(a) }
    fn from_name(a: &str) -> Option<It> { It::from_name(a) }
    const fn sentence(a: It) -> &'static str { It::sentence(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Display + Serialize + for<'de> Deserialize<'de> + std::error::Error { a }
}

mod of_serving_duty {
    use super::*;
    type It = serving::Duty;
    fn its_variants(a: &It) { match a { It::Reconcile { effect } => { let _: &usize = effect; } It::Claim | It::Wait | It::Review | It::Done | _ => {} } }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + Hash { a }
}

mod of_serving_horizons {
    use super::*;
    type It = serving::Horizons;
    fn its_fields(It { caller_offline, queue, execution, late_response, uncertain_effect, duplicate_risk, compensation, audit, privacy_maximum, identity_is_sensitive, .. }: &It) { let _: &(&Span, &Span, &Span, &Span, &Span, &Span, &Span, &Span, &Option<Span>, &bool) = &(caller_offline, queue, execution, late_response, uncertain_effect, duplicate_risk, compensation, audit, privacy_maximum, identity_is_sensitive); }
    fn retention(a: &It) -> serving::Retention { It::retention(a) }
    fn repeat_window(a: &It) -> Span { It::repeat_window(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + Hash + Default { a }
}

mod of_serving_intent {
    use super::*;
    type It = serving::Intent;
    const fn new(a: [u8; 32], b: u32) -> It { It::new(a, b) }
    const fn fingerprint(a: &It) -> &[u8; 32] { It::fingerprint(a) }
    const fn version(a: &It) -> u32 { It::version(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Serialize + for<'de> Deserialize<'de> + Clone + Copy + Debug + PartialEq + Eq + Hash { a }
}

mod of_serving_lease {
    use super::*;
    type It = serving::Lease;
    fn its_fields(It { generation, expires_at, .. }: &It) { let _: &(&u32, &Time) = &(generation, expires_at); }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + Hash { a }
}

mod of_serving_operation {
    use super::*;
    type It = serving::Operation;
    fn compensate(a: &mut It, b: serving::Compensation, c: Time) -> Result<List<usize, 4>, serving::CompensationRefusal> { It::compensate(a, b, c) }
    fn new(a: serving::Rules, b: evidence::Evidence, c: &serving::Request, d: Time) -> It { It::new(a, b, c, d) }
    fn present(a: &mut It, b: &serving::Request, c: Time) { It::present(a, b, c) }
    fn request_cancel(a: &mut It, b: Time) { It::request_cancel(a, b) }
    fn stop_waiting(a: &mut It, b: Time) { It::stop_waiting(a, b) }
    fn advance(a: &mut It, b: Time) { It::advance(a, b) }
    fn next_expiry(a: &It) -> Option<Time> { It::next_expiry(a) }
    fn duty(a: &It) -> serving::Duty { It::duty(a) }
    fn awaits_its_caller(a: &It) -> bool { It::awaits_its_caller(a) }
    const fn intent(a: &It) -> &serving::Intent { It::intent(a) }
    const fn evidence(a: &It) -> &evidence::Evidence { It::evidence(a) }
    const fn result(a: &It) -> Option<serving::TerminalResult> { It::result(a) }
    fn status<Id>(a: &It, b: Id) -> evidence::Status<Id> { It::status(a, b) }
    fn begin_lookup(a: &mut It, b: usize, c: Time) -> Result<evidence::Lookup, serving::Refusal> { It::begin_lookup(a, b, c) }
    fn finish_lookup(a: &mut It, b: evidence::Lookup, c: evidence::Finding, d: Time) { It::finish_lookup(a, b, c, d) }
    fn resolve(a: &mut It, b: usize, c: serving::Resolution, d: Time) -> Result<(), serving::Refusal> { It::resolve(a, b, c, d) }
    fn claim(a: &mut It, b: Time) -> Result<serving::Lease, serving::Refusal> { It::claim(a, b) }
    fn renew(a: &mut It, b: u32, c: Time) -> Result<serving::Lease, serving::Refusal> { It::renew(a, b, c) }
    fn checkpoint(a: &mut It, b: u32, c: Time) -> Result<(), serving::Refusal> { It::checkpoint(a, b, c) }
    fn enter_region(a: &mut It, b: u32, c: Span, d: Time) -> Result<(), serving::Refusal> { It::enter_region(a, b, c, d) }
    fn leave_region(a: &mut It, b: u32, c: Time) -> Result<(), serving::Refusal> { It::leave_region(a, b, c) }
    fn dispatch(a: &mut It, b: u32, c: usize, d: Time) -> Result<(), serving::Refusal> { It::dispatch(a, b, c, d) }
    fn report(a: &mut It, b: u32, c: usize, d: Signal, e: Time) -> Result<(), serving::Refusal> { It::report(a, b, c, d, e) }
    fn release(a: &mut It, b: u32, c: Time) -> Result<(), serving::Refusal> { It::release(a, b, c) }
    fn finish(a: &mut It, b: u32, c: Time) -> Result<(), serving::Refusal> { It::finish(a, b, c) }
    fn fail(a: &mut It, b: u32, c: Time) -> Result<(), serving::Refusal> { It::fail(a, b, c) }
    fn lease(a: &It) -> Option<serving::Lease> { It::lease(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Serialize + for<'de> Deserialize<'de> + Clone + Debug + PartialEq + Eq + Hash { a }
}

mod of_serving_record_phase {
    use super::*;
    type It = serving::RecordPhase;
    fn its_variants(a: &It) { match a { It::Full | It::IdentityOnly | It::Forgotten => {} } }
    const _: &[It] = It::ALL;
    const _: &[&str] = It::NAMES;
    const fn name(a: It) -> &'static str { It::name(a) }
    fn from_name(a: &str) -> Option<It> { It::from_name(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Display + Serialize + for<'de> Deserialize<'de> { a }
}

mod of_serving_refusal {
    use super::*;
    type It = serving::Refusal;
    fn its_variants(a: &It) { match a { It::Finished | It::Leased | It::Stale | It::Canceled | It::NeedsReconciliation | It::NeedsReview | It::AlreadyCommitted | It::AlreadySent | It::NotSent | It::UnknownEffect | It::RegionTooLong | _ => {} } }
    const _: &[It] = It::ALL;
    const _: &[&str] = It::NAMES;
    const fn name(a: It) -> &'static str { It::name(a) }
    fn from_name(a: &str) -> Option<It> { It::from_name(a) }
    const fn sentence(a: It) -> &'static str { It::sentence(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Display + Serialize + for<'de> Deserialize<'de> + std::error::Error { a }
}

mod of_serving_request {
    use super::*;
    type It = serving::Request;
    const fn new(a: serving::Intent) -> It { It::new(a) }
    const fn with_budget(a: It, b: Span) -> It { It::with_budget(a, b) }
    const fn without_key(a: It) -> It { It::without_key(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + Hash { a }
}

mod of_serving_resolution {
    use super::*;
    type It = serving::Resolution;
    fn its_variants(a: &It) { match a { It::Committed | It::Absent | _ => {} } }
    const _: &[It] = It::ALL;
    const _: &[&str] = It::NAMES;
    const fn name(a: It) -> &'static str { It::name(a) }
    fn from_name(a: &str) -> Option<It> { It::from_name(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Display + Serialize + for<'de> Deserialize<'de> { a }
}

mod of_serving_retention {
    use super::*;
    type It = serving::Retention;
    fn its_fields(It { detail, identity, unprotected, .. }: &It) { let _: &(&Span, &Span, &Option<Span>) = &(detail, identity, unprotected); }
    fn phase(a: &It, b: Span) -> serving::RecordPhase { It::phase(a, b) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Serialize + Clone + Copy + Debug + PartialEq + Eq + Hash { a }
}

mod of_serving_rules {
    use super::*;
    type It = serving::Rules;
    fn its_fields(It { lease, max_attempts, max_budget, max_region, reconcile_window, poll_after, allow_keyless, .. }: &It) { let _: &(&Span, &u32, &Span, &Span, &Span, &Span, &bool) = &(lease, max_attempts, max_budget, max_region, reconcile_window, poll_after, allow_keyless); }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Serialize + for<'de> Deserialize<'de> + Clone + Copy + Debug + PartialEq + Eq + Hash + Default { a }
}

mod of_serving_stored {
    use super::*;
    type It<'a> = serving::Stored<'a>;
    fn its_variants<'a>(a: &It<'a>) { match a { It::Found { 0: b } => { let _: &&'a serving::Operation = b; } It::Retired { 0: b } => { let _: &Option<serving::Intent> = b; } It::Missing | It::Unreadable | _ => {} } }
    fn is_send_1<'a>(a: It<'a>) -> impl Send { a }
    fn is_sync_2<'a>(a: It<'a>) -> impl Sync { a }
    fn is_clone_3<'a>(a: It<'a>) -> impl Clone { a }
    fn is_copy_4<'a>(a: It<'a>) -> impl Copy { a }
    fn is_debug_5<'a>(a: It<'a>) -> impl Debug { a }
}

mod of_serving_terminal_result {
    use super::*;
    type It = serving::TerminalResult;
    fn its_fields(It { class, version, .. }: &It) { let _: &(&evidence::TerminalClass, &u32) = &(class, version); }
    const fn is_withdrawn(a: It) -> bool { It::is_withdrawn(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Serialize + for<'de> Deserialize<'de> + Clone + Copy + Debug + PartialEq + Eq + Hash { a }
}

mod of_shared {
    use super::*;
    type It = Shared;
    fn new(a: &Policy, b: u64) -> It { It::new(a, b) }
    const fn metrics(a: &It) -> &shared::Metrics { It::metrics(a) }
    fn take_metrics(a: &mut It) -> shared::Metrics { It::take_metrics(a) }
    const fn retries_in_hand(a: &It) -> u64 { It::retries_in_hand(a) }
    const fn in_flight(a: &It) -> u32 { It::in_flight(a) }
    const fn queued(a: &It) -> u32 { It::queued(a) }
    fn queue_can_advance(a: &It, b: &Policy) -> bool { It::queue_can_advance(a, b) }
    fn breaker(a: &It, b: &Policy, c: Time) -> shared::BreakerState { It::breaker(a, b, c) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Debug + PartialEq + Eq + Hash { a }
}

mod of_shared_breaker_state {
    use super::*;
    type It = shared::BreakerState;
    fn its_variants(a: &It) { match a { It::Open { 0: b } => { let _: &Span = b; } It::Closed | It::HalfOpen => {} } }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Serialize + for<'de> Deserialize<'de> + Clone + Copy + Debug + Default + PartialEq + Eq + Hash { a }
}

mod of_shared_conditions {
    use super::*;
    type It = shared::Conditions;
    fn its_fields(It { retry_budget_spent, hedge_budget_spent, breaker, slot, hedge_after, .. }: &It) { let _: &(&bool, &bool, &shared::BreakerState, &shared::Slot, &Option<Span>) = &(retry_budget_spent, hedge_budget_spent, breaker, slot, hedge_after); }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Serialize + for<'de> Deserialize<'de> + Clone + Copy + Debug + Default + PartialEq + Eq + Hash { a }
}

mod of_shared_metrics {
    use super::*;
    type It = shared::Metrics;
    fn its_fields(It { operations, attempts, succeeded, failed, indeterminate, timeouts, ambiguous_attempts, late_results, late_commits, suppressed, hedges_issued, hedges_won, losers_canceled, lookups, queue_time, attempt_time, backoff_time, reconcile_time, .. }: &It) { let _: &(&u64, &u64, &u64, &u64, &u64, &u64, &u64, &u64, &u64, &u64, &u64, &u64, &u64, &u64, &Span, &Span, &Span, &Span) = &(operations, attempts, succeeded, failed, indeterminate, timeouts, ambiguous_attempts, late_results, late_commits, suppressed, hedges_issued, hedges_won, losers_canceled, lookups, queue_time, attempt_time, backoff_time, reconcile_time); }
    fn attempts_per_operation(a: &It) -> Ratio { It::attempts_per_operation(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Serialize + Clone + Copy + Debug + Default + PartialEq + Eq + Hash { a }
}

mod of_shared_slot {
    use super::*;
    type It = shared::Slot;
    fn its_variants(a: &It) { match a { It::Free | It::Queue | It::Full => {} } }
    const _: &[It] = It::ALL;
    const _: &[&str] = It::NAMES;
    const fn name(a: It) -> &'static str { It::name(a) }
    fn from_name(a: &str) -> Option<It> { It::from_name(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Default + Display + Serialize + for<'de> Deserialize<'de> { a }
}

mod of_signal {
    use super::*;
    type It = Signal;
    fn its_variants(a: &It) { match a { It::Success | It::BodyLost | It::ResultUnavailable | It::NotSent | It::Refused | It::RolledBack | It::FrameDiscarded | It::PartialWrite | It::TimedOut | It::ConnectionLost | It::ServerError | It::Accepted | It::InProgress | It::Redirected | It::Rejected | It::Denied | It::PreconditionFailed | It::AlreadyGone | It::IdentityConflict | It::ReplayedRejection | It::ReplayedError | It::Unrecognised | _ => {} } }
    const fn effect(a: It) -> AttemptEffect { It::effect(a) }
    const _: &[It] = It::ALL;
    const _: &[&str] = It::NAMES;
    const fn name(a: It) -> &'static str { It::name(a) }
    fn from_name(a: &str) -> Option<It> { It::from_name(a) }
    const fn sentence(a: It) -> &'static str { It::sentence(a) }
    fn is_from_1(a: Observation) -> impl From<It> { a }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Display + Serialize + for<'de> Deserialize<'de> { a }
}

mod of_span {
    use super::*;
    type It = Span;
    const _: It = It::ZERO;
    const _: It = It::MAX;
    const fn from_micros(a: u64) -> It { It::from_micros(a) }
    const fn from_millis(a: u64) -> It { It::from_millis(a) }
    const fn from_secs(a: u64) -> It { It::from_secs(a) }
    const fn from_hours(a: u64) -> It { It::from_hours(a) }
    fn from_millis_f64(a: f64) -> Option<It> { It::from_millis_f64(a) }
    const fn as_micros(a: It) -> u64 { It::as_micros(a) }
    const fn as_millis(a: It) -> u64 { It::as_millis(a) }
    fn as_millis_f64(a: It) -> f64 { It::as_millis_f64(a) }
    const fn is_zero(a: It) -> bool { It::is_zero(a) }
    const fn times(a: It, b: u64) -> It { It::times(a, b) }
    const fn divided_by(a: It, b: u64) -> It { It::divided_by(a, b) }
    fn is_add_1(a: Time) -> impl std::ops::Add<It, Output = Time> { a }
    fn is_sub_2(a: Time) -> impl std::ops::Sub<It, Output = Time> { a }
    fn is_from_3(a: Duration) -> impl From<It> { a }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + std::str::FromStr<Err = SpanError> + Display + Debug + Serialize + for<'de> Deserialize<'de> + Clone + Copy + Default + PartialEq + Eq + PartialOrd + Ord + Hash + std::ops::Add<Output = It> + std::ops::AddAssign + std::ops::Sub<Output = It> + From<Duration> { a }
}

mod of_span_error {
    use super::*;
    type It = SpanError;
    fn its_variants(a: &It) { match a { It::Empty | It::Negative | It::Comma | It::BadNumber | It::BadUnit | _ => {} } }
    const _: &[It] = It::ALL;
    const _: &[&str] = It::NAMES;
    const fn name(a: It) -> &'static str { It::name(a) }
    fn from_name(a: &str) -> Option<It> { It::from_name(a) }
    const fn sentence(a: It) -> &'static str { It::sentence(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Display + Serialize + for<'de> Deserialize<'de> + std::error::Error { a }
}

mod of_time {
    use super::*;
    type It = Time;
    const _: It = It::ZERO;
    const _: It = It::MAX;
    const fn from_micros(a: u64) -> It { It::from_micros(a) }
    const fn from_millis(a: u64) -> It { It::from_millis(a) }
    const fn elapsed(a: It) -> Span { It::elapsed(a) }
    fn since(a: It, b: It) -> Span { It::since(a, b) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Display + Serialize + for<'de> Deserialize<'de> + Clone + Copy + Debug + Default + PartialEq + Eq + PartialOrd + Ord + Hash + std::ops::Add<Span, Output = It> + std::ops::Sub<Span, Output = It> { a }
}

mod of_write_progress {
    use super::*;
    type It = WriteProgress;
    fn its_variants(a: &It) { match a { It::NotStarted | It::PrefixWritten | It::FrameWritten | It::ReplyObserved => {} } }
    const _: &[It] = It::ALL;
    const _: &[&str] = It::NAMES;
    const fn name(a: It) -> &'static str { It::name(a) }
    fn from_name(a: &str) -> Option<It> { It::from_name(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Display + Serialize + for<'de> Deserialize<'de> { a }
}
