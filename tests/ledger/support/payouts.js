// A bank that answers 202, and ends each payout later.

import { createClient } from "indoubt";
import { summary } from "./bank.js";
import { query } from "./connect.js";
import { EFFECT } from "./stores.js";

export const ID = { operation: "payout", key: "k" };
export const byReference = (reference) => ({ operation: "payout", reference });

/** `bank.whileSending` runs after the bank has taken a payout, and before it answers. */
export async function openPayouts(store, policy, changes, settings) {
  const ledger = await store.open(settings);
  const bank = { taken: [], requests: 0, fates: [], endings: [], whileSending() {} };
  async function fetch(request, init) {
    bank.requests++;
    const fate = bank.fates.shift();
    if (typeof fate === "number") return Response.json({ id: "po_now" }, { status: fate });
    const key = new Request(request, init).headers.get("idempotency-key");
    const isKnown = policy.destination === "idempotency_key" && bank.taken.includes(key);
    if (!isKnown) bank.taken.push(key);
    await bank.whileSending();
    if (fate === "reply lost") throw new TypeError("fetch failed");
    return Response.json({ id: `po_${bank.taken.lastIndexOf(key) + 1}` }, { status: 202 });
  }
  const client = createClient({ backoff: { base: "1ms" }, ...policy }, { fetch });
  const payout = ledger.define("payout", client, {
    request: (cents) => new Request("http://bank/payouts", { method: "POST", body: `${cents}` }),
    reference: "/id",
    onSettled({ kind }, { version, payload, tx }) {
      bank.endings.push(`${version} ${kind} ${payload}`);
      return query(tx, EFFECT);
    },
    ...changes,
  });
  const state = (outcome) => (outcome.stage === "waiting" ? "waiting" : summary(outcome));
  return {
    ...{ ledger, bank, payout },
    call: async (key = "k", tenant) => state(await payout.call(12, { key, tenant })),
    report: async (...report) => state(await ledger.report(...report)),
    async after(ms, key = "k") {
      await store.settleFor(ledger, ms);
      return state(await payout.outcome({ key }));
    },
  };
}
