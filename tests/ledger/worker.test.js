// The worker on a bad night: batches, limits, pauses, deaths and shutdown.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "indoubt";
import { until } from "../client/support/setup.js";
import { KEYED, summary } from "./support/bank.js";
import { inTransaction, query } from "./support/connect.js";
import { script, start } from "./support/programs.js";
import { MINUTE, onBoth, onPostgres } from "./support/stores.js";

const UNENDED = "indoubt_calls WHERE stage <> 'ended'";
const batch = (length, more) =>
  Array.from({ length }, (_, payload) => ({ payload, key: `${payload}`, ...more }));

async function whileWorking(ledgers, work) {
  const stop = new AbortController();
  const workers = ledgers.map((ledger) => ledger.settle({ signal: stop.signal }));
  try {
    await work(() => stop.abort());
  } finally {
    stop.abort();
    await Promise.all(workers);
  }
}

/** An operation whose sends of a number stay on the wire until `open` is called. */
function gated(ledger, name, limits) {
  const seen = [];
  let resolve;
  const promise = new Promise((open) => {
    resolve = open;
  });
  const run = (payload) => seen.push(payload) && (typeof payload === "number" ? promise : "sent");
  const durable = ledger.define(name, createClient({ deadline: "25s" }), { run, limits });
  return { ...durable, seen, open: resolve };
}

onBoth("a call that kills its process is set aside, and the others end", async (store, t) => {
  const ledger = await store.open();
  const resize = ledger.define("resize", createClient({ destination: "idempotent" }), { run() {} });
  await resize.enqueueMany(batch(5, { payload: false }), { priority: "normal" });
  await resize.enqueue(true, { key: "huge" });
  let deaths = 0;
  while ((await store.count(`${UNENDED} AND stage <> 'review'`)) > 0 && deaths < 8) {
    const [, signal] = await start(t, ...script("deadly.js"), store.url).closed;
    deaths += Number(signal === "SIGKILL");
    await store.skip(10 * MINUTE);
  }
  const huge = summary(await resize.outcome({ key: "huge" }));
  assert.deepEqual([deaths, huge], [5, "indeterminate: kills_workers"]);
  assert.equal(await store.count(UNENDED), 1);
});

onBoth("another operation's backlog holds no call back", async (store) => {
  const ledger = await store.open();
  const [invoice, email] = [gated(ledger, "invoice"), gated(ledger, "email")];
  await invoice.enqueueMany(batch(200), { priority: "normal" });
  await whileWorking([ledger], async (stop) => {
    await until(() => invoice.seen.length > 1);
    await email.enqueue("reset", { key: "k" });
    await until(() => email.seen.length === 1);
    stop();
    invoice.open();
  });
  assert.ok(invoice.seen.length < 20);
});

onBoth("a batch gives way to a single call", async (store) => {
  const ledger = await store.open();
  const email = gated(ledger, "email");
  gated(ledger, "invoice");
  assert.deepEqual(
    [await email.enqueueMany(batch(600)), await email.enqueueMany(batch(601))],
    [600, 1],
  );
  await whileWorking([ledger], async (stop) => {
    await until(() => email.seen.length > 1);
    await email.enqueue("reset", { key: "k" });
    await until(() => email.seen.includes("reset"));
    stop();
    email.open();
  });
  assert.ok(email.seen.length < 20);
});

onBoth("a batch commits or rolls back with its transaction", async (store) => {
  const email = gated(await store.open(), "email");
  for (const [count, ending] of [
    [0, "ROLLBACK"],
    [3, "COMMIT"],
  ]) {
    await inTransaction(store.database, (tx) => email.enqueueMany(batch(3), { tx }), ending);
    assert.equal(await store.count("indoubt_calls"), count);
  }
});

onBoth("an operation has no more slots than its concurrency", async (store) => {
  const ledger = await store.open();
  const email = gated(ledger, "email", { concurrency: 2 });
  await email.enqueueMany(batch(10));
  await whileWorking([ledger], async () => {
    await until(() => email.seen.length >= 2);
    await sleep(400);
    assert.equal(email.seen.length, 2);
    email.open();
    await until(() => email.seen.length === 10);
  });
});

onBoth("a rate holds across workers and callers", async (store) => {
  const ledgers = [await store.open(), await store.open({}, store.another())];
  const times = [];
  const definition = { run: () => times.push(performance.now()), limits: { rate: "20/s" } };
  const [email] = ledgers.map((it) => it.define("email", createClient(), definition));
  await email.enqueueMany(batch(36));
  const began = performance.now();
  await whileWorking(ledgers, async () => {
    const calls = [..."abcd"].map((key) => email.call(1, { key }));
    assert.ok((await Promise.all(calls)).every(({ kind }) => kind === "succeeded"));
    await until(() => times.length === 40);
  });
  // A process knows the database's clock only to within a round trip.
  assert.deepEqual(
    times.filter((time, index) => time - began < index * 50 - 400),
    [],
  );
  const limits = { rate: "fast" };
  assert.throws(() => ledgers[0].define("x", createClient(), { run() {}, limits }), /20\/s/);
});

onBoth("Retry-After pauses one tenant everywhere, and then one call tries first", async (store) => {
  const ledgers = [await store.open({ concurrency: 4 }), await store.open({}, store.another())];
  const [sent, refusal] = [[], { status: 429, headers: { "Retry-After": "60" } }];
  let isLimited = true;
  async function run(_, { call: { tenant } }) {
    sent.push(tenant);
    await sleep(20);
    return new Response("", isLimited && tenant === "default" ? refusal : {});
  }
  const [email] = ledgers.map((it) => it.define("email", createClient(), { run }));
  const sends = (ledger) => ledger.settleDue().then(() => sent.splice(0));
  await email.enqueueMany(batch(50));
  assert.ok((await sends(ledgers[0])).length <= 4);

  await store.skip(10_000);
  await email.enqueue(1, { key: "k", tenant: "zenith" });
  assert.equal((await email.call(1, { key: "k" })).stage, "pending");
  assert.deepEqual(await sends(ledgers[1]), ["zenith"]);

  await store.skip(55_000);
  assert.deepEqual(await sends(ledgers[1]), ["default"]);
  isLimited = false;
  await store.settleFor(ledgers[1], 3 * MINUTE);
  assert.deepEqual([sent.length, await store.count(UNENDED)], [51, 0]);
});

onBoth("a worker that is told to stop starts no retry, and holds no lease", async (store) => {
  const ledger = await store.open({ concurrency: 4 });
  const client = createClient({
    ...KEYED,
    deadline: "25s",
    attempt_timeout: "1s",
    max_attempts: 9,
  });
  const keys = [];
  const run = (_, { key }) => new Promise(() => keys.push(key));
  await ledger.define("email", client, { run }).enqueueMany(batch(10), { priority: "normal" });
  await whileWorking([ledger], () => until(() => keys.length === 4));
  const calls = await ledger.list();
  assert.deepEqual([keys.length, calls.length], [4, 10]);
  assert.deepEqual(
    calls.filter(({ outcome }) => outcome.reason === "attempt_running"),
    [],
  );
});

async function wakes(store, elsewhere) {
  const settings = { poll_after: "1h" };
  const ledger = await store.open(settings);
  const here = gated(ledger, "email");
  const there = elsewhere ? gated(await store.open(settings, store.another()), "email") : here;
  await whileWorking([ledger], async () => {
    await sleep(1000);
    await inTransaction(store.database, (tx) => there.enqueue("reset", { key: "k", tx }));
    await until(() => here.seen.length === 1);
  });
  assert.equal(await store.count(UNENDED), 0);
}

onBoth("an enqueue wakes a worker of its own process", (store) => wakes(store, false));
onPostgres("a commit wakes a worker of another process", (store) => wakes(store, true));

const FAIL_CLAIMS = `CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql
    AS $$ BEGIN PERFORM pg_sleep(0.2); RAISE 'the disk is full'; END $$;
  CREATE TRIGGER claims BEFORE UPDATE OF revision ON indoubt_calls
    FOR EACH ROW EXECUTE FUNCTION fail()`;

onPostgres("a request is built during its claim, and not sent if that fails", async (store) => {
  const ledger = await store.open();
  const [built, sent] = [[], []];
  const fetch = async (request) => sent.push(request.url ?? request) && new Response("{}");
  const build = (url) => built.push(url) && new Request(url, { method: "POST" });
  const client = createClient({}, { fetch });
  const definitions = {
    proper: build,
    mistaken: (url) => fetch(url),
    erratic: (url) => (url.endsWith("1") ? fetch(url) : build(url)),
    untried: build,
  };
  const [proper, mistaken, erratic, untried] = Object.entries(definitions).map(
    ([name, request]) => {
      const { enqueue } = ledger.define(name, client, { request });
      return (key) => enqueue(`http://shop/${name}/${key}`, { key });
    },
  );
  for (const key of ["1", "2"]) {
    await Promise.all([proper(key), mistaken(key), erratic(key)]);
    await ledger.settleDue();
  }
  assert.deepEqual([built.splice(0).length, sent.splice(0).length], [3, 6]);

  await Promise.all([proper("3"), mistaken("3"), erratic("3"), untried("3")]);
  await store.database.query(FAIL_CLAIMS);
  await ledger.settleDue();
  assert.deepEqual([built.splice(0), sent], [["http://shop/proper/3"], []]);

  await query(store.database, "DROP TRIGGER claims ON indoubt_calls");
  await store.settleFor(ledger, MINUTE);
  assert.deepEqual([built.length, sent.length, new Set(sent).size], [3, 4, 4]);
});

onPostgres("a request that has returned nothing is not run ahead of its claim", async (store) => {
  const ledger = await store.open();
  const runs = [];
  const post = ledger.define("post", createClient(), { request: (key) => void runs.push(key) });
  await post.enqueue("1", { key: "1" });
  await ledger.settleDue();
  const before = [...runs];
  await post.enqueue("2", { key: "2" });
  await store.database.query(FAIL_CLAIMS);
  await ledger.settleDue();
  assert.deepEqual([before[0], runs], ["1", before]);
});

onPostgres("a request that throws during its claim is reported once, as unsent", async (store) => {
  const ledger = await store.open();
  const client = createClient({}, { fetch: async () => new Response("{}") });
  const urls = [];
  const request = (url) => urls.push(url) && new Request(url, { method: "POST" });
  const post = ledger.define("post", client, { request });
  for (const url of ["http://shop/", "nonsense"]) {
    await post.enqueue(url, { key: url });
    await ledger.settleDue();
  }
  const { stage, last_reply } = await post.outcome({ key: "nonsense" });
  assert.deepEqual(
    [urls, stage, store.errors.length],
    [["http://shop/", "nonsense"], "pending", 1],
  );
  assert.match(last_reply.detail, /nonsense/);
});

onPostgres("a worker's writes share commits, and a locked row holds up no other", async (store) => {
  const ledger = await store.open({ concurrency: 9, wait: "1m" });
  const email = gated(ledger, "email");
  const texts = ['a "b" \\ {c,d} NULL', "NULL"];
  await email.enqueueMany(batch(6).concat(texts.map((key) => ({ key, payload: 9 }))));
  const commits = async () =>
    (await query(store.database, "SELECT DISTINCT xmin::text FROM indoubt_calls")).length;
  await whileWorking([ledger], async () => {
    await until(() => email.seen.length === 8);
    assert.equal(await commits(), 1);
    await inTransaction(store.database, async (tx) => {
      await query(tx, "SELECT 1 FROM indoubt_calls WHERE key = '0' FOR UPDATE");
      email.open();
      await until(async () => (await store.count(UNENDED)) === 1);
      await sleep(500);
    });
    await until(async () => (await store.count(UNENDED)) === 0);
  });
  assert.deepEqual([email.seen.length, store.errors], [8, []]);
});
