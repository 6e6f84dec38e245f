// What a person does for a durable call.

import type { Row } from "../database/database.js";
import { hasCode } from "../errors.js";
import { exactJson } from "../json.js";
import { check, identify, shortName } from "../options.js";
import { failure, wasm } from "../rules.js";
import type { Store } from "../store.js";
import type { CallId, CallInReview, DurableOutcome, Resolution } from "./api.js";
import { takeTurn } from "./driver.js";
import { callIn, outcomeOf } from "./rows.js";

const DEFAULT_LIMIT = 100;

export async function inReview(
  store: Store,
  page: { limit?: number; offset?: number } = {},
): Promise<CallInReview[]> {
  check("page", page);
  const { limit = DEFAULT_LIMIT, offset = 0 } = page;
  const rows = await store.database.query(store.sql.calls.in_review, [limit, offset]);
  return rows.flatMap((columns: Row): CallInReview[] => {
    try {
      const { id, stored, payload: json } = callIn(columns);
      const [[tenant, key, operation], outcome] = [id, outcomeOf(wasm().outcome_of(stored))];
      const created_at_ms = Math.floor(stored.created_at / 1000);
      const payload: unknown = json === null ? undefined : JSON.parse(json);
      return [{ operation, key, tenant, created_at_ms, payload, outcome }];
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
  const limit = store.bounds.max_result_bytes;
  const hasResult = options.result !== undefined;
  const result = hasResult ? exactJson("result", options.result, limit) : undefined;
  if (hasResult && result === undefined) throw failure({ result_too_large: limit });
  return takeTurn(store, identify(Object(call)), { resolve: { resolution, result, by } });
}

export async function reopen(
  store: Store,
  call: CallId,
  options: { by: string },
): Promise<DurableOutcome> {
  check("reopen", options);
  return takeTurn(store, identify(Object(call)), { reopen: { by: shortName("by", options.by) } });
}
