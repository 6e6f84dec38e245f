// What a call costs when nothing goes wrong, beside peers that also have a timeout.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createClient } from "indoubt";
import { Evidence } from "indoubt/engine";
import { pRetry } from "../../tools/peers.js";
import { CALLERS } from "./callers.js";

const ROUNDS = 41;
const client = createClient({ deadline: "30s", attempt_timeout: "10s", destination: "idempotent" });
const median = (times) => times.toSorted((a, b) => a - b)[times.length >> 1];

/** `handOver` gives the work its argument, from the attempt's controller. */
function withPRetry(work, handOver) {
  const attempt = async () => {
    const controller = new AbortController();
    const timer = setTimeout(() => controller.abort(), 10_000);
    try {
      return await work(handOver(controller));
    } finally {
      clearTimeout(timer);
    }
  };
  // An options object would make it twice as slow on Node 20.
  return pRetry(attempt);
}

const withSignal = ({ signal }) => ({ signal });
const around = (work, handOver = withSignal) => ({
  indoubt: () => client.run(work),
  "p-retry": () => withPRetry(work, handOver),
});

const wallMicros = () => performance.now() * 1000;
const processorMicros = () => Object.values(process.cpuUsage()).reduce((sum, it) => sum + it);

/** The median of interleaved rounds, after five to warm up. The ratio is the first to the second. */
async function compare(name, calls, contenders, clock = wallMicros) {
  const rounds = Object.fromEntries(Object.keys(contenders).map((who) => [who, []]));
  for (let round = -5; round < ROUNDS; round++) {
    for (const [who, call] of Object.entries(contenders)) {
      const began = clock();
      for (let count = 0; count < calls; count++) await call();
      if (round >= 0) rounds[who].push((clock() - began) / calls);
    }
  }
  const [ours, theirs] = Object.values(rounds).map(median);
  const costs = Object.entries(rounds).map(([who, it]) => `${who} ${median(it).toFixed(2)} µs`);
  console.log(`${name.padEnd(34)} ${(ours / theirs).toFixed(2)}×   ${costs.join(", ")}`);
}

async function compareRun() {
  const noOp = async () => 1;
  const wait = async ({ signal }) => signal.aborted || new Promise(setImmediate);
  await compare("no-op", 10_000, around(noOp));
  await compare(
    "no-op, with no signal for the peer",
    20_000,
    around(noOp, (it) => it),
  );
  await compare(
    "a row is returned",
    20_000,
    around(async () => ({ id: 7, name: "Ann" })),
  );
  await compare("signal read, and a real wait", 10_000, around(wait));
}

/** The server is another process, so that only the caller's own time is counted. */
async function compareFetch() {
  const serve = `const server = require("node:http").createServer((request, response) =>
    request.resume().on("end", () => response.setHeader("content-type", "application/json").end('{"id":7}'))
  ).listen(0, "127.0.0.1", () => console.log(server.address().port));`;
  const server = spawn(process.execPath, ["--eval", serve], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  const url = `http://127.0.0.1:${Number(String(await once(server.stdout, "data")))}/orders`;
  const contenders = {};
  for (const [who, open] of Object.entries(CALLERS)) contenders[who] = await open(url);
  await compare("fetch, in processor time", 200, contenders, processorMicros);
  server.kill();
}

function compareColdStart() {
  const programs = {
    indoubt: ['{ createClient } = await import("indoubt")', "createClient().run(async () => 1)"],
    "p-retry": ['{ default: pRetry } = await import("p-retry")', "pRetry(async () => 1)"],
  };
  const times = Object.entries(programs).map(([who, [load, call]]) => {
    const code = `const began = performance.now(); const ${load}; await ${call}; console.log(performance.now() - began)`;
    const cwd = new URL(who === "indoubt" ? "." : "../../tools", import.meta.url);
    const run = () =>
      Number(execFileSync(process.execPath, ["--input-type=module", "--eval", code], { cwd }));
    return `${who} ${median(Array.from({ length: ROUNDS }, run)).toFixed(1)} ms`;
  });
  console.log(`from import to the first outcome: ${times.join(", ")}`);
}

function timeEngine() {
  const DECISIONS = 20_000;
  const evidence = new Evidence("idempotency_key");
  const fact = { observer: "caller", at: 0, generation: 1, kind: "effect_sent" };
  const began = wallMicros();
  for (let count = 0; count < DECISIONS; count++) evidence.record(fact).assess();
  const each = (wallMicros() - began) / DECISIONS;
  console.log(`one fact and one decision, through indoubt/engine: ${each.toFixed(1)} µs`);
}

const PARTS = { run: compareRun, fetch: compareFetch, cold: compareColdStart, engine: timeEngine };
console.log(`Node ${process.version}`);
for (const part of process.argv[2] ? [PARTS[process.argv[2]]] : Object.values(PARTS)) await part();
