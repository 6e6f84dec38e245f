// Calls that wait for their answer, and the reports that bring it.

import assert from "node:assert/strict";
import { createClient } from "indoubt";
import { KEYED, LOOKUP, OPAQUE } from "./support/bank.js";
import { inTransaction, query } from "./support/connect.js";
import { byReference, ID, openPayouts } from "./support/payouts.js";
import { HOUR, MINUTE, onBoth, onPostgres } from "./support/stores.js";

const DAY = 24 * HOUR;
const BY = { by: "on-call" };
const PAID = "succeeded: paid";
const DECLINED = "failed: rejected";
const FIRST = byReference("po_1");
const paid = (call) => [call, "committed", { result: "paid" }];

for (const policy of [OPAQUE, KEYED, LOOKUP]) {
  const name = policy.destination;
  onBoth(`${name}: an accepted call gives back its lease, and a report ends it`, async (store) => {
    let lookups = 0;
    const reconcile = policy === LOOKUP ? () => ++lookups && { effect: "unknown" } : undefined;
    const { payout, bank, ...shop } = await openPayouts(store, policy, { reconcile });
    for (const [at, by] of ["reference", "key", "wireKey"].entries()) {
      for (const finding of ["committed", "rejected"]) {
        const key = `${by} ${finding}`;
        const outcome = await payout.call(at, { key });
        const { kind, retry_advice, reason, stage, reference, wire_key } = outcome;
        assert.deepEqual(
          [kind, retry_advice, reason, stage, reference],
          ["indeterminate", "poll_after", "awaiting_answer", "waiting", `po_${bank.taken.length}`],
        );
        assert.ok(Math.abs(outcome.waits_until_ms - Date.now() - 7 * DAY) < HOUR);
        const call = { operation: "payout", [by]: { reference, key, wireKey: wire_key }[by] };
        for (const _ of ["once", "again"]) {
          const ended = await shop.ledger.report(call, finding, { result: "why" });
          const expected = finding === "committed" ? "succeeded" : "failed";
          assert.deepEqual([ended.kind, ended.result ?? ended.returned], [expected, "why"], key);
        }
        await shop.ledger.report(call, "in_progress");
      }
    }
    await shop.ledger.settleDue();
    assert.deepEqual([bank.requests, lookups, await store.count(), store.errors], [6, 0, 6, []]);
    assert.equal(await store.count("indoubt_calls WHERE stage = 'ended'"), 6);
  });

  onBoth(`${name}: a report counts while the request is on the wire`, async (store) => {
    const shop = await openPayouts(store, policy);
    for (const [key, finding, expected] of [
      ["by reference 1", "committed", PAID],
      ["by reference 2", "rejected", DECLINED],
      ["by key 1", "committed", PAID],
      ["by key 2", "rejected", DECLINED],
    ]) {
      const early = () => byReference(`po_${shop.bank.taken.length}`);
      const call = () => (key.includes("key") ? { ...ID, key } : early());
      shop.bank.whileSending = () => shop.ledger.report(call(), finding, { result: "paid" });
      assert.equal(await shop.call(key), expected, key);
    }
    assert.deepEqual([await store.count(), await store.count("indoubt_reports")], [4, 0]);
  });
}

onBoth("with no way to ask it costs nothing, and goes to review in time", async (store) => {
  const limits = { give_up_after: "1m", answer_within: "48h" };
  const shop = await openPayouts(store, { ...OPAQUE, delivery: "at_least_once" }, { limits });
  await shop.call();
  const revisions = () => query(store.database, "SELECT revision FROM indoubt_calls");
  const before = await revisions();
  assert.deepEqual([await shop.after(47 * HOUR), await revisions()], ["waiting", before]);
  assert.equal(await shop.after(2 * HOUR), "indeterminate: no_answer");
  assert.equal(await shop.report(FIRST, "in_progress"), "indeterminate: no_answer");
  assert.equal((await shop.ledger.reopen(ID, BY)).stage, "waiting");
  assert.equal(await shop.after(49 * HOUR), "indeterminate: no_answer");
  assert.deepEqual([await shop.report(...paid(FIRST)), shop.bank.requests], [PAID, 1]);
});

onBoth("it is asked about at growing intervals, past every other limit", async (store) => {
  const asked = [];
  let answer = { effect: "in_progress" };
  const reconcile = (_, { reference }) => asked.push(reference) && answer;
  const changes = { reconcile, limits: { give_up_after: "1m" } };
  const shop = await openPayouts(store, { ...KEYED, key_retention: "1h" }, changes);
  await shop.call();
  assert.equal(await shop.after(3 * DAY), "waiting");
  assert.ok(asked.length > 10 && asked.every((it) => it === "po_1"), `${asked}`);
  // The key is long forgotten, so finding nothing permits nothing.
  answer = { effect: "absent" };
  assert.equal(await shop.after(3 * HOUR), "waiting");
  answer = { effect: "ended_without_effect" };
  assert.deepEqual([await shop.after(3 * HOUR), shop.bank.requests], [DECLINED, 1]);
});

onBoth("it is asked about under its key, only while that is remembered", async (store) => {
  const policy = { ...KEYED, key_retention: "1h", delivery: "at_least_once", max_attempts: 1 };
  const shop = await openPayouts(store, policy);
  await shop.call();
  // Neither an outage nor a refusal of a repeat says how the first request ended.
  shop.bank.fates.push(503, 401, 402);
  assert.equal(await shop.after(HOUR), "waiting");
  const { requests } = shop.bank;
  assert.ok(requests > 4, `${requests}`);
  assert.deepEqual([await shop.after(DAY), shop.bank.requests], ["waiting", requests]);
  assert.equal(await shop.report(FIRST, "rejected"), DECLINED);
});

onBoth("a report that contradicts the ending brings a person, and the hook", async (store) => {
  const shop = await openPayouts(store, OPAQUE);
  await shop.call();
  await shop.ledger.resolve(ID, "absent", BY);
  await shop.after(5 * DAY);
  await shop.report(...paid(FIRST));
  assert.equal(await shop.after(MINUTE), "indeterminate: contradicted");
  await shop.ledger.resolve(ID, "committed", BY);
  await shop.after(MINUTE);
  await shop.report(FIRST, "rejected");
  assert.equal(await shop.after(MINUTE), "indeterminate: contradicted");
  const endings = ["1 failed", "2 indeterminate", "3 succeeded", "4 indeterminate"];
  assert.deepEqual(
    shop.bank.endings,
    endings.map((it) => `${it} 12`),
  );
});

onBoth("so does one against a plain reply, or a call that was never sent", async (store) => {
  const shop = await openPayouts(store, OPAQUE);
  shop.bank.fates.push(201, 402);
  await shop.call("paid");
  await shop.call("declined");
  await shop.payout.enqueue(12, { key: "cancelled" });
  await shop.payout.cancel({ key: "cancelled" });
  await shop.ledger.settleDue();
  await shop.report(byReference("po_now"), "rejected");
  for (const key of ["declined", "cancelled"]) await shop.report({ ...ID, key }, "committed");
  await shop.ledger.settleDue();
  const causes = (await shop.ledger.inReview()).map(({ outcome }) => outcome.review_cause);
  assert.deepEqual([causes, await store.count()], [Array(3).fill("contradicted"), 6]);
});

onBoth("a hook whose payload is gone is not tried, and a person hears at once", async (store) => {
  const shop = await openPayouts(store, OPAQUE, { reference: undefined });
  shop.bank.fates.push(201);
  await shop.call();
  assert.equal(await shop.report(ID, "rejected"), "indeterminate: contradicted");
  assert.equal((await shop.ledger.resolve(ID, "absent", BY)).review_cause, "hook_failed");
  assert.equal((await shop.ledger.resolve(ID, "acknowledged", BY)).stage, "ended");
});

onBoth("a report takes a call out of review", async (store) => {
  const shop = await openPayouts(store, OPAQUE);
  for (const [finding, expected] of [
    ["in_progress", "waiting"],
    ["committed", "succeeded: no result"],
    ["rejected", DECLINED],
  ]) {
    shop.bank.fates.push("reply lost");
    assert.equal(await shop.call(finding), "indeterminate: cannot_repeat");
    assert.equal(await shop.report({ ...ID, key: finding }, finding), expected);
  }
});

onBoth("with no key at the bank, a rejection speaks only for its own send", async (store) => {
  const shop = await openPayouts(store, OPAQUE);
  await shop.call();
  await shop.ledger.resolve(ID, "retry", BY);
  assert.deepEqual([await shop.after(MINUTE), shop.bank.requests], ["waiting", 2]);
  assert.equal(await shop.report(FIRST, "rejected"), "waiting");
  await shop.report(ID, "rejected");
  assert.equal(await shop.after(MINUTE), "indeterminate: ambiguous_report");
  assert.equal(await shop.report(byReference("po_2"), "rejected"), DECLINED);
});

onBoth("nor does it speak for another attempt of the same generation", async (store) => {
  const shop = await openPayouts(store, { ...OPAQUE, delivery: "at_least_once" });
  shop.bank.fates.push("reply lost");
  await shop.call();
  await shop.report(byReference("po_2"), "rejected");
  assert.equal(await shop.after(MINUTE), "indeterminate: ambiguous_report");
});

onBoth(
  "a reference that two calls have settles neither, unless a tenant is named",
  async (store) => {
    const shop = await openPayouts(store, OPAQUE, { reference: () => 7 });
    for (const tenant of ["acme", "zenith", "apex"]) await shop.call("k", tenant);
    assert.equal(await shop.report(...paid({ ...byReference(7), tenant: "acme" })), PAID);
    await shop.report(...paid(byReference("7")));
    const inReview = (await shop.ledger.inReview()).map((it) => [
      it.tenant,
      it.outcome.review_cause,
    ]);
    assert.deepEqual(inReview.sort(), [
      ["apex", "ambiguous_report"],
      ["zenith", "ambiguous_report"],
    ]);
  },
);

onBoth("a report commits and rolls back with the user's transaction", async (store) => {
  const shop = await openPayouts(store, OPAQUE);
  await shop.call();
  const report = (tx, call = FIRST) => shop.ledger.report(call, "committed", { tx });
  await inTransaction(store.database, report, "ROLLBACK");
  await inTransaction(store.database, (tx) => report(tx, byReference("other")), "ROLLBACK");
  const idle = (await store.database.connect?.()) ?? store.database;
  await assert.rejects(async () => report(idle), { code: "misconfigured" });
  idle.release?.();
  await assert.rejects(async () => report(undefined), TypeError);
  assert.deepEqual(
    [await shop.after(MINUTE), await store.count("indoubt_reports")],
    ["waiting", 0],
  );
  await inTransaction(store.database, report);
  assert.equal(await shop.after(MINUTE), "succeeded: no result");
});

onPostgres("a report that commits only after the 202 was recorded still counts", async (store) => {
  const shop = await openPayouts(store, OPAQUE);
  await inTransaction(store.database, async (tx) => {
    assert.equal(await shop.ledger.report(FIRST, "committed", { tx, result: "paid" }), undefined);
    assert.equal(await shop.call(), "waiting");
  });
  assert.deepEqual([await shop.after(MINUTE), await store.count("indoubt_reports")], [PAID, 0]);
});

onBoth("reports that match nothing are bounded in size, number and time", async (store) => {
  const { ledger } = await openPayouts(store, OPAQUE);
  for (const call of [{ ...ID, key: "naïve" }, ID, { operation: "payout", wireKey: "w" }]) {
    assert.equal(await ledger.report(call, "committed"), undefined);
  }
  await ledger.report(byReference("large"), "committed", { result: "x".repeat(70_000) });
  assert.equal(await store.count("indoubt_reports WHERE result IS NULL"), 1);
  await query(
    store.database,
    `WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 10050)
     INSERT INTO indoubt_reports SELECT 'r' || i, operation, tenant, finding, NULL, expires_at + i
     FROM indoubt_reports, n`,
  );
  await ledger.settleDue();
  assert.equal(await store.count("indoubt_reports"), 10_000);
  assert.equal(await store.count("indoubt_reports WHERE reference = 'large'"), 0);
  await store.settleFor(ledger, 25 * HOUR);
  assert.equal(await store.count("indoubt_reports"), 0);
});

onBoth("a call's references go when it does", async (store) => {
  const shop = await openPayouts(store, OPAQUE, { limits: { keep_for: "48h" } });
  await shop.call();
  await shop.report(...paid(FIRST));
  await store.settleFor(shop.ledger, 3 * DAY);
  assert.equal(await store.count("indoubt_references"), 0);
});

onBoth("outcome waits for an ending, and no longer than it is told", async (store) => {
  const shop = await openPayouts(store, OPAQUE);
  await shop.call();
  assert.equal((await shop.payout.outcome({ key: "k", wait: "60ms" })).stage, "waiting");
  const waiting = shop.payout.outcome({ key: "k", wait: "1m" });
  setTimeout(() => shop.report(...paid(FIRST)), 100);
  assert.equal((await waiting).result, "paid");
});

onBoth("a profile says where the reference is", async (store) => {
  const ledger = await store.open();

  for (const [api, path, body] of [
    ["stripe", "/v1/payouts", { id: "ref", status: "pending" }],
    ["adyen", "/v71/payments", { pspReference: "ref", resultCode: "Received" }],
    ["openai", "/v1/responses", { id: "ref", background: true, status: "queued" }],
    [
      "paypal",
      "/v1/payments/payouts",
      { batch_header: { payout_batch_id: "ref", batch_status: "PENDING" } },
    ],
  ]) {
    const client = createClient({ api }, { fetch: async () => Response.json(body) });
    const request = () => new Request(`https://api.example${path}`, { method: "POST" });
    const { stage, reference } = await ledger
      .define(api, client, { request })
      .call(1, { key: "k" });
    assert.deepEqual([stage, reference], ["waiting", "ref"], api);
  }
});

onBoth("what is wrong with a report is named", async (store) => {
  const { ledger, payout } = await openPayouts(store, OPAQUE);
  for (const [report, message] of [
    [[{ operation: "payout" }, "committed"], /one of key, wireKey and reference/],
    [[{ ...ID, reference: "r" }, "committed"], /one of key, wireKey and reference/],
    [[{ reference: "r" }, "committed"], /operation/],
    [[byReference("r".repeat(256)), "committed"], /255 bytes/],
    [[FIRST, "paid"], /committed, rejected, in_progress/],
  ]) {
    await assert.rejects(ledger.report(...report), { message });
  }
  await assert.rejects(payout.outcome({ key: "k", wait: "soon" }), { message: /wait/ });
  await assert.rejects(openPayouts(store, OPAQUE, { reference: "id" }), { message: /slash/ });
});
