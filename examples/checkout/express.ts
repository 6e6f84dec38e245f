// The shop's routes, in Express.

import type { AddressInfo } from "node:net";
import express, { type Request, type Response } from "express";
import type { Served } from "indoubt/ledger";
import type Stripe from "stripe";
import { ledger, onEvent, placeOrder, readOrder, respond, verify } from "./shop.ts";
import type { Tx } from "./tables.ts";

// A real shop takes the tenant from its authentication.
const orders = ledger.express.endpoint(
  (_request: Request, _response: Response, served: Served<Tx>) => placeOrder(served),
  { tenant: "shop", respond },
);
const events = ledger.express.webhook(onEvent, {
  source: "stripe",
  verify: (request: Request, body: Uint8Array) => verify(body, request.get("stripe-signature")),
  id: (event: Stripe.Event) => event.id,
});
const server = express()
  .post("/webhooks/stripe", events)
  .post("/orders", orders)
  .get("/orders/:id", (request: Request<{ id: string }>, response: Response) => {
    const order = readOrder(request.params.id);
    response.status(order ? 200 : 404).json(order);
  })
  .listen(Number(process.env.PORT), "127.0.0.1", () =>
    process.send?.((server.address() as AddressInfo).port),
  );
await ledger.settle();
