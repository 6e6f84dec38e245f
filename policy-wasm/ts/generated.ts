// Generated from the Rust types by: UPDATE_TYPES=1 cargo test -p policy-wasm

export interface Policy {
  /** A label for this policy, which appears in traces. */
  version?: string | undefined;
  /** The whole call's budget: queueing, attempts, backoff and cleanup. */
  deadline?: Span | undefined;
  /** The most that one attempt may take, where another could follow it. */
  attempt_timeout?: Span | undefined;
  /** The last part of the deadline, which is kept for cancelling and for one last lookup. */
  cleanup_reserve?: Span | undefined;
  /** No attempt starts with less time than this. */
  min_attempt_time?: Span | undefined;
  /** How many times the request may be sent, counting the first and any hedges. */
  max_attempts?: number | undefined;
  /** What the server does with a repeated request, and whether it can be asked what it did. */
  destination?: Destination | "none" | undefined;
  /** Whether to risk a duplicate, or a loss, when an attempt is in doubt. */
  delivery?: Delivery | undefined;
  /** How long the destination keeps an idempotency key. */
  key_retention?: Span | undefined;
  /** How long a request can still take effect after the client has stopped waiting for it. */
  settle_time?: Span | undefined;
  /** How far apart the wall clocks that save and resume a token may be. */
  clock_skew?: Span | undefined;
  /** HTTP statuses that the server sends only before any effect. */
  refusal_statuses?: readonly number[] | undefined;
  /** Redirects, or 202, that the server sends only after committing. */
  success_statuses?: readonly number[] | undefined;
  /** The header that carries the idempotency key. */
  key_header?: string | undefined;
  /** Whether to send the remaining budget and the attempt's metadata. */
  propagate_budget?: boolean | undefined;
  /** Whether the caller runs in a browser, which can resend a request by itself. */
  browser?: boolean | undefined;
  /** A built-in profile of a public API. Any other setting overrides it. */
  api?: Api | "none" | undefined;
  /** A JSON pointer to the key in the request's body, for an API that takes it there. */
  key_field?: string | undefined;
  /** The only URL paths at which the destination honours a key. A * stands for any text. */
  key_paths?: OneOrMore<string> | undefined;
  /** The longest idempotency key that the destination accepts. */
  key_max_length?: number | undefined;
  backoff?: {
    /** The first delay, before jitter. */
    base?: Span | undefined;
    /** The bound on every delay, jitter included. */
    max?: Span | undefined;
    /** How much each delay grows. */
    multiplier?: number | `${number}%` | undefined;
    /** How delays are spread out. */
    jitter?: Jitter | undefined;
  } | undefined;
  retry_budget?: {
    /** Whether callers share a budget of retries. */
    enabled?: boolean | undefined;
    /** Retries earned by each operation. */
    ratio?: number | `${number}%` | undefined;
    /** How many retries the budget starts with. */
    initial?: number | undefined;
    /** The most retries that can be saved up. */
    max?: number | undefined;
    /** Retries earned each second, whatever the traffic. */
    per_second?: number | `${number}%` | undefined;
  } | boolean | undefined;
  hedge?: {
    /** Whether a slow attempt is raced by another. */
    enabled?: boolean | undefined;
    /** How long to wait before hedging, until a percentile has enough samples. */
    after?: Span | undefined;
    /** Hedge once an attempt is slower than this percentage of recent ones. */
    percentile?: number | `${number}%` | "none" | undefined;
    /** The most hedges in flight beside the attempt. */
    max?: number | undefined;
    /** Hedges earned by each operation. */
    ratio?: number | `${number}%` | undefined;
    /** How many hedges the budget starts with, and the most that it can hold. */
    initial?: number | undefined;
  } | boolean | undefined;
  breaker?: {
    /** Whether to stop sending to a dependency that is failing. */
    enabled?: boolean | undefined;
    /** The share of failed attempts that opens the breaker. */
    failure_ratio?: number | `${number}%` | undefined;
    /** How many recent attempts it takes to judge. */
    min_attempts?: number | undefined;
    /** How far back the breaker looks. */
    window?: Span | undefined;
    /** How long it stays open before probing. */
    open_for?: Span | undefined;
    /** How many probes may be in flight. */
    probes?: number | undefined;
  } | boolean | undefined;
  concurrency?: {
    /** Whether attempts in flight are limited. */
    enabled?: boolean | undefined;
    /** The most attempts in flight, over all calls. */
    max_in_flight?: number | undefined;
    /** The most calls that may wait for a place. */
    max_queue?: number | undefined;
  } | boolean | undefined;
  reconcile?: {
    /** The most that one lookup may take. */
    timeout?: Span | undefined;
    /** The wait between lookups. */
    interval?: Span | undefined;
    /** How many inconclusive lookups may follow one attempt. */
    max_lookups?: number | undefined;
  } | undefined;
  retention?: {
    /** The longest that a caller may be away before it resumes. */
    caller_offline?: Span | undefined;
    /** The longest that an admitted request may wait to run. */
    queue?: Span | undefined;
    /** An attempt's budget on the server, with cleanup. */
    execution?: Span | undefined;
    /** How late a delayed reply can arrive. */
    late_response?: Span | undefined;
    /** The longest reconciliation window. */
    uncertain_effect?: Span | undefined;
    /** How long a repeat or redelivery can still arrive. */
    duplicate_risk?: Span | undefined;
    /** How long an effect and its reversal can race. */
    compensation?: Span | undefined;
    /** How long audits and disputes need the evidence. */
    audit?: Span | undefined;
    /** The longest that sensitive detail may be kept. */
    privacy_maximum?: Span | undefined;
    /** Whether the privacy limit applies to keys too. */
    identity_is_sensitive?: boolean | undefined;
  } | undefined;
  layers?: readonly {
    /** What another retrying layer on the path is called. */
    name?: string | undefined;
    /** How many attempts that layer makes, including the first. */
    attempts?: number | undefined;
    /** How many hedges it adds to each attempt. */
    hedges?: number | undefined;
  }[] | undefined;
  poll?: {
    /** The wait before asking again about work that is in progress. */
    interval?: Span | undefined;
    /** The most polls in one call. */
    max?: number | undefined;
    /** How many calls may start polling with no success in between, before polls spend the retry budget. */
    max_calls?: number | undefined;
  } | undefined;
  /** What the API's replies mean. The first rule that matches decides. */
  replies?: readonly ReplyRule[] | undefined;
  /** Replaces the profile's rules. A trace records them here. */
  api_replies?: readonly ReplyRule[] | undefined;
}

export type OneOrMore<Value> = Value | readonly Value[];

export interface ReplyRule {
  /** The statuses that the rule covers, such as 200 or "4xx". */
  status?: OneOrMore<number | string> | undefined;
  /** The request methods that the rule covers. */
  method?: OneOrMore<string> | undefined;
  /** The URL paths that the rule covers. A * stands for any text. */
  path?: OneOrMore<string> | undefined;
  /** True to skip the rule when the client cannot see the request's path. */
  needs_path?: boolean | undefined;
  /** Whether the caller passes the body on as it arrives. */
  streamed?: boolean | undefined;
  /** The response header to test. */
  header?: string | undefined;
  /** A JSON pointer to the field of the body to test. */
  field?: string | undefined;
  /** The header or field has one of these values. */
  equals?: OneOrMore<string | number | boolean> | undefined;
  /** The header, the field or else the whole body contains one of these texts. */
  contains?: OneOrMore<string> | undefined;
  /** A JSON pointer to a field that the body must not have, not even as null. */
  without?: string | undefined;
  /** The signal that a matching reply gives. */
  means: Signal;
  /** False if sending the request again would only get the same reply. */
  retry?: boolean | undefined;
  /** How long to wait if the reply names no time itself. */
  retry_after?: Span | undefined;
}

export interface PolicyDocument extends Policy {
  format?: 1 | undefined;
  /** Named operation classes. Each starts from the settings above. */
  classes?: Record<string, Policy> | undefined;
}

/**
 * Why the engine stopped waiting for an attempt.
 */
export type Abandoned = "timed_out" | "superseded" | "aborted";

/**
 * Something for a driver to do, or to log.
 */
export type Action = { "send": Attempt } | { "abandon": {
/**
 * The attempt.
 */
attempt: number,
/**
 * Why.
 */
why: Abandoned, } } | "queue" | { "sleep": Span } | { "reconcile": {
/**
 * The number to answer with.
 */
lookup: number,
/**
 * The latest attempt. A destination that can fence bars it and those before it first.
 */
attempt: number,
/**
 * When the engine will stop waiting.
 */
timeout: Span, } } | { "abandon_lookup": {
/**
 * The lookup.
 */
lookup: number, } } | { "request_cancel": {
/**
 * The most that the hook may take.
 */
timeout: Span,
/**
 * The caller gave up, rather than the call running out of budget.
 */
explicit: boolean, } } | { "suppress": {
/**
 * Which kind of send.
 */
kind: AttemptKind,
/**
 * Why.
 */
reason: Suppression, } } | { "finish": Outcome };

/**
 * A public API whose documented behaviour is built in.
 */
export type Api = "stripe" | "adyen" | "paypal" | "dynamodb" | "s3" | "github" | "slack" | "graphql" | "openai" | "resend";

/**
 * What the evidence proves, and what is safe next.
 */
export type Assessment = {
/**
 * What is safe to do next.
 */
retry_advice: RetryAdvice,
/**
 * The rule that decided. [`Evidence::what_would_change`] lists what would overturn it.
 */
reason: Reason,
/**
 * How the operation ended, if it has.
 */
terminal_class: TerminalClass | null,
/**
 * What a caller can be told if it stops now.
 */
verdict: Verdict, };

/**
 * One request to send.
 */
export type Attempt = {
/**
 * Counted from 1 in each call. A destination that fences needs it, and a way to tell calls apart.
 */
number: number,
/**
 * Why it is being sent.
 */
kind: AttemptKind,
/**
 * When the engine will cancel it. The driver needs no timer of its own for this.
 */
timeout: Span,
/**
 * What is left of the deadline, less the reserve. This is the budget to pass on.
 */
budget: Span,
/**
 * How the last attempt to end did so.
 */
previous: Signal | null,
/**
 * Why sending it is safe.
 */
permitted_by?: Ground, };

/**
 * What one attempt did. It says nothing about earlier attempts.
 */
export type AttemptEffect = "absent" | "unknown" | "committed";

/**
 * Why a request is being sent.
 */
export type AttemptKind = "first" | "retry" | "hedge";

/**
 * Whether the breaker lets attempts through.
 */
export type BreakerState = "closed" | "half_open" | { "open": Span };

/**
 * Whether another attempt fits in what is left.
 */
export type BudgetFit = "fits" | "no_attempts_left" | "no_time_left" | "hint_too_long";

/**
 * What a driver knows about one call. Start from the default and set fields.
 */
export type CallOptions = {
/**
 * What the request itself implies, for [`Policy::contract`](crate::Policy::contract). Default
 * `opaque`.
 */
assumed_destination: Destination,
/**
 * Whether `assumed_destination` holds whatever the policy declares, as for a database
 * transaction, or a request outside the policy's `key_paths`. Default no.
 */
overrides_destination?: boolean,
/**
 * What is left of an enclosing deadline. It can only shorten the policy's.
 */
budget: Span | null,
/**
 * Where the key came from. Default fresh.
 */
key: KeyOrigin,
/**
 * Whether the request can be sent more than once. Default yes.
 */
replayable: boolean,
/**
 * Whether the driver can carry out [`Action::Reconcile`](super::Action::Reconcile).
 */
can_reconcile: boolean,
/**
 * Whether it can carry out [`Action::RequestCancel`](super::Action::RequestCancel).
 */
can_cancel: boolean,
/**
 * Whether [`Signal::NotSent`](crate::Signal::NotSent) comes from the driver's own socket, so
 * that no layer that resends can have delivered a copy first. Default no.
 */
owns_connection?: boolean,
/**
 * Whether [`agreed_key`](crate::protocol::agreed_key) refused the key, for a driver that can
 * report that only through an outcome. The call then ends without an attempt or a lookup.
 */
key_is_refused?: boolean,
/**
 * Whether the work's result could be an error that the driver would take for a success. Such a
 * call ends in the same way.
 */
result_is_unreadable?: boolean,
/**
 * Whether a stored record carries the call on. It then ends as soon as the destination says that
 * it has the work, or refuses and asks for a wait. Default no.
 */
has_record?: boolean,
/**
 * Whether it ends with its first attempt, and leaves any retry or lookup to that record.
 */
has_one_attempt?: boolean, resumed: Resumed | null, };

/**
 * Why a cancellation began.
 */
export type CancelCause = { "deadline": {
/**
 * The call, counted from 1.
 */
call: number, } } | "explicit";

/**
 * One step of a cancellation. No step proves the next, or a rollback.
 */
export type CancelStep = "requested" | "delivered" | "deferred" | "observed";

/**
 * How far a cancellation has got. None of these means "canceled".
 */
export type CancellationState = "none" | "requested" | "delivered" | "deferred" | "observed" | "superseded";

/**
 * A clue, and the advice that it would lead to.
 */
export type Change = {
/**
 * What would have to be learnt.
 */
clue: Clue,
/**
 * The advice after that.
 */
retry_advice: RetryAdvice,
/**
 * The rule that would give it.
 */
reason: Reason,
/**
 * The position of the effect that the clue is about, where there are several and one is
 * enough. Without this, the clue is about every effect that it can apply to.
 */
effect?: number, };

/**
 * The classifier's answer for one attempt.
 */
export type Classification = {
/**
 * Whether the same request could fare better later.
 */
permanence: Permanence,
/**
 * What this attempt did.
 */
effect: AttemptEffect,
/**
 * How much of the system the failure speaks for.
 */
scope: Scope,
/**
 * Whether another attempt fits, hint included.
 */
budget: BudgetFit,
/**
 * How far the attempt got.
 */
progress: WriteProgress,
/**
 * What to do with the connection.
 */
connection: ConnectionUse,
/**
 * What this ending calls for.
 */
response: Response, };

/**
 * Something that could be learnt next.
 */
export type Clue = "commit_confirmed" | "absence_proven" | "attempt_refused" | "wait_ends" | "presented_again" | "attempt_starts" | "window_closes" | "commit_denied" | "commit_surfaces";

/**
 * What the shared state said at one step. A trace records it, so that one call replays alone.
 */
export type Conditions = {
/**
 * No retry is in hand.
 */
retry_budget_spent: boolean,
/**
 * No hedge is in hand.
 */
hedge_budget_spent: boolean,
/**
 * The breaker's state.
 */
breaker: BreakerState,
/**
 * What the concurrency limit has for this call.
 */
slot: Slot,
/**
 * How long an attempt runs before it is hedged.
 */
hedge_after: Span | null,
/**
 * So many calls have gone unanswered since the last success that a poll must spend a retry.
 */
polls_are_fruitless?: boolean, };

/**
 * What to do with the attempt's connection.
 */
export type ConnectionUse = "reuse" | "cancel_stream" | "discard";

/**
 * Whether the latest call has run out of time.
 */
export type DeadlineState = "open" | "expired";

/**
 * What to do when an attempt may or may not have committed.
 */
export type Delivery = "safe" | "at_most_once" | "at_least_once" | "effectively_once";

/**
 * The capability of the system that an effect is sent to.
 */
export type Destination = "read_only" | "idempotent" | "idempotency_key" | "conditional_write" | "fenced" | "lookup" | "opaque";

/**
 * What the evidence says about one effect, from the most doubtful to the least.
 */
export type EffectState = "contradicted" | "unknown" | "in_flight" | "absent" | "not_started" | "committed";

/**
 * One effect's line in a [`Status`].
 */
export type EffectStatus = {
/**
 * What its destination can do.
 */
destination: Destination,
/**
 * What is known about it.
 */
state: EffectState,
/**
 * How many attempts have no answer of their own and may still reach the destination.
 */
may_still_land: number, };

/**
 * One step of a call.
 */
export type Entry = {
/**
 * The time since the call began.
 */
at: Span,
/**
 * What the driver saw.
 */
event: Event,
/**
 * What the shared state said.
 */
conditions?: Conditions,
/**
 * What the engine decided.
 */
actions: Array<Action>, };

/**
 * Something that a driver saw.
 */
export type Event = "wake" | { "status_seen": {
/**
 * The attempt, from [`Attempt::number`].
 */
attempt: number,
/**
 * How it would end if the body never came.
 */
observation: Observation, } } | { "ended": {
/**
 * The attempt, from [`Attempt::number`].
 */
attempt: number,
/**
 * How it ended.
 */
observation: Observation, } } | { "key_use": {
/**
 * False if the code has not read the key, or sent it where it is not honoured.
 */
is_used: boolean, } } | { "answered": {
/**
 * The lookup, from [`Action::Reconcile`].
 */
lookup: number,
/**
 * The answer.
 */
finding: Finding, } } | { "lookup_failed": {
/**
 * The lookup, from [`Action::Reconcile`].
 */
lookup: number, } } | "cancel_returned" | "abort";

/**
 * One thing that one observer saw.
 */
export type Fact = {
/**
 * Who saw it.
 */
observer: Observer,
/**
 * When, on that observer's clock. It is reported, but never used to order facts.
 */
at: Time,
/**
 * The attempt that it concerns, or 0 for none.
 */
generation?: number,
/**
 * The effect that it concerns, as a position in the operation's list.
 */
effect?: number,
/**
 * What was seen.
 */
kind: FactKind, };

/**
 * What a [`Fact`] says.
 */
export type FactKind = { "presented": {
/**
 * The call, counted from 1.
 */
call: number, } } | { "wait_ended": {
/**
 * The call, counted from 1.
 */
call: number, } } | "request_incomplete" | "receipt_unknown" | "intent_admitted" | "identity_conflict" | "rejected" | "failed_for_good" | "no_stable_key" | "record_retired" | { "result_retained": {
/**
 * The result's version, counted from 1.
 */
version: number, } } | { "cancellation": {
/**
 * The step.
 */
step: CancelStep,
/**
 * Why the cancellation began.
 */
cause: CancelCause, } } | "compensation_proposed" | "attempt_started" | "attempt_fenced" | "worker_stopped" | "in_progress" | "reconciliation_started" | "reconciliation_closed" | "effect_sent" | "effect_not_applied" | "effect_committed" | "effect_found" | { "effect_absent": LookupBasis } | "effect_barred" | "repeat_uninformative" | "key_may_be_reused" | "key_checked" | "key_expired" | "doubt_resumed" | "lookup_inconclusive" | "ended_without_effect" | "partly_committed" | "key_unused" | "lookup_waived" | "destination_changed" | "answer_awaited" | "commit_reported" | "rejection_reported";

/**
 * A destination's answer to a lookup.
 */
export type Finding = "committed" | "absent" | "absent_behind_fence" | "in_progress" | "conflict" | "unknown" | "ended_without_effect" | "partly_committed" | "manual_review";

/**
 * Why a send is permitted.
 */
export type Ground = "nothing_applied" | "safe_absence" | "repeat_harmless" | "at_least_once";

/**
 * How a delay is drawn, where `v` is the exponential delay after capping.
 */
export type Jitter = "none" | "full" | "equal" | "decorrelated" | "symmetric";

/**
 * Where a call's key came from.
 */
export type KeyOrigin = "fresh" | "supplied";

/**
 * A kind of finding. Its name is a stable code.
 */
export type LintCode = "no_room_for_attempt" | "unsafe_hedge" | "effectively_once_unsupported" | "key_retention_too_short" | "attempts_never_fit" | "no_jitter" | "no_retry_budget" | "stacked_retries" | "at_most_once_in_browser" | "duplicates_accepted" | "hedge_never_fires" | "doubtful_refusal" | "attempt_timeout_ignored" | "backoff_never_grows" | "privacy_cuts_retention" | "layer_repeats_blindly" | "settle_time_too_short" | "key_retention_assumed" | "reply_rule_never_matches" | "reply_rule_trusts_server_error";

/**
 * What was true when a lookup was issued, as the party that issued it knew.
 */
export type LookupBasis = {
/**
 * How long every attempt that the lookup covers had been over, if they all were.
 */
quiet_for?: Span | null,
/**
 * The destination had already begun to refuse those attempts.
 */
after_fence?: boolean,
/**
 * The effect had already been reported as committed.
 */
after_commit?: boolean, };

/**
 * Totals over every call that used one [`Shared`](super::Shared).
 */
export type Metrics = {
/**
 * Logical operations started.
 */
operations: number,
/**
 * Requests sent, hedges included.
 */
attempts: number,
/**
 * Operations that provably committed.
 */
succeeded: number,
/**
 * Operations that provably had no effect.
 */
failed: number,
/**
 * Operations that ended `indeterminate`.
 */
indeterminate: number,
/**
 * Attempts that the engine stopped waiting for. This is a local observation.
 */
timeouts: number,
/**
 * Attempts that ended without saying what they did.
 */
ambiguous_attempts: number,
/**
 * Definite answers to attempts that had already been abandoned.
 */
late_results: number,
/**
 * Those of the late results that were commits: work that a timeout did not stop.
 */
late_commits: number,
/**
 * Sends that were withheld, each for a typed reason.
 */
suppressed: number,
/**
 * Hedges sent.
 */
hedges_issued: number,
/**
 * Hedges whose answer was the one used.
 */
hedges_won: number,
/**
 * Attempts cancelled because another settled the call.
 */
losers_canceled: number,
/**
 * Lookups issued.
 */
lookups: number,
/**
 * Time before the first step, and waiting for the concurrency limit.
 */
queue_time: Span,
/**
 * Time with at least one attempt in flight.
 */
attempt_time: Span,
/**
 * Time waiting to retry.
 */
backoff_time: Span,
/**
 * Time spent on lookups, between them, and cancelling.
 */
reconcile_time: Span, };

/**
 * A [`Signal`] with whatever else the driver knows about the attempt.
 */
export type Observation = { signal: Signal, hint?: RetryHint, scope?: Scope | null, multiplexed?: boolean,
/**
 * Something sent the request more than once, or may have, and this is the last copy's ending.
 */
may_be_resent?: boolean,
/**
 * The reply's HTTP status.
 */
status?: number,
/**
 * The reply rule that decided, counted from 1 through `replies` and then `api_replies`.
 */
rule?: number, };

/**
 * Who saw a fact. Each observer has its own clock.
 */
export type Observer = "caller" | "gateway" | "service" | "worker" | "driver" | "destination" | "replica" | "operator";

/**
 * What a finished call proved, and what is safe next.
 */
export type Outcome = {
/**
 * Committed, provably without effect, or neither.
 */
verdict: Verdict,
/**
 * What is safe to do next.
 */
retry_advice: RetryAdvice,
/**
 * The rule that gave the advice.
 */
reason: Reason,
/**
 * How the operation ended, if it has. A call can end before its operation does.
 */
terminal_class: TerminalClass | null,
/**
 * Why nothing more was sent, unless evidence settled the call first.
 */
stopped_by: Suppression | null,
/**
 * How many requests were sent.
 */
attempts: number,
/**
 * The attempt whose reply is the result. `None` on success if only the commit is known.
 */
result_from: number | null,
/**
 * How many attempts may still reach the destination. Even an idempotent write can take effect
 * after a later one.
 */
may_still_land: number,
/**
 * How long to wait before coming back: the rest of the server's hint, or the pace to poll at.
 */
retry_after: Span | null, };

/**
 * Whether the same request could fare better later.
 */
export type Permanence = "transient" | "permanent";

/**
 * How far a transaction had got when the error came.
 */
export type Phase = "connecting" | "before_commit" | "committing" | "in_procedure";

/**
 * The rule that decided the advice. Its name is a stable code.
 */
export type Reason = "evidence_contradicts" | "committed" | "identity_conflict" | "canceled_no_effect" | "canceled_after_effect" | "partly_committed" | "rejected" | "failed_for_good" | "record_retired" | "reconciliation_closed" | "safe_absence" | "reconciling" | "in_progress_elsewhere" | "attempt_running" | "not_started_yet" | "nothing_applied" | "identity_protects" | "repeat_harmless" | "no_stable_key" | "key_expired" | "no_route_left" | "lookup_needed" | "awaiting_answer";

/**
 * What this attempt's ending calls for, before earlier attempts are considered.
 */
export type Response = "done" | "recover_result" | "retry" | "retry_if_safe" | "poll" | "do_not_retry";

/**
 * What a later call needs to continue an operation. It holds no payload.
 */
export type ResumeToken = { format: 1, key: string, destination: Destination, key_retention: Span, first_sent_at_ms: number, };

/**
 * What a token says about the call that it continues.
 */
export type Resumed = { destination: Destination, key_retention: Span, first_sent_at_ms: number,
/**
 * By the wall clock. `None` if that reads earlier than the first send.
 */
age: Span | null, };

/**
 * What is safe to do next. It is a decision under today's evidence, not a state.
 */
export type RetryAdvice = "wait" | "poll_after" | "recover_same_operation" | "replacement_permitted" | "manual_review" | "do_not_repeat";

/**
 * A server's advice on when to come back. Zero, absent and stop are three different values.
 */
export type RetryHint = "absent" | { "after": Span } | "stop";

/**
 * How much of the system a failure speaks for.
 */
export type Scope = "request" | "connection" | "endpoint" | "shard" | "dependency";

/**
 * One stretch of the deadline.
 */
export type Segment = {
/**
 * What it is spent on.
 */
kind: SegmentKind,
/**
 * When it starts, from the start of the call.
 */
start: Span,
/**
 * How long it lasts.
 */
length: Span, };

/**
 * What a stretch of the deadline is spent on.
 */
export type SegmentKind = "attempt" | "backoff" | "unused" | "reserve";

/**
 * One field of a policy. Its name is its dotted path in a policy document.
 */
export type Setting = "version" | "deadline" | "attempt_timeout" | "cleanup_reserve" | "min_attempt_time" | "max_attempts" | "destination" | "delivery" | "key_retention" | "settle_time" | "clock_skew" | "refusal_statuses" | "success_statuses" | "key_header" | "propagate_budget" | "browser" | "backoff.base" | "backoff.max" | "backoff.multiplier" | "backoff.jitter" | "retry_budget.enabled" | "retry_budget.ratio" | "retry_budget.initial" | "retry_budget.max" | "retry_budget.per_second" | "hedge.enabled" | "hedge.after" | "hedge.percentile" | "hedge.max" | "hedge.ratio" | "hedge.initial" | "breaker.enabled" | "breaker.failure_ratio" | "breaker.min_attempts" | "breaker.window" | "breaker.open_for" | "breaker.probes" | "concurrency.enabled" | "concurrency.max_in_flight" | "concurrency.max_queue" | "reconcile.timeout" | "reconcile.interval" | "reconcile.max_lookups" | "retention.caller_offline" | "retention.queue" | "retention.execution" | "retention.late_response" | "retention.uncertain_effect" | "retention.duplicate_risk" | "retention.compensation" | "retention.audit" | "retention.privacy_maximum" | "retention.identity_is_sensitive" | "layers.name" | "layers.attempts" | "layers.hedges" | "api" | "key_field" | "key_paths" | "key_max_length" | "poll.interval" | "poll.max" | "poll.max_calls" | "replies.status" | "replies.method" | "replies.path" | "replies.needs_path" | "replies.streamed" | "replies.header" | "replies.field" | "replies.equals" | "replies.contains" | "replies.without" | "replies.means" | "replies.retry" | "replies.retry_after";

/**
 * How much a finding matters.
 */
export type Severity = "warning" | "error";

/**
 * How one attempt ended, in terms that hold for any protocol.
 */
export type Signal = "success" | "body_lost" | "result_unavailable" | "not_sent" | "refused" | "rolled_back" | "frame_discarded" | "partial_write" | "timed_out" | "connection_lost" | "server_error" | "accepted" | "in_progress" | "redirected" | "rejected" | "invalid" | "denied" | "precondition_failed" | "already_gone" | "identity_conflict" | "replayed_rejection" | "replayed_error" | "unrecognised";

/**
 * What the concurrency limit has for a call.
 */
export type Slot = "free" | "queue" | "full";

/**
 * A length of time. Arithmetic saturates.
 */
export type Span = string | number;

/**
 * One thing that the evidence can establish about an operation.
 */
export type State = "waiting" | "caller_budget_expired" | "request_transmission_incomplete" | "request_receipt_unknown" | "intent_admitted" | "queued" | "running" | "cancellation_requested" | "cancellation_delivered" | "cancellation_observed" | "cancellation_deferred" | "new_effects_fenced" | "worker_stopped" | "effect_not_started" | "effect_in_flight" | "effect_committed" | "effect_absent" | "reconciling" | "compensation_proposed" | "succeeded" | "canceled_no_effect" | "canceled_after_effect" | "failed_terminally" | "identity_conflict" | "indeterminate" | "terminal_result_retained";

/**
 * What is known about an operation, in a form that can be sent to its caller.
 */
export type Status<Id> = {
/**
 * The operation's idempotency key, in whatever type the host keeps it.
 */
operation_id: Id,
/**
 * The version of the rules by which the intent was normalised.
 */
intent_version: number,
/**
 * The most telling of the states that hold.
 */
state: State,
/**
 * The latest attempt, or 0.
 */
attempt_generation: number,
/**
 * Whether the latest call has run out of time.
 */
deadline_state: DeadlineState,
/**
 * How far a cancellation has got.
 */
cancellation_state: CancellationState,
/**
 * The state of the most doubtful effect.
 */
effect_state: EffectState,
/**
 * How the operation ended, if it has.
 */
terminal_class: TerminalClass | null,
/**
 * The version of the retained result, if there is one.
 */
result_version: number | null,
/**
 * What is safe to do next.
 */
retry_advice: RetryAdvice,
/**
 * The latest time on any fact, in milliseconds on its observer's clock.
 */
evidence_observed_at: number,
/**
 * The rule that decided the advice.
 */
reason: Reason,
/**
 * How long to wait before asking again, when the advice is to poll.
 */
poll_after_ms: number | null,
/**
 * Each effect, in order.
 */
effects: Array<EffectStatus>, };

/**
 * Why a send was withheld.
 */
export type Suppression = "unsafe_to_repeat" | "at_most_once" | "key_expired" | "key_unused" | "clock_went_back" | "resumed_look_only" | "in_progress" | "not_replayable" | "permanent_failure" | "server_said_stop" | "attempts_exhausted" | "no_time_left" | "hint_too_long" | "retry_budget_spent" | "hedge_budget_spent" | "breaker_open" | "concurrency_limit" | "aborted" | "key_refused" | "unreadable_result";

/**
 * How an operation ended.
 */
export type TerminalClass = "succeeded" | "canceled_no_effect" | "canceled_after_effect" | "failed" | "rejected" | "conflicted" | "indeterminate";

/**
 * A reading of one monotonic clock, from an origin that the host chooses.
 */
export type Time = Span;

/**
 * A call's policy, events and decisions. It holds no payload, address or key.
 */
export type Trace = { format: 1,
/**
 * The version of the engine's rules that made the decisions. It is 1 if it is left out.
 */
rules_version?: number, policy: Policy, class?: string | null, options: CallOptions, seed: string, entries: Array<Entry>, };

/**
 * What a caller can be told if it stops now.
 */
export type Verdict = "succeeded" | "failed" | "indeterminate";

/**
 * How far an attempt got.
 */
export type WriteProgress = "not_started" | "prefix_written" | "frame_written" | "reply_observed";
