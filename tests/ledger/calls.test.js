// Durable calls, judged by what a destination really holds.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { inspect } from "node:util";
import { createClient } from "indoubt";
import { scriptedFetch } from "indoubt/testing";
import { PROVIDERS } from "../client/support/providers.js";
import { until } from "../client/support/setup.js";
import { openStandIn } from "../client/support/stand-in.js";
import { Bank, KEYED, LOOKUP, OPAQUE, openShop, summary } from "./support/bank.js";
import { chain, inTransaction, query, SQLITE } from "./support/connect.js";
import { EFFECT, HOUR, MINUTE, onBoth, onPostgres, onSqlite, openStore } from "./support/stores.js";

const CHARGED = "succeeded: charged 12";
const ID = { operation: "charge", key: "k" };
const BY = { by: "on-call" };

onBoth("a repeat replays, and another payload conflicts", async (store) => {
  const { charge, bank } = await openShop(store, OPAQUE);
  for (const isReplay of [false, true]) {
    const outcome = await charge.call(12, { key: "k" });
    assert.deepEqual([summary(outcome), outcome.is_replay], [CHARGED, isReplay]);
  }
  await assert.rejects(charge.call(13, { key: "k" }), { name: "LedgerError", code: "key_reused" });
  assert.deepEqual([bank.counts, await store.count()], [[1, 1], 1]);
  assert.equal(await store.count("indoubt_calls WHERE payload IS NULL"), 1);
  assert.equal((await charge.call(13, { key: "k", tenant: "zenith" })).result, "charged 13");
});

onBoth("two databases share no wire key", async (store, t) => {
  const [bank, other] = [new Bank(), await openStore(t, store.isPostgres ? "pg" : SQLITE)];
  const call = async (on) => bank.define(await on.open(), KEYED).call(12, { key: "1" });
  await call(store);
  await call(other);
  assert.deepEqual(bank.counts, [2, 2]);

  // Within one database the key outlives its record, as when a backup is restored.
  await query(store.database, "DELETE FROM indoubt_calls");
  await call(store);
  assert.deepEqual(bank.counts, [3, 2]);
  await query(store.database, "DELETE FROM indoubt_database");
  await assert.rejects(store.open(), { code: "damaged", message: /indoubt_database has no row/ });
});

onBoth("a key is remembered for good", async (store) => {
  const shop = await openShop(store, OPAQUE);
  await shop.call();
  assert.equal(await shop.after(365 * 24 * HOUR), "succeeded: no result");
  assert.deepEqual([await shop.call(), shop.bank.counts], ["succeeded: no result", [1, 1]]);
});

onBoth("what would not carry its key is not repeated, or not sent", async (store) => {
  let sends = 0;
  const run = () => Promise.reject(new Error(`reply ${++sends} lost`));
  const shop = await openShop(store, KEYED, { run });
  await shop.call();
  assert.deepEqual([await shop.after(HOUR), sends], ["indeterminate: cannot_repeat", 1]);

  const client = createClient({ ...KEYED, key_paths: ["/charges"] }, { fetch: () => sends++ });
  const request = () => new Request("http://bank/refunds", { method: "POST" });
  const { error } = await shop.ledger.define("refund", client, { request }).call(1, { key: "k" });
  assert.deepEqual([/key_paths/.test(error.message), sends], [true, 1]);
});

test("no credential is stored, or logged by default", async (t) => {
  const [store, secret] = [await openStore(t, SQLITE), "sk_live_4eC39HqLyjWDarjtT1zdp7dc"];
  const logged = t.mock.method(console, "error", () => {});
  const ledger = await store.open({ onError: undefined });
  const config = { headers: { Authorization: `Bearer ${secret}` } };
  const refund = ledger.define("refund", createClient(), {
    run(fails) {
      if (fails) throw Object.assign(new Error("socket hang up"), { config });
      return { status: 200, data: { id: "re_1" }, config };
    },
  });
  const outcomes = [await refund.call(false, { key: "j" }), await refund.call(true, { key: "k" })];
  const rows = query(store.database, "SELECT * FROM indoubt_calls");
  const seen = inspect([outcomes, rows, logged.mock.calls.map((it) => it.arguments)], { depth: 9 });
  assert.match(seen, /re_1.*socket hang up/s);
  assert.ok(!(seen + JSON.stringify(outcomes)).includes(secret));
});

onBoth("a success makes two writes, and text stays text", async (store) => {
  const echo = (await store.open()).define("echo", createClient(), { run: (it) => it });
  const payload = { text: "'); \0 \u{1F600}", third: 1 / 3, list: [null] };
  assert.deepEqual((await echo.call(payload, { key: "'; --" })).result, payload);
  assert.equal(await store.count("indoubt_calls WHERE revision = 1"), 1);
});

onBoth("an enqueued call commits or rolls back with its transaction", async (store) => {
  const { ledger, charge, bank } = await openShop(store, OPAQUE);
  async function enqueue(tx) {
    assert.equal(await charge.enqueue(12, { key: "k", tx }), true);
    assert.equal(await charge.enqueue(12, { key: "k", tx }), false);
    await assert.rejects(async () => charge.enqueue(13, { key: "k", tx }), { code: "key_reused" });
    await query(tx, EFFECT);
  }
  for (const [due, ending] of ["ROLLBACK", "COMMIT"].entries()) {
    await inTransaction(store.database, enqueue, ending);
    assert.equal(bank.requests, 0);
    await ledger.settleDue();
    assert.equal(bank.requests, due);
  }
  assert.deepEqual([bank.counts, await store.count()], [[1, 1], 2]);
});

onBoth("racing callers send once, and all get the result", async (store) => {
  const [bank, policy] = [new Bank(), { ...OPAQUE, deadline: "30s" }];
  const charges = [];
  for (const on of [store.database, store.another()]) {
    charges.push(bank.define(await store.open({ wait: "30s" }, on), policy));
  }
  const racers = Array.from({ length: 16 }, (_, at) => charges[at % 2].call(12, { key: "k" }));
  assert.deepEqual(new Set((await Promise.all(racers)).map(summary)), new Set([CHARGED]));
  assert.deepEqual([bank.counts, await store.count()], [[1, 1], 1]);
});

for (const [policy, fates, ending, counts] of [
  [KEYED, ["reply lost"], CHARGED, [2, 1]],
  [KEYED, ["rejected"], "failed: rejected", [1, 0]],
  // A decline that follows doubt is settled by one more send.
  [KEYED, ["server_error", "rejected", "replayed_rejection"], "failed: rejected", [3, 0]],
  [LOOKUP, ["reply lost"], "succeeded: found", [1, 1]],
  [LOOKUP, ["request lost"], CHARGED, [2, 1]],
  [OPAQUE, ["refused"], CHARGED, [2, 1]],
  [OPAQUE, ["reply lost"], "indeterminate: cannot_repeat", [1, 1]],
]) {
  onBoth(`${policy.destination}, ${fates.join(", ")}: ${ending}`, async (store) => {
    const shop = await openShop(store, policy);
    shop.bank.fates.push(...fates);
    await shop.call();
    assert.deepEqual([await shop.after(HOUR), shop.bank.counts], [ending, counts]);
  });
}

onBoth("an outage is waited out, until the call is given up", async (store) => {
  const shop = await openShop(store, OPAQUE);
  shop.bank.isDown = true;
  assert.equal(await shop.call("given up"), "indeterminate: poll_after");
  assert.match(await shop.after(25 * HOUR, "given up"), /^failed/);
  await shop.call();
  assert.equal(await shop.after(5 * HOUR), "indeterminate: poll_after");
  shop.bank.isDown = false;
  assert.deepEqual([await shop.after(HOUR), shop.bank.counts[1]], [CHARGED, 1]);
});

onBoth("a call that is in doubt is not sent under a changed destination", async (store) => {
  const before = await openShop(store, OPAQUE, {}, { lease: "1m" });
  const stuck = { run: () => new Promise(() => {}) };
  const controller = new AbortController();
  const paused = before.bank.define(await store.open(), OPAQUE, stuck);
  const calling = paused.call(12, { key: "k", signal: controller.signal });
  await until(() => store.count("indoubt_calls"));
  const after = await openShop(store, KEYED);
  assert.match(await after.after(HOUR), /indeterminate: (cannot_repeat|policy_changed)/);
  assert.equal(after.bank.requests, 0);
  controller.abort();
  assert.equal((await calling).kind, "indeterminate");
});

for (const policy of [OPAQUE, KEYED]) {
  onBoth(`an abort stops only the wait: ${policy.destination}`, async (store) => {
    const [controller, ledger, seen] = [new AbortController(), await store.open(), []];
    const answers = [];
    const client = createClient(policy, { cancel: () => seen.push("cancel") });
    function run(_, { signal }) {
      signal.onabort = () => seen.push("cut");
      controller.abort();
      return new Promise((resolve) => answers.push(resolve));
    }
    const charge = ledger.define("charge", client, { run });
    const { signal } = controller;
    assert.equal(summary(await charge.call(12, { key: "k", signal })), "indeterminate: poll_after");
    answers[0]("charged 12");
    await until(() => store.count("indoubt_calls WHERE stage <> 'pending'"));
    assert.deepEqual([summary(await charge.outcome({ key: "k" })), seen], [CHARGED, []]);

    // A caller that has already gone leaves the send to a worker.
    const { generation, stage } = await charge.call(12, { key: "j", signal });
    assert.deepEqual([generation, stage], [0, "pending"]);
  });
}

onPostgres("a decision that loses its race gives no outcome", async (store) => {
  const shop = await openShop(store, OPAQUE, { limits: { give_up_after: "10s" } });
  await shop.charge.enqueue(12, { key: "k" });
  const calls = [];
  await inTransaction(store.another(), async (tx) => {
    await tx.query("SELECT FROM indoubt_calls FOR UPDATE");
    // The first decides to send it, and the second to give it up.
    for (const waiting of [1, 2]) {
      calls.push(shop.call());
      await until(async () => (await store.count("pg_locks WHERE NOT granted")) === waiting);
      if (waiting === 1) await store.skip(11_000);
    }
  });
  assert.deepEqual(await Promise.all(calls), [CHARGED, CHARGED]);
  assert.deepEqual(shop.bank.counts, [1, 1]);
});

onBoth("a request is sent under the stored key, and read by the profile", async (store, t) => {
  const ledger = await store.open();
  const charge = ledger.define("charge", createClient({ api: "stripe", max_attempts: 1 }), {
    request: ({ url, key }) =>
      new Request(url, {
        method: "POST",
        body: "amount=5",
        headers: key && { "idempotency-key": key },
      }),
  });
  for (const [fates, key, kind, status, commits] of [
    [["lost", "done"], undefined, "succeeded", 200, 1],
    [["declined"], undefined, "failed", 402, 0],
    [["done"], "another key", "indeterminate", undefined, 0],
  ]) {
    const { url, truth } = await openStandIn(t, PROVIDERS.stripe, fates);
    await charge.call({ url, key }, { key: url });
    await store.settleFor(ledger, MINUTE);
    const { result, returned = result, ...outcome } = await charge.outcome({ key: url });
    assert.deepEqual([outcome.kind, returned?.status, truth.commits], [kind, status, commits]);
  }
});

onBoth("a hook that fails in any way commits nothing, and is tried again", async (store) => {
  const ruin = store.isPostgres ? "SELECT nonsense" : "ROLLBACK";
  const faults = [
    () => assert.fail("the hook has a bug"),
    () => Promise.reject(new Error("the hook has another")),
    (tx) => query(tx, ruin).catch?.(() => {}),
  ];
  const onSettled = (_, { tx }) => chain(query(tx, EFFECT), () => faults.shift()?.(tx));
  const shop = await openShop(store, OPAQUE, { onSettled });
  assert.deepEqual([await shop.call(), await store.count()], [CHARGED, 0]);
  assert.deepEqual([await shop.after(HOUR), await store.count()], [CHARGED, 1]);
  assert.deepEqual([shop.bank.counts, store.errors.length], [[1, 1], 3]);
});

onBoth("a hook that keeps failing goes to review, and is not swept", async (store) => {
  const broken = { onSettled: () => assert.fail("no"), limits: { hook_tries: 3 } };
  const shop = await openShop(store, OPAQUE, broken);
  await shop.call();
  assert.equal(await shop.after(100 * HOUR), "succeeded: hook_failed");
  assert.equal(store.errors.filter((it) => it.includes("a hook that failed")).length, 3);
  const mended = await openShop(store, OPAQUE);
  await mended.ledger.reopen(ID, BY);
  assert.deepEqual([await mended.after(MINUTE), await store.count()], [CHARGED, 1]);
});

onBoth("a person settles a call, and a late report overturns that", async (store) => {
  const shop = await openShop(store, OPAQUE);
  let answer;
  const run = () =>
    new Promise((resolve) => {
      answer = resolve;
    });
  const onSettled = () => assert.fail("it leaves the hook to the other");
  const paused = new Bank().define(await store.open(), { deadline: "30s" }, { run, onSettled });
  const calling = paused.call(12, { key: "k" });
  await until(() => answer);
  assert.equal(await shop.after(MINUTE), "indeterminate: cannot_repeat");
  const [{ outcome, created_at_ms, ...listed }] = await shop.ledger.inReview();
  assert.deepEqual(listed, { ...ID, tenant: "default", payload: 12 });
  assert.ok(outcome.stage === "review" && Math.abs(created_at_ms - Date.now()) < MINUTE);

  await shop.ledger.resolve(ID, "absent", BY);
  assert.equal(await shop.after(MINUTE), "failed: failed_for_good");
  answer("late");
  assert.equal((await calling).kind, "indeterminate");
  assert.equal(await shop.after(MINUTE), "indeterminate: contradicted");
  await shop.ledger.resolve(ID, "committed", { ...BY, result: "by hand" });
  assert.equal(await shop.after(MINUTE), "succeeded: by hand");
  assert.deepEqual(shop.bank.endings, ["1 failed", "2 indeterminate", "3 succeeded"]);
  await assert.rejects(shop.ledger.resolve(ID, "retry", BY), { code: "refused" });
});

onBoth("a cancel fails only a call that cannot take effect", async (store) => {
  const shop = await openShop(store, KEYED);
  await shop.charge.enqueue(12, { key: "unsent" });
  shop.bank.fates.push("reply lost");
  await shop.call();
  assert.equal((await shop.charge.cancel({ key: "unsent" })).kind, "failed");
  await shop.charge.cancel({ key: "k" });
  assert.equal(await shop.after(HOUR), "indeterminate: cannot_repeat");
  assert.deepEqual(shop.bank.counts, [1, 1]);
});

onBoth("a key is remembered for as long as the destination keeps it", async (store) => {
  const policy = { ...KEYED, key_retention: "72h" };
  const shop = await openShop(store, policy, { limits: { keep_for: "1h" } });
  await shop.call();
  assert.equal(await shop.after(23 * HOUR), CHARGED);
  assert.equal(await shop.after(48 * HOUR), "succeeded: no result");
  await store.settleFor(shop.ledger, 2 * HOUR);
  assert.equal(await store.count("indoubt_calls"), 0);
});

onBoth(
  "a worker runs a bounded number at once, and stops once they are recorded",
  async (store) => {
    const waiting = [];
    const run = () => new Promise((resolve) => waiting.push(resolve));
    const policy = { deadline: "30s" };
    const { ledger, charge } = await openShop(store, policy, { run }, { concurrency: 3 });
    for (const key of "abcdefgh") await charge.enqueue(1, { key });
    const controller = new AbortController();
    const working = ledger.settle({ signal: controller.signal });
    await until(() => waiting.length === 3);
    controller.abort();
    for (const finish of waiting) finish();
    await working;
    assert.deepEqual([waiting.length, await store.count()], [3, 3]);
  },
);

onBoth("a damaged call, or one that nobody defines, ends and holds nothing up", async (store) => {
  const shop = await openShop(store, OPAQUE);
  const retired = (await store.open()).define("retired", createClient(), { run: assert.fail });
  await retired.enqueue(1, { key: "k" });
  await shop.charge.enqueue(12, { key: "damaged" });
  await query(store.database, "UPDATE indoubt_calls SET machine = '{' WHERE key = 'damaged'");
  await shop.charge.enqueue(12, { key: "k" });
  assert.deepEqual([await shop.after(MINUTE), shop.bank.counts], [CHARGED, [1, 1]]);
  await assert.rejects(shop.call("damaged"), { code: "damaged" });
  await store.settleFor(shop.ledger, 25 * HOUR);
  assert.equal((await retired.outcome({ key: "k" })).kind, "failed");
  assert.equal(await store.count("indoubt_calls WHERE stage = 'review'"), 1);
});

onSqlite("the calls that the Rust ledger stored open", async (store) => {
  store.database.exec(readFileSync(new URL("../fixtures/calls-v1.sql", import.meta.url), "utf8"));
  // The fixture was written at this time.
  await store.skip(1_900_000_000_000 - Date.now());
  const shop = await openShop(store, KEYED);
  await shop.after(HOUR);
  const outcomes = ["k", "ended", "enqueued", "review"].map((key) => shop.charge.outcome({ key }));
  assert.deepEqual((await Promise.all(outcomes)).map(summary), [
    CHARGED,
    "succeeded: charged 1",
    "succeeded: charged 2",
    "indeterminate: cannot_repeat",
  ]);
  assert.deepEqual(shop.bank.counts, [2, 2]);
});

onBoth(
  "a definition that makes its own call is not taken for a success, or sent again",
  async (store) => {
    const ledger = await store.open();
    const fetch = scriptedFetch(["commit_and_drop", "ok"]);
    const init = { method: "POST" };
    for (const [name, definition] of [
      ["nested", { run: () => createClient({}, { fetch }).fetch("http://shop/", init) }],
      ["too soon", { request: () => fetch("http://shop/", init) }],
    ]) {
      const call = ledger.define(name, createClient(), definition);
      await call.call(1, { key: "k" });
      await store.settleFor(ledger, MINUTE);
      assert.equal(summary(await call.outcome({ key: "k" })), "indeterminate: cannot_repeat");
    }
    assert.equal(fetch.commits, 2);
  },
);
