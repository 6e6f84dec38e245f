// A worker in another process, beside graphile-worker's: how soon a new POST arrives, and how fast a
// backlog of them drains. Given a side, a database and a provider, this file is that worker.

import { fork } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "indoubt";
import { openLedger } from "indoubt/ledger";
import { graphile } from "../../tools/graphile-worker.js";
import { connect, query } from "../support/connect.js";
import { startPostgres } from "../support/postgres.js";

const SLOTS = 16;
const SINGLES = 200;
const BACKLOG = 5000;
const DRAINS = 5;

const post = (key) => ({
  method: "POST",
  headers: key && { "idempotency-key": key },
  body: '{"cents":1250}',
});
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Each gives `add(tx, count)`, `work()`, and the rows that are not done. */
const SIDES = {
  async indoubt(pool, provider) {
    const ledger = await openLedger(pool, { concurrency: SLOTS });
    const client = createClient({ destination: "idempotency_key", key_retention: "24h" });
    const charge = ledger.define("charge", client, {
      request: () => new Request(provider, post()),
    });
    const calls = (length) => Array.from({ length }, () => ({ payload: 1, key: randomUUID() }));
    return {
      add: (tx, count) => charge.enqueueMany(calls(count), { tx, priority: "normal" }),
      work: () => void ledger.settle(),
      undone: "indoubt_calls WHERE stage = 'pending'",
    };
  },
  async "graphile-worker"(pgPool, provider) {
    pgPool.on("connect", (client) => client.on("error", () => {}));
    const options = { pgPool, logger: new graphile.Logger(() => () => {}), noHandleSignals: true };
    await graphile.runMigrations(options);
    async function charge(_, { job }) {
      const signal = AbortSignal.timeout(10_000);
      await (await fetch(provider, { ...post(job.id), signal })).text();
    }
    const add = `SELECT 1 FROM graphile_worker.add_jobs(ARRAY(
      SELECT ('charge', '{}', NULL, NULL, NULL, NULL, NULL, NULL)::graphile_worker.job_spec FROM generate_series(1, $1)))`;
    return {
      add: (tx, count) => query(tx, add, count),
      work: () => graphile.run({ ...options, concurrency: SLOTS, taskList: { charge } }),
      undone: "graphile_worker._private_jobs",
    };
  },
};

/** Each slot can have a connection. */
const poolOn = (url) => connect(url, { max: SLOTS + 2 });

async function work(name, url, provider) {
  await (await SIDES[name](poolOn(url), provider)).work();
  process.send("ready");
}

async function measure() {
  const postgres = startPostgres();
  const server = createServer((request, response) => {
    server.emit("arrived");
    request.resume().on("end", () => response.end("{}"));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const provider = `http://127.0.0.1:${server.address().port}`;
  const sides = [];
  for (const [name, open] of Object.entries(SIDES)) {
    const url = await postgres.ask("database");
    const pool = poolOn(url);
    const side = await open(pool, provider);
    const worker = fork(process.argv[1], [name, url, provider]);
    await once(worker, "message");
    sides.push({ ...side, name, pool, worker, tx: await pool.connect(), waits: [], rates: [] });
  }

  /** Milliseconds from sending the commit until `count` requests have arrived. */
  async function timeOf({ add, tx, pool, undone }, count) {
    await tx.query("BEGIN");
    await add(tx, count);
    let left = count;
    const arrived = new Promise((resolve) =>
      server.on("arrived", () => --left || resolve(performance.now())),
    );
    const began = performance.now();
    await tx.query("COMMIT");
    const ms = (await arrived) - began;
    server.removeAllListeners("arrived");
    do await sleep(20);
    while ((await query(pool, `SELECT 1 FROM ${undone} LIMIT 1`)).length > 0);
    return ms;
  }

  for (let round = -1; round < DRAINS; round++) {
    for (const side of sides) {
      const ms = await timeOf(side, BACKLOG);
      if (round >= 0) side.rates.push((BACKLOG * 1000) / ms);
      await query(side.pool, "VACUUM ANALYZE");
    }
  }
  for (let round = 0; round < SINGLES; round++) {
    for (const side of sides) side.waits.push(await timeOf(side, 1));
  }
  console.log(`Node ${process.version}`);
  for (const [title, figure, unit] of [
    ["from the commit to the request", "waits", "ms"],
    ["draining a backlog", "rates", "a second"],
  ]) {
    const [ours, theirs] = sides.map((side) => median(side[figure]));
    console.log(
      `${title}: ${(ours / theirs).toFixed(2)}×, ${ours.toFixed(2)} against ${theirs.toFixed(2)} ${unit}`,
    );
  }

  for (const { worker, tx, pool } of sides) {
    worker.kill("SIGKILL");
    tx.release();
    await pool.end();
  }
  server.close().closeAllConnections();
  await postgres.stop();
}

await (process.send ? work(...process.argv.slice(2)) : measure());
