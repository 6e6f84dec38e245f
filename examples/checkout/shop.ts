// The shop. POST /orders writes a row and enqueues its charge, and the charge enqueues a receipt.

import type { AddressInfo } from "node:net";
import { DatabaseSync } from "node:sqlite";
import { serve } from "@hono/node-server";
import { type Context, Hono } from "hono";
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

interface Order {
  card: string;
  cents: number;
  email: string;
}

const { DATABASE = "", PORT, PROVIDER_PORT } = process.env;
const STATUSES = { succeeded: "paid", failed: "declined", indeterminate: "pending" };

const database = new DatabaseSync(DATABASE);
database.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
  CREATE TABLE IF NOT EXISTS orders (id TEXT PRIMARY KEY, status TEXT NOT NULL)`);
const ledger = await openLedger(database, { lease: "5s" });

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

function placeOrder(_: Request, { tx, key, json }: Served<DatabaseSync>): PlainResponse {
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

function readOrder(context: Context): Response | Promise<Response> {
  const order = database
    .prepare("SELECT * FROM orders WHERE id = ?")
    .get(context.req.param("id") ?? "");
  return order ? Response.json(order) : context.notFound();
}

// A real shop takes the tenant from its authentication.
const orders = ledger.endpoint(placeOrder, { tenant: "shop" });
const app = new Hono()
  .post("/orders", ({ req }: Context) => orders(req.raw))
  .get("/orders/:id", readOrder);

serve({ fetch: app.fetch, hostname: "127.0.0.1", port: Number(PORT) }, ({ port }: AddressInfo) =>
  process.send?.(port),
);
await ledger.settle();
