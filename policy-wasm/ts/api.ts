// The client's public types. Data is snake_case, as in every language; options are camelCase.

import type {
  Abandoned,
  AttemptKind,
  Finding,
  Metrics,
  Reason,
  ResumeToken,
  RetryAdvice,
  Signal,
  Suppression,
  TerminalClass,
  Trace,
  Verdict,
} from "./generated.js";

/** Calls to one dependency, which share a retry budget, a breaker and a concurrency limit. */
export interface Client<Found = unknown> {
  /** Takes what `fetch` takes. It rejects only for a programming error, and before any send. */
  fetch(input: string | URL | Request, init?: FetchInit<Found>): Promise<Outcome<Found>>;
  /**
   * Runs any async work. An error that `classify` does not recognise leaves the outcome unknown.
   */
  run<Result>(
    work: (attempt: Attempt) => Result | PromiseLike<Result>,
    options?: RunOptions<Result>,
  ): Promise<Outcome<Result | Found>>;
  /**
   * A stand-in for the platform's `fetch`, which throws `IndeterminateError` if the outcome is
   * unknown.
   */
  asFetch(
    options?: AdapterOptions,
  ): (input: string | URL | Request, init?: RequestInit) => Promise<Response>;
  /** The client for one of the policy's classes. It has a budget, breaker and limit of its own. */
  forClass(name: string): Client<Found>;
  metrics(): ClientMetrics;
  /**
   * A token for a call that has not begun. Save it, and then make the call with `{ key, fresh: true }`.
   * After a crash or a reload, pass it as `resume`.
   */
  resumeToken(key: string): ResumeToken;
}

export interface AdapterOptions {
  /** Set it if the SDK makes a new key for each request. */
  fresh?: boolean | undefined;
  /** Is given each outcome before the SDK is, for an SDK that would drop the error. */
  onOutcome?: ((outcome: Outcome) => void) | undefined;
}

/** For `indoubt/otel`, which makes these. */
export interface Telemetry {
  /** It is called as each call begins. */
  (
    client: unknown,
  ): {
    see(event: CallEvent): void;
    /** Calls `start`, which begins the attempt. */
    within(send: Extract<Decision, { type: "send" }>, start: () => void): void;
  };
  /** The active span's, for a durable call to store. */
  traceparent?(): string | undefined;
  /** Calls `start` as part of that trace. */
  follow?(traceparent: string, start: () => void): void;
}

export interface ClientMetrics extends Metrics {
  in_flight: number;
  queued: number;
  retries_in_hand: number;
}

export interface Hooks<Found> {
  /** Asks the destination what it holds, before repeating or giving up. */
  reconcile?: ((lookup: Lookup) => Answer<Found> | PromiseLike<Answer<Found>>) | undefined;
  /** Asks the server to stop, when the call stops waiting. Returning proves nothing. */
  cancel?: ((request: CancelRequest) => unknown) | undefined;
}

export interface ClientOptions<Found = unknown> extends Hooks<Found> {
  /** Names the dependency in events, spans and metrics. */
  name?: string | undefined;
  onEvent?: ((event: CallEvent) => void) | undefined;
  /** Spans and metrics, from `indoubt/otel`. */
  telemetry?: Telemetry | undefined;
  /** The default for `run`. */
  classify?: Classifier | undefined;
  /** The default for `run`, `fetch` and `asFetch`. */
  classifyResult?: ResultClassifier | undefined;
  /** Replaces the platform's `fetch`. It must send each request once, unless `layers` says so. */
  fetch?: ((input: string | Request, init: RequestInit) => Promise<Response>) | undefined;
  /** The largest response body that is read within the deadline. The default is 16 MiB. */
  maxBodyBytes?: number | undefined;
  /** The default for `fetch` and `asFetch`. If it is not set, `asFetch` streams only events. */
  stream?: boolean | undefined;
  /** How long a streamed body may give nothing to a reader that is waiting. The default is for ever. */
  idleTimeoutMs?: number | undefined;
}

export interface CallOptions<Found> extends Hooks<Found> {
  /** The operation's idempotency key. One is made if it is left out. */
  key?: string | undefined;
  /** Vouches that `key` has never been sent, so that a call that never connects can be `failed`. */
  fresh?: boolean | undefined;
  /** Continues an indeterminate operation, from `outcome.resume` or its JSON text. */
  resume?: ResumeToken | string | undefined;
  /** What is left of an enclosing deadline. It can only shorten the policy's. */
  budgetMs?: number | undefined;
  signal?: AbortSignal | null | undefined;
}

export interface RunOptions<Found> extends CallOptions<Found> {
  classify?: Classifier | undefined;
  classifyResult?: ResultClassifier<Found> | undefined;
}

export interface FetchInit<Found = unknown>
  extends Omit<RequestInit, "signal">,
    Omit<CallOptions<Found>, "key"> {
  /** `false` sends no key header, for a cross-origin server that does not allow it. */
  key?: string | false | undefined;
  /** It is given a copy of the response, with its whole body. */
  classifyResult?: ResultClassifier<Response> | undefined;
  /** Returns a success at its headers, unless a rule or `classifyResult` must read its body. */
  stream?: boolean | undefined;
  idleTimeoutMs?: number | undefined;
  maxBodyBytes?: number | undefined;
  duplex?: "half" | undefined;
}

/** One try at the work. `signal` and `key` are made when first read. */
export interface Attempt {
  /** Counted from 1. It is the generation to send to a destination that fences. */
  readonly attempt: number;
  readonly kind: AttemptKind;
  /** The same for every attempt. */
  readonly key: string;
  /** Aborts when the call stops waiting for this attempt. */
  readonly signal: AbortSignal;
  readonly timeout_ms: number;
  /** What is left of the deadline, less the reserve. This is the budget to pass on. */
  readonly budget_ms: number;
}

/** A signal, or an HTTP reply for the policy's rules to judge. `body` is text or parsed JSON. */
export type Classified =
  | Signal
  | { signal: Signal; retry_after_ms?: number | undefined }
  | { status: number; headers?: HeaderSource | undefined; body?: unknown }
  | undefined;

/** Says how an attempt that threw ended. `undefined` leaves the outcome unknown. */
export type Classifier = (error: unknown) => Classified;

/** Says how an attempt that returned ended. `undefined` leaves it to the reply rules. */
export type ResultClassifier<Result = unknown> = {
  // As a method, so that options for one kind of result still pass for options for any.
  classify(result: Result): Classified | PromiseLike<Classified>;
}["classify"];

export type HeaderSource = Headers | Readonly<Record<string, unknown>>;

/** Node's types have no global `BodyInit`. */
type RequestBody = Exclude<RequestInit["body"], undefined>;

export interface HookContext {
  key: string;
  /** Aborts when the hook is out of time. */
  signal: AbortSignal;
  timeout_ms: number;
  /** What was asked for, if the call is a `fetch`. `body` is `undefined` if it is a stream. */
  request?: Pick<Request, "method" | "url" | "headers" | "credentials"> & {
    body: RequestBody | Promise<RequestBody> | undefined;
    maxBodyBytes?: number;
  };
}

export interface Lookup extends HookContext {
  /** The latest attempt. A destination that can fence bars it, and those before it, first. */
  attempt: number;
}

export interface CancelRequest extends HookContext {
  /** The caller aborted, rather than the call running out of budget. */
  explicit: boolean;
}

/** `absent` means that the destination's primary copy never committed it. A 404 from a status route is `unknown`. */
export type Answer<Found = unknown> =
  { effect: "committed"; result?: Found } | { effect: Exclude<Finding, "committed"> };

export type Outcome<Result = unknown> = Succeeded<Result> | Failed | Indeterminate;

export interface Explained {
  retry_advice: RetryAdvice;
  /** The rule that gave the advice. */
  reason: Reason;
  /** How the operation ended, if it has. A call can end before its operation does. */
  terminal_class: TerminalClass | null;
  /** Why nothing more was sent, unless evidence settled the call first. */
  stopped_by: Suppression | null;
  /** `reason` and `stopped_by` in plain words. */
  message: string;
  attempts: number;
  /** How many attempts may still reach the destination. */
  may_still_land: number;
  /** The rest of the server's hint, or the pace to poll at. */
  retry_after_ms: number | null;
}

export interface OutcomeBase extends Explained {
  readonly key: string;
  /** What `indoubt explain` and the playground read. It holds no payload, address or key. */
  readonly trace: Trace;
  /**
   * The last response, if one came. On success it is absent if only the commit is known. Otherwise
   * its body cannot be read if that never arrived whole, or if `run` has made another attempt since.
   */
  response?: Response;
  /** What the last attempt threw, its timeout, or the reason for the abort. */
  error?: unknown;
  /** What `run`'s work last returned, if that was judged not to be a success. */
  returned?: unknown;
}

/** The effect committed. */
export interface Succeeded<Result = unknown> extends OutcomeBase {
  kind: "succeeded";
  /** What the work returned or `reconcile` found. Absent if only the commit is known. */
  result?: Result;
}

/** No attempt had any effect, and none still can. */
export interface Failed extends OutcomeBase {
  kind: "failed";
}

/** It may have happened. */
export interface Indeterminate extends OutcomeBase {
  kind: "indeterminate";
  /** Save this as JSON, and pass it as `resume` with the same request later. */
  resume: ResumeToken;
}

/** Something that the engine decided. */
export type Decision =
  | { type: "send"; attempt: number; kind: AttemptKind; timeout_ms: number; budget_ms: number }
  | { type: "abandon"; attempt: number; why: Abandoned }
  | { type: "queue" }
  | { type: "sleep"; delay_ms: number }
  | { type: "reconcile"; lookup: number; attempt: number; timeout_ms: number }
  | { type: "abandon_lookup"; lookup: number }
  | { type: "request_cancel"; timeout_ms: number; explicit: boolean }
  | { type: "suppress"; kind: AttemptKind; reason: Suppression }
  | ({ type: "finish"; verdict: Verdict; result_from: number | null } & Explained);

/** Something that the client saw. An attempt is `late` if it ends after the call. */
export type Sighting =
  | { type: "ended"; attempt: number; signal: Signal; late: boolean }
  | { type: "answered"; lookup: number; effect: Finding }
  | {
      type: "hook_error";
      hook: "reconcile" | "cancel" | "classify" | "classifyResult";
      error: unknown;
    };

/** Later versions may add types. */
export type CallEvent = (Decision | Sighting) & {
  key: string;
  elapsed_ms: number;
  /** The client's `name`, if it has one. */
  client?: string | undefined;
  /** The policy's class, if the client came from `forClass`. */
  class?: string | undefined;
};
