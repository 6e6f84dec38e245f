// The real stripe SDK, against a stand-in, in both of the ways that the manual gives.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createClient, IndeterminateError } from "indoubt";
import { Stripe } from "../tools/stripe.js";
import { PROVIDERS } from "./support/providers.js";
import { openStandIn } from "./support/stand-in.js";

const POLICY = { api: "stripe", backoff: { base: "1ms" }, poll: { interval: "1ms" } };
const CHARGE = { amount: 500, currency: "eur" };

const connect = (port, options) =>
  new Stripe("sk_test_1", {
    host: "127.0.0.1",
    port,
    protocol: "http",
    maxNetworkRetries: 0,
    ...options,
  });

const RECIPES = {
  async run(port) {
    const stripe = connect(port);
    const client = createClient(
      { ...POLICY, layers: [{ name: "stripe-node", attempts: 2 }] },
      {
        classify: ({ statusCode: status, headers, raw }) =>
          status && { status, headers, body: { error: raw } },
      },
    );
    const outcome = await client.run(({ key }) =>
      stripe.charges.create(CHARGE, { idempotencyKey: key }),
    );
    return outcome.kind;
  },
  async asFetch(port) {
    const httpClient = Stripe.createFetchHttpClient(createClient(POLICY).asFetch());
    const kindOf = (error) => {
      if (error.detail instanceof IndeterminateError) return "indeterminate";
      return error.statusCode ? "failed" : error;
    };
    return connect(port, { httpClient })
      .charges.create(CHARGE)
      .then(() => "succeeded", kindOf);
  },
};

for (const [fates, kind, commits] of [
  [["done"], "succeeded", 1],
  [["lost", "done"], "succeeded", 1],
  [["lost", "throttled"], "indeterminate", 1],
  [["throttled", "done"], "succeeded", 1],
  [["slow"], "succeeded", 1],
  [["declined"], "failed", 0],
  [["unplaced"], "indeterminate", 1],
]) {
  for (const [name, charge] of Object.entries(RECIPES)) {
    test(`${name}: ${fates.join(", ")}`, async (t) => {
      const { port, truth } = await openStandIn(t, PROVIDERS.stripe, fates);
      assert.deepEqual([await charge(port), truth.commits], [kind, commits]);
    });
  }
}
