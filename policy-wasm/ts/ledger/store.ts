// What every part of one ledger shares.

import type { Lane } from "../lane.js";
import type { Rulebook } from "../wasm/ledger.js";
import type { ListedCall, RequestDefinition, RunDefinition } from "./calls/api.js";
import type { DatabaseClock } from "./clock.js";
import type { Database } from "./database/database.js";
import type { Bounds, Statements } from "./rules.js";

export type AnyDefinition =
  RequestDefinition<unknown, unknown> | RunDefinition<unknown, unknown, unknown>;

export interface Defined {
  name: string;
  lane: Lane;
  code: AnyDefinition;
  deadlineMs: number;
  /** Whether its `request` has returned a `Request` every time. Unset until it has returned. */
  onlyBuilds?: boolean;
}

export interface Store {
  readonly database: Database;
  readonly sql: Statements;
  readonly rules: Rulebook;
  readonly bounds: Bounds;
  readonly clock: DatabaseClock;
  readonly defined: Map<string, Defined>;
  /** The requests that have committed on SQLite, and whose responses are still being stored. */
  readonly finishing: Set<string>;
  /** The calls that a handler or a hook has enqueued, and has yet to commit. */
  readonly uncommitted: Set<string>;
  /** Each wakes a worker of this process. */
  readonly workers: Set<() => void>;
  readonly onReview: ((call: ListedCall) => unknown) | undefined;
  /** A driver that has indexed a reference passes on, through this, the reports that came early. */
  deliverReports(matched: string, values: unknown[]): Promise<number>;
  /** For an error that no caller can be given. It never throws. */
  report(what: string, cause: unknown): void;
}
