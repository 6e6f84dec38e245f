// A durable call beside a DBOS workflow, and an endpoint beside a plain transaction, on one Postgres.

import { randomUUID } from "node:crypto";
import { createClient } from "indoubt";
import { openLedger } from "indoubt/ledger";
import { DBOS } from "../../tools/dbos.js";
import { Hono, serve } from "../../tools/frameworks.js";
import { undici } from "../../tools/undici.js";
import { connect } from "../support/connect.js";
import { startPostgres } from "../support/postgres.js";

const [ROUNDS, ROUND_MS] = [11, 400];
const PAYLOAD = { account: 4821, kind: "deposit", amount: "12.50", currency: "EUR" };
const BODY = JSON.stringify(PAYLOAD);

async function perSecond(writers, write) {
  const began = performance.now();
  let count = 0;
  async function writer() {
    for (; performance.now() - began < ROUND_MS; count++) await write(randomUUID());
  }
  await Promise.all(Array.from({ length: writers }, writer));
  return (count * 1000) / (performance.now() - began);
}

/** Prints the medians of interleaved rounds. The first way is ours. */
async function compare(ways) {
  const named = Object.entries(ways);
  for (const writers of [1, 8]) {
    const rates = named.map(() => []);
    for (let round = -3; round < ROUNDS; round++) {
      for (const [at, [, write]] of named.entries())
        rates[at][round] = await perSecond(writers, write);
    }
    const [ours, ...theirs] = rates.map((all) => all.sort((a, b) => a - b)[ROUNDS >> 1]);
    const against = theirs.map(
      (rate, at) => `${(ours / rate).toFixed(2)}× ${named[at + 1][0]} (${rate | 0}/s)`,
    );
    console.log(`${named[0][0]}, ${writers} at once: ${ours | 0}/s, ${against.join(", ")}`);
  }
}

const postgres = startPostgres();
const url = await postgres.ask("database");
const pool = connect(url);
await pool.query(`CREATE TABLE jobs (key TEXT PRIMARY KEY, payload TEXT, result TEXT);
  CREATE TABLE events (id BIGSERIAL PRIMARY KEY, event TEXT)`);
const ledger = await openLedger(pool);
console.log(`Node ${process.version}`);

const work = async () => "charged";
const charge = ledger.define("charge", createClient(), { run: work });
const workflow = DBOS.registerWorkflow((_) => DBOS.runStep(work, { name: "charge" }), {
  name: "pay",
});
DBOS.setConfig({ name: "bench", systemDatabaseUrl: url, logLevel: "error", runAdminServer: false });
await DBOS.launch();
await compare({
  "a durable call": (key) => charge.call(PAYLOAD, { key }),
  "a DBOS workflow": (key) => DBOS.withNextWorkflowID(key, () => workflow(PAYLOAD)),
  async "two bare commits"(key) {
    await pool.query("INSERT INTO jobs VALUES ($1, $2, NULL)", [key, BODY]);
    await pool.query("UPDATE jobs SET result = $2 WHERE key = $1", [key, await work()]);
  },
});
await DBOS.shutdown();

async function handler(request, { tx }) {
  const insert = "INSERT INTO events (event) VALUES ($1) RETURNING id";
  const { rows } = await tx.query(insert, [await request.text()]);
  return Response.json(rows[0], { status: 201 });
}

async function inPlainTransaction(pool, request) {
  const tx = await pool.connect();
  await tx.query("BEGIN");
  const response = await handler(request, { tx });
  await tx.query("COMMIT");
  tx.release();
  return response;
}

/** The least that a service could write by hand, with no fingerprint, lock or retention. */
async function withTableOfKeys(pool, request) {
  const key = request.headers.get("idempotency-key");
  const payload = await request.clone().text();
  const tx = await pool.connect();
  await tx.query("BEGIN");
  await tx.query({ name: "find", text: "SELECT * FROM jobs WHERE key = $1" }, [key]);
  const response = await handler(request, { tx });
  const result = await response.text();
  const keep = { name: "keep", text: "INSERT INTO jobs VALUES ($1, $2, $3)" };
  await tx.query(keep, [key, payload, result]);
  await tx.query("COMMIT");
  tx.release();
  return new Response(result, { status: response.status, headers: response.headers });
}

const piped = connect(url, { pipeline: true });
// A sync here can be quicker than a round trip, which is not so on a networked disk.
const slow = connect(url, { pipeline: true, options: "-c commit_delay=1000 -c commit_siblings=0" });
for (const [name, on] of [
  ["an endpoint", pool],
  ["pipelined", piped],
  ["with a 1 ms sync", slow],
]) {
  const endpoint = (await openLedger(on)).endpoint(handler, { tenant: "acme" });
  const app = new Hono()
    .post("/ours", ({ req }) => endpoint(req.raw))
    .post("/keys", ({ req }) => withTableOfKeys(on, req.raw))
    .post("/plain", ({ req }) => inPlainTransaction(on, req.raw));
  const { port } = await new Promise((resolve) =>
    serve({ fetch: app.fetch, hostname: "127.0.0.1", port: 0 }, resolve),
  );
  const callers = new undici.Pool(`http://127.0.0.1:${port}`);
  const post = (path) => async (key) => {
    const headers = { "idempotency-key": key, "content-type": "application/json" };
    const { statusCode, body } = await callers.request({
      path,
      method: "POST",
      headers,
      body: BODY,
    });
    if ((await body.text()) && statusCode !== 201)
      throw new Error(`${path} answered ${statusCode}`);
  };
  await compare({
    [name]: post("/ours"),
    "a plain transaction": post("/plain"),
    "a table of keys": post("/keys"),
  });
}

await Promise.all([pool, piped, slow].map((it) => it.end()));
await postgres.stop();
process.exit();
