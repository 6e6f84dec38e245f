// Starts the stand-in provider and the shop. With --kill-mid-charge, it also places an order, kills
// the shop as soon as the card is charged, and starts it again.

import { type ChildProcess, fork } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { parseArgs } from "node:util";
import { createProvider } from "./provider.ts";

const ORDER = '{"card": "visa", "cents": 1250, "email": "ann@example.com"}';

const { values: flags } = parseArgs({
  options: {
    port: { type: "string", default: "3000" },
    database: { type: "string", default: "checkout.db" },
    framework: { type: "string", default: "hono" },
    "kill-mid-charge": { type: "boolean", default: false },
  },
});
if (!["hono", "express"].includes(flags.framework))
  throw new Error("--framework is hono or express");
let mustKill = flags["kill-mid-charge"];
let shop: ChildProcess;
let url: string;

const provider = createProvider(killOnce, () => url);

async function killOnce(): Promise<void> {
  if (!mustKill) return;
  mustKill = false;
  console.log("kill -9: the card is charged, and the shop never heard");
  shop.removeAllListeners("exit").kill("SIGKILL");
  await once(shop, "exit");
  await startShop();
  console.log("shop: waiting for the dead process's 5-second lease to run out");
}

async function startShop(): Promise<string> {
  const PROVIDER_PORT = String((provider.address() as AddressInfo).port);
  const env = { ...process.env, DATABASE: flags.database, PORT: flags.port, PROVIDER_PORT };
  shop = fork(new URL(`${flags.framework}.ts`, import.meta.url), { env }).on("exit", () =>
    process.exit(1),
  );
  url = `http://127.0.0.1:${(await once(shop, "message"))[0]}`;
  console.log(`shop: listening on ${url}`);
  return url;
}

process.on("SIGTERM", () => shop.kill());
await once(provider.listen(0, "127.0.0.1"), "listening");
const orders = `${await startShop()}/orders`;
if (mustKill) {
  await fetch(orders, {
    method: "POST",
    headers: { "idempotency-key": randomUUID() },
    body: ORDER,
  }).catch(() => console.log("caller: no answer came"));
} else {
  console.log(`Try this twice: curl -i ${orders} -H 'Idempotency-Key: 7' --json '${ORDER}'`);
  console.log('Under another key, the card "debit" is settled by a webhook.');
}
