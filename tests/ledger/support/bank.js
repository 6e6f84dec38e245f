// A destination that records what it truly did.

import { createClient } from "indoubt";
import { query } from "./connect.js";
import { EFFECT } from "./stores.js";

export const KEYED = { destination: "idempotency_key", key_retention: "24h" };
export const LOOKUP = { destination: "lookup", settle_time: "1m" };
export const OPAQUE = { destination: "opaque" };

export class Bank {
  applied = new Map();
  requests = 0;
  /** For the next requests: `reply lost`, `request lost`, or a signal to answer with. */
  fates = [];
  isDown = false;
  endings = [];

  /** How many requests it has had, and how many effects stand. */
  get counts() {
    return [this.requests, [...this.applied.values()].reduce((sum, it) => sum + it, 0)];
  }

  /** Each generation makes one attempt, and the hook writes one effect for each ending. */
  define(ledger, policy, changes = {}) {
    const client = createClient({ max_attempts: 1, reconcile: { max_lookups: 1 }, ...policy });
    const look = (_, { key }) =>
      this.applied.has(key) ? { effect: "committed", result: "found" } : { effect: "absent" };
    return ledger.define("charge", client, {
      run: (amount, { key }) => this.#take(policy.destination === KEYED.destination, key, amount),
      classify: ({ message }) => (message.endsWith("lost") ? undefined : message),
      reconcile: policy.destination === LOOKUP.destination ? look : undefined,
      onSettled: ({ kind }, { version, tx }) => {
        this.endings.push(`${version} ${kind}`);
        return query(tx, EFFECT);
      },
      ...changes,
    });
  }

  #take(deduplicates, key, amount) {
    this.requests++;
    const fate = this.isDown ? "refused" : this.fates.shift();
    if (fate && fate !== "reply lost") throw new Error(fate);
    this.applied.set(key, deduplicates ? 1 : (this.applied.get(key) ?? 0) + 1);
    if (fate) throw new Error(fate);
    return `charged ${amount}`;
  }
}

export async function openShop(store, policy, changes, settings) {
  const [ledger, bank] = [await store.open(settings), new Bank()];
  const charge = bank.define(ledger, policy, changes);
  return {
    ...{ ledger, bank, charge },
    call: async (key = "k") => summary(await charge.call(12, { key })),
    async after(ms, key = "k") {
      await store.settleFor(ledger, ms);
      return summary(await charge.outcome({ key }));
    },
  };
}

/** The verdict, and then the result, the advice or why a person is needed. */
export function summary({ kind, stage, review_cause, result, reason, retry_advice }) {
  const details = { succeeded: result ?? "no result", failed: reason, indeterminate: retry_advice };
  return `${kind}: ${stage === "review" ? review_cause : details[kind]}`;
}
