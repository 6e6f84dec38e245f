// The TypeScript client's part in clients.rs.

import { readFileSync } from "node:fs";
import { createClient, statusRoutes } from "indoubt";

const AT_ONCE = 96;
const [policy, url, file] = process.argv.slice(2);
const client = createClient(JSON.parse(policy), statusRoutes());
const calls = JSON.parse(readFileSync(file)).entries();
const outcomes = [];

async function work() {
  for (const [number, { path, body, resume }] of calls) {
    const headers = { authorization: "Bearer acme", "content-type": "application/json" };
    const outcome = await client.fetch(url + path, { method: "POST", headers, body, resume });
    const created = outcome.kind === "succeeded" && (await outcome.response?.json());
    outcomes[number] = { kind: outcome.kind, resume: outcome.resume, id: created?.id };
  }
}

await Promise.all(Array.from({ length: AT_ONCE }, work));
console.log(JSON.stringify(outcomes));
