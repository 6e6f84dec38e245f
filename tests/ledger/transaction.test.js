// `indoubt/pg` on a real Postgres, judged by the rows that it holds.

import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { createClient } from "indoubt";
import { transaction } from "indoubt/pg";
import { recipe } from "../client/support/recipes.js";
import { inTransaction } from "./support/connect.js";
import { poolThrough } from "./support/proxy.js";
import { EFFECT, onPostgres, openStore, postgres } from "./support/stores.js";

for (const [text, fault, attempts] of [
  ["nothing", "request lost", 1],
  ["BEGIN", "reply lost", 2],
  ["INSERT", "reply lost", 2],
  ["txid_current", "request swallowed", 2],
  ["COMMIT", "request lost", 2],
  ["COMMIT", "request swallowed", 2],
  ["COMMIT", "reply lost", 1],
  ["COMMIT", "reply swallowed", 1],
]) {
  onPostgres(`the manual's transaction commits once: ${text}, ${fault}`, async (store, t) => {
    await store.database.query("CREATE TABLE orders (id SERIAL, item TEXT)");
    const { addOrder } = await recipe("A Postgres transaction");
    const outcome = await addOrder(await poolThrough(t, store, text, fault), "tea");
    const { rows } = await store.database.query("SELECT id FROM orders");
    assert.equal(outcome.kind, "succeeded");
    assert.equal(outcome.attempts, attempts);
    assert.deepEqual(rows, [{ id: outcome.result }]);
  });
}

const raise = (code) => `DO $$ BEGIN RAISE SQLSTATE '${code}'; END $$`;

onPostgres("whatever goes wrong before the commit is retried or failed", async (store) => {
  await store.database.query("ALTER TABLE effects ADD UNIQUE (n) DEFERRABLE INITIALLY DEFERRED");
  const wrapped = (cause) => Promise.reject(new Error("a query builder's", { cause }));
  for (const [then, attempts, message] of [
    [() => assert.fail("out of stock"), 1, /out of stock/],
    [(tx) => tx.release() ?? assert.fail("released"), 1, /released/],
    [(tx) => tx.query(raise("23514")), 1, /23514/],
    [(tx) => tx.query(raise("23514")).catch(wrapped), 1, /builder/],
    [(tx) => tx.query(raise("40001")), 3, /40001/],
    [(tx) => tx.query(raise("23514")).catch(() => {}), 3, /aborted/],
    [(tx) => tx.query("SELECT pg_terminate_backend(pg_backend_pid())"), 3, /terminat/],
    [(tx) => tx.query(EFFECT), 1, /duplicate key/],
  ]) {
    const outcome = await transaction(createClient(), store.database, (tx) =>
      tx.query(EFFECT).then(() => then(tx)),
    );
    assert.deepEqual([`${then}`, outcome.kind, outcome.attempts], [`${then}`, "failed", attempts]);
    assert.match(outcome.error.message, message);
  }
  assert.deepEqual([await store.count(), store.database.waitingCount], [0, 0]);
});

onPostgres("work that is abandoned is failed, and does not commit when it ends", async (store) => {
  const controller = new AbortController();
  const work = (tx) => tx.query(EFFECT).then(() => controller.abort());
  const { signal } = controller;
  const aborted = await transaction(createClient(), store.database, work, { signal });
  assert.equal(aborted.kind, "failed");
  const lock = "SELECT pg_advisory_xact_lock(1)";
  await inTransaction(store.another(), async (holder) => {
    await holder.query(lock);
    const held = (tx) => tx.query(`${EFFECT}; ${lock}`);
    const timedOut = await transaction(createClient({ deadline: 500 }), store.database, held);
    assert.equal(timedOut.kind, "failed");
  });
  await store.database.query("BEGIN; LOCK effects; COMMIT");
  assert.equal(await store.count(), 0);
});

for (const destination of [undefined, "idempotency_key", "idempotent"]) {
  test(`work that commits behind the back of tx is not failed or repeated: ${destination}`, async (t) => {
    const store = await openStore(t, "pg");
    const lent = once(store.database, "acquire");
    const work = async () => {
      const [client] = await lent;
      await client.query(`${EFFECT}; COMMIT; BEGIN`);
      assert.fail();
    };
    const client = createClient({ destination });
    const { kind, attempts } = await transaction(client, store.database, work);
    assert.deepEqual([kind, attempts, await store.count()], ["indeterminate", 1, 1]);
  });
}

onPostgres("a transaction's ID proves nothing once Postgres has crashed", async (store, t) => {
  const pool = await poolThrough(t, store, "COMMIT", "request lost");
  const query = pool.query.bind(pool);
  pool.query = async (...asked) => {
    pool.query = query;
    for (const command of ["crash", "start"]) await postgres.ask(command);
    for (let count = 0; count < 5; count++) await store.another().query("SELECT txid_current()");
    return query(...asked);
  };
  const client = createClient({ deadline: "60s", reconcile: { timeout: "30s" } });
  assert.equal((await transaction(client, pool, (tx) => tx.query(EFFECT))).kind, "indeterminate");
  await assert.rejects(
    transaction(client, {}, () => {}),
    /pool: expected a pg Pool/,
  );
});
