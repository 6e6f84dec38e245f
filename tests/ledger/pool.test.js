// The pool is the user's, and any of its connections can go silent, read-only or dead.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:net";
import { test } from "node:test";
import { createClient } from "indoubt";
import { transaction } from "indoubt/pg";
import { never, until } from "../client/support/setup.js";
import { KEYED, OPAQUE, openShop } from "./support/bank.js";
import { connect, inTransaction } from "./support/connect.js";
import { inPgHosts } from "./support/hosts.js";
import { script, start } from "./support/programs.js";
import { poolThrough } from "./support/proxy.js";
import { EFFECT, onPostgres, openStore } from "./support/stores.js";

const BRIEF = { lease: "2s", poll_after: "20ms" };
const keys = (count) => Array.from({ length: count }, (_, at) => `key ${at}`);
const post = (key) =>
  new Request("http://shop/", { method: "POST", headers: { "idempotency-key": key } });
const shopOn = (store, pool, ...rest) =>
  openShop({ open: (settings) => store.open(settings, pool) }, ...rest);

for (const max of [10, 3]) {
  onPostgres(`hooks and handlers can read through a pool of ${max}`, async (store) => {
    const pool = store.another({ max });
    const work = (tx) => pool.query("SELECT 1").then(() => tx.query(EFFECT));
    const onSettled = (_, { tx }) => work(tx);
    const { ledger, charge } = await shopOn(store, pool, OPAQUE, { onSettled }, { wait: "30s" });
    const handler = (_, { tx }) => work(tx).then(() => ({ status: 201 }));
    const endpoint = (await store.open({ wait: "30s" }, pool)).endpoint(handler, { tenant: "a" });
    for (const key of keys(16)) await charge.enqueue(12, { key });
    await Promise.all([ledger.settleDue(), ...keys(16).map((key) => endpoint(post(key)))]);
    assert.deepEqual([await store.count(), store.errors], [32, []]);
  });
}

test("a worker and an endpoint outlast a connection that goes silent", async (t) => {
  async function worker(text, fault, options) {
    const store = await openStore(t, "pg");
    await (await openShop(store, KEYED)).charge.enqueue(12, { key: "k" });
    const pool = await poolThrough(t, store, text, fault, { max: 1, ...options });
    const { ledger, bank } = await shopOn(store, pool, KEYED, {}, BRIEF);
    const stop = new AbortController();
    const working = ledger.settle({ signal: stop.signal });
    await until(() => store.count("indoubt_calls WHERE stage = 'ended'")).finally(() =>
      stop.abort(),
    );
    await working;
    assert.deepEqual([bank.counts[1], await store.count()], [1, 1], text);
    assert.notDeepEqual(store.errors, [], text);
  }
  async function endpoint(text, fault) {
    const store = await openStore(t, "pg");
    await store.open();
    const ledger = await store.open(BRIEF, await poolThrough(t, store, text, fault, { max: 1 }));
    const handler = (_, { tx }) => tx.query(EFFECT).then(() => ({ status: 201 }));
    const order = ledger.endpoint(handler, { tenant: "a" });
    await until(async () => (await order(post("k"))).ok);
    assert.equal(await store.count(), 1, text);
  }
  await Promise.all([
    worker("SKIP LOCKED", "request swallowed"),
    worker("SKIP LOCKED", "reply swallowed", { query_timeout: 1500 }),
    worker("COMMIT", "request swallowed"),
    endpoint(EFFECT, "reply swallowed"),
    endpoint("COMMIT", "reply swallowed"),
  ]);
});

onPostgres("a handler that never returns loses its key and its connection", async (store) => {
  const ledger = await store.open(BRIEF, store.another({ max: 1 }));
  let runs = 0;
  const order = ledger.endpoint(() => (++runs === 1 ? never() : { status: 201 }), { tenant: "a" });
  order(post("k"));
  await until(() => runs === 1);
  await until(async () => (await order(post("k"))).ok);
  assert.equal(runs, 2);
});

const READ_ONLY = "SET default_transaction_read_only = on";

onPostgres("a call drops a connection that is read-only", async (store) => {
  const shop = await openShop(store, OPAQUE);
  await store.database.query(READ_ONLY);
  await assert.rejects(shop.call(), { code: "ledger_unavailable" });
  assert.equal(await shop.call(), "succeeded: charged 12");
});

inPgHosts("a connection that is read-only is dropped", async (store, host) => {
  const run = await host((tx) => tx.query(EFFECT));
  await store.database.query(READ_ONLY);
  await run("k").catch(() => {});
  assert.deepEqual([await run("k"), await store.count()], [true, 1]);
});

test("a connection that is ended as it opens is an error for its caller", async (t) => {
  const message = (type, body) =>
    Buffer.concat([Buffer.from(`${type}\0\0\0`), Buffer.of(body.length + 4), Buffer.from(body)]);
  const readyAndEnded = Buffer.concat([
    message("R", "\0\0\0\0"),
    message("Z", "I"),
    message("E", "SFATAL\0C57P01\0Mterminating connection\0\0"),
  ]);
  const server = createServer((socket) =>
    socket.on("error", () => {}).once("data", () => socket.end(readyAndEnded)),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  const pool = connect(`postgres://test@127.0.0.1:${server.address().port}/test`);
  const store = await openStore(t, "pg");
  await assert.rejects(store.open({}, pool), { code: "ledger_unavailable" });
  const outcome = await transaction(createClient({ max_attempts: 1 }), pool, () => {});
  assert.deepEqual([outcome.kind, pool.totalCount], ["failed", 0]);
});

onPostgres("callers of a key that an idle transaction holds return on time", async (store) => {
  const patient = { wait: "10m" };
  const hasty = await openShop(store, { deadline: "300ms" }, {}, patient);
  const slow = await openShop(store, { deadline: "10m" }, {}, patient);
  let waiting;
  await inTransaction(store.another(), async (tx) => {
    await slow.charge.enqueue(12, { key: "k", tx });
    waiting = keys(10).map(() => slow.call());
    const signal = AbortSignal.timeout(300);
    for (const call of [hasty.call, () => slow.charge.call(12, { key: "k", signal })]) {
      await assert.rejects(call(), { code: "ledger_busy" });
    }
    assert.equal(await slow.call("another"), "succeeded: charged 12");
  });
  assert.deepEqual(new Set(await Promise.all(waiting)), new Set(["succeeded: charged 12"]));
  assert.deepEqual([hasty.bank.requests, slow.bank.requests], [0, 2]);
});

onPostgres(
  "a hook that a frozen process is in holds up no caller, and is run",
  async (store, t) => {
    const frozen = start(t, ...script("frozen.js"), store.url);
    try {
      await frozen.printed(/in the hook/);
      const shop = await openShop(store, { deadline: "100ms" }, {}, BRIEF);
      assert.equal((await shop.charge.call(12, { key: "k" })).kind, "succeeded");
      await until(() => shop.ledger.settleDue().then(() => store.count()));
      assert.deepEqual([shop.bank.requests, shop.bank.endings], [0, ["1 succeeded"]]);
    } finally {
      frozen.child.kill("SIGKILL");
    }
  },
);

onPostgres("a hook keeps the user's own time limits", async (store) => {
  const limits = `SELECT current_setting('lock_timeout') AS lock,
    current_setting('idle_in_transaction_session_timeout') AS idle`;
  const seen = [];
  const onSettled = async (_, { tx }) => seen.push(...(await tx.query(limits)).rows);
  const shop = await openShop(store, OPAQUE, { onSettled });
  await store.database.query("SET lock_timeout = '7s'");
  await shop.call("default");
  await store.database.query("SET idle_in_transaction_session_timeout = '20s'");
  await (await openShop(store, OPAQUE, { onSettled })).call("stricter");
  assert.deepEqual(seen, [
    { lock: "7s", idle: "30s" },
    { lock: "7s", idle: "20s" },
  ]);
});
