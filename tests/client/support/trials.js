// Sends a write through every fault. It runs in any JavaScript runtime, and judges nothing.

import { createClient } from "indoubt";
import { FAULTS, TIMING } from "./faults.js";

const KEYED = { ...TIMING, destination: "idempotency_key" };
/** It looks until the deadline, so it finds every commit that comes before that. */
const LOOKED_UP = {
  ...TIMING,
  destination: "lookup",
  reconcile: { max_lookups: 20, interval: "1s" },
};

export const MODES = {
  plain: { policy: TIMING },
  keyed: { policy: KEYED, deduplicates: true },
  hedged: { policy: { ...KEYED, hedge: { after: "300ms" } }, deduplicates: true },
  reconciled: { policy: LOOKED_UP, looks: true },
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
  async function run(mode, fault, url) {
    const began = performance.now();
    const told = await write(url, MODES[mode], ask);
    const elapsed = performance.now() - began;
    return { mode, name: fault.name, ...told, elapsed, truth: await ask("/settle", url) };
  }
  const trials = [];
  for (const mode of modes) {
    for (const fault of FAULTS) {
      const began = performance.now();
      const url = await ask("/open", { ...fault, deduplicates: MODES[mode].deduplicates });
      // The slower the runtime answers, the fewer trials it is given at once.
      await new Promise((resolve) => setTimeout(resolve, 20 + 3 * (performance.now() - began)));
      trials.push(run(mode, fault, url));
    }
  }
  return Promise.all(trials);
}
