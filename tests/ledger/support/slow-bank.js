// A bank that answers 202, and whose webhooks are late, doubled, reordered, early or lost.

import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "indoubt";
import { query } from "./connect.js";

export const SECRET = "Bearer the-bank";
export const SETTINGS = { lease: "4s", poll_after: "1s", wait: "30s" };
/** A request is taken at once or never, unless the bank is starved for the whole settle time. */
const POLICIES = {
  keyed: { destination: "idempotency_key", key_retention: "24h" },
  lookup: { destination: "lookup", settle_time: "10s" },
  opaque: {},
};
export const OPERATIONS = Object.keys(POLICIES);

export function definePayouts(ledger, bank) {
  const reconcile = async (number) => ({
    effect: await (await fetch(`${bank}/lookup/${number}`)).text(),
  });
  return OPERATIONS.map((name) =>
    ledger.define(name, createClient({ deadline: "3s", ...POLICIES[name] }), {
      request: (number) => new Request(`${bank}/${name}/${number}`, { method: "POST" }),
      reference: "/id",
      reconcile: name === "lookup" ? reconcile : undefined,
      limits: { answer_within: "20s" },
      onSettled: (_, { key, version, tx }) =>
        query(tx, "INSERT INTO endings VALUES ($1, $2)", key, version),
    }),
  );
}

export class SlowBank {
  /** For each call's number, the payouts that it caused. */
  payouts = new Map();
  /** How many webhooks got each status. */
  answers = {};
  unfinished = 0;
  #events = 0;

  /** `random` gives a number from 0 to 1, and `hookUrl` one of the running services. */
  constructor(random, hookUrl) {
    Object.assign(this, { random, hookUrl });
  }

  handle = async (request, response) => {
    const [, operation, number] = request.url.split("/");
    const known = this.payouts.get(Number(number)) ?? [];
    this.payouts.set(Number(number), known);
    if (request.method === "GET") {
      const findings = { rejected: "ended_without_effect" };
      return response.end(findings[known[0]?.status] ?? known[0]?.status ?? "absent");
    }
    const isReplay = operation === "keyed" && known.length > 0;
    if (!isReplay) {
      const payout = { operation, id: `po_${number}_${known.length}`, status: "in_progress" };
      known.push(payout);
      const isEarly = this.random() < 0.1;
      const settling = this.#settle(payout, isEarly ? 0 : this.random() * 3000);
      if (isEarly) await Promise.race([settling, sleep(500)]);
    }
    if (this.random() < 0.03) return response.destroy();
    response.writeHead(202, {
      "content-type": "application/json",
      "idempotent-replayed": isReplay,
    });
    response.end(JSON.stringify({ id: known.at(-1).id }));
  };

  async #settle(payout, delayMs) {
    this.unfinished++;
    const later = (event) => sleep(this.random() * 3000).then(() => this.#deliver(event));
    const deliveries = this.random() < 0.3 ? [later(this.#event(payout))] : [];
    await sleep(delayMs);
    payout.status = this.random() < 0.1 ? "rejected" : "committed";
    payout.wasReported = this.random() >= 0.1;
    if (payout.wasReported) {
      const event = this.#event(payout);
      const copy = this.random() < 0.5 ? event : this.#event(payout);
      if (this.random() < 0.2) deliveries.push(later(copy));
      await this.#deliver(event);
    }
    Promise.all(deliveries).then(() => this.unfinished--);
  }

  #event({ operation, id, status }) {
    return JSON.stringify({ id: `evt_${++this.#events}`, operation, payout: id, status });
  }

  /** It tries again only if the service died before it answered. */
  async #deliver(body) {
    for (;;) {
      const init = { method: "POST", headers: { authorization: SECRET }, body };
      const response = await fetch(`${this.hookUrl()}/hook`, init).catch(() => sleep(100));
      if (!response) continue;
      await response.body?.cancel();
      this.answers[response.status] = (this.answers[response.status] ?? 0) + 1;
      return;
    }
  }
}
