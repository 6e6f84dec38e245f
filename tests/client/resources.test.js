import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { getEventListeners } from "node:events";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { promisify } from "node:util";
import { createClient } from "indoubt";

/** Runs a script in a process of its own, which fails if something keeps that process alive. */
async function printedBy(script) {
  const code = `
    import { createClient } from "indoubt";
    const { memory } = createClient()[Symbol.for("indoubt lane 1")].machine.names;
    const used = () => (gc(), [memory.buffer.byteLength, process.memoryUsage().heapUsed]);
    ${script}`;
  const flags = ["--expose-gc", "--input-type=module", "--eval", code];
  return JSON.parse(
    (await promisify(execFile)(process.execPath, flags, { timeout: 120_000 })).stdout,
  );
}

test("a finished call does not keep Node alive, and a backoff does", async () => {
  const attempts = await printedBy(`
    const client = createClient({ deadline: "1h", destination: "read_only" });
    client.run(({ attempt }) => attempt === 2 || Promise.reject())
      .then((outcome) => console.log(outcome.attempts));`);
  assert.equal(attempts, 2);
});

test("a timeout survives garbage collection", async () => {
  const reason = await printedBy(`
    const collecting = setInterval(gc, 10);
    await createClient({ deadline: 300 }).run(({ signal }) => new Promise(() => {
      signal.onabort = () => console.log(JSON.stringify(signal.reason.name));
    }));
    clearInterval(collecting);`);
  assert.equal(reason, "TimeoutError");
});

test("a signal shared by 1,000 calls has one listener, and then none", async () => {
  const [client, { signal }] = [createClient(), new AbortController()];
  const calls = Array.from({ length: 1000 }, () => client.run(() => 1, { signal }));
  assert.equal(getEventListeners(signal, "abort").length, 1);
  await Promise.all(calls);
  assert.equal(getEventListeners(signal, "abort").length, 0);
});

test("memory is flat over a million calls that never yield to the event loop", async () => {
  const [before, after] = await printedBy(`
    const client = createClient();
    const calls = async (count) => {
      for (let call = 0; call < count; call++) {
        const outcome = await client.run(() => call % 100 || Promise.reject());
        if (call % 1000 === 0) outcome.trace;
      }
      return used();
    };
    console.log(JSON.stringify([await calls(10_000), await calls(1_000_000)]));`);
  assert.equal(after[0], before[0]);
  assert.ok(after[1] - before[1] < 1_000_000, `the heap grew from ${before[1]} to ${after[1]}`);
});

test("memory is flat when work never ends", async () => {
  const [before, after] = await printedBy(`
    const client = createClient();
    const calls = async (count) => {
      for (let call = 0; call < count; call++) {
        const controller = new AbortController();
        await client.run(() => new Promise(() => controller.abort()), { signal: controller.signal });
      }
      return used();
    };
    console.log(JSON.stringify([await calls(1000), await calls(10_000)]));`);
  assert.equal(after[0], before[0]);
});

test("no export returns a lone reference, which can crash Node 20 as it deoptimises", () => {
  for (const name of ["client", "engine"]) {
    const path = new URL(`../../policy-wasm/ts/wasm/${name}_bg.wasm.d.ts`, import.meta.url);
    const exports = readFileSync(path, "utf8");
    assert.match(exports, /=> \[number, number, number\];/);
    assert.doesNotMatch(exports, /=> any;/);
  }
});

test("a Request's signal survives garbage collection, before and after the headers", async () => {
  const seen = await printedBy(`
    import { createServer } from "node:http";
    import { setTimeout as sleep } from "node:timers/promises";
    let posts = 0;
    const server = createServer((request, response) => {
      if (request.method === "POST") response.writeHead(429, { "retry-after": String(++posts * 3) }).end();
      else response.writeHead(200).write("begun");
    }).listen(0, "127.0.0.1");
    await new Promise((resolve) => server.on("listening", resolve));
    const [url, controller] = ["http://127.0.0.1:" + server.address().port, new AbortController()];
    const request = (method) => new Request(url, { method, signal: controller.signal });
    const reading = (await createClient().fetch(request("GET"), { stream: true })).response.text();
    const posting = createClient().fetch(request("POST"));
    while (posts === 0) await sleep(10);
    for (let round = 0; round < 5; round++) await sleep(10, gc());
    controller.abort();
    const read = await Promise.race([reading.catch((error) => error.name), sleep(5000)]);
    console.log(JSON.stringify([(await posting).stopped_by, posts, read]));
    process.exit();`);
  assert.deepEqual(seen, ["aborted", 1, "AbortError"]);
});

test("replies that waited out a blocked event loop are read before their timeouts", async () => {
  const seen = await printedBy(`
    import { once } from "node:events";
    import { Worker } from "node:worker_threads";
    const answered = new Int32Array(new SharedArrayBuffer(4));
    const server = new Worker(\`
      import { parentPort, workerData } from "node:worker_threads";
      import { createServer } from "node:http";
      const waiting = [];
      const server = createServer((_, response) => waiting.push(response) === 100 && parentPort.postMessage("all"));
      server.listen(0, "127.0.0.1", () => parentPort.postMessage(server.address().port));
      parentPort.on("message", () => waiting.forEach((it) => it.end("done", () => Atomics.add(workerData, 0, 1))));
    \`, { eval: true, workerData: answered });
    const url = "http://127.0.0.1:" + (await once(server, "message"));
    const client = createClient({ deadline: "4s", breaker: true });
    const calls = Array.from({ length: 100 }, () => client.fetch(url, { method: "POST" }));
    const overdue = performance.now() + 4200;
    await once(server, "message");
    await new Promise(setImmediate);
    server.postMessage("answer");
    while (performance.now() < overdue || Atomics.load(answered, 0) < 100) Atomics.wait(answered, 0, answered[0], 10);
    const outcomes = await Promise.all(calls);
    console.log(JSON.stringify([outcomes.filter((it) => it.kind === "succeeded" && it.response).length, client.metrics().timeouts]));
    process.exit();`);
  assert.deepEqual(seen, [100, 0]);
});
