// The public types of durable calls.

import type { Answer, Attempt, Classifier, Lookup, ResultClassifier } from "../../api.js";
import type { Reason, RetryAdvice, Span, TerminalClass } from "../../generated.js";
import type { InTransaction, Within } from "../handles.js";

/** A defined operation. Its payloads and results are stored as JSON. */
export interface Durable<Payload, Result, Tx = unknown> {
  /**
   * Records the call, sends it, records the ending, and runs the hook. With a key that is on
   * record, it joins that call or replays its ending. If it rejects, it sent nothing.
   */
  call(payload: Payload, options: DurableCallOptions): Promise<DurableOutcome<Result>>;
  /** Records the call for a worker, in your transaction. Says whether it is new. */
  enqueue<Given = Tx>(
    payload: Payload,
    options: NewCallOptions & EnqueueOptions & { tx: Given & {} },
  ): Within<Given, boolean>;
  enqueue(payload: Payload, options: NewCallOptions & EnqueueOptions): Promise<boolean>;
  /** Enqueues a batch, by default with low priority. Gives how many of its calls are new. */
  enqueueMany<Given = Tx>(
    calls: Iterable<NewCallOptions & { payload: Payload }>,
    options: EnqueueOptions & { tx: Given & {} },
  ): Within<Given, number>;
  enqueueMany(
    calls: Iterable<NewCallOptions & { payload: Payload }>,
    options?: EnqueueOptions,
  ): Promise<number>;
  /** Reads the record. It sends nothing. */
  outcome(call: OutcomeOptions): Promise<DurableOutcome<Result>>;
  /** Stops the call from being sent again. It fails only if nothing that it sent can take effect. */
  cancel(call: CallKey): Promise<DurableOutcome<Result>>;
}

export interface CallKey {
  /** Your name for this call, such as an order's id. */
  key: string;
  /** Each tenant's keys are its own. The default is `"default"`. */
  tenant?: string | undefined;
}

export interface OutcomeOptions extends CallKey {
  /** How long to wait for the call to end or to need a person. By default it does not wait. */
  wait?: Span | undefined;
}

/** Without a `tenant`, a `key` is the default tenant's, and the other two are any tenant's. */
export type ReportedCall = { operation: string; tenant?: string | undefined } & (
  | { key: string }
  | { wireKey: string }
  | { reference: string | number }
);

export type ReportedAs = "committed" | "rejected" | "in_progress";

export interface ReportOptions {
  /** What the hook and later callers are given, if the report ends the call. */
  result?: unknown;
}

export interface DurableLookup extends Lookup {
  /** The destination's own ID for the call, once a reply has given one. */
  readonly reference?: string | undefined;
}

export interface CallId extends CallKey {
  operation: string;
}

export interface NewCallOptions extends CallKey {
  /** The W3C `traceparent` of this request. With `indoubt/otel`, the default is the active span's. */
  traceparent?: string | undefined;
  /** The idempotency key to send, if one has already been sent some other way. */
  wireKey?: string | undefined;
}

export interface EnqueueOptions {
  /** A worker takes up a `low` call only when its operation has no `normal` one due. */
  priority?: "normal" | "low" | undefined;
}

export interface DurableCallOptions extends NewCallOptions {
  /** Stops this wait. The call stays on record, and a worker carries it on. */
  signal?: AbortSignal | undefined;
}

interface Definition<Payload, Result, Tx> {
  /** Asks the destination what it holds, when a request may or may not have taken effect. */
  reconcile?:
    | ((payload: Payload, lookup: DurableLookup) => Answer<Result> | PromiseLike<Answer<Result>>)
    | undefined;
  /** Runs after each ending. Its writes through `tx` commit once; anything else can repeat. */
  onSettled?:
    | ((outcome: DurableOutcome<Result>, call: Settled<Payload, Tx>) => InTransaction<Tx, unknown>)
    | undefined;
  /** Where a reply has the destination's own ID for the call: a JSON pointer, or a function. */
  reference?:
    | string
    | ((result: Result, response: Response | undefined) => string | number | null | undefined)
    | undefined;
  limits?: Limits | undefined;
}

export interface RequestDefinition<Payload, Tx> extends Definition<Payload, StoredResponse, Tx> {
  /** Builds the request for each generation. Add credentials here, so that they are never stored. */
  request(payload: Payload, sending: Sending): Request | PromiseLike<Request>;
  classifyResult?: ResultClassifier<Response> | undefined;
}

export interface RunDefinition<Payload, Result, Tx>
  extends Definition<Payload, NoInfer<Stored<Result>>, Tx> {
  /** Makes one attempt, as for the client's `run`. */
  run(payload: Payload, attempt: Attempt & Sending): Result | PromiseLike<Result>;
  classify?: Classifier | undefined;
  classifyResult?: ResultClassifier<NoInfer<Result>> | undefined;
}

export interface Sending {
  /** The idempotency key to send. It is made from the call's tenant, operation and key. */
  readonly key: string;
  /** It never repeats for a call, so it is the number to send to a destination that fences. */
  readonly generation: number;
  readonly call: Required<CallId>;
  /** That of the request which made the call. */
  readonly traceparent: string | undefined;
}

export interface Settled<Payload, Tx> {
  payload: Payload;
  key: string;
  tenant: string;
  /** It starts at 1, and rises if a late report overturns the ending. */
  version: number;
  tx: Tx;
}

export interface Limits {
  /** How long workers keep trying. The default is 24 hours. */
  give_up_after?: Span | undefined;
  /** The cap on the wait between generations. The default is 5 minutes. */
  longest_wait?: Span | undefined;
  /** How many times the hook may fail before the call goes to review. The default is 10. */
  hook_tries?: number | undefined;
  /** How long the key is remembered after the ending. The default is for good. */
  keep_for?: Span | undefined;
  /** How long an accepted call waits for its answer before it goes to review. The default is 7 days. */
  answer_within?: Span | undefined;
  /** How often it may be sent by all processes together, as in `"20/s"`, `"100/m"` or `"5/10s"`. */
  rate?: string | undefined;
  /** How many of one worker's slots it may have. */
  concurrency?: number | undefined;
}

/** A response as it is stored. Headers are left out, since any could be a credential. */
export interface StoredResponse {
  status: number;
  body: string;
}

export type Stored<Result> = Result extends Response ? StoredResponse : Result;

export type Resolution = "committed" | "absent" | "retry" | "acknowledged";

export type ReviewCause =
  | "cannot_repeat"
  | "key_expired"
  | "absence_unproven"
  | "policy_changed"
  | "gave_up"
  | "contradicted"
  | "hook_failed"
  | "no_answer"
  | "kills_workers"
  | "ambiguous_report"
  | (string & {});

/** How a call's latest send ended. */
export interface LastReply {
  at_ms: number;
  /** A signal such as `denied`, or why nothing was sent. */
  signal: string;
  status: number | null;
  /** The start of an error's message or of its reply's body, without what looks like a credential. */
  detail: string | null;
}

/** What the record proves, and what is safe next. */
export interface Standing {
  retry_advice: RetryAdvice;
  reason: Reason;
  terminal_class: TerminalClass | null;
  message: string;
  retry_after_ms: number | null;
  /** It stays `pending` after its ending until the hook has run. */
  stage: "pending" | "waiting" | "review" | "ended";
  review_cause: ReviewCause | null;
  /** While it is `waiting`, when it will go to review, in milliseconds since 1970. */
  waits_until_ms: number | null;
  generation: number;
  version: number;
  /** It is deleted with the result. */
  last_reply: LastReply | null;
  /** The idempotency key that the destination is sent. */
  wire_key: string;
  /** The destination's own ID for the call, once a reply has given one. */
  reference: string | null;
}

export type DurableOutcome<Result = unknown> = Standing & {
  /** Whether this was only read from the record. */
  is_replay: boolean;
  /** How the last attempt went wrong, if this very call made it. It is not stored. */
  error?: unknown;
} & (
    | { kind: "succeeded"; result?: Result }
    | { kind: "failed"; returned?: Result }
    | { kind: "indeterminate" }
  );

export interface ListedCall {
  operation: string;
  key: string;
  tenant: string;
  created_at_ms: number;
  payload: unknown;
  outcome: DurableOutcome;
}

export interface CallOverview extends ListedCall {
  /** What has happened, in order. `by` is a person, and `repeats` how often it then happened again. */
  steps: { at_ms: number; step: string; reason: string; by?: string; repeats?: number }[];
}

/** How many calls of one operation are at one stage. */
export interface Backlog {
  operation: string;
  stage: "pending" | "waiting" | "review";
  count: number;
  /** The age of the oldest, or 0 if there is none. */
  oldest_ms: number;
}

export interface Page {
  /** The default is 100. */
  limit?: number | undefined;
  offset?: number | undefined;
}

export interface CallFilter extends Page {
  operation?: string | undefined;
  tenant?: string | undefined;
  stage?: Backlog["stage"] | undefined;
}
