// What any worker does for every operation: retention, early reports, and ending the calls that nobody defines.

import { takeTurn } from "./calls/driver.js";
import { hasCode } from "./errors.js";
import type { Id } from "./rules.js";
import type { Store } from "./store.js";

const BATCH = 500;

/** Does one batch of each, and says whether there is more. */
export async function sweep(store: Store): Promise<boolean> {
  const { served, calls } = store.sql;
  const [, ofServed] = await expire(store, served.next_due, served);
  const [now, ofCalls] = await expire(store, calls.next_expiry, calls);
  const delivered = await sweepReports(store, now);
  return Math.max(ofServed, ofCalls, delivered, await abandonOverdue(store, now)) >= BATCH;
}

/** Passes on reports that lost a race with their reference, and then drops the old and the surplus. */
async function sweepReports(store: Store, now: number): Promise<number> {
  const { database, sql, bounds } = store;
  const delivered = await store.deliverReports(sql.reports.matched, [BATCH]);
  const limits = [now, bounds.max_unmatched_reports];
  if (delivered < BATCH && (await database.query(sql.reports.any_to_drop, limits)).length > 0) {
    await database.query(sql.reports.drop, limits);
  }
  return delivered;
}

async function expire(
  { database }: Store,
  nextDue: string,
  table: { delete_expired: string; delete_details: string },
): Promise<[now: number, count: number]> {
  const [now, due] = (await database.query(nextDue))[0] as [number, number | null];
  // An idle ledger takes no write lock.
  if (due === null || due > now) return [now, 0];
  const identities = await database.query(table.delete_expired, [now, BATCH]);
  const results = await database.query(table.delete_details, [now, BATCH]);
  return [now, Math.max(identities.length, results.length)];
}

async function abandonOverdue(store: Store, now: number): Promise<number> {
  const { database, sql, defined } = store;
  let count = 0;
  for (const id of (await database.query(sql.calls.overdue, [now, BATCH])) as unknown as Id[]) {
    try {
      // If it is defined here, this worker will get to it, and can look before it gives up.
      const isDefined = defined.has(id[2]);
      await takeTurn(store, id, isDefined ? "read" : "abandon");
      if (isDefined) continue;
    } catch (error) {
      if (hasCode(error, "damaged")) await database.query(sql.calls.set_aside, id);
      else if (!hasCode(error, "not_found")) throw error;
    }
    count++;
  }
  return count;
}
