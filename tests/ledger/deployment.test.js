// Where the tables go, who may use them, scheduled workers, and a package that is bundled twice.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath, pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { createClient } from "indoubt";
import { LedgerError, schemaSql } from "indoubt/ledger";
import { manual } from "../client/support/manual.js";
import { serve } from "../client/support/setup.js";
import { binary, esbuild } from "../tools/index.js";
import { KEYED, openShop } from "./support/bank.js";
import { chain, connect, query } from "./support/connect.js";
import { EFFECT, onBoth, onPostgres } from "./support/stores.js";

const TOOLS = fileURLToPath(new URL("../tools", import.meta.url));
const DEFAULT_PATH = { options: "-c search_path=public" };
const SCHEMAS =
  "SELECT DISTINCT schemaname FROM pg_tables WHERE tablename LIKE 'indoubt%' ORDER BY 1";
const schemasIn = async ({ database }) =>
  (await query(database, SCHEMAS)).map((it) => it.schemaname);
const noteOn = (ledger) => ledger.define("note", createClient(), { run() {} });
const post = () =>
  new Request("http://shop/", { method: "POST", headers: { "idempotency-key": "k" } });

onPostgres("twenty ledgers open a fresh database at once, and share one schema", async (store) => {
  const open = async () => noteOn(await store.open({ wait: "30s" }, store.another(DEFAULT_PATH)));
  const notes = await Promise.all(Array.from({ length: 20 }, open));
  const news = await Promise.all(notes.map((note) => note.enqueue(1, { key: "k" })));
  assert.deepEqual([news.filter(Boolean).length, await schemasIn(store)], [1, ["indoubt"]]);
});

onPostgres("a ledger is used where it is, unless `schema` names another", async (store) => {
  const pool = store.another(DEFAULT_PATH);
  await pool.query(schemaSql()[0]);
  const enqueue = async (settings) =>
    noteOn(await store.open(settings, pool)).enqueue(1, { key: "k" });
  assert.deepEqual(
    [await enqueue(), await enqueue(), await schemasIn(store)],
    [true, false, ["public"]],
  );
  const schema = `It's "ours", $$ too`;
  assert.deepEqual([await enqueue({ schema }), await enqueue({ schema })], [true, false]);
  assert.deepEqual(await schemasIn(store), [schema, "public"]);
});

onPostgres("a schema that later joins the search path does not hide the ledger", async (store) => {
  const pool = store.another({ options: "-c search_path=later,public" });
  const enqueue = async () => noteOn(await store.open({}, pool)).enqueue(1, { key: "k" });
  assert.equal(await enqueue(), true);
  await pool.query("CREATE SCHEMA later");
  assert.deepEqual([await enqueue(), await schemasIn(store)], [false, ["indoubt"]]);
});

onPostgres("drizzle-kit push leaves a new ledger alone", async (store, t) => {
  const note = noteOn(await store.open({}, store.another(DEFAULT_PATH)));
  await note.enqueue(1, { key: "k" });
  const folder = mkdtempSync(join(TOOLS, "node_modules/.push-"));
  t.after(() => rmSync(folder, { recursive: true }));
  const table = `import { integer, pgTable } from "drizzle-orm/pg-core";
    export const effects = pgTable("effects", { n: integer() });`;
  writeFileSync(join(folder, "schema.js"), table);
  const flags = [
    "push",
    "--force",
    "--dialect=postgresql",
    "--schema=schema.js",
    `--url=${store.url}`,
  ];
  await promisify(execFile)(binary("drizzle-kit"), flags, { cwd: folder });
  await assert.rejects(store.count("skipped"), /does not exist/, "it drops what it does not know");
  assert.equal(await note.enqueue(1, { key: "k" }), false);
});

onPostgres("a role with only the manual's grants can use every table", async (store, t) => {
  await query(store.database, "CREATE ROLE shop LOGIN");
  await query(store.database, "GRANT ALL ON effects TO shop");
  const pool = connect(store.url.replace("test@", "shop@"), DEFAULT_PATH);
  t.after(() => pool.end());
  await assert.rejects(store.open({}, pool), { code: "cannot_migrate" });
  const [, script] = /```sql\n(.*?)```/s.exec(manual("docs/databases.md"));
  await store.database.query(script.replace(/^--.*/m, () => schemaSql().join("\n")));

  const ledger = await store.open({}, pool);
  const definition = {
    run: () => ({ id: "r" }),
    classifyResult: () => "accepted",
    reference: "/id",
  };
  const onSettled = (_, { tx }) => query(tx, EFFECT);
  const payout = ledger.define("payout", createClient(), {
    ...definition,
    onSettled,
    limits: { rate: "9/s" },
  });
  await ledger.report({ operation: "payout", reference: "r" }, "committed");
  const handler = (_, { tx }) =>
    chain(payout.enqueue(1, { key: "k", tx }), () => ({ status: 202 }));
  assert.equal((await ledger.endpoint(handler, { tenant: "acme" })(post())).status, 202);
  await ledger.settleDue();
  assert.deepEqual(
    [(await payout.outcome({ key: "k" })).kind, await store.count(), store.errors],
    ["succeeded", 1, []],
  );
});

onBoth(
  "settleDue starts only what can end within its time, and says what remains",
  async (store) => {
    const ledger = await store.open({ concurrency: 2 });
    const starts = [];
    const chained = ledger.define("chained", createClient({ deadline: "2s" }), {
      async run(n) {
        starts.push(performance.now());
        await sleep(20);
        await chained.enqueue(n + 1, { key: `${n + 1}` });
      },
    });
    const slow = ledger.define("slow", createClient({ deadline: "20s" }), { run() {} });
    await chained.enqueue(0, { key: "0" });
    await slow.enqueue(0, { key: "0" });
    // Calls keep arriving, so only the limit can end this.
    const began = performance.now();
    assert.deepEqual(await ledger.settleDue({ within: "3s" }), {
      started: starts.length,
      remains: true,
    });
    assert.ok(starts.length > 0 && starts.at(-1) - began < 2900);
    assert.deepEqual([(await slow.outcome({ key: "0" })).generation, store.errors.length], [0, 1]);
    assert.match(store.errors[0], /`slow`.*deadline/);
    await chained.cancel({ key: `${starts.length}` });
    assert.equal((await ledger.settleDue({ within: "1m" })).remains, false);
    assert.equal((await slow.outcome({ key: "0" })).kind, "succeeded");
    await assert.rejects(ledger.settleDue({ within: "soon" }), /^TypeError: within/);
  },
);

const SLOW_UPDATES = `CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql
    AS $$ BEGIN PERFORM pg_sleep(0.5); RETURN NEW; END $$;
  CREATE TRIGGER slow BEFORE UPDATE ON indoubt_calls FOR EACH ROW EXECUTE FUNCTION dawdle()`;

onPostgres("settleDue does not count a call that no longer fits once reserved", async (store) => {
  const ledger = await store.open();
  const note = ledger.define("note", createClient({ deadline: "20s" }), { run() {} });
  await note.enqueue(1, { key: "k" });
  await store.database.query(SLOW_UPDATES);
  assert.deepEqual(await ledger.settleDue({ within: "20500ms" }), { started: 0, remains: true });
  await store.database.query("DROP TRIGGER slow ON indoubt_calls");
  assert.deepEqual(await ledger.settleDue({ within: "1m" }), { started: 1, remains: false });
});

onBoth("with time to spare, settleDue waits for a slow rate", async (store) => {
  const ledger = await store.open();
  const note = ledger.define("note", createClient(), { run() {}, limits: { rate: "4/s" } });
  await note.enqueueMany(["a", "b", "c"].map((key) => ({ key, payload: 1 })));
  assert.equal((await ledger.settleDue({ within: "1m" })).remains, false);
  assert.deepEqual(await ledger.list(), []);
});

onBoth("defining an operation again, as a hot reload does, replaces its code", async (store) => {
  const { ledger, bank, charge, after } = await openShop(store, KEYED);
  await charge.enqueue(12, { key: "k" });
  bank.define(ledger, KEYED, { run: (_, { key }) => key && "reloaded" });
  assert.deepEqual([await after(1000), bank.requests], ["succeeded: reloaded", 0]);
});

onBoth(
  "a second copy of the package works with the first one's clients, errors and tx",
  async (store, t) => {
    const outfile = join(store.folder, "copy.mjs");
    const contents = 'export * from "indoubt"; export * from "indoubt/ledger";';
    await esbuild.build({
      stdin: { contents, resolveDir: join(TOOLS, "..") },
      bundle: true,
      format: "esm",
      outfile,
    });
    const copy = await import(pathToFileURL(outfile));
    const { client, url, truth } = await serve(t, [{ commit: true }], KEYED);
    const theirs = await copy.openLedger(store.database);
    const send = theirs.define("send", client, {
      request: (body) => new Request(url, { method: "POST", body }),
    });
    const handler = (_, { tx }) =>
      chain(send.enqueue("one", { key: "k", tx }), () => ({ status: 202 }));
    assert.equal(
      (await (await store.open()).endpoint(handler, { tenant: "acme" })(post())).status,
      202,
    );
    await theirs.settleDue();
    assert.deepEqual([(await send.outcome({ key: "k" })).kind, truth.commits], ["succeeded", 1]);
    await assert.rejects(
      send.enqueue("two", { key: "k" }),
      (error) => error instanceof LedgerError,
    );
  },
);
