// The ledger's public types. Data and settings are snake_case, as in every language; the options of
// a function are camelCase.

import type { Client } from "../api.js";
import type { Span } from "../generated.js";
import type {
  Backlog,
  CallFilter,
  CallId,
  CallOverview,
  Durable,
  DurableOutcome,
  ListedCall,
  Page,
  ReportedAs,
  ReportedCall,
  ReportOptions,
  RequestDefinition,
  Resolution,
  RunDefinition,
  Stored,
  StoredResponse,
} from "./calls/api.js";
import type { Within } from "./handles.js";
import type { Endpoints, ExpressEndpoints, FastifyEndpoints } from "./http/api.js";

/** Every instance of a service should have the same settings. */
export interface Settings {
  /** How long one generation of a call, a hook or a lookup may run. The default is 30 s. */
  lease?: Span | undefined;
  /** The first wait between generations, and the pace for callers to poll at. The default is 1 s. */
  poll_after?: Span | undefined;
  /** How long lookups that find nothing go on before a person is needed. The default is 15 minutes. */
  reconcile_window?: Span | undefined;
  /** Whether an endpoint runs a request that has no key, which no retry could then recognise. */
  allow_keyless?: boolean | undefined;
  /** What decides how long results and keys are kept. By default both last 24 hours. */
  horizons?: Horizons | undefined;
  /** How long to wait for a duplicate's transaction, or a busy database. The default is 2 s. */
  wait?: Span | undefined;
  /** How many calls `settle` runs at once. The default is 16. */
  concurrency?: number | undefined;
  /** The default for each of these three is 1 MiB. */
  max_payload_bytes?: number | undefined;
  max_request_bytes?: number | undefined;
  max_result_bytes?: number | undefined;
  /**
   * The Postgres schema of the ledger's tables. By default that is wherever they already are, and for
   * a new ledger the current schema, or `indoubt` in place of `public`.
   */
  schema?: string | undefined;
  /** Set it to `false` behind a Postgres pooler that does not track prepared statements. */
  prepare?: boolean | undefined;
  /** Replaces the database's clock, in a test. `testClock` from `indoubt/testing` gives one. */
  clock?: Clock | undefined;
  /**
   * Told, at least once, each time that a call goes to review. A worker calls it, and again after a
   * lease if it fails. The default gives `onError` the operation, the key and the reason.
   */
  onReview?: ((call: ListedCall) => unknown) | undefined;
  /** Told of each error that no caller can be given. The default writes it to the console. */
  onError?: ((error: Error) => void) | undefined;
}

export interface Clock {
  /** In milliseconds since 1970. */
  now(): number;
}

/** Each period runs from the operation's end. */
export interface Horizons {
  caller_offline?: Span;
  queue?: Span;
  execution?: Span;
  late_response?: Span;
  uncertain_effect?: Span;
  duplicate_risk?: Span;
  compensation?: Span;
  audit?: Span;
  privacy_maximum?: Span;
  identity_is_sensitive?: boolean;
}

export interface Ledger<Tx = unknown> extends Endpoints<Tx> {
  /**
   * Defines a durable operation. Each process that may have to finish its calls must do so. A
   * second definition under one name, as after a hot reload, replaces the first.
   */
  define<Payload>(
    name: string,
    client: Client,
    definition: RequestDefinition<Payload, Tx>,
  ): Durable<Payload, StoredResponse, Tx>;
  define<Payload, Result>(
    name: string,
    client: Client,
    definition: RunDefinition<Payload, Result, Tx>,
  ): Durable<Payload, Stored<Result>, Tx>;

  /**
   * The worker. It sends what was enqueued, carries on what a crash or an outage left, runs owed
   * hooks, and deletes old records. Once `signal` aborts it starts nothing, not even a retry, and
   * resolves when what was on the wire has been recorded.
   */
  settle(options?: { signal?: AbortSignal | undefined }): Promise<void>;
  /**
   * Does all that is due now, for a scheduled job or a test. Gives how many times it started work on
   * a call, so a retry or a hook can count that call again.
   */
  settleDue(): Promise<number>;
  /** The same, but it starts nothing that could outlast `within`, and says whether more is due. */
  settleDue(options: { within: Span }): Promise<{ started: number; remains: boolean }>;

  /**
   * Records what the destination said about a call, as in a webhook. It counts whenever it comes,
   * however often, and whoever holds the call. It gives `undefined` if it names no call.
   */
  report<Given = Tx>(
    call: ReportedCall,
    finding: ReportedAs,
    options: ReportOptions & { tx: Given & {} },
  ): Within<Given, DurableOutcome | undefined>;
  report(
    call: ReportedCall,
    finding: ReportedAs,
    options?: ReportOptions,
  ): Promise<DurableOutcome | undefined>;

  /** Counts the unfinished calls of each operation that has any or is defined here, at each stage. */
  backlog(): Promise<Backlog[]>;
  /** The durable calls that have not ended, oldest first. */
  list(filter?: CallFilter): Promise<ListedCall[]>;
  /** Those of them that need a person. */
  inReview(page?: Page): Promise<ListedCall[]>;
  /** One call's story. */
  overview(call: CallId): Promise<CallOverview>;
  /** Records what the person `by` established. A worker then runs the hook, or sends the call. */
  resolve(
    call: CallId,
    resolution: Resolution,
    options: { by: string; result?: unknown },
  ): Promise<DurableOutcome>;
  /** Has workers take a call up again: after an outage, or once its hook has been mended. */
  reopen(call: CallId, options: { by: string }): Promise<DurableOutcome>;

  readonly express: ExpressEndpoints<Tx>;
  readonly fastify: FastifyEndpoints<Tx>;
}
