// Bad input, and a database that is down, get a clear error and send nothing.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createClient } from "indoubt";
import { openLedger, schemaSql } from "indoubt/ledger";
import { pg } from "../tools/pg.js";
import { OPAQUE, openShop } from "./support/bank.js";
import { connect, inTransaction, query } from "./support/connect.js";
import { script, start } from "./support/programs.js";
import { EFFECT, onBoth, onPostgres, onSqlite, openStore, postgres } from "./support/stores.js";

const post = () =>
  new Request("http://shop/orders", { method: "POST", headers: { "idempotency-key": "k" } });

const nested = (depth) => JSON.parse("[".repeat(depth) + "]".repeat(depth));

async function assertEachRefused(cases) {
  for (const [act, message] of cases)
    await assert.rejects(async () => act(), { message }, `${act}`);
}

onBoth("a call that cannot be kept is refused before anything is stored", async (store) => {
  const { charge, bank } = await openShop(store, OPAQUE, {}, { max_payload_bytes: 200 });
  const circular = {};
  circular.self = circular;
  for (const make of [charge.call, charge.enqueue]) {
    await assertEachRefused([
      [() => make("x".repeat(199), { key: "k" }), /over the limit of 200 bytes/],
      [() => make("é".repeat(100), { key: "k" }), /over the limit of 200 bytes/],
      [() => make(nested(65), { key: "k" }), /64/],
      [() => make({ cents: Number.NaN }, { key: "k" }), /`cents` is NaN/],
      [() => make({ items: new Map() }, { key: "k" }), /`items` is a Map/],
      [() => make({ why: new RangeError("no") }, { key: "k" }), /`why`/],
      [() => make({ pattern: /a/ }, { key: "k" }), /`pattern`/],
      [() => make({ due: new Date("soon") }, { key: "k" }), /`due`/],
      [() => make({ kind: Symbol("card") }, { key: "k" }), /`kind`/],
      [() => make({ cents: 5n }, { key: "k" }), /not JSON: .*BigInt/],
      [() => make({ name: "\u{1F600}".slice(1) }, { key: "k" }), /`name` is text with half of a/],
      [() => make(circular, { key: "k" }), /not JSON: .*circular/],
      [() => make(undefined, { key: "k" }), /undefined/],
      [() => make(1), /key: expected a string/],
      [() => make(1, { key: 7 }), /key: expected a string/],
      [() => make(1, { key: "" }), /cannot be empty/],
      [() => make(1, { key: "k".repeat(256) }), /255/],
      [() => make(1, { key: "k", tennant: "acme" }), /tennant/],
    ]);
  }
  assert.deepEqual([await store.count("indoubt_calls"), bank.requests], [0, 0]);
  assert.equal((await charge.call("x".repeat(198), { key: "k" })).kind, "succeeded");
  assert.equal((await charge.call(nested(64), { key: "k".repeat(255) })).kind, "succeeded");
});

onSqlite(
  "a huge payload is refused, and a huge result left out, in a small heap",
  async (store, t) => {
    const [node, ...flags] = script("huge.js");
    const { closed, lines } = start(t, node, "--max-old-space-size=256", ...flags, store.url);
    assert.deepEqual(await closed, [0, null]);
    const count = (line) => lines.filter((it) => it === line).length;
    assert.deepEqual([count("request_too_large"), count("succeeded undefined")], [3, 19]);
  },
);

onSqlite("each mistake in setting up is named", async (store) => {
  const { ledger, charge } = await openShop(store, OPAQUE);
  const [client, run, id] = [createClient(), () => 1, { operation: "charge", key: "k" }];
  await assertEachRefused([
    [() => openLedger("shop.db"), /expected a pg Pool/],
    [() => openLedger(new pg.Client()), /expected a pg Pool/],
    [() => store.open({ leese: "1s" }), /leese/],
    [() => store.open({ lease: "soon" }), /lease/],
    [() => store.open({ horizons: { duplicate_risks: "1h" } }), /duplicate_risks/],
    [() => ledger.define("n".repeat(256), client, { run }), /255/],
    [() => ledger.define("a", {}, { run }), /createClient/],
    [() => ledger.define("a", client, {}), /a request function or a run function/],
    [() => ledger.define("a", client, { run, request: run }), /run/],
    [() => ledger.define("a", client, { run, limits: { hook_tries: 0 } }), /hook_tries/],
    [() => ledger.define("a", client, { run, async onSettled() {} }), /must be synchronous/],
    [() => ledger.endpoint(async () => ({}), { tenant: "a" }), /must be synchronous/],
    [() => ledger.endpoint(() => ({})), /tenant: expected/],
    [() => ledger.statusRoutes({ tenant: "a" }), /tenant: expected a function/],
    [() => ledger.express.statusRoutes({ tenant: "a" }), /tenant: expected a function/],
    [() => charge.enqueue(1, { key: "k", tx: store.another() }), /the ledger's own database/],
    [() => charge.outcome({ key: "k" }), /no such operation/],
    [() => ledger.resolve(id, "committed"), /by: expected/],
  ]);
  const longest = ledger.define("n".repeat(255), client, { run });
  assert.equal((await longest.call(1, { key: "k" })).result, 1);
  await query(store.database, "INSERT INTO indoubt_calls_schema VALUES (99)");
  await assert.rejects(store.open(), { code: "newer_schema", message: /version 99/ });
});

onSqlite("on SQLite, nothing runs inside a transaction that it was not given", async (store) => {
  const shop = await openShop(store, OPAQUE, {}, { wait: "50ms" });
  const refused = () => assert.rejects(shop.call(), { code: "ledger_busy", message: /pass it/ });
  await inTransaction(store.database, refused, "ROLLBACK");

  const promising = (_, { tx }) => query(tx, EFFECT) && Promise.resolve({});
  const response = await shop.ledger.endpoint(promising, { tenant: "acme" })(post());
  assert.match((await response.json()).detail, /must be synchronous/);
  assert.deepEqual([shop.bank.requests, await store.count()], [0, 0]);
});

test("a Postgres that is down runs nothing, and all goes on when it is back", async (t) => {
  const store = await openStore(t, "pg");
  const shop = await openShop(store, OPAQUE);
  let runs = 0;
  const endpoint = shop.ledger.endpoint(() => ({ body: ++runs }), { tenant: "acme" });
  await postgres.ask("crash");
  try {
    const unavailable = { code: "ledger_unavailable", message: /the ledger's database failed: ./ };
    for (const act of [shop.call, shop.ledger.settleDue, store.open]) {
      await assert.rejects(act(), unavailable);
    }
    const response = await endpoint(post());
    const { code, detail } = await response.json();
    assert.deepEqual([response.status, code, runs], [503, "ledger_unavailable", 0]);
    assert.doesNotMatch(detail, /127/);
  } finally {
    await postgres.ask("start");
  }
  assert.deepEqual([await shop.call(), shop.bank.requests], ["succeeded: charged 12", 1]);
  assert.equal(await (await endpoint(post())).json(), 1);
});

onPostgres("a role without CREATE is told what to run, and then works", async (store) => {
  await store.database.query("CREATE ROLE app LOGIN");
  const pool = connect(store.url.replace("test@", "app@"));
  await assert.rejects(store.open({}, pool), { code: "cannot_migrate", message: /schemaSql/ });
  await store.database.query(`${schemaSql().join("")}
    GRANT SELECT ON indoubt_schema, indoubt_calls_schema, indoubt_database TO app;
    GRANT SELECT, INSERT, UPDATE, DELETE ON indoubt_operations, indoubt_calls, indoubt_references, indoubt_reports, indoubt_pauses TO app`);
  const echo = (await store.open({}, pool)).define("echo", createClient(), { run: (it) => it });
  assert.equal((await echo.call(1, { key: "k" })).result, 1);
  await pool.end();
});
