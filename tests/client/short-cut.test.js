// A call that succeeds at once never enters the engine. These give the same seeded calls to a client
// that takes that short cut, and to one that a budget keeps on the full machine.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createClient } from "indoubt";
import { replay } from "indoubt/engine";
import { dice } from "../browser/dice.js";
import { never, serveWith } from "./support/setup.js";

const POLICIES = [
  {},
  { destination: "read_only" },
  { destination: "idempotent", retry_budget: { initial: 2, ratio: 0.4, max: 3 } },
  { destination: "idempotency_key", propagate_budget: true },
  { destination: "lookup", settle_time: "1s" },
  { api: "stripe" },
];
const TIMING = {
  deadline: "20s",
  attempt_timeout: "2s",
  backoff: { base: "100ms", jitter: "none" },
};
const later = (ms, value) => new Promise((resolve) => setTimeout(resolve, ms, value));
const fail = (signal) => () => Promise.reject(new Error(signal));
const WORK = [
  () => 1,
  ({ key }) => key && { id: 7 },
  () => later(300, "slow"),
  () => later(2500, "late"),
  () => new Response(null, { status: 201 }),
  () => new Response(null, { status: 429, headers: { "retry-after": "1" } }),
  () => ({ ok: false }),
  () => ({ errors: ["no"] }),
  () => ({ object: "payment_intent", status: "processing" }),
  fail("refused"),
  fail("rejected"),
  fail("connection_lost"),
  never,
];

/** Its body ends, or is cut, after `ms`. */
function replyAfter(status, ms, end = (stream) => stream.close()) {
  const start = (stream) => void setTimeout(end, ms, stream);
  return new Response(new ReadableStream({ start }), { status });
}
const REPLIES = [
  () => new Response("{}"),
  () => later(300, new Response(null, { status: 204 })),
  () => replyAfter(201, 300),
  () => replyAfter(200, 2500),
  () => replyAfter(429, 2500),
  () => replyAfter(200, 200, (stream) => stream.error(new TypeError("terminated"))),
  () => new Response('{"ok":false}'),
  () => new Response("", { status: 503 }),
  fail("fetch failed"),
  never,
];
const WAYS = {
  run: [WORK, (client, work, options) => client.run(work, options)],
  fetch: [
    REPLIES,
    (client, reply, options) =>
      client.fetch("https://api.test/v1/charges", {
        ...options,
        method: "POST",
        body: "{}",
        reply,
      }),
  ],
};

/** Makes calls that overlap, on a clock that only timers move. */
async function play(t, seed, [steps, call], extra) {
  let now = 0;
  t.mock.timers.enable({ apis: ["setTimeout"] });
  t.mock.method(performance, "now", () => now);
  const { below } = dice(seed);
  const events = [];
  const client = createClient(
    { ...POLICIES[seed % POLICIES.length], ...TIMING },
    {
      fetch(_, { headers, reply }) {
        events.push([headers.get("request-attempt"), headers.get("request-budget-ms")]);
        return reply();
      },
      classify: ({ message }) => message,
      onEvent: ({ key: _, ...event }) => events.push(event),
    },
  );
  const [calls, counters] = [[], []];
  for (let tick = 0; tick < 260; tick++) {
    if (tick < 30) {
      const script = [below(2) ? below(3) : below(steps.length), below(steps.length)];
      const stop = new AbortController();
      if (below(6) === 0) setTimeout(() => stop.abort(), 100 * below(5));
      const options = { ...extra, signal: stop.signal, key: below(3) ? undefined : `k${tick}` };
      calls.push(call(client, (it) => steps[script.shift() ?? 0](it), options));
    }
    await new Promise(setImmediate);
    if (below(8) === 0) counters.push(client.metrics());
    now += 100;
    t.mock.timers.tick(100);
  }
  const outcomes = (await Promise.all(calls)).map((outcome) => {
    const { key: _, resume, trace, result: __, ...fields } = outcome.toJSON();
    assert.equal(replay(trace).diverges_at_step, null);
    const steps = trace.entries.map(({ conditions: _, ...step }) => step);
    return { ...fields, steps, hasResult: "result" in outcome, hasToken: !!resume };
  });
  t.mock.reset();
  return { outcomes, events, counters: [...counters, client.metrics()] };
}

for (const [name, way] of Object.entries(WAYS)) {
  test(`the short cut and the full machine give ${name} the same outcomes, traces and counters`, async (t) => {
    const kinds = new Set();
    for (let seed = 1; seed <= 36; seed++) {
      const quick = await play(t, seed, way, {});
      assert.deepEqual(quick, await play(t, seed, way, { budgetMs: 60_000 }), `seed ${seed}`);
      for (const { kind, stopped_by } of quick.outcomes) kinds.add(kind).add(stopped_by);
    }
    for (const seen of ["succeeded", "failed", "indeterminate", "aborted", "retry_budget_spent"]) {
      assert.ok(kinds.has(seen), seen);
    }
  });
}

test("a reply is judged the same whatever replies its client has had before", async () => {
  const replies = [
    { status: [200], path: "/v1/jobs", field: "/state", equals: "queued", means: "rejected" },
    { status: [201], header: "x-dry-run", means: "rejected" },
  ];
  const CHOICES = {
    path: ["/v1/jobs", "/v1/charges"],
    status: [200, 201, 202],
    headers: [{}, { "x-dry-run": "1" }, { "content-type": "application/grpc" }],
    text: ["{}", '{"ok":true}', '{"ok":false}', '{"state":"queued"}', '"ok" and no JSON'],
  };
  async function judged(client, { path, text, ...init }) {
    const reply = () => new Response(text, init);
    const outcome = await client.fetch(`https://api.test${path}`, { method: "POST", reply });
    return [outcome.kind, outcome.reason];
  }
  const { below } = dice(7);
  const kinds = new Set();
  for (const policy of [{}, { replies }]) {
    const newClient = () => createClient(policy, { fetch: async (_, init) => init.reply() });
    const client = newClient();
    const plain = Object.fromEntries(Object.entries(CHOICES).map(([name, all]) => [name, all[0]]));
    for (let round = 0; round < 150; round++) {
      const changed = () => {
        const [name, all] = Object.entries(CHOICES)[below(4)];
        return { [name]: all[below(all.length)] };
      };
      const first = { ...plain, ...changed(), ...changed() };
      for (const reply of [first, { ...first, ...changed() }]) {
        const expected = await judged(newClient(), reply);
        assert.deepEqual(await judged(client, reply), expected, JSON.stringify(reply));
        kinds.add(expected[0]);
      }
    }
  }
  assert.equal(kinds.size, 3);
});

test("a status that has arrived still counts when the caller aborts during the body", async () => {
  const stop = new AbortController();
  const stalled = new ReadableStream({ pull: () => stop.abort() }, { highWaterMark: 0 });
  const client = createClient({}, { fetch: async () => new Response(stalled, { status: 201 }) });
  const outcome = await client.fetch("https://api.test", { method: "POST", signal: stop.signal });
  assert.equal(outcome.kind, "succeeded");
});

test("a response that was read within the deadline behaves as the platform's does", async (t) => {
  const client = createClient();
  const url = await serveWith(t, (_, response) => response.writeHead(201).end('\uFEFF{"é": 1}'));
  const READERS = {
    text: (it) => it.text(),
    json: (it) => it.json(),
    arrayBuffer: (it) => it.arrayBuffer(),
    blob: async (it) => (await it.blob()).size,
    stream: (it) => new Response(it.body).text(),
    clone: async (it) => [await it.clone().text(), await it.json()],
  };
  for (const [name, read] of Object.entries(READERS)) {
    const describe = async (it) => [
      ...[it instanceof Response, it.status, it.url, it.bodyUsed, await read(it), it.bodyUsed],
      await it.text().catch((error) => error.name),
      await Promise.resolve(it)
        .then(() => it.clone())
        .catch((error) => error.name),
    ];
    assert.deepEqual(
      await describe((await client.fetch(url)).response),
      await describe(await fetch(url)),
      name,
    );
  }
});

test("a stalled body ends on time, though its timer rings half a millisecond early", async (t) => {
  const flush = () => new Promise(setImmediate);
  let now = 0;
  let timeoutMs;
  let hasEnded = false;
  t.mock.method(performance, "now", () => now);
  t.mock.timers.enable({ apis: ["setTimeout"] });
  const fetch = async () => new Response(new ReadableStream());
  const onEvent = (event) => {
    timeoutMs ??= event.timeout_ms;
  };
  const client = createClient({ deadline: "10s" }, { fetch, onEvent });
  client.fetch("http://shop/", { method: "POST" }).then(() => {
    hasEnded = true;
  });
  await flush();
  now = timeoutMs - 0.5;
  t.mock.timers.tick(timeoutMs);
  await flush();
  assert.equal(hasEnded, false);
  now = timeoutMs + 1.5;
  t.mock.timers.tick(2);
  await flush();
  assert.equal(hasEnded, true);
});
