// What a runtime does by itself. These run inside it.

import { createClient } from "indoubt";
import { OK, RESET, TIMING } from "./faults.js";
import { asker } from "./trials.js";

export async function runRuntimeCases(control) {
  const ask = asker(control);
  async function trial(setup, policy, inits) {
    const url = await ask("/open", setup);
    const client = createClient({ ...TIMING, ...policy });
    let outcome;
    for (const init of inits) {
      outcome = await client.fetch(url, { method: "POST", ...init }).catch((error) => ({ error }));
    }
    const { kind, attempts, error } = outcome;
    return { kind, attempts, error: error?.message, truth: await ask("/settle", url) };
  }
  const reused = { script: [{ status: 200 }, RESET, OK], keepAlive: true };
  const twice = [{ body: "opens the connection" }, { body: "one order" }];
  const keyed = { destination: "idempotency_key" };
  return {
    resent: await trial(reused, {}, twice),
    resentWithKey: await trial({ ...reused, deduplicates: true }, keyed, twice),
    noCors: await trial({ script: [OK] }, {}, [{ mode: "no-cors" }]),
    noCorsWithKey: await trial({ script: [OK] }, keyed, [{ mode: "no-cors" }]),
    blockedReply: await trial(
      { script: [{ commit: true, headers: { "access-control-allow-origin": "null" } }] },
      {},
      [{}],
    ),
  };
}
