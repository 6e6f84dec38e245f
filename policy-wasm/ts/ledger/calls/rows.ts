// A durable call's row and its outcome, as they cross to and from wasm.

import { SafeToLog, setRaw } from "../../credentials.js";
import type { Row } from "../database/database.js";
import type { Id, StoredCall, StoredOutcome } from "../rules.js";
import type { DurableOutcome, LastReply } from "./api.js";

export interface CallRow {
  id: Id;
  stored: StoredCall;
  payload: string | null;
  /** The database's clock. */
  now: number;
}

type Json = string | null;
type Columns = [...Id, number, number, string, Json, Json, Json, number, number];

/** `row` has the columns of `calls.read`. */
export function callIn(row: Row): CallRow {
  const [tenant, key, operation, created_at, revision, machine, payload, ...rest] = row as Columns;
  const [result, last_reply, unfinished_turns, now] = rest;
  const has_payload = payload !== null;
  const stored = {
    created_at,
    revision,
    machine,
    has_payload,
    result,
    last_reply,
    unfinished_turns,
  };
  return { id: [tenant, key, operation], stored, payload, now };
}

/** How a log line names a call. */
export function nameOf([, key, operation]: Id): string {
  return `the durable call \`${operation}\` under the key ${JSON.stringify(key)}`;
}

export function lastReplyInWords({ status, signal, detail }: LastReply): string {
  return `${status ? `${status}, ` : ""}${signal}${detail ? `: ${detail}` : ""}`;
}

export function outcomeOf({ json, ...fields }: StoredOutcome, error?: unknown): DurableOutcome {
  const name = fields.kind === "succeeded" ? "result" : "returned";
  // What was stored has had its credentials taken out.
  const outcome = Object.assign(
    new SafeToLog(),
    fields,
    json !== null && { [name]: JSON.parse(json) },
  );
  if (error !== undefined) setRaw(outcome, "error", error);
  return outcome;
}
