// Surroundings in which `fetch` is not quite the platform's.

import assert from "node:assert/strict";
import { createServer } from "node:http";
import { test } from "node:test";
import { createClient } from "indoubt";
import { JSDOM } from "../tools/jsdom.js";
import { undici } from "../tools/undici.js";
import { listenOnNewPort } from "./support/destination.js";
import { KEYED, POST, QUICK, sent, serve } from "./support/setup.js";

test("a framework's own fetch is given a relative URL as it was written", async (t) => {
  const { url, truth } = await serve(t, [{ status: 503 }, { commit: true }], KEYED);
  const given = [];
  const fetchOfFramework = (input, init) => given.push(input) && fetch(new URL(input, url), init);
  const client = createClient(KEYED, { fetch: fetchOfFramework });
  assert.equal((await client.fetch("/orders?a=1", POST)).kind, "succeeded");
  assert.equal(
    (await client.asFetch()("../orders", { ...POST, body: new URLSearchParams("a=1") })).ok,
    true,
  );
  assert.deepEqual(given, ["/orders?a=1", "/orders?a=1", "../orders"]);
  assert.equal(new Set(sent(truth, "idempotency-key")).size, 2);
  await assert.rejects(createClient().fetch("/orders", POST), TypeError);
});

test("under jsdom's globals, Node's fetch is given a signal that it takes", async (t) => {
  const { client, url, truth } = await serve(t, [{ commit: true }]);
  const { document, AbortController: Theirs } = new JSDOM().window;
  const Ours = AbortController;
  Object.assign(globalThis, { document, AbortController: Theirs });
  t.after(() => Object.assign(globalThis, { AbortController: Ours }) && delete globalThis.document);
  const signals = [];
  const work = ({ signal }) => signals.push(signal) && fetch(url, { ...POST, signal });
  const outcomes = [
    await client.fetch(url, { ...POST, signal: new Theirs().signal }),
    await client.run(work),
  ];
  assert.deepEqual([outcomes.map((it) => it.kind), truth.commits], [["succeeded", "succeeded"], 2]);
  assert.ok(signals[0] instanceof AbortSignal);
});

for (const status of [403, 407, 503]) {
  test(`a proxy that refuses CONNECT with ${status} has sent nothing on`, async (t) => {
    let tunnels = 0;
    const proxy = createServer().on("connect", (_, socket) => {
      tunnels++;
      socket.end(`HTTP/1.1 ${status} No\r\n\r\n`);
    });
    const dispatcher = new undici.ProxyAgent(`http://127.0.0.1:${await listenOnNewPort(proxy)}`);
    t.after(() => dispatcher.destroy().then(() => proxy.close()));
    const client = createClient(QUICK, {
      fetch: (input, init) => undici.fetch(input, { ...init, dispatcher }),
    });
    const { kind, attempts } = await client.fetch("https://origin.test/orders", POST);
    assert.deepEqual([kind, attempts, tunnels], ["failed", 3, 3]);
  });
}
