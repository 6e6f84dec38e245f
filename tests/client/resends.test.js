// Real SDKs and agents with their own retries left on, against servers that record what committed.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createClient, outcomeOf } from "indoubt";
import { scriptedFetch } from "indoubt/testing";
import { got } from "../tools/http-clients.js";
import { OpenAI } from "../tools/openai.js";
import { DynamoDBClient, Stripe, TransactWriteItemsCommand } from "../tools/sdks.js";
import { undici } from "../tools/undici.js";
import { OK, RESET } from "./support/faults.js";
import { PROVIDERS } from "./support/providers.js";
import { KEYED, POST, sent, serve } from "./support/setup.js";
import { openStandIn } from "./support/stand-in.js";

const ORDERS = "https://api.example/orders";
const kindOf = (sending) =>
  sending.then(
    ({ status }) => status,
    (error) => outcomeOf(error)?.kind,
  );

test("the openai SDK's own retries over asFetch make no second batch or file", async (t) => {
  const { client, url, truth } = await serve(t, [RESET], { api: "openai" });
  const openai = new OpenAI({ apiKey: "sk", baseURL: url, fetch: client.asFetch() });
  const file = new Blob(["one line"]);
  file.name = "lines.jsonl";
  const kinds = await Promise.all([
    kindOf(openai.batches.create({ input_file_id: "1" })),
    kindOf(openai.files.create({ file, purpose: "batch" })),
  ]);
  assert.deepEqual([kinds, truth.commits], [["indeterminate", "indeterminate"], 2]);
});

test("under a keyed policy, an SDK's retry continues the write and gets its result", async (t) => {
  const { client, url, truth } = await serve(t, [RESET, OK], { ...KEYED, max_attempts: 1 });
  const openai = new OpenAI({ apiKey: "sk", baseURL: url, fetch: client.asFetch() });
  await openai.batches.create({ input_file_id: "1" });
  assert.deepEqual([truth.commits, new Set(sent(truth, "idempotency-key")).size], [1, 1]);
  await openai.batches.create({ input_file_id: "1" });
  assert.equal(truth.commits, 2, "a settled write is forgotten");
});

test("a write that committed and lost its body is not repeated either", async (t) => {
  const { client, url, truth } = await serve(t, [{ commit: true, ending: "cut" }]);
  const send = () => kindOf(client.asFetch()(url, POST));
  assert.deepEqual([await send(), await send(), truth.commits], ["succeeded", "indeterminate", 1]);
});

test("only an identical write is taken for a retry, and only for five minutes", async (t) => {
  const as = (authorization, more) => ({ ...POST, headers: { authorization, ...more } });
  const forAccount = (id) => as("Bearer a", { "stripe-account": id });
  const form = () => {
    const body = new FormData();
    body.set("item", "tea");
    return { method: "POST", body };
  };
  for (const [policy, first, second, waitMs, commits] of [
    [{}, POST, POST, 299_000, 1],
    [{}, form(), form(), 0, 1],
    [{}, as("Bearer a", { traceparent: "1" }), as("Bearer a", { traceparent: "2" }), 0, 1],
    [{}, as("AWS4 Credential=a, Signature=1"), as("AWS4 Credential=a, Signature=2"), 0, 1],
    [{}, POST, POST, 301_000, 2],
    [{}, POST, { ...POST, body: "another" }, 0, 2],
    [{}, as("Bearer a"), as("Bearer b"), 0, 2],
    [{}, forAccount("1"), forAccount("2"), 0, 2],
    [{ delivery: "at_least_once", max_attempts: 1 }, POST, POST, 0, 2],
  ]) {
    const api = scriptedFetch(["commit_and_drop", "ok"]);
    const send = createClient(policy, { fetch: api }).asFetch();
    assert.equal(await kindOf(send(ORDERS, first)), "indeterminate");
    const later = performance.now() + waitMs;
    const clock = t.mock.method(performance, "now", () => later);
    await kindOf(send(ORDERS, second));
    clock.mock.restore();
    assert.equal(api.commits, commits, JSON.stringify([policy, second, waitMs]));
  }
});

test("a repeat that is aborted or refused before it begins leaves the write in doubt", async () => {
  for (const spoilt of [{ signal: AbortSignal.abort() }, { budgetMs: 0 }, { maxBodyBytes: "x" }]) {
    let sends = 0;
    const fetch = async () => new Response(null, { status: ++sends && 504 });
    const send = createClient({}, { fetch }).asFetch();
    for (const more of [{}, spoilt, {}]) {
      await assert.rejects(send("https://api.test", { method: "POST", body: "tea", ...more }));
    }
    assert.equal(sends, 1, Object.keys(spoilt)[0]);
  }
});

test("two writes at once are not both given one earlier write's result", async () => {
  const api = scriptedFetch(["commit_and_drop", "ok"], { deduplicates: true });
  const send = createClient({ ...KEYED, max_attempts: 1 }, { fetch: api }).asFetch();
  await kindOf(send(ORDERS, POST));
  await Promise.all([send(ORDERS, POST), send(ORDERS, POST)]);
  assert.equal(api.commits, 2);
});

for (const [fates, kind, commits] of [
  [["lost", "throttled"], "indeterminate", 1],
  [["declined"], "failed", 0],
]) {
  test(`the AWS SDK with its own retries on: ${fates.join(", ")}`, async (t) => {
    const { url, truth } = await openStandIn(t, PROVIDERS.dynamodb, fates);
    const credentials = { accessKeyId: "test", secretAccessKey: "test" };
    const dynamodb = new DynamoDBClient({ endpoint: url, region: "eu-west-1", credentials });
    const classify = ({ $metadata, name }) => ({
      status: $metadata.httpStatusCode,
      body: { __type: `#${name}` },
    });
    const client = createClient({ api: "dynamodb", max_attempts: 1 }, { classify });
    const outcome = await client.run(({ key }) =>
      dynamodb.send(new TransactWriteItemsCommand({ TransactItems: [], ClientRequestToken: key })),
    );
    assert.deepEqual([outcome.kind, truth.commits], [kind, commits]);
  });
}

test("Stripe's validation error under a key that its SDK has just made is the SDK's to throw", async (t) => {
  const body = { error: { type: "invalid_request_error" } };
  const { client, url } = await serve(t, [{ status: 400, body }], { api: "stripe" });
  const { hostname: host, port } = new URL(url);
  const httpClient = Stripe.createFetchHttpClient(client.asFetch());
  const stripe = new Stripe("sk", { host, port, protocol: "http", httpClient });
  await assert.rejects(stripe.charges.create({}), { statusCode: 400 });
});

const PUT = { method: "PUT" };
const retrying = () =>
  new undici.RetryAgent(new undici.Agent(), { minTimeout: 1, statusCodes: [429] });
const twice = (...asked) => fetch(...asked).catch(() => fetch(...asked));
const WAYS = {
  "an agent": (url) => createClient().fetch(url, { ...PUT, dispatcher: retrying() }),
  "a custom fetch": (url) => createClient({}, { fetch: twice }).fetch(url, PUT),
  "work that loops": (url) => createClient().run(() => twice(url, PUT)),
  "undici in work": (url) =>
    createClient().run(() => undici.fetch(url, { ...PUT, dispatcher: retrying() })),
  got: (url) =>
    createClient({}, { classify: () => "rejected" }).run(() =>
      got(url, { ...PUT, retry: { backoffLimit: 1, noise: 0 } }),
    ),
};

for (const [way, put] of Object.entries(WAYS)) {
  test(`a refusal proves nothing if it answers a second copy from ${way}`, async (t) => {
    const resent = await serve(t, [RESET, { status: 412 }]);
    const sentOnce = await serve(t, [{ status: 412 }]);
    const outcomes = await Promise.all([put(resent.url), put(sentOnce.url)]);
    assert.deepEqual(
      [resent.truth.commits, ...outcomes.map(({ kind }) => kind)],
      [1, "indeterminate", "failed"],
    );
  });
}

test("copies that were each refused leave no doubt", async (t) => {
  const { url, truth } = await serve(t, [{ status: 429 }, { status: 412 }]);
  const { kind } = await WAYS["an agent"](url);
  assert.deepEqual([kind, truth.requests.length], ["failed", 2]);
});

test("work whose first write commits has not failed when its next request is rejected", async (t) => {
  for (const second of [POST, { method: "GET" }]) {
    const { client, url } = await serve(t, [OK, { status: 400 }]);
    const { kind } = await client.run(() => fetch(url, POST).then(() => fetch(url, second)));
    assert.equal(kind, "indeterminate");
  }
});
