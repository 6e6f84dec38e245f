// Makes the same call with each client, and describes its ending in the same words.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { createClient, statusRoutes } from "indoubt";
import { built } from "./cargo.js";

const CALLER = built("--example caller");

async function inTypeScript({ policy, url, statusRoutes: looksUp, fetch, ...init }) {
  const client = createClient(policy, { ...(looksUp && statusRoutes()), fetch });
  try {
    const outcome = await client.fetch(url, init);
    const status = outcome.kind === "succeeded" ? outcome.response?.status : undefined;
    return { ...outcome, status: status ?? null };
  } catch (error) {
    return { refused: error.message };
  }
}

const inRust = (driver) => async (call) => {
  const { stdout } = await promisify(execFile)(CALLER, [JSON.stringify({ ...call, driver })]);
  return JSON.parse(stdout);
};

export const DRIVERS = { fetch: inTypeScript, reqwest: inRust("reqwest"), tower: inRust("tower") };

/** Runs `trial` with each driver at once, as subtests of `t`. */
export function withEachDriver(t, trial, names = Object.keys(DRIVERS)) {
  return Promise.all(names.map((name) => t.test(name, (t) => trial(DRIVERS[name], t, name))));
}

/** The promise that every case must keep, whatever else it expects. */
export function assertTrue({ kind }, commits) {
  assert.ok(commits <= 1, `it committed ${commits} times`);
  if (kind === "succeeded") assert.equal(commits, 1, "succeeded, with no commit");
  if (kind === "failed") assert.equal(commits, 0, "failed, though it committed");
}
