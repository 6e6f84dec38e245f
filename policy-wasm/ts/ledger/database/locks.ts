// Waiting for a row that another transaction has locked, without holding a connection.

import { type Bounds, failure } from "../rules.js";
import { sleep } from "../timers.js";
import { type Steps, sqlstateOf } from "./database.js";

const LOCK_NOT_AVAILABLE = "55P03";

export function isLocked(error: unknown): boolean {
  return sqlstateOf(error) === LOCK_NOT_AVAILABLE;
}

/** Repeats `write` for the ledger's `wait`, or until its caller's deadline or signal if sooner. */
export function* whenUnlocked<Result>(
  { wait_ms, lock_poll_ms }: Bounds,
  caller: { until: number; signal?: AbortSignal | undefined } | undefined,
  write: () => Steps<Result>,
): Steps<Result> {
  // A worker waits for no other process's send, so its `until` is 0, but it does wait for a lock.
  const giveUp = Math.min(performance.now() + wait_ms, caller?.until || Infinity);
  for (;;) {
    try {
      return yield* write();
    } catch (error) {
      if (!isLocked(error)) throw error;
    }
    if (performance.now() >= giveUp || caller?.signal?.aborted) throw failure("busy");
    yield sleep(lock_poll_ms);
  }
}
