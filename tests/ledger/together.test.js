// The Rust and Node services on one Postgres, and the command on a database that Node made.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { built } from "../client/support/cargo.js";
import { until } from "../client/support/setup.js";
import { OPAQUE, openShop } from "./support/bank.js";
import { openPayouts } from "./support/payouts.js";
import { listen } from "./support/programs.js";
import { openService, SERVICES } from "./support/services.js";
import { MINUTE, onBoth, openStore } from "./support/stores.js";

const [PROVIDER, COMMAND] = [built("--bin provider"), built("--bin indoubt")];
const isReplay = (response) => response.headers.has("idempotent-replayed");

test("they race on the same keys, and each replays the others' records", async (t) => {
  const [store, services] = [await openStore(t, "pg"), []];
  for (const name of SERVICES) services.push(await openService(t, name, store));
  const post = (at, key) =>
    services[at % services.length].post("/events", { key, body: '{"n": 1}' });

  for (let round = 0; round < 20; round++) {
    const racers = Array.from({ length: 12 }, (_, at) => post(at + round, `race ${round}`));
    // A slow machine can run out of time or connections.
    const answered = (await Promise.all(racers)).filter(
      ({ status }) => ![409, 503].includes(status),
    );
    const bodies = new Set(
      await Promise.all(answered.map(async (it) => it.status + (await it.text()))),
    );
    assert.deepEqual([answered.filter((it) => !isReplay(it)).length, bodies.size], [1, 1]);
  }
  for (const [first, key] of SERVICES.entries()) {
    const body = await (await post(first, key)).text();
    for (const other of [first + 1, first + 2]) {
      const again = await post(other, key);
      assert.deepEqual([again.status, isReplay(again), await again.text()], [201, true, body]);
    }
  }
  assert.equal(await store.count("events"), 20 + SERVICES.length);
});

for (const [first, second] of [
  ["rust", "hono"],
  ["hono", "rust"],
]) {
  test(`a call that ${first} enqueued and died in is settled by ${second}`, async (t) => {
    const store = await openStore(t, "pg");
    const provider = await listen(t, PROVIDER, "--delay", "2s");
    const open = (name) =>
      openService(t, name, store, "--provider", provider.url, "--lease", "20s");
    const order = { key: "7", body: '{"email": "ann@example.com", "card": "visa", "cents": 1250}' };

    const doomed = await open(first);
    const lost = doomed.post("/orders", order).catch(() => "lost");
    await provider.printed(/charged/);
    doomed.child.kill("SIGKILL");
    assert.equal(await lost, "lost");

    await store.skip(MINUTE);
    const survivor = await open(second);
    await until(async () => (await store.count("indoubt_calls WHERE stage = 'ended'")) === 2);
    assert.equal(await store.count("orders WHERE status = 'paid'"), 1);
    assert.equal((await survivor.post("/orders", order)).status, 201);
    const carriedOut = provider.lines.slice(1).map((line) => line.split(" ")[0]);
    assert.deepEqual(carriedOut, ["charged", "emailed"]);
  });
}

onBoth("the command lists and resolves a call, and Node then runs its hook", async (store) => {
  const shop = await openShop(store, OPAQUE);
  const operations = (...flags) =>
    execFileSync(COMMAND, ["operations", ...flags, "--database", store.url], { encoding: "utf8" });
  shop.bank.fates.push("reply lost");
  await shop.call("order-7");
  assert.match(operations("list"), /review.*order-7|order-7.*review/);
  operations("resolve", "order-7", "--as", "committed", "--by", "ann");
  assert.match(operations("show", "order-7"), /ann/);
  assert.equal(await shop.after(MINUTE, "order-7"), "succeeded: no result");
  assert.deepEqual([shop.bank.endings, shop.bank.counts], [["1 succeeded"], [1, 1]]);
});

onBoth("the command finds a waiting call by its reference or its wire key", async (store) => {
  const shop = await openPayouts(store, OPAQUE);
  const { wire_key, waits_until_ms } = await shop.payout.call(12, { key: "order-7" });
  const operations = (...flags) =>
    execFileSync(COMMAND, ["operations", ...flags, "--database", store.url], { encoding: "utf8" });
  const until = new Date(waits_until_ms).toISOString().replace(/\..*/, "Z");
  const { operations: listed, backlog } = JSON.parse(operations("list", "--json"));
  const shown = ["po_1", wire_key].map((name) => JSON.parse(operations("show", name, "--json")));
  for (const { key, stage, reference, waits_until } of [...listed, ...shown]) {
    assert.deepEqual([key, stage, reference, waits_until], ["order-7", "waiting", "po_1", until]);
  }
  assert.deepEqual([listed.length, backlog.waiting, backlog.pending], [1, 1, 0]);
  assert.ok([until, "po_1"].every((it) => operations("show", "order-7").includes(it)));
  assert.deepEqual(JSON.parse(operations("list", "--review", "--json")).operations, []);
  operations("resolve", "po_1", "--as", "absent", "--by", "ann");
  assert.equal(await shop.after(MINUTE, "order-7"), "failed: failed_for_good");
});
