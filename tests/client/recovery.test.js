import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { test } from "node:test";
import { promisify } from "node:util";
import { createClient } from "indoubt";
import { built } from "./support/cargo.js";
import { LOST, OK, RESET } from "./support/faults.js";
import { deadUrl, KEYED, never, POST, serve, until } from "./support/setup.js";

const COMMAND = built("--bin indoubt");

async function resumeElsewhere(policy, url, token) {
  const script = `
    import { createClient } from "indoubt";
    const [policy, url, resume] = process.argv.slice(1);
    const init = { method: "POST", body: "one order", resume };
    console.log((await createClient(JSON.parse(policy)).fetch(url, init)).kind);`;
  const given = [JSON.stringify(policy), url, JSON.stringify(token)];
  const flags = ["--input-type=module", "--eval", script];
  return (await promisify(execFile)(process.execPath, [...flags, ...given])).stdout.trim();
}

test("one token used by two processes has no second effect", async (t) => {
  for (const [policy, kind] of [
    [{ ...KEYED, max_attempts: 1 }, "succeeded"],
    [{}, "indeterminate"],
  ]) {
    const { client, url, truth } = await serve(t, [RESET, OK], policy);
    const { resume } = await client.fetch(url, POST);
    const kinds = await Promise.all([1, 2].map(() => resumeElsewhere(policy, url, resume)));
    assert.deepEqual([kinds, truth.commits], [[kind, kind], 1]);
  }
});

test("a token past the key's retention sends nothing", async (t) => {
  const { client, url, truth } = await serve(t, [RESET, OK], { ...KEYED, max_attempts: 1 });
  const { resume } = await client.fetch(url, POST);
  resume.first_sent_at_ms -= 3_600_000;
  const { kind, stopped_by } = await client.fetch(url, { ...POST, resume });
  assert.deepEqual([kind, stopped_by, truth.requests.length], ["indeterminate", "key_expired", 1]);
});

test("a supplied key that cannot connect is not failed, unless it is fresh", async () => {
  const call = async (init) => (await createClient(KEYED).fetch(await deadUrl(), init)).kind;
  assert.equal(await call({ ...POST, key: "order-7" }), "indeterminate");
  assert.equal(await call({ ...POST, key: "order-7", fresh: true }), "failed");
});

test("reconcile finds the commit instead of repeating", async (t) => {
  const reconcile = t.mock.fn(() => ({ effect: "committed", result: { id: 7 } }));
  const policy = { destination: "lookup" };
  const { client, url, truth } = await serve(t, [RESET, OK], policy, { reconcile });
  const { kind, result, response, key } = await client.fetch(url, POST);
  assert.deepEqual([kind, result, response, truth.commits], ["succeeded", { id: 7 }, undefined, 1]);
  const [asked] = reconcile.mock.calls[0].arguments;
  assert.deepEqual([asked.key, asked.attempt, asked.request.url], [key, 1, url]);
});

test("an absence permits a replacement only after the settle time", async (t) => {
  const policy = { destination: "lookup", settle_time: "300ms" };
  const reconcile = () => ({ effect: truth.commits ? "committed" : "absent" });
  const { client, url, truth } = await serve(t, [{ status: 504 }, OK], policy, { reconcile });
  assert.equal((await client.fetch(url, POST)).kind, "succeeded");
  assert.ok(truth.requests[1].at - truth.requests[0].at >= 299);
  assert.equal(truth.commits, 1);
});

test("a reconcile hook that throws, hangs or answers nonsense proves nothing", async () => {
  const hooks = [
    [() => Promise.reject(new Error("down")), true],
    [() => ({ effect: "gone" }), true],
    [() => undefined, true],
    [never, false],
  ];
  const calls = hooks.map(async ([reconcile, errors]) => {
    const events = [];
    const policy = { destination: "lookup", settle_time: 0, deadline: "3s" };
    const client = createClient(policy, { reconcile, onEvent: (event) => events.push(event.type) });
    const { kind, attempts } = await client.run(() => Promise.reject(new Error("lost")));
    assert.deepEqual([kind, attempts, events.includes("hook_error")], ["indeterminate", 1, errors]);
  });
  await Promise.all(calls);
});

test("cancel is called in the reserve, and cannot hold the call past its deadline", async (t) => {
  const cancel = t.mock.fn(never);
  const policy = { deadline: "3500ms", cleanup_reserve: "3s" };
  const { client, url } = await serve(t, [LOST], policy, { cancel });
  const { kind, key } = await client.fetch(url, POST);
  const [asked] = cancel.mock.calls[0].arguments;
  assert.deepEqual([kind, asked.key, asked.explicit], ["indeterminate", key, false]);
  assert.ok(asked.timeout_ms <= 3000);
  await until(() => asked.signal.aborted);
});

test("an abort waits for the cancel hook, so that the request leaves the process", async () => {
  const [controller, steps] = [new AbortController(), []];
  const cancel = () => new Promise(setImmediate).then(() => steps.push("hook returned"));
  const call = createClient({}, { cancel }).run(never, { signal: controller.signal });
  controller.abort();
  steps.push((await call).kind);
  assert.deepEqual(steps, ["hook returned", "indeterminate"]);
});

test("an abort in flight is doubt, and an explicit cancel", async (t) => {
  const [cancel, controller] = [t.mock.fn(), new AbortController()];
  const { client, url, truth } = await serve(t, [LOST], KEYED, { cancel });
  const call = client.fetch(url, { ...POST, signal: controller.signal });
  await until(() => truth.commits === 1);
  controller.abort("changed my mind");
  const { kind, error } = await call;
  assert.deepEqual([kind, error], ["indeterminate", "changed my mind"]);
  assert.equal(cancel.mock.calls[0].arguments[0].explicit, true);
  await until(() => truth.unfinished === 0);
});

test("the command explains a trace from this client", async (t) => {
  const { client, url } = await serve(t, [RESET, OK], KEYED);
  const { trace } = await client.fetch(url, POST);
  const explaining = promisify(execFile)(COMMAND, ["explain", "-"]);
  explaining.child.stdin.end(JSON.stringify(trace));
  assert.match((await explaining).stdout, /connection_lost.*Verdict: +succeeded/s);
});

test("a token that was saved before the send resumes a call whose process died", async (t) => {
  for (const [policy, kind] of [
    [{ ...KEYED, max_attempts: 1 }, "succeeded"],
    [{}, "indeterminate"],
  ]) {
    const { client, url, truth } = await serve(t, [RESET, OK], policy);
    const token = client.resumeToken("order-7");
    await client.fetch(url, { ...POST, key: "order-7", fresh: true });
    assert.deepEqual([await resumeElsewhere(policy, url, token), truth.commits], [kind, 1]);
  }
  for (const key of [undefined, "", "é", 7]) {
    assert.throws(() => createClient().resumeToken(key), /^TypeError: key: /);
  }
});
