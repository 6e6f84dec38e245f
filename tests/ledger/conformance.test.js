// One HTTP suite for the Rust service and the Node ones. Each answer must be the expected one, and
// the same as Rust's in its headers and body.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createClient, statusRoutes } from "indoubt";
import { SQLITE } from "./support/connect.js";
import { openService, SERVICES } from "./support/services.js";
import { openStore } from "./support/stores.js";

const [TEA, COFFEE] = ['{"item": "tea", "n": 1}', '{"item": "coffee"}'];
const MIB = 1 << 20;
const HEADERS = [
  "content-type",
  "idempotent-result",
  "idempotent-replayed",
  "retry-after",
  "cache-control",
];
const [FIRST, REPLAY] = ["201 committed", "201 committed replayed"];

const event = (key, body, more) => ["post", "/events", { key, body, ...more }];
const lookup = (body) => ["post", "/operations/k", { body }];
const NO_TIME = { headers: { "request-budget-ms": "0" } };
const CASES = [
  ["a first request", event("k", TEA), FIRST],
  ["its repeat", event("k", TEA), REPLAY],
  ["JSON in another order", event("k", '{"n":1,\r\n"item":"tea"}'), REPLAY],
  ["a quoted key", event('"k"', TEA), REPLAY],
  ["a key that a proxy doubled", event("k, k", TEA), REPLAY],
  ["a repeat with no time left", event("k", TEA, NO_TIME), REPLAY],
  ["another body", event("k", COFFEE), "422 key_reused"],
  ["another query", ["post", "/events?at=noon", { key: "k", body: TEA }], "422 key_reused"],
  ["another tenant", event("k", COFFEE, { tenant: "zenith" }), FIRST],
  ["a large number", event("n", "[9007199254740993]"), FIRST],
  ["its neighbour", event("n", "[9007199254740992]"), "422 key_reused"],
  ["a key that needs escaping", event("a/b c%'", TEA), FIRST],
  ["no key", event(undefined, TEA), "400 key_required"],
  ["an empty key", event("", TEA), "400 key_invalid"],
  ["a long key", event("k".repeat(256), TEA), "400 key_invalid"],
  ["a long tenant", event("k", TEA, { tenant: "t".repeat(256) }), "400 invalid"],
  ["no time left", event("late", TEA, NO_TIME), "408 none no_time_left"],
  ["a body at the limit", event("big", `"${"x".repeat(MIB - 2)}"`), FIRST],
  ["a body over it", event("bigger", `"${"x".repeat(MIB - 1)}"`), "413 request_too_large"],
  ["a body far over it", event("bigger", "x".repeat(8 * MIB)), "413 request_too_large"],
  ["a rejection", event("bad", "{"), "400 none invalid"],
  ["its repeat", event("bad", "{"), "400 none replayed invalid"],
  ["its key, mended", event("bad", "{}"), "422 key_reused"],
  ["a status", ["get", "/operations/k"], "200 succeeded"],
  ["a lookup at its limit", lookup("x".repeat(16 * MIB)), "200 identity_conflict"],
  ["a lookup over it", lookup("x".repeat(16 * MIB + 1)), "413 request_too_large"],
  ["an escaped key's", ["get", `/operations/${encodeURIComponent("a/b c%'")}`], "200 succeeded"],
  ["a named operation's", ["get", "/operations/k?operation=POST+/events"], "200 succeeded"],
  ["another operation's", ["get", "/operations/k?operation=POST+/other"], "404 not_found"],
  ["a rejection's", ["get", "/operations/bad"], "200 failed_terminally"],
  ["an unknown key's", ["get", "/operations/late"], "404 not_found"],
  ["another tenant's", ["get", "/operations/n", { tenant: "zenith" }], "404 not_found"],
  ["a request's", lookup(TEA), "200 succeeded"],
  ["another request's", lookup(COFFEE), "200 identity_conflict"],
  ["a result", ["get", "/operations/k/result"], REPLAY],
  ["a cancel that is too late", ["post", "/operations/k/cancel"], "202 succeeded"],
  ["a cancel of nothing", ["post", "/operations/late/cancel"], "404 not_found"],
  ["the repeat after that", event("k", TEA), REPLAY],
];

/** Leaves out times, and each JSON parser's own words. */
const comparable = (name, value) =>
  /_at$|_at_ms$/.test(name) ? typeof value : (value?.replace?.(/(not JSON).*/s, "$1") ?? value);

async function describe(response) {
  const body = JSON.parse(await response.text(), comparable);
  const [type, ...marks] = HEADERS.map((name) => response.headers.get(name));
  const brief = [response.status, marks[0], marks[1] && "replayed", body.code ?? body.state];
  return { brief: brief.filter(Boolean).join(" "), type: type.split(";")[0], marks, body };
}

for (const kind of ["pg", SQLITE]) {
  const ofRust = new Map();
  for (const name of SERVICES) {
    test(`${name} on ${kind} conforms`, async (t) => {
      const store = await openStore(t, kind);
      const service = await openService(t, name, store);
      for (const row of CASES) {
        const [what, [method, ...request], expected] = row;
        const answer = await describe(await service[method](...request));
        if (name === "rust") ofRust.set(row, answer);
        assert.deepEqual([what, answer.brief], [what, expected]);
        assert.deepEqual([what, answer], [what, ofRust.get(row)]);
      }
      assert.equal(await store.count("events"), CASES.filter((row) => row[2] === FIRST).length);

      // The reply is lost, and the client learns of the commit from the status routes.
      const lossy = async (...request) => {
        const response = await fetch(...request);
        return response.url.endsWith("/events") ? Promise.reject(new TypeError("lost")) : response;
      };
      const policy = { destination: "idempotency_key", key_retention: "24h", max_attempts: 1 };
      const client = createClient(policy, { ...statusRoutes(), fetch: lossy });
      const init = { method: "POST", body: TEA, headers: { authorization: "Bearer acme" } };
      assert.equal((await client.fetch(`${service.url}/events`, init)).kind, "succeeded");
    });
  }
}
