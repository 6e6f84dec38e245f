// The shop. POST /orders writes a row and enqueues its charge, and the charge enqueues a receipt.
// Stripe's webhook settles a charge that was pending. `hono.ts` and `express.ts` have the routes.

import { DatabaseSync } from "node:sqlite";
import { createClient } from "indoubt";
import {
  type DurableOutcome,
  openLedger,
  type PlainResponse,
  type Sending,
  type Served,
  type Settled,
} from "indoubt/ledger";
import Stripe from "stripe";
import { WEBHOOK_SECRET } from "./provider.ts";

interface Order {
  card: string;
  cents: number;
  email: string;
}

const { DATABASE = "", PROVIDER_PORT } = process.env;
const STATUSES = { succeeded: "paid", failed: "declined", indeterminate: "pending" };

const database = new DatabaseSync(DATABASE);
database.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
  CREATE TABLE IF NOT EXISTS orders (id TEXT PRIMARY KEY, status TEXT NOT NULL)`);
export const ledger = await openLedger(database, { lease: "5s" });

// Nothing is declared about the mail API, so an email that may have gone is not sent again.
const receipt = ledger.define("receipt", createClient(), {
  request: (to: string) =>
    new Request(`http://127.0.0.1:${PROVIDER_PORT}/emails`, { method: "POST", body: to }),
});

const stripe = new Stripe("sk_test_1", {
  host: "127.0.0.1",
  port: PROVIDER_PORT,
  protocol: "http",
  maxNetworkRetries: 0,
});
// Even so, the SDK resends once if a connection is reset.
const payments = createClient({ api: "stripe", layers: [{ name: "stripe-node", attempts: 2 }] });

const charge = ledger.define("charge", payments, {
  run: ({ card, cents }: Order, { key }: Sending) =>
    stripe.charges.create(
      { source: card, amount: cents, currency: "eur" },
      { idempotencyKey: key },
    ),
  classify: (error: unknown) =>
    error instanceof Stripe.errors.StripeError && error.statusCode
      ? { status: error.statusCode, headers: error.headers, body: { error: error.raw } }
      : undefined,
  onSettled({ kind }: DurableOutcome, { payload, key, tx }: Settled<Order, DatabaseSync>): void {
    tx.prepare("UPDATE orders SET status = ? WHERE id = ?").run(STATUSES[kind], key);
    if (kind === "succeeded") receipt.enqueue(payload.email, { key, tx });
    console.log(`shop: order ${key} is ${STATUSES[kind]}`);
  },
});

export function placeOrder({ tx, key, json }: Served<DatabaseSync>): PlainResponse {
  const { card, cents = 0, email } = json<Partial<Order> | null>() ?? {};
  if (
    typeof card !== "string" ||
    typeof email !== "string" ||
    !Number.isInteger(cents) ||
    cents < 1
  ) {
    return { status: 400, body: { error: "an order needs a card, an email and whole cents" } };
  }
  // The row, the charge's record and this response commit together, before anything is sent.
  tx.prepare("INSERT INTO orders VALUES (?, 'pending')").run(key);
  charge.enqueue({ card, cents, email }, { key, tx });
  return {
    status: 202,
    headers: { location: `/orders/${encodeURIComponent(key)}` },
    body: { id: key },
  };
}

export function readOrder(id: string): object | undefined {
  return database.prepare("SELECT * FROM orders WHERE id = ?").get(id);
}

/** The signature is over the raw body, so nothing may parse that first. */
export function verify(body: Uint8Array, signature: string | null | undefined): Stripe.Event {
  return stripe.webhooks.constructEvent(body, signature ?? "", WEBHOOK_SECRET);
}

// The profile knows that a pending charge's `id` is its reference.
export function onEvent(event: Stripe.Event, { tx }: { tx: DatabaseSync }): void {
  if (event.type !== "charge.succeeded" && event.type !== "charge.failed") return;
  const result = event.data.object;
  const finding = event.type === "charge.succeeded" ? "committed" : "rejected";
  ledger.report({ operation: "charge", reference: result.id }, finding, { result, tx });
}
