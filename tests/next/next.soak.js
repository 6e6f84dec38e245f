// A real Next.js app, whose route and whose worker each get a bundled copy of the package.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { cp, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { KEYED, sent, serve, until } from "../client/support/setup.js";
import { onPostgres } from "../ledger/support/stores.js";
import { install } from "../package/install.js";

const HERE = fileURLToPath(new URL(".", import.meta.url));
const NEXT = join(HERE, "node_modules/.bin/next");
const installed = join((await install()).folder, "node_modules/indoubt");
await cp(installed, join(HERE, "node_modules/indoubt"), { recursive: true });

async function openShop(store, t, command) {
  const cwd = await mkdtemp(join(HERE, ".shop-"));
  await cp(join(HERE, "shop"), cwd, { recursive: true });
  const { url: PROVIDER, truth } = await serve(t, [{ commit: true }], KEYED);
  const env = { ...process.env, PROVIDER, DATABASE_URL: store.url, NEXT_TELEMETRY_DISABLED: "1" };
  if (command === "start") await promisify(execFile)(NEXT, ["build"], { cwd, env });
  const stdio = ["ignore", "pipe", "inherit"];
  const flags = [command, "--hostname", "127.0.0.1", "--port", "0"];
  const server = spawn(NEXT, flags, { cwd, env, stdio, detached: true });
  t.after(
    () => process.kill(-server.pid, "SIGKILL") && rm(cwd, { recursive: true, maxRetries: 5 }),
  );
  let url;
  createInterface(server.stdout).on("line", (line) => {
    url ??= /http:\/\/127\.0\.0\.1:\d+/.exec(line)?.[0];
  });
  await until(() => url);
  async function order(key, cents) {
    const init = {
      method: "POST",
      headers: { "idempotency-key": key },
      body: JSON.stringify({ cents }),
    };
    return (await fetch(`${url}/orders`, init)).status;
  }
  assert.deepEqual([await order("a", 5), await order("a", 5), await order("b")], [201, 201, 404]);
  assert.deepEqual([truth.commits, await store.count()], [1, 1]);
  return { cwd, order, truth };
}

onPostgres("next build, and next start", (store, t) => openShop(store, t, "start"));

onPostgres("next dev, through a hot reload", async (store, t) => {
  const { cwd, order, truth } = await openShop(store, t, "dev");
  const file = join(cwd, "lib/shop.js");
  const code = await readFile(file, "utf8");
  await writeFile(file, code.replace('method: "POST"', '$&, headers: { edition: "2" }'));
  let orders = 1;
  await until(async () => {
    assert.equal(await order(`${++orders}`, 5), 201);
    return sent(truth, "edition").includes("2");
  });
  assert.deepEqual(
    [await order("a", 5), truth.commits, await store.count()],
    [201, orders, orders],
  );
});
