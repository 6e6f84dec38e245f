// The processor time of a keyed JSON POST with its body read. Each caller has a process of its own,
// so that it pays for its own garbage. Given a caller's name and a URL, this file is that process.

import { fork } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { CALLERS } from "./callers.js";

const WARM_UP_ROUNDS = 40;
const ROUNDS = 100;
const CALLS = 200;

/** Makes a round of calls for each message, and answers with its microseconds so far. */
async function call(name, url) {
  const post = await CALLERS[name](url);
  process.on("message", async () => {
    for (let count = 0; count < CALLS; count++) await post();
    const { user, system } = process.cpuUsage();
    process.send(user + system);
  });
  process.send("ready");
}

async function measure() {
  const server = createServer((request, response) =>
    request
      .resume()
      .on("end", () => response.setHeader("content-type", "application/json").end('{"id":7}')),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}/orders`;
  const names = Object.keys(CALLERS);
  const callers = names.map((name) => fork(process.argv[1], [name, url]));
  await Promise.all(callers.map((caller) => once(caller, "message")));

  async function totalsAfter(rounds) {
    const totals = [];
    for (let round = 0; round < rounds; round++) {
      for (const [at, caller] of callers.entries()) {
        caller.send("go");
        [totals[at]] = await once(caller, "message");
      }
    }
    return totals;
  }

  const before = await totalsAfter(WARM_UP_ROUNDS);
  const after = await totalsAfter(ROUNDS);
  const each = after.map((total, at) => (total - before[at]) / (ROUNDS * CALLS));
  const costs = names.map((name, at) => `${name} ${each[at].toFixed(0)} µs`);
  console.log(`fetch, in processor time: ${(each[0] / each[1]).toFixed(3)}×   ${costs.join(", ")}`);
  for (const caller of callers) caller.kill();
  server.close().closeAllConnections();
}

await (process.send ? call(...process.argv.slice(2)) : measure());
