// What the Policy and Storm views say that a client would do, against what the real one does.

import { expect } from "@playwright/test";
import { createClient } from "indoubt";
import { scriptedFetch } from "indoubt/testing";
import { indoubt } from "./command.js";
import { dice } from "./dice.js";
import { test } from "./playground.js";

const SEEDS = Array.from({ length: 12 }, (_, index) => index + 1);
const STATUSES = [200, 202, 400, 402, 404, 409, 429, 500, 503];
const BODIES = ["{}", '{"ok":false,"error":"ratelimited"}', '{"code":"busy"}', "<p>Sorry</p>"];
const HEADERS = [{}, {}, { "retry-after": "86400" }, { server: "nginx" }];

/** Its waits are so short that only counts, and never the clock, can end a call. */
function seededPolicy(seed) {
  const { pick } = dice(seed);
  const destination = pick([undefined, "opaque", "idempotent", "idempotency_key"]);
  return {
    deadline: "12s",
    attempt_timeout: "12s",
    max_attempts: pick([2, 3, 4]),
    backoff: { base: "1ms", jitter: "none" },
    poll: { interval: "1ms", max: pick([2, 15]) },
    retry_budget: false,
    ...(seed % 3 ? { destination } : { api: pick(["stripe", "slack", "github", "resend"]) }),
    refusal_statuses: pick([undefined, [], [503], [429, 503]]),
    layers: pick([undefined, undefined, [], [{ name: "proxy", attempts: 2 }]]),
    replies: pick([
      undefined,
      [{ status: 429, means: "rejected" }],
      [{ status: 503, path: "/v1/charges", field: "/code", equals: "busy", means: "refused" }],
      [{ status: 503, means: "rejected" }],
    ]),
  };
}

function call(policy, script, method = "POST", path = "/emails", key = undefined) {
  const client = createClient(policy, { fetch: scriptedFetch(script) });
  return client.fetch(`https://api.test${path}`, {
    key,
    method,
    body: method === "GET" ? null : "{}",
  });
}

const firstSignal = ({ trace }) =>
  trace.entries.find(({ event }) => event.ended).event.ended.observation.signal;

test("a tried reply ends as it does for the client", async ({ page, playground }) => {
  const seen = new Set();
  for (const seed of SEEDS) {
    const policy = seededPolicy(seed);
    const { pick } = dice(seed + 100);
    await playground.writePolicy(JSON.stringify(policy));
    for (let round = 0; round < 6; round++) {
      const reply = { status: pick(STATUSES), headers: pick(HEADERS), body: pick(BODIES) };
      const method = pick(["POST", "POST", "PUT", "DELETE", "GET"]);
      const path = pick(["/v1/charges", "/emails"]);
      const head = Object.entries(reply.headers).map((header) => `< ${header.join(": ")}\n`);
      await playground.field("The request's method").selectOption(method);
      await playground.field("The request's path").fill(`https://api.test${path}?a=1`);
      await playground
        .field("The reply")
        .fill(`$ curl -v\n< HTTP/2 ${reply.status}\n${head.join("")}<\n${reply.body}`);
      const outcome = await call(policy, [reply], method, path);
      const { kind, attempts, retry_advice } = outcome;
      await expect(
        page.getByTestId("trial"),
        JSON.stringify({ policy, method, path, reply }),
      ).toHaveText(
        new RegExp(`^${firstSignal(outcome)} .* ${kind} after ${attempts} .* ${retry_advice}`, "s"),
      );
      const own = await call(policy, [reply], method, path, "order-7");
      const differs = own.kind !== kind || own.retry_advice !== retry_advice;
      await expect(
        page.getByTestId("own-key"),
        JSON.stringify({ policy, method, path, reply }),
      ).toHaveText(differs ? [new RegExp(`returns ${own.kind}.* ${own.retry_advice}`, "s")] : []);
      seen.add(`${kind} ${attempts > 1}`);
    }
  }
  expect(seen.size).toBeGreaterThanOrEqual(5);
});

test("the request in curl's output counts, and not the fields", async ({ page, playground }) => {
  const reply = { status: 200, body: '{"object":"refund","status":"pending"}' };
  await playground.writePolicy('api = "stripe"');
  for (const path of ["/v1/refunds", "/v1/customers"]) {
    await playground
      .field("The reply")
      .fill(`> POST ${path} HTTP/2\n< HTTP/2 200\n<\n${reply.body}`);
    const { kind } = await call(
      { api: "stripe", max_attempts: 1, deadline: "1s" },
      [reply],
      "POST",
      path,
    );
    await expect(page.getByTestId("trial-outcome").locator("code").nth(1)).toHaveText(kind);
  }
});

test("the amplification is what the worst server gets from the client", async ({
  page,
  playground,
}) => {
  let most = 0;
  for (const policy of SEEDS.map(seededPolicy)) {
    const rules = [
      { status: 423, means: "in_progress" },
      { status: 425, means: "refused" },
    ];
    const direct = { ...policy, replies: rules, layers: [] };
    const refusals = Array(policy.max_attempts - 1).fill({ status: 425 });
    const { attempts } = await call(direct, [...refusals, { status: 423 }]);
    await playground.writePolicy(JSON.stringify({ ...direct, layers: [{ attempts: 2 }] }));
    await expect(page.locator(".amplification li").last()).toContainText(`= ${attempts * 2}`);
    most = Math.max(most, attempts);
  }
  expect(most).toBeGreaterThan(15);
});

test("a throttle plays as it does for the client", async ({ page, playground }) => {
  const throttle = { status: 429, headers: { "retry-after": "3" }, body: {} };
  const success = { status: 200, body: { ok: true } };
  const policies = SEEDS.map(seededPolicy);
  const outcomes = await Promise.all(policies.map((policy) => call(policy, [throttle, success])));
  for (const [index, { kind, attempts }] of outcomes.entries()) {
    await playground.writePolicy(JSON.stringify(policies[index]));
    await playground.press("Play it under a fault");
    await playground.ending("D").click();
    await page.getByRole("slider").press("End");
    await expect(page.getByTestId("outcome")).toContainText(`${kind} after ${attempts} `);
  }
  expect(new Set(outcomes.map(({ kind }) => kind)).size).toBe(3);
});

// storm.spec.js shows that the page's storm is the command's.
test("a storm of errors ends each call as the client does", async () => {
  const flags = "--model steady --rate 5 --duration 10s --failure-rate 1".split(" ");
  for (const policy of SEEDS.map(seededPolicy)) {
    const { kind, attempts } = await call(policy, [{ status: 503, body: {} }]);
    const [{ totals }] = indoubt(["storm", "-", ...flags], JSON.stringify(policy)).runs;
    const copies = policy.layers?.[0]?.attempts ?? 1;
    expect([totals[kind], totals.attempts], JSON.stringify(policy)).toEqual([
      totals.operations,
      totals.operations * attempts * copies,
    ]);
  }
});

test("a redirect that curl followed is judged as the client would", async ({
  page,
  playground,
}) => {
  const policy = { destination: "opaque" };
  await playground.writePolicy(JSON.stringify(policy));
  for (const [first, last] of [
    [303, 404],
    [302, 200],
    [307, 201],
    [307, 404],
  ]) {
    const script = [{ status: first, headers: { location: "/7" } }, { status: last }];
    await playground.field("The reply").fill(`HTTP/2 ${first}\nlocation: /7\n\nHTTP/2 ${last}\n`);
    const { kind } = await call(policy, script);
    await expect(page.getByTestId("trial-outcome").locator("code").nth(1)).toHaveText(kind);
  }
});

test("a tried reply names the header that counts, and warns of a broken body", async ({
  page,
  playground,
}) => {
  await playground.writePolicy('destination = "idempotent"');
  await playground.field("The reply").fill("HTTP/2 500\nserver: a\nx-should-retry: false\n\n{}%");
  const trial = page.getByTestId("trial");
  await expect(trial.locator("code", { hasText: /^(server|x-should-retry)$/ })).toHaveText(
    "x-should-retry",
  );
  await expect(trial.locator(".warning")).toHaveCount(1);
});
