// The worker on a bad night, on Postgres: beside a backlog, under a rate, in a pause, and stopping.
// Given a database and a provider, this file is one of the worker processes.

import { fork } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "indoubt";
import { openLedger } from "indoubt/ledger";
import { connect, query } from "../support/connect.js";
import { startPostgres } from "../support/postgres.js";

const BACKLOG = 50_000;
const SEND_MS = 100;
const ATTEMPT_TIMEOUT_MS = 2000;

async function open(url, provider) {
  const pool = connect(url);
  const ledger = await openLedger(pool, { onError() {} });
  const policy = { destination: "idempotency_key", attempt_timeout: `${ATTEMPT_TIMEOUT_MS}ms` };
  const define = (name, limits) =>
    ledger.define(name, createClient(policy), {
      request: (path) => new Request(provider + path, { method: "POST" }),
      limits,
    });
  const [invoice, email, rated] = [
    define("invoice"),
    define("email"),
    define("rated", { rate: "50/s" }),
  ];
  return { pool, ledger, invoice, email, rated };
}

async function work(url, provider) {
  const [{ ledger, pool }, stop] = [await open(url, provider), new AbortController()];
  process.once("message", () => stop.abort());
  process.send("ready");
  await ledger.settle({ signal: stop.signal });
  process.send("stopped", () => pool.end().then(() => process.exit()));
}

async function measure() {
  const postgres = startPostgres();
  let onRequest;
  const server = createServer((request, response) => onRequest(request.url, response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const provider = `http://127.0.0.1:${server.address().port}`;
  const batch = (length, payload) => Array.from({ length }, () => ({ payload, key: randomUUID() }));

  /** `fill` runs before the workers start, and `watch` while they run. */
  async function trial(processes, fill, watch) {
    const url = await postgres.ask("database");
    const shop = await open(url, provider);
    await fill(shop);
    await query(shop.pool, "VACUUM ANALYZE");
    const workers = Array.from({ length: processes }, () => fork(process.argv[1], [url, provider]));
    const hear = () => Promise.all(workers.map((worker) => once(worker, "message")));
    await hear();
    const result = await watch(shop);
    const told = performance.now();
    for (const worker of workers) worker.send("stop");
    await hear();
    const stopMs = performance.now() - told;
    const calls = await shop.ledger.list();
    const leased = calls.filter(({ outcome }) => outcome.reason === "attempt_running").length;
    await shop.pool.end();
    return { result, stopMs, leased };
  }

  async function latency({ email }) {
    const times = [];
    await sleep(1000);
    for (let round = 0; round < 101; round++) {
      const began = performance.now();
      const arrived = new Promise((resolve) => {
        server.once("single", resolve);
      });
      await email.enqueue("/single", { key: randomUUID() });
      await arrived;
      times.push(performance.now() - began);
      await sleep(20 + (round % 7) * 10);
    }
    return times.sort((a, b) => a - b)[50];
  }

  onRequest = (path, response) => {
    if (path === "/single") server.emit("single");
    setTimeout(() => response.end(), path === "/single" ? 0 : SEND_MS);
  };
  const idle = (await trial(1, () => {}, latency)).result;
  for (const [name, fill] of Object.entries({
    "another operation": (it) =>
      it.invoice.enqueueMany(batch(BACKLOG, "/"), { priority: "normal" }),
    "low priority": (it) => it.email.enqueueMany(batch(BACKLOG, "/")),
  })) {
    const { result } = await trial(1, fill, latency);
    const times = `${result.toFixed(1)} ms against ${idle.toFixed(1)} ms`;
    console.log(`beside ${BACKLOG} of ${name}: ${(result / idle).toFixed(2)}×, ${times}`);
  }

  const arrivals = [];
  onRequest = (_, response) => arrivals.push(performance.now()) && response.end();
  await trial(
    3,
    (it) => it.rated.enqueueMany(batch(2000, "/")),
    () => sleep(20_000),
  );
  const most = Math.max(
    ...arrivals.map((from) => arrivals.filter((at) => at >= from && at < from + 1000).length),
  );
  const rate = ((arrivals.length - 1) * 1000) / (arrivals.at(-1) - arrivals[0]);
  console.log(`three processes at 50/s: ${rate.toFixed(1)} a second, and at most ${most} in any`);

  const refusals = [];
  onRequest = (_, response) => {
    refusals.push(performance.now());
    response.writeHead(429, { "Retry-After": "5" }).end();
  };
  await trial(
    1,
    (it) => it.email.enqueueMany(batch(200, "/")),
    () => sleep(8000),
  );
  const inPause = refusals.map((at) => at - refusals[0]).filter((after) => after < 5000);
  const last = `the last ${inPause.at(-1).toFixed(0)} ms in`;
  console.log(
    `Retry-After: 5, with 16 slots: ${inPause.length} sends in 5 s, ${last}; ${refusals.length} in 8 s`,
  );

  onRequest = () => {};
  const fill = (it) => it.email.enqueueMany(batch(200, "/"));
  const { stopMs, leased } = await trial(1, fill, () => sleep(ATTEMPT_TIMEOUT_MS * 1.25));
  const ratio = (stopMs / ATTEMPT_TIMEOUT_MS).toFixed(2);
  console.log(
    `shutdown with a silent provider: ${ratio} of an attempt's timeout, ${leased} leased`,
  );

  server.close().closeAllConnections();
  await postgres.stop();
}

await (process.send ? work(...process.argv.slice(2)) : measure());
