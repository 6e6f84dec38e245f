// What a person does for a durable call.

import type { Row } from "../database/database.js";
import { exactJson } from "../json.js";
import { check, identify, shortName } from "../options.js";
import { failure } from "../rules.js";
import type { Store } from "../store.js";
import { within } from "../timers.js";
import type { CallId, DurableOutcome, Resolution } from "./api.js";
import { takeTurn } from "./driver.js";
import { listedIn } from "./listing.js";
import { callIn, lastReplyInWords, nameOf } from "./rows.js";

const BATCH = 20;

/** Tells the program of one batch of the calls that have gone to review. Says whether there may be more. */
export async function tellOfReviews(store: Store): Promise<boolean> {
  const { database, sql, bounds } = store;
  const [[now, due]] = (await database.query(sql.calls.next_untold)) as [[number, number | null]];
  if (due === null || due > now) return false;
  const until = now + Math.round(bounds.lease_ms * 1000);
  const rows = await database.query(sql.calls.reserve_untold, [now, BATCH, until]);
  await Promise.all(rows.map((row: Row) => tell(store, row)));
  return rows.length === BATCH;
}

async function tell(store: Store, row: Row): Promise<void> {
  const { id, stored } = callIn(row);
  const call = listedIn(store, row);
  try {
    const late = (): Error => new Error("it outlasted a lease");
    if (call && store.onReview) await within(store.bounds.lease_ms, store.onReview(call), late);
    else if (call) store.report(`${nameOf(id)} needs a person`, reasonOf(call.outcome));
  } catch (error) {
    return store.report(`onReview failed for ${nameOf(id)}`, error);
  }
  await store.database.query(store.sql.calls.told, [...id, stored.revision]);
}

function reasonOf({ review_cause, message, last_reply }: DurableOutcome): string {
  const reply = last_reply ? ` Its last reply was ${lastReplyInWords(last_reply)}` : "";
  return `${review_cause}. ${message}${reply}`;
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
