// What 100,000 waiting calls cost another operation, and a worker that has nothing to ask.

import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "indoubt";
import { openLedger } from "indoubt/ledger";
import { connect, query } from "../support/connect.js";
import { startPostgres } from "../support/postgres.js";

const WAITING = 100_000;
const ROUNDS = 21;
const CALLS = 100;
const IDLE_MS = 5000;

/** Every statement of the ledger's goes through a prepared statement's `all`, or a client's `query`. */
function counted(database, count) {
  const wrap = (target, method) => {
    const original = target[method].bind(target);
    return Object.assign(target, { [method]: (...given) => count() && original(...given) });
  };
  if (database.on) return database.on("connect", (client) => wrap(client, "query"));
  const prepare = database.prepare.bind(database);
  return Object.assign(database, { prepare: (sql) => wrap(prepare(sql), "all") });
}

async function open(url, waiting) {
  const side = { queries: 0, latencies: [] };
  const database = counted(connect(url), () => ++side.queries);
  const ledger = await openLedger(database);
  const run = (_, { key }) => Response.json({ id: key }, { status: 202 });
  const payout = ledger.define("payout", createClient(), { run, reference: "/id" });
  side.email = ledger.define("email", createClient(), { run: () => "sent" });
  for (let at = 0; at < waiting; at += 10) {
    await Promise.all(Array.from({ length: 10 }, () => payout.call(1, { key: randomUUID() })));
  }
  if (database.on) await query(database, "VACUUM ANALYZE");
  return Object.assign(side, { database, ledger });
}

async function measure(name, newUrl) {
  const sides = [await open(await newUrl(), WAITING), await open(await newUrl(), 0)];
  const stop = new AbortController();
  for (const side of sides) side.queries = 0;
  const workers = sides.map(({ ledger }) => ledger.settle({ signal: stop.signal }));
  await sleep(IDLE_MS);
  const [busy, idle] = sides.map((side) => side.queries);
  for (let round = 0; round < ROUNDS; round++) {
    for (const side of sides) {
      const began = performance.now();
      for (let call = 0; call < CALLS; call++) await side.email.call(1, { key: randomUUID() });
      side.latencies.push((performance.now() - began) / CALLS);
    }
  }
  stop.abort();
  await Promise.all(workers);
  const [ours, theirs] = sides.map((it) => it.latencies.sort((a, b) => a - b)[ROUNDS >> 1]);
  const latencies = `${ours.toFixed(2)} ms against ${theirs.toFixed(2)} ms`;
  console.log(`${name}: with ${WAITING} waiting, a call takes ${(ours / theirs).toFixed(2)}×`);
  console.log(`  ${latencies}; in ${IDLE_MS} ms a worker makes ${busy} queries against ${idle}`);
  await Promise.all(sides.map(({ database }) => database.end?.() ?? database.close()));
}

const postgres = startPostgres();
await measure("Postgres", () => postgres.ask("database"));
await postgres.stop();

const folder = mkdtempSync(join(tmpdir(), "indoubt-bench-"));
await measure("SQLite", () => {
  const path = join(folder, randomUUID());
  writeFileSync(`${path}.skipped`, "0");
  return `sqlite://${path}`;
});
rmSync(folder, { recursive: true });
