// The shop. POST /orders writes a row and enqueues its charge, and the charge enqueues a receipt.
// Stripe's webhook settles a charge that was pending. `hono.ts` and `express.ts` have the routes.

import { eq } from "drizzle-orm";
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
import { db, orders, sqlite, type Tx } from "./tables.ts";

interface Order {
  card: string;
  cents: number;
  email: string;
}

const { PROVIDER_PORT } = process.env;
const STATUSES = { succeeded: "paid", failed: "declined", indeterminate: "pending" };
const CODES = { succeeded: 201, failed: 402, indeterminate: 202 };

export const ledger = await openLedger(sqlite, {
  transaction: (work) => db.transaction(work),
  lease: "5s",
});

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
  onSettled({ kind }: DurableOutcome, { payload, key, tx }: Settled<Order, Tx>): void {
    tx.update(orders).set({ status: STATUSES[kind] }).where(eq(orders.id, key)).run();
    if (kind === "succeeded") receipt.enqueue(payload.email, { key, tx });
    console.log(`shop: order ${key} is ${STATUSES[kind]}`);
  },
});

/** The row, the charge's record and the ID that this gives commit together, before anything is sent. */
export function placeOrder({ tx, key, json }: Served<Tx>): string | Response {
  const { card, cents = 0, email } = json<Partial<Order> | null>() ?? {};
  const isWhole = Number.isInteger(cents) && cents > 0;
  if (typeof card !== "string" || typeof email !== "string" || !isWhole) {
    const error = "an order needs a card, an email and whole cents";
    return Response.json({ error }, { status: 400 });
  }
  tx.insert(orders).values({ id: key, status: "pending" }).run();
  charge.enqueue({ card, cents, email }, { key, tx });
  return key;
}

/** It runs after the commit, and again for each retry, so a retry gets the current answer. */
export async function respond(id: string): Promise<PlainResponse> {
  const { kind } = await charge.outcome({ key: id, wait: "2s" });
  return { status: CODES[kind], body: { id, status: STATUSES[kind] } };
}

export function readOrder(id: string): object | undefined {
  return db.select().from(orders).where(eq(orders.id, id)).get();
}

/** The signature is over the raw body, so nothing may parse that first. */
export function verify(body: Uint8Array, signature: string | null | undefined): Stripe.Event {
  return stripe.webhooks.constructEvent(body, signature ?? "", WEBHOOK_SECRET);
}

// The profile knows that a pending charge's `id` is its reference.
export function onEvent(event: Stripe.Event, { tx }: { tx: Tx }): void {
  if (event.type !== "charge.succeeded" && event.type !== "charge.failed") return;
  const result = event.data.object;
  const finding = event.type === "charge.succeeded" ? "committed" : "rejected";
  ledger.report({ operation: "charge", reference: result.id }, finding, { result, tx });
}
