import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "indoubt";
import { replay } from "indoubt/engine";
import { ref } from "../tools/vue.js";
import { KEYED, until } from "./support/setup.js";

const IDEMPOTENT = { ...KEYED, destination: "idempotent" };
const failing = (error) => () => Promise.reject(error);
const refused = { classify: () => "refused" };

test("work gets one key, and its attempt's number", async () => {
  const seen = [];
  const outcome = await createClient(KEYED).run(({ key, attempt, kind }) => {
    seen.push([key, attempt, kind]);
    if (attempt === 1) throw new Error("lost");
    return 7;
  });
  assert.deepEqual([outcome.kind, outcome.result], ["succeeded", 7]);
  assert.deepEqual(seen, [
    [outcome.key, 1, "first"],
    [outcome.key, 2, "retry"],
  ]);
});

test("an error is doubt until it is classified", async () => {
  const error = new Error("no");
  const cases = [
    [undefined, "indeterminate", 1],
    [() => undefined, "indeterminate", 1],
    [() => "nonsense", "indeterminate", 1],
    [failing(error).call, "indeterminate", 1],
    [() => "rejected", "failed", 1],
    [() => "not_sent", "failed", 3],
    [() => ({ signal: "refused", retry_after_ms: 60_000 }), "failed", 1],
    [() => ({ status: 429, headers: { "Retry-After": 0 } }), "failed", 3],
    [() => ({ status: 502 }), "indeterminate", 1],
  ];
  for (const [classify, kind, attempts] of cases) {
    const outcome = await createClient({ backoff: { base: 1 } }).run(failing(error), { classify });
    assert.deepEqual([outcome.kind, outcome.attempts, outcome.error], [kind, attempts, error]);
  }
});

test("a response that work returns is judged by its status", async () => {
  const { kind, response } = await createClient().run(() => new Response("", { status: 503 }));
  assert.deepEqual([kind, response.status], ["indeterminate", 503]);
});

test("a late result is adopted, and one after the call is still reported", async () => {
  const policy = { ...IDEMPOTENT, attempt_timeout: 20, max_attempts: 2, backoff: { base: 0 } };
  const client = createClient(policy);
  let answerFirst;
  const adopted = await client.run(() => {
    answerFirst?.("first");
    return new Promise((resolve) => {
      answerFirst = resolve;
    });
  });
  assert.deepEqual([adopted.result, adopted.may_still_land], ["first", 1]);

  const events = [];
  const hasty = createClient({ deadline: 100 }, { onEvent: (event) => events.push(event) });
  assert.equal((await hasty.run(() => sleep(400))).kind, "indeterminate");
  await until(() => events.some((event) => event.late && event.signal === "success"));
  assert.equal(hasty.metrics().late_commits, 1);
});

test("an abort during a backoff returns at once, keeps its reason and sends no more", async () => {
  const controller = new AbortController();
  const onEvent = ({ type }) => type === "sleep" && setTimeout(() => controller.abort("enough"));
  const policy = { deadline: "24h", backoff: { base: "1h", max: "1h", jitter: "none" } };
  const client = createClient(policy, { ...refused, onEvent });
  const { kind, attempts, error } = await client.run(failing(), { signal: controller.signal });
  assert.deepEqual([kind, attempts, error], ["failed", 1, "enough"]);
});

test("a call that is aborted already, or has no budget, sends nothing", async () => {
  for (const options of [{ signal: AbortSignal.abort() }, { budgetMs: -5 }]) {
    const { kind, attempts } = await createClient().run(assert.fail, options);
    assert.deepEqual([kind, attempts], ["failed", 0]);
  }
});

test("calls share a retry budget, and a class has its own", async () => {
  const budget = { retry_budget: { ratio: 0, initial: 3 }, backoff: { base: 0 } };
  const client = createClient({ ...budget, classes: { reads: { max_attempts: 2 } } }, refused);
  const attempts = [];
  for (let call = 0; call < 3; call++) attempts.push((await client.run(failing())).attempts);
  assert.deepEqual(attempts, [3, 2, 1]);
  const read = await client.forClass("reads").run(failing());
  assert.deepEqual([read.attempts, read.trace.class], [2, "reads"]);
  assert.equal(client.forClass("Reads").metrics().retries_in_hand, 2);
});

test("calls share a breaker", async () => {
  const client = createClient({ breaker: { min_attempts: 3 } });
  for (let call = 0; call < 3; call++) await client.run(() => new Response("", { status: 500 }));
  const { kind, stopped_by, trace } = await client.run(assert.fail);
  assert.deepEqual([kind, stopped_by], ["failed", "breaker_open"]);
  assert.equal(replay(trace).outcome.stopped_by, "breaker_open");
});

test("calls share a concurrency limit, and leave the queue in order", async () => {
  const client = createClient({ concurrency: { max_in_flight: 2, max_queue: 30 } });
  const [order, controller] = [[], new AbortController()];
  let [running, most] = [0, 0];
  const work = (index) => async () => {
    order.push(index);
    most = Math.max(most, ++running);
    await sleep(1);
    running--;
  };
  const calls = Array.from({ length: 33 }, (_, index) =>
    client.run(work(index), index === 2 ? { signal: controller.signal } : {}),
  );
  controller.abort();
  const stops = (await Promise.all(calls)).map(({ stopped_by }) => stopped_by);
  assert.deepEqual([most, stops[2], stops[32]], [2, "aborted", "concurrency_limit"]);
  assert.deepEqual(order, [...Array(32).keys()].toSpliced(2, 1));
  assert.deepEqual([client.metrics().in_flight, client.metrics().queued], [0, 0]);
});

test("events tell the call's story, and a listener that throws changes nothing", async (t) => {
  const [types, logged] = [[], t.mock.method(console, "error", () => {})];
  const onEvent = ({ type }) => assert.fail(types.push(type));
  const client = createClient(IDEMPOTENT, { onEvent });
  const { kind } = await client.run(({ attempt }) => assert.equal(attempt, 2));
  assert.deepEqual(types, ["send", "ended", "sleep", "send", "ended", "finish"]);
  assert.equal(kind, "succeeded");
  await until(() => logged.mock.callCount() === 6);
});

test("work and listeners can start calls on the same client", async () => {
  const client = createClient({}, { onEvent: () => client.metrics() });
  const outcome = await client.run(() => client.run(() => "inner"));
  assert.equal(outcome.result.result, "inner");
});

test("an outcome survives JSON and a spread, and its trace holds no key", async () => {
  const client = createClient({ ...KEYED, version: 'v"7"', retry_budget: { ratio: 0.125 } });
  const outcome = await client.run(failing("lost"), { key: "order-7" });
  assert.deepEqual(JSON.parse(JSON.stringify(outcome)), { ...outcome, error: "lost" });
  assert.deepEqual(Object.keys(outcome.trace.policy).slice(0, 1), ["version"]);
  const { version, retry_budget } = outcome.trace.policy;
  assert.deepEqual([version, retry_budget.ratio], ['v"7"', 0.125]);
  assert.ok(!JSON.stringify(outcome.trace).includes("order-7"));
  assert.equal(replay(outcome.trace).outcome.attempts, 3);
});

test("an outcome can be kept in Vue's state", async () => {
  for (const work of [() => "paid", failing("lost")]) {
    const outcome = await createClient().run(work);
    const { result, key, trace } = ref(outcome).value;
    assert.deepEqual([result, key, trace], [outcome.result, outcome.key, outcome.trace]);
  }
});

test("two calls, and two clients, draw different delays", async () => {
  const delays = [];
  const onEvent = (event) => event.type === "sleep" && delays.push(event.delay_ms);
  const make = () => createClient({ max_attempts: 3 }, { ...refused, onEvent });
  const one = make();
  await Promise.all([one, one, make()].map((client) => client.run(failing())));
  assert.ok(new Set(delays).size >= 5, String(delays));
});

test("a hedge that wins as the first attempt times out keeps its result", async () => {
  const client = createClient({ ...IDEMPOTENT, attempt_timeout: 200, hedge: { after: 1 } });
  const began = performance.now();
  const { result } = await client.run(({ attempt }) => {
    if (attempt === 1) return new Promise(() => {});
    // The first attempt's timer cannot fire meanwhile.
    while (performance.now() - began < 250);
    return "hedge";
  });
  assert.equal(result, "hedge");
});

test("a response that nobody will see is released, whichever library made it", async (t) => {
  const destroy = t.mock.fn();
  const foreign = { [Symbol.toStringTag]: "Response", status: 429, headers: {}, body: { destroy } };
  assert.equal((await createClient(KEYED).run(() => ({ ...foreign }))).kind, "failed");
  assert.equal(destroy.mock.callCount(), 2);

  const cancel = t.mock.fn();
  await createClient({ deadline: 20 }).run(() =>
    sleep(60, new Response(new ReadableStream({ cancel }))),
  );
  await until(() => cancel.mock.callCount() === 1);
});

test("work that spreads its attempt keeps the key and the signal", async () => {
  for (const prepare of [(attempt) => attempt, Object.freeze]) {
    const { result, key } = await createClient(KEYED).run((attempt) => ({ ...prepare(attempt) }));
    assert.deepEqual([result.key, result.attempt, result.signal.aborted], [key, 1, false]);
  }
});

test("an unread response is released before the next attempt needs its connection", async (t) => {
  const cancel = t.mock.fn();
  const busy = new Response(new ReadableStream({ cancel }), { status: 503 });
  const work = ({ attempt }) => (attempt === 1 ? busy : cancel.mock.callCount());
  assert.equal((await createClient(IDEMPOTENT).run(work)).result, 1);
});

test("a listener that rejects is logged, and does not end the process", async (t) => {
  const logged = t.mock.method(console, "error", () => {});
  const { kind } = await createClient({}, { onEvent: failing(new Error("down")) }).run(() => 1);
  await until(() => logged.mock.callCount() === 3);
  assert.equal(kind, "succeeded");
});

test("a call that succeeds at once has a trace, and gives back its place", async () => {
  const client = createClient({ concurrency: { max_in_flight: 1 } });
  const outcomes = await Promise.all([1, 2].map((value) => client.run(() => sleep(1, value))));
  for (const { trace } of outcomes) assert.equal(replay(trace).outcome.verdict, "succeeded");
  const { succeeded, in_flight, attempt_time } = client.metrics();
  assert.deepEqual([succeeded, in_flight], [2, 0]);
  assert.notEqual(attempt_time, "0s");
});
