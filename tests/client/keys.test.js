// What a key protects, and what it does not.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "indoubt";
import { replay } from "indoubt/engine";
import { LOST, OK, RESET } from "./support/faults.js";
import { KEYED, never, POST, serve } from "./support/setup.js";

const withKey = (key) => ({ ...POST, headers: { "idempotency-key": key } });
const newKeyEachTime = (url) => () => fetch(url, withKey(crypto.randomUUID()));

for (const [fault, first, more] of [
  ["a reset", RESET, {}],
  ["a timeout", LOST, { attempt_timeout: "1s" }],
  ["a slow reply, with hedges on", LOST, { attempt_timeout: "1s", hedge: { after: "50ms" } }],
]) {
  test(`work that never read its key is not repeated after ${fault}`, async (t) => {
    const { client, url, truth } = await serve(t, [first, OK], { ...KEYED, ...more });
    const outcome = await client.run(newKeyEachTime(url));
    assert.equal(outcome.kind, "indeterminate");
    assert.equal(outcome.stopped_by, "key_unused");
    assert.equal(outcome.retry_advice, "manual_review");
    assert.equal(replay(outcome.trace).outcome.stopped_by, "key_unused");
    await client.run(newKeyEachTime(url), { resume: outcome.resume });
    assert.equal(truth.commits, 1);
  });
}

for (const [when, abortsFirst] of [
  ["while it waits", false],
  ["just as it fails", true],
]) {
  test(`work that never read its key is not resumed after an abort ${when}`, async (t) => {
    const { client, url, truth } = await serve(t, [OK, OK], KEYED);
    const stop = new AbortController();
    const work = async () => {
      await newKeyEachTime(url)();
      stop.abort();
      return abortsFirst ? Promise.reject(new Error("lost")) : never();
    };
    const outcome = await client.run(work, { signal: stop.signal });
    assert.deepEqual([outcome.kind, outcome.retry_advice], ["indeterminate", "manual_review"]);
    await client.run(newKeyEachTime(url), { resume: outcome.resume });
    assert.equal(truth.commits, 1);
  });
}

test("work is repeated if it read its key, was given one, or was refused", async (t) => {
  const readsLate = (url) => async (attempt) => {
    if (attempt.attempt === 1) return new Response(null, { status: 429 });
    await sleep(1);
    return fetch(url, withKey(attempt.key));
  };
  for (const [script, work, options] of [
    [[RESET, OK], readsLate, {}],
    [[RESET, OK], (url) => () => fetch(url, withKey("order-7")), { key: "order-7" }],
    [[{ status: 429 }, OK], newKeyEachTime, {}],
  ]) {
    const { client, url, truth } = await serve(t, script, KEYED);
    assert.equal((await client.run(work(url), options)).kind, "succeeded");
    assert.equal(truth.commits, 1);
  }
});

test("work that sends its key outside key_paths is not repeated", async (t) => {
  const { client, url, truth } = await serve(t, [RESET, OK], { ...KEYED, key_paths: "/payments" });
  const { stopped_by } = await client.run(({ key }) => fetch(url, withKey(key)));
  assert.deepEqual([stopped_by, truth.requests.length], ["key_unused", 1]);
});

test("with no key_retention, a key is trusted for five minutes", async (t) => {
  for (const [ageMs, requests] of [
    [3 * 60_000, 1],
    [6 * 60_000, 0],
  ]) {
    const { client, url, truth } = await serve(t, [OK], KEYED);
    const resume = { ...client.resumeToken("order-7"), first_sent_at_ms: Date.now() - ageMs };
    await client.fetch(url, { ...POST, resume });
    assert.equal(truth.requests.length, requests);
  }
  assert.equal((await createClient({ ...KEYED, deadline: "10m" }).run(() => 1)).kind, "succeeded");
});

const unknownOnAbort = ({ signal }) =>
  new Promise((resolve) => signal.addEventListener("abort", () => resolve({ effect: "unknown" })));

for (const [does, reconcile, emails] of [
  ["throws", () => Promise.reject(new Error("down")), 0],
  ["answers nonsense", () => "yes", 0],
  ["never answers", never, 0],
  ["times out", ({ signal }) => sleep(60_000, undefined, { signal }), 0],
  ["gives up when it is told to", unknownOnAbort, 0],
  ["answers unknown", () => ({ effect: "unknown" }), 1],
]) {
  test(`under one's own key, a hook that ${does} lets ${emails} emails go`, async (t) => {
    const timeout = emails ? "5s" : "50ms";
    const policy = { destination: "lookup", reconcile: { timeout, interval: "10ms" } };
    const { client, url, truth } = await serve(t, [OK], policy, { reconcile });
    const { kind } = await client.fetch(url, { ...POST, key: "order-7" });
    assert.deepEqual([kind, truth.commits], [emails ? "succeeded" : "indeterminate", emails]);
  });
}

test("a lookup's conflict is no failure while our own request may hold the key", async (t) => {
  const reconcile = () => ({ effect: "conflict" });
  const { client, url, truth } = await serve(t, [RESET], KEYED, { reconcile });
  assert.deepEqual([(await client.fetch(url, POST)).kind, truth.commits], ["indeterminate", 1]);
});
