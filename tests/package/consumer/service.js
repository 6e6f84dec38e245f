// The main job of each entry point that smoke.js leaves out, on the Postgres at the given URL.

import assert from "node:assert/strict";
import process from "node:process";
import * as otel from "@opentelemetry/api";
import { createClient } from "indoubt";
import { openLedger } from "indoubt/ledger";
import { openTelemetry } from "indoubt/otel";
import { transaction } from "indoubt/pg";
import { scriptedFetch } from "indoubt/testing";
import pg from "pg";

const pool = new pg.Pool({ connectionString: process.argv[2] });
await pool.query("CREATE TABLE orders (id SERIAL, item TEXT)");
const insert = (tx, item) => tx.query("INSERT INTO orders (item) VALUES ($1) RETURNING id", [item]);
assert.equal(
  (await transaction(createClient(), pool, (tx) => insert(tx, "tea"))).kind,
  "succeeded",
);

const spans = [];
function startSpan(name) {
  spans.push(name);
  return otel.trace.wrapSpanContext(otel.INVALID_SPAN_CONTEXT);
}
otel.trace.setGlobalTracerProvider({ getTracer: () => ({ startSpan }) });
const provider = scriptedFetch(["commit_and_drop", "ok"], { deduplicates: true });
const payments = createClient(
  { destination: "idempotency_key", key_retention: "24h" },
  { fetch: provider, telemetry: openTelemetry(otel) },
);

const ledger = await openLedger(pool);
const charge = ledger.define("charge", payments, {
  request: () => new Request("https://payments.example/charges", { method: "POST" }),
});
const createOrder = ledger.endpoint(
  async (request, { tx, key }) => {
    const { rows } = await insert(tx, await request.text());
    await charge.enqueue(rows[0], { key, tx });
    return Response.json(rows[0], { status: 201 });
  },
  { tenant: "acme" },
);

// Node has no server of its own for such a handler.
const address = { hostname: "127.0.0.1", port: 0 };
const port =
  globalThis.Bun?.serve({ ...address, fetch: createOrder }).port ??
  globalThis.Deno?.serve({ ...address, onListen() {} }, createOrder).addr.port;
async function order(body) {
  const init = { method: "POST", headers: { "idempotency-key": "order-7" }, body };
  const request = new Request(`http://127.0.0.1:${port ?? 80}/orders`, init);
  const response = await (port ? fetch : createOrder)(request);
  return [response.status, response.headers.get("idempotent-replayed"), await response.json()];
}
assert.deepEqual(await order("cake"), [201, null, { id: 2 }]);
assert.deepEqual(await order("cake"), [201, "true", { id: 2 }]);
assert.equal((await order("pie"))[0], 422);

const stop = new AbortController();
const worker = ledger.settle({ signal: stop.signal });
assert.equal((await charge.outcome({ key: "order-7", wait: "30s" })).kind, "succeeded");
stop.abort();
await worker;
assert.deepEqual([provider.requests.length, provider.commits], [2, 1]);
assert.deepEqual(spans, ["indoubt.call", "indoubt.attempt", "indoubt.call", "indoubt.attempt"]);
console.log("it all works");
process.exit();
