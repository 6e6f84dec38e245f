// Webhooks that the real Stripe SDK signs and verifies, in Hono and in Express.

import assert from "node:assert/strict";
import { serveWith } from "../client/support/setup.js";
import { express, Hono } from "../tools/frameworks.js";
import { Stripe } from "../tools/sdks.js";
import { OPAQUE } from "./support/bank.js";
import { chain, query } from "./support/connect.js";
import { byReference, openPayouts } from "./support/payouts.js";
import { EFFECT, HOUR, MINUTE, onBoth, onPostgres } from "./support/stores.js";

const SECRET = "whsec_test";
const { webhooks } = Stripe;
const event = (id, payout = "po_1") => JSON.stringify({ id, data: { object: { id: payout } } });

function signed(payload, secret = SECRET) {
  const signature = webhooks.generateTestHeaderString({ payload, secret });
  const headers = { "stripe-signature": signature, "content-type": "application/json" };
  return { method: "POST", headers, body: payload };
}

const options = (signatureOf) => ({
  source: "stripe",
  verify: (request, body) => webhooks.constructEvent(body, signatureOf(request), SECRET),
  id: ({ id }) => id,
});

/** Each gives a function that delivers one request, and gives its status. */
const FRAMEWORKS = {
  hono(_, ledger, handler, changes) {
    const given = { ...options((it) => it.headers.get("stripe-signature")), ...changes };
    const hook = ledger.webhook(handler, given);
    const app = new Hono().post("/hook", ({ req }) => hook(req.raw));
    return async (init) => (await app.request("/hook", init)).status;
  },
  async express(t, ledger, handler, changes, before = []) {
    const given = { ...options((it) => it.get("stripe-signature")), ...changes };
    const app = express().post("/hook", before, ledger.express.webhook(handler, given));
    const url = await serveWith(t, app);
    return async (init) => (await fetch(`${url}/hook`, init)).status;
  },
};

for (const [name, open] of Object.entries(FRAMEWORKS)) {
  onBoth(`${name}: an event settles its payout once, for 30 days`, async (store, t) => {
    const shop = await openPayouts(store, OPAQUE, { onSettled: undefined });
    const handler = ({ data }, { tx }) =>
      chain(query(tx, EFFECT), () =>
        shop.ledger.report(byReference(data.object.id), "committed", { result: "paid", tx }),
      );
    const deliver = await open(t, shop.ledger, handler);
    await shop.call();
    const copies = [event("evt_1"), event("evt_1"), `${event("evt_1")}\n`];
    assert.deepEqual(await Promise.all(copies.map((it) => deliver(signed(it)))), [200, 200, 200]);
    assert.deepEqual([await shop.after(MINUTE), await store.count()], ["succeeded: paid", 1]);

    await store.settleFor(shop.ledger, 30 * 24 * HOUR - HOUR);
    assert.deepEqual(
      [await deliver(signed(event("evt_1", "po_2"))), await store.count()],
      [200, 1],
    );
    assert.equal(await deliver(signed(event("evt_2", "another system's"))), 200);
    await store.settleFor(shop.ledger, 2 * HOUR);
    assert.deepEqual([await store.count("indoubt_operations"), store.errors], [1, []]);
  });

  onBoth(`${name}: what fails verify gets a 400, and stores nothing`, async (store, t) => {
    const ledger = await store.open();
    const handler = (_, { tx }) => query(tx, EFFECT);
    const deliver = await open(t, ledger, handler);
    const genuine = signed(event("evt_1"));
    for (const forged of [
      signed(event("evt_1"), "whsec_other"),
      { ...genuine, body: event("evt_1", "po_2") },
      { ...genuine, headers: {} },
    ]) {
      assert.equal(await deliver(forged), 400);
    }
    for (const [changes, status] of [
      [{ verify: () => false }, 400],
      [{ verify: async () => undefined }, 400],
      [{ verify: () => true }, 500],
      [{ id: () => undefined }, 500],
    ]) {
      assert.equal(await (await open(t, ledger, handler, changes))(genuine), status);
    }
    assert.equal(await deliver(signed(event("x".repeat(2 ** 20)))), 413);
    assert.deepEqual([await store.count(), await store.count("indoubt_operations")], [0, 0]);
    await assert.rejects(async () => open(t, ledger, handler, { verify: undefined }), /verify/);
  });

  onBoth(`${name}: an event whose handler fails comes again`, async (store, t) => {
    const ledger = await store.open();
    const findings = ["thrown", "misspelt", "committed"];
    const handler = (_, { tx }) =>
      chain(query(tx, EFFECT), () => {
        const finding = findings.shift();
        if (finding === "thrown") throw new Error("the handler broke");
        return ledger.report(byReference("po_1"), finding, { tx });
      });
    const deliver = await open(t, ledger, handler);
    for (const status of [500, 500, 200, 200]) {
      assert.equal(await deliver(signed(event("evt_1"))), status);
    }
    assert.equal(await store.count(), 1);
  });
}

onBoth("express: a parser must have kept the raw body", async (store, t) => {
  const ledger = await store.open();
  const keep = (request, _, bytes) => Object.assign(request, { rawBody: bytes });
  for (const [parser, status] of [
    [express.raw({ type: "*/*" }), 200],
    [express.json({ verify: keep }), 200],
    [express.json(), 500],
  ]) {
    const deliver = await FRAMEWORKS.express(t, ledger, () => {}, {}, [parser]);
    assert.equal(await deliver(signed(` ${event("evt_1")}`)), status);
  }
  assert.match(store.errors.join(), /before express\.json/);
});

onPostgres(
  "a copy that a rival overtakes is answered from the record, and is no error",
  async (store, t) => {
    const ledger = await store.open();
    // The record appears after this copy has looked for it, as when a rival commits at that moment.
    const overtake = "UPDATE indoubt_operations SET key = 'evt_2'";
    const deliver = FRAMEWORKS.hono(t, ledger, async ({ id }, { tx }) => {
      await query(tx, EFFECT);
      if (id === "evt_2") await query(store.database, overtake);
    });
    const statuses = [await deliver(signed(event("evt_1"))), await deliver(signed(event("evt_2")))];
    assert.deepEqual([statuses, await store.count(), store.errors], [[200, 200], 1, []]);
  },
);
