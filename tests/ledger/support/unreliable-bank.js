// A bank that loses one reply in ten, and the three operations that reach it.

import { text } from "node:stream/consumers";
import { createClient } from "indoubt";
import { chain, query } from "./connect.js";

export const SETTINGS = { lease: "2s", poll_after: "50ms" };
export const PAUSE_MS = 3000;

const POLICIES = {
  keyed: { destination: "idempotency_key", key_retention: "24h" },
  // A paused worker can still send what it had prepared, so this must outlast the pause.
  lookup: { destination: "lookup", settle_time: "8s" },
  opaque: { destination: "opaque" },
};
export const OPERATIONS = Object.keys(POLICIES);

export const operationOf = (number) => OPERATIONS[number % OPERATIONS.length];
export const isDeclined = (number) => operationOf(number) === "opaque" && number % 7 === 0;

export class UnreliableBank {
  /** How many times each call's number has been charged. */
  charges = new Map();
  #keys = new Set();

  handle = async (request, response) => {
    if (request.method === "GET") {
      return response.end(this.charges.has(Number(request.url.slice(1))) ? "committed" : "absent");
    }
    const body = await text(request).catch(() => "");
    if (body === "") return;
    const number = Number(body);
    const key = request.headers["idempotency-key"];
    const isRepeat = operationOf(number) === "keyed" && this.#keys.has(key);
    this.#keys.add(key);
    if (isDeclined(number)) response.statusCode = 402;
    else if (!isRepeat) this.charges.set(number, (this.charges.get(number) ?? 0) + 1);
    if (Math.random() < 0.1) response.destroy();
    else response.end(body);
  };
}

/** Each hook reads through `database`, and then notes the ending. */
export function defineCharges(ledger, database, bankUrl) {
  const code = {
    request: (number) => new Request(bankUrl, { method: "POST", body: `${number}` }),
    onSettled: ({ kind }, { key, version, tx }) =>
      chain(query(database, "SELECT 1"), () =>
        query(tx, "INSERT INTO endings VALUES ($1, $2, $3)", key, version, kind),
      ),
  };
  async function reconcile(number, { signal }) {
    return { effect: await (await fetch(`${bankUrl}/${number}`, { signal })).text() };
  }
  const define = ([name, policy]) => [
    name,
    ledger.define(name, createClient(policy), name === "lookup" ? { ...code, reconcile } : code),
  ];
  return Object.fromEntries(Object.entries(POLICIES).map(define));
}

/** Only the worker of this name runs it, so its ending shows that that worker is at work. */
export const defineProbe = (ledger, worker) =>
  ledger.define(`probe ${worker}`, createClient({ destination: "idempotent" }), { run() {} });
