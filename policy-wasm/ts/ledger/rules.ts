// The ledger's wasm module, and the shapes that it takes and gives. `src/ledger` has their sources.

import compile from "#ledger-module";
import type { ResumeToken, Verdict } from "../generated.js";
import * as exported from "../wasm/ledger.js";
import type { Standing } from "./calls/api.js";
import type { LedgerError } from "./errors.js";

let isLoaded = false;

/** Compiles on first use. */
export function wasm(): typeof exported {
  if (!isLoaded) exported.initSync({ module: compile() });
  isLoaded = true;
  return exported;
}

type Failure =
  | "busy"
  | "duplicate_running"
  | "not_found"
  | "no_transaction"
  | "ambiguous"
  | "request_incomplete"
  | "unverified"
  | "cannot_migrate"
  | { request_too_large: number }
  | { payload_too_large: number }
  | { result_too_large: number }
  | { newer_schema: [found: number, known: number] };

/** The error that the Rust ledger gives for the same fault. */
export function failure(described: Failure): LedgerError {
  return wasm().failure(described);
}

export type Id = readonly [tenant: string, key: string, operation: string];

export interface Bounds {
  lease_ms: number;
  poll_after_ms: number;
  wait_ms: number;
  connection_ms: number;
  statement_ms: number;
  silence_ms: number;
  lock_poll_ms: number;
  concurrency: number;
  key_header: string;
  max_payload_bytes: number;
  max_request_bytes: number;
  max_result_bytes: number;
  max_compared_bytes: number;
  max_discarded_bytes: number;
  max_unmatched_reports: number;
}

type Sql<Name extends string> = Record<Name, string>;
type OnEitherTable = "read" | "insert" | "replace" | "delete_expired" | "delete_details";

export interface Statements
  extends Sql<"begin" | "begin_own" | "check_transaction" | "begin_migration" | "now"> {
  served: Sql<
    OnEitherTable | "next_due" | "lock_and_read" | "lock" | "insert_or_fail" | "operations_of_key"
  >;
  calls: Sql<
    | OnEitherTable
    | "database_id"
    | "insert_alone"
    | "replace_alone"
    | "replace_without_reading"
    | "join"
    | "insert_joined"
    | "prove_joined"
    | "peek"
    | "reserve"
    | "next_untold"
    | "reserve_untold"
    | "told"
    | "unfinished"
    | "backlog"
    | "overdue"
    | "set_aside"
    | "next_expiry"
  >;
  pauses: Sql<"book" | "extend" | "replace" | "end">;
  reports: Sql<
    | "calls_by_reference"
    | "calls_by_wire_key"
    | "index"
    | "keep"
    | "matched"
    | "matched_under"
    | "delete"
    | "any_to_drop"
    | "drop"
  >;
}

export interface ConnectionStatements
  extends Sql<
    | "locate"
    | "enter_namespace"
    | "create_namespace"
    | "name_transaction"
    | "has_committed"
    | "replace_many"
    | "make_idle"
    | "read_sync"
    | "raise_sync"
  > {
  restore_sync: string[];
}

export interface Schema
  extends Sql<"versions" | "create_versions" | "read_version" | "add_version"> {
  migrations: string[];
}

export interface StoredCall {
  created_at: number;
  revision: number;
  machine: string;
  has_payload: boolean;
  result: string | null;
  last_reply: string | null;
  unfinished_turns: number;
}

export interface Proposal {
  payload: string;
  wire_key: string | undefined;
  has_low_priority: boolean;
  traceparent: string | undefined;
}

export type Task =
  | "read"
  | "watch"
  | "cancel"
  | "abandon"
  | { call: Proposal }
  | { enqueue: Proposal }
  | { work: StoredCall }
  | { resolve: { resolution: string; result: string | undefined; by: string } }
  | { reopen: { by: string } }
  | {
      report: { finding: string; result: string | undefined; generation: number; matches: number };
    };

/** In microseconds. With no patience, the caller has gone or the worker is stopping. */
export type Moment = [earliest: number, latest: number, patience: number | undefined];

export interface Write {
  kind: "insert" | "replace" | "hook";
  columns: unknown[];
  keeps_payload: boolean;
  wakes_a_worker: boolean;
  has_upcoming_send: boolean;
}

export type Action =
  | Write
  | ({ kind: "send" } & Send)
  | { kind: "index"; reference: string; generation: number }
  | ({ kind: "look" } & LookupTerms)
  | { kind: "book"; values: number[] }
  | { kind: "set_pause"; from: number | null; until: number | null }
  | { kind: "sleep"; ms: number }
  | { kind: "done"; is_cut_short: boolean; was_put_back: boolean; complaint: string | null }
  | { kind: "read" | "fail" };

export type StoredOutcome = Standing & { kind: Verdict; is_replay: boolean; json: string | null };

export interface LookupTerms {
  key: string;
  attempt: number;
  reference: string | null;
}

export interface Send {
  key: string;
  terms: SendTerms;
  traceparent: string | null;
}

export interface SendTerms {
  generation: number;
  lease_ends_at: number;
  is_fresh: boolean;
  has_record: boolean;
  has_one_attempt: boolean;
  may_look: boolean;
  needs_key: boolean;
  doubt: [token: ResumeToken, unixMs: number] | null;
  may_repeat: [opaque: boolean, idempotent: boolean, readOnly: boolean];
}

export type Ending = "unsent" | "unknown" | "succeeded" | { trace: string };

export type Told =
  | "landed"
  | "rival_won"
  | "unanswered"
  | "hook_failed"
  | "woke"
  | { read: StoredCall | null }
  | { landed_in_pause: number }
  | { booked: number | undefined }
  | {
      sent: { ending: Ending } & Partial<
        Record<"result" | "reference" | "detail", string | undefined>
      >;
    }
  | { found: [finding: string, result: string | undefined] };

export interface Head {
  status: number;
  headers: [name: string, value: string][];
}

/** With no head, it is the handler's own response. `marks` are headers to set on either. */
export interface Answer {
  head: Head | null;
  body: Uint8Array | null;
  marks: Head["headers"];
}
