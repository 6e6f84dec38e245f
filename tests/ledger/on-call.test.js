// What the person on call is told about durable calls.

import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { createClient } from "indoubt";
import { observeBacklog, openTelemetry } from "indoubt/otel";
import { testClock } from "indoubt/testing";
import { LOOKUP, OPAQUE, openShop } from "./support/bank.js";
import { query } from "./support/connect.js";
import { HOUR, MINUTE, onBoth, onPostgres, onSqlite } from "./support/stores.js";

const require = createRequire(new URL("../tools/", import.meta.url));
const ID = { operation: "charge", key: "k" };

onBoth("the program is told of each entry into review, until it has listened", async (store) => {
  const told = [];
  function onReview({ operation, key, outcome }) {
    if (told.push(`${operation} ${key} ${outcome.review_cause}`) === 1) throw new Error("no pager");
  }
  const changes = { reconcile: () => ({ effect: "unknown" }), limits: { give_up_after: "10m" } };
  const shop = await openShop(store, LOOKUP, changes, { onReview });
  shop.bank.fates.push("reply lost");
  await shop.call();
  await shop.after(HOUR);
  assert.deepEqual(told, Array(2).fill("charge k gave_up"));
  await shop.ledger.reopen(ID, { by: "on-call" });
  await shop.after(HOUR);
  assert.equal(told.length, 3);
});

onBoth(
  "by default a review is logged, with the operation, the key and the reason",
  async (store) => {
    const shop = await openShop(store, OPAQUE);
    shop.bank.fates.push("reply lost");
    await shop.call();
    await shop.after(HOUR);
    const logged = store.errors.filter((it) => it.includes("needs a person"));
    assert.match(logged.join("\n"), /^.*`charge` under the key "k".*cannot_repeat.*reply lost$/);
  },
);

onBoth("a stuck call gives its last reply, cleaned and bounded", async (store) => {
  const secret = "sk_live_4eC39HqLyjWDarjtT1zdp7dc";
  const body = `revoked:\u001b\0 Bearer ${secret} ${"x".repeat(9000)}`;
  const shop = await openShop(store, OPAQUE, { run: () => new Response(body, { status: 401 }) });
  await shop.charge.enqueue(12, { key: "k" });
  await shop.after(MINUTE);
  const { stage, last_reply } = await shop.charge.outcome({ key: "k" });
  assert.deepEqual([stage, last_reply.status, last_reply.signal], ["pending", 401, "denied"]);
  assert.match(last_reply.detail, /^revoked:[ -~…]{10,500}$/);
  assert.match(store.errors[0], /`charge` under the key "k" has not ended: 401, denied: revoked/);
  assert.ok(
    !JSON.stringify(await query(store.database, "SELECT * FROM indoubt_calls")).includes(secret),
  );
});

onBoth("a decline that was thrown keeps its reason", async (store) => {
  const reasons = [];
  const shop = await openShop(store, OPAQUE, {
    run: () => Promise.reject(Object.assign(new Error("402"), { raw: "insufficient_funds" })),
    classify: ({ raw }) => ({ status: 402, body: raw }),
    onSettled: ({ last_reply }) => reasons.push(last_reply.detail),
  });
  await shop.call();
  const { kind, is_replay, last_reply } = await shop.charge.call(12, { key: "k" });
  assert.deepEqual([kind, is_replay, last_reply.status], ["failed", true, 402]);
  assert.deepEqual([...reasons, last_reply.detail], Array(2).fill("insufficient_funds"));
});

/** One call at each stage, a minute apart. */
async function fill(store) {
  const clock = testClock();
  const ledger = await store.open({ clock });
  const run = (status) => new Response("", { status });
  const payout = ledger.define("payout", createClient({ max_attempts: 1 }), { run });
  for (const status of [200, 202, 500, 401]) {
    await payout.call(status, { key: `${status}`, tenant: status === 202 ? "zenith" : undefined });
    clock.advance(MINUTE);
    await ledger.settleDue();
  }
  return ledger;
}

onBoth("what is unfinished is counted, listed and told", async (store) => {
  const ledger = await fill(store);
  const counts = (await ledger.backlog()).map(
    (it) => `${it.operation} ${it.stage} ${it.count} ${Math.round(it.oldest_ms / MINUTE)}`,
  );
  assert.deepEqual(counts, ["payout pending 1 1", "payout waiting 1 3", "payout review 1 2"]);
  for (const [filter, keys] of [
    [undefined, "202,500,401"],
    [{ stage: "pending" }, "401"],
    [{ stage: "review", operation: "payout" }, "500"],
    [{ tenant: "zenith" }, "202"],
    [{ operation: "'; --" }, ""],
    [{ limit: 1, offset: 1 }, "500"],
  ]) {
    assert.equal(`${(await ledger.list(filter)).map(({ key }) => key)}`, keys);
  }
  await assert.rejects(ledger.list({ stage: "ended" }), /stage: expected "pending"/);
  const { steps, payload } = await ledger.overview({ operation: "payout", key: "500" });
  assert.deepEqual([payload, steps.map(({ step }) => step)], [500, ["recorded", "sent", "review"]]);
  await assert.rejects(ledger.overview(ID), { code: "not_found" });
});

onSqlite(
  "the backlog is exported, and a trace leads from the enqueue to the send",
  async (store) => {
    const otel = require("@opentelemetry/api");
    const { AsyncLocalStorageContextManager } = require("@opentelemetry/context-async-hooks");
    const { W3CTraceContextPropagator } = require("@opentelemetry/core");
    const { MeterProvider, MetricReader } = require("@opentelemetry/sdk-metrics");
    const tracing = require("@opentelemetry/sdk-trace-base");
    const exporter = new tracing.InMemorySpanExporter();
    const reader = new (class extends MetricReader {})();
    const spanProcessors = [new tracing.SimpleSpanProcessor(exporter)];
    otel.trace.setGlobalTracerProvider(new tracing.BasicTracerProvider({ spanProcessors }));
    otel.context.setGlobalContextManager(new AsyncLocalStorageContextManager());
    otel.propagation.setGlobalPropagator(new W3CTraceContextPropagator());
    otel.metrics.setGlobalMeterProvider(new MeterProvider({ readers: [reader] }));

    const [ledger, parents] = [await store.open(), []];
    const run = (_, { traceparent }) => parents.push(traceparent);
    const email = ledger.define("email", createClient({}, { telemetry: openTelemetry(otel) }), {
      run,
    });
    const request = otel.trace.getTracer("shop").startSpan("POST /orders");
    const inRequest = otel.trace.setSpan(otel.context.active(), request);
    await otel.context.with(inRequest, () => email.enqueue(1, { key: "a" }));
    await email.enqueue(1, { key: "b", traceparent: "'; DROP TABLE" });

    observeBacklog(otel, ledger);
    const [calls] = (await reader.collect()).resourceMetrics.scopeMetrics[0].metrics;
    const points = calls.dataPoints.map(({ attributes, value }) => `${attributes.stage} ${value}`);
    assert.deepEqual(points, ["pending 2", "waiting 0", "review 0"]);

    await ledger.settleDue();
    const { traceId, spanId } = request.spanContext();
    assert.deepEqual(parents.sort(), [`00-${traceId}-${spanId}-01`, undefined]);
    const children = exporter
      .getFinishedSpans()
      .filter((it) => it.parentSpanContext?.spanId === spanId);
    assert.deepEqual(
      children.map(({ name }) => name),
      ["indoubt.call"],
    );
  },
);

onPostgres("counting and listing read no ended call", async (store) => {
  const ledger = await fill(store);
  await query(
    store.database,
    `INSERT INTO indoubt_calls (tenant, key, operation, created_at, revision, machine, stage)
     SELECT 't', n, 'payout', 0, 0, '', 'ended' FROM generate_series(1, 20000) AS n`,
  );
  await query(store.database, "ANALYZE");
  const statements = [];
  store.database.on("acquire", (client) => {
    const original = client.query.bind(client);
    client.query = (...given) => statements.push(given[0]) && original(...given);
  });
  await ledger.backlog();
  await ledger.list({ operation: "payout" });
  const reads = new Map(
    statements.filter((it) => it.text?.includes("UNION")).map((it) => [it.text, it.values]),
  );
  assert.equal(reads.size, 2);
  for (const [text, values = []] of reads) {
    assert.doesNotMatch(
      JSON.stringify(await query(store.database, `EXPLAIN ${text}`, ...values)),
      /Seq Scan/,
    );
  }
});
