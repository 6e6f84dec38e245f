// The shop's routes, in Hono.

import type { AddressInfo } from "node:net";
import { serve } from "@hono/node-server";
import { type Context, Hono } from "hono";
import type { Served } from "indoubt/ledger";
import type Stripe from "stripe";
import { ledger, onEvent, placeOrder, readOrder, respond, verify } from "./shop.ts";
import type { Tx } from "./tables.ts";

// A real shop takes the tenant from its authentication.
const orders = ledger.endpoint((_: Request, served: Served<Tx>) => placeOrder(served), {
  tenant: "shop",
  respond,
});
const events = ledger.webhook(onEvent, {
  source: "stripe",
  verify: (request: Request, body: Uint8Array) =>
    verify(body, request.headers.get("stripe-signature")),
  id: (event: Stripe.Event) => event.id,
});
const app = new Hono()
  .post("/orders", ({ req }: Context) => orders(req.raw))
  .post("/webhooks/stripe", ({ req }: Context) => events(req.raw))
  .get("/orders/:id", (context: Context) => {
    const order = readOrder(context.req.param("id") ?? "");
    return order ? Response.json(order) : context.notFound();
  });

const address = { hostname: "127.0.0.1", port: Number(process.env.PORT) };
serve({ fetch: app.fetch, ...address }, ({ port }: AddressInfo) => process.send?.(port));
await ledger.settle();
