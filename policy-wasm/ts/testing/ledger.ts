// For tests of durable calls. Only these load the ledger's wasm module.

import type { Span } from "../generated.js";
import type { Clock } from "../ledger/api.js";
import type { DurableOutcome } from "../ledger/calls/api.js";
import { outcomeOf } from "../ledger/calls/rows.js";
import { wasm } from "../ledger/rules.js";

export interface TestClock extends Clock {
  /** Moves it forward at once. Then call `settleDue`, to do what has become due. */
  advance(span: Span): void;
}

/**
 * A clock for `openLedger`, which stands still until you advance it. It dates leases, waits between
 * retries, and retention. Timeouts still take real time.
 */
export function testClock(startMs: number = Date.now()): TestClock {
  let nowMs = startMs;
  return {
    now: (): number => nowMs,
    advance(span: Span): void {
      nowMs += wasm().span_ms("span", span);
    },
  };
}

/**
 * The outcome of a real durable call, so its fields agree with one another. `pending` was refused
 * for now, `waiting` was accepted, and `review` lost its reply. `result` is a success's `result`,
 * or what a rejection `returned`.
 */
export function durableOutcome<Result = never>(
  state: "succeeded" | "failed" | "pending" | "waiting" | "review",
  result?: Result,
): DurableOutcome<Result> {
  return outcomeOf(wasm().sample_outcome(state, JSON.stringify(result))) as DurableOutcome<Result>;
}
