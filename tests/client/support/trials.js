// Sends a write through every fault. It runs in any JavaScript runtime, and judges nothing.

import { createClient } from "indoubt";
import { FAULTS, TIMING } from "./faults.js";

const AT_ONCE = 12;
const KEYED = { ...TIMING, destination: "idempotency_key" };

export const MODES = {
  plain: { policy: TIMING },
  keyed: { policy: KEYED, deduplicates: true },
  hedged: { policy: { ...KEYED, hedge: { after: "300ms" } }, deduplicates: true },
  reconciled: { policy: { ...TIMING, destination: "lookup" }, looks: true },
};

export function asker(control) {
  return async (path, body) => {
    const response = await fetch(control + path, { method: "POST", body: JSON.stringify(body) });
    return response.json();
  };
}

async function withIndoubt(url, { policy, looks }, ask) {
  const reconcile = async () => ({ effect: (await ask("/commits", url)) ? "committed" : "absent" });
  const client = createClient(policy, looks ? { reconcile } : {});
  const outcome = await client.fetch(url, { method: "POST", body: "one order" });
  return { kind: outcome.kind, attempts: outcome.attempts, trace: outcome.trace };
}

export async function runTrials(control, modes = Object.keys(MODES), write = withIndoubt) {
  const ask = asker(control);
  const waiting = modes.flatMap((mode) => FAULTS.map((fault) => ({ mode, fault })));
  const results = [];
  async function work() {
    for (let trial = waiting.shift(); trial; trial = waiting.shift()) {
      const { mode, fault } = trial;
      const url = await ask("/open", { ...fault, deduplicates: MODES[mode].deduplicates });
      const began = performance.now();
      const told = await write(url, MODES[mode], ask);
      const elapsed = performance.now() - began;
      results.push({ mode, name: fault.name, ...told, elapsed, truth: await ask("/settle", url) });
    }
  }
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  return results;
}
