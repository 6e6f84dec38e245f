import type { Client } from "../api.js";
import { laneOf } from "../lane.js";

/** Refills a client's budgets, closes its breaker and zeroes its counters, in every class. */
export function resetClient(client: Client): void {
  const all = [client, ...laneOf(client).classes.values()];
  if (all.some((it: Client) => it.metrics().in_flight + it.metrics().queued > 0)) {
    throw new Error("this client has calls in flight; await them before you reset it");
  }
  for (const it of all) laneOf(it).machine.reset();
}
