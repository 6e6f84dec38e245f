import assert from "node:assert/strict";
import { test } from "node:test";
import { createClient } from "indoubt";
import * as engine from "indoubt/engine";
import { OK } from "./support/faults.js";
import { POST, serve } from "./support/setup.js";

const naming = (message) => ({ name: "TypeError", message });

function hostileValues() {
  const cycle = {};
  cycle.backoff = cycle;
  let wide = [1];
  for (let level = 0; level < 8; level++) wide = Array(100).fill(wide);
  const revoked = Proxy.revocable({}, {});
  revoked.revoke();
  const getter = Object.defineProperty({}, "deadline", { enumerable: true, get: assert.fail });
  return [
    ...[Number.NaN, Number.POSITIVE_INFINITY, -1, 2 ** 64, 0.5, 10n, Symbol("x"), () => {}, true],
    ...["", "\ud800", "x".repeat(1e7), new Map([["deadline", 1]]), new Date(), Array(2 ** 32 - 1)],
    ...[cycle, wide, revoked.proxy, getter, null, undefined],
  ];
}

test("an invalid policy throws, naming the field", () => {
  const cases = [
    [{ dedline: "1s" }, /^policy\.dedline: .*deadline/],
    [{ backoff: { jiter: "full" } }, /^policy\.backoff\.jiter: .*jitter/],
    [{ max_attempts: 0 }, /^policy\.max_attempts: .*from 1 to 1000/],
    [{ deadline: "soon" }, /^policy\.deadline: /],
    [{ deadline: 100, cleanup_reserve: 100 }, /^policy\.cleanup_reserve: .*It has 0.* Raise/],
    [{ classes: { mail: { destination: "opaque", hedge: { after: 5 } } } }, /classes\.mail\.hedge/],
    [new Map(), /^policy: .*plain object/],
  ];
  for (const [policy, message] of cases) assert.throws(() => createClient(policy), naming(message));
  assert.throws(() => createClient().forClass("mail"), naming(/^policy\.classes\.mail: /));
  assert.throws(() => createClient({}, { onevent() {} }), naming(/^onevent: unknown option/));
});

test("an invalid call rejects before it sends, naming the field", async (t) => {
  const { client, url, truth } = await serve(t, [OK]);
  const { resume } = await client.run(assert.fail);
  const cases = [
    [{ key: 7 }, /^key: /],
    [{ key: "" }, /^key: /],
    [{ key: "a\r\nCookie: b" }, /^key: /],
    [{ key: "x".repeat(256) }, /^key: /],
    [{ key: "a", headers: { "idempotency-key": "b" } }, /^key: it differs/],
    [{ key: "a", resume }, /^key: it differs/],
    [{ resume: "{" }, /^resume: /],
    [{ resume: { ...resume, format: 2, added: 1 } }, /^resume\.format: /],
    [{ resume: { ...resume, first_sent_at_ms: 2 ** 60 } }, /^resume\.first_sent_at_ms: /],
    [{ budgetMs: Number.NaN }, /^budgetMs: /],
    [{ signal: {} }, /^signal: /],
    [{ method: "GET" }, /body/],
  ];
  for (const [init, message] of cases) {
    await assert.rejects(client.fetch(url, { ...POST, ...init }), naming(message));
  }
  await assert.rejects(client.fetch("not a url"), TypeError);
  await assert.rejects(client.run("work"), naming(/^work: /));
  assert.equal(truth.requests.length, 0);
  assert.equal((await client.fetch(url, { ...POST, key: "x".repeat(255) })).kind, "succeeded");
});

test("no value traps either module, however often it is given", async () => {
  const client = createClient({ deadline: 50 });
  const uses = [
    (value) => createClient(value),
    (value) => createClient({ deadline: value, layers: value }),
    (value) => createClient({ classes: { a: { refusal_statuses: value } } }),
    ...["key", "resume", "budgetMs"].map(
      (name) => (value) => client.run(() => {}, { [name]: value }),
    ),
    (value) => client.run(assert.fail, { classify: () => ({ status: 429, headers: value }) }),
    (value) => new engine.Evidence(value),
    (value) => new engine.Evidence("opaque").record(value),
    (value) => new engine.Evidence("opaque").status(value, value, value),
    (value) => engine.Deadline.after(0, 5).attemptTimeout(value, value),
    (value) => engine.backoffDelays({}, value, value),
    ...[engine.classify, engine.observeHttp, engine.observeGrpc, engine.observePostgres],
    ...[engine.lint, engine.worstCase, engine.parsePolicy, engine.replay, engine.toMillis],
  ];
  for (const value of hostileValues()) {
    for (const use of uses) {
      const error = await (async () => use(value))().then(
        () => undefined,
        (error) => error,
      );
      assert.ok(error === undefined || error instanceof TypeError, `${use}: ${error?.stack}`);
    }
  }
  // An exception that unwound through wasm would leak its stack a little each time.
  for (const value of hostileValues().slice(-4, -2)) {
    for (let again = 0; again < 5000; again++) assert.throws(() => createClient(value), TypeError);
  }
  assert.equal((await client.run(() => 1)).kind, "succeeded");
  assert.equal(engine.toMillis("1.5s"), 1500);
});
