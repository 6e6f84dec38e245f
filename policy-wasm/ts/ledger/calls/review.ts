// What a person does for a durable call.

import { Stopwatch } from "../clock.js";
import type { Row } from "../database/database.js";
import { hasCode } from "../errors.js";
import { check, identify, shortName, toJson } from "../options.js";
import type { Act } from "../rules.js";
import type { Store } from "../store.js";
import type { CallId, CallInReview, DurableOutcome, Resolution } from "./api.js";
import { callIn, change, outcomeOf, readCall } from "./rows.js";

const DEFAULT_LIMIT = 100;

export async function inReview(
  store: Store,
  page: { limit?: number; offset?: number } = {},
): Promise<CallInReview[]> {
  check("page", page);
  const { limit = DEFAULT_LIMIT, offset = 0 } = page;
  const asked = new Stopwatch();
  const rows = await store.database.query(store.sql.calls.in_review, [limit, offset]);
  return rows.flatMap((columns: Row): CallInReview[] => {
    try {
      const row = callIn(store, columns, asked);
      const [tenant, key, operation] = row.id;
      const created_at_ms = Math.floor(row.createdAt / 1000);
      const payload: unknown = row.payload === null ? undefined : JSON.parse(row.payload);
      return [{ operation, key, tenant, created_at_ms, payload, outcome: outcomeOf(row, true) }];
    } catch (error) {
      if (!hasCode(error, "damaged")) throw error;
      store.report(
        `the durable call ${JSON.stringify(columns.slice(0, 3))} cannot be listed`,
        error,
      );
      return [];
    }
  });
}

export async function resolve(
  store: Store,
  call: CallId,
  given: Resolution,
  options: { by: string; result?: unknown },
): Promise<DurableOutcome> {
  check("resolve", options);
  const [resolution, by] = [shortName("resolution", given), shortName("by", options.by)];
  const json = options.result === undefined ? undefined : toJson("result", options.result);
  const result = json?.slice(0, store.bounds.max_result_bytes + 1);
  return review(store, call, { resolve: { resolution, result, by } });
}

export async function reopen(
  store: Store,
  call: CallId,
  options: { by: string },
): Promise<DurableOutcome> {
  check("reopen", options);
  return review(store, call, { reopen: { by: shortName("by", options.by) } });
}

async function review(store: Store, call: CallId, act: Act): Promise<DurableOutcome> {
  const row = await readCall(store, identify(Object(call)));
  return outcomeOf(await change(store, row, act, "earliest"), false);
}
