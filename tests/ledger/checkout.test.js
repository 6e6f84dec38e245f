import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { SQLITE } from "./support/connect.js";
import { start } from "./support/programs.js";
import { openStore } from "./support/stores.js";

const MAIN = fileURLToPath(new URL("../../examples/checkout/main.ts", import.meta.url));
const skip = SQLITE !== "node:sqlite" && "the example needs the current Node";

async function checkout(framework, t) {
  const database = join((await openStore(t, SQLITE)).folder, "checkout.db");
  const flags = ["--port", "0", "--database", database, "--framework", framework];
  const program = [process.execPath, "--no-warnings", MAIN, ...flags, "--kill-mid-charge"];
  const { lines, printed } = start(t, ...program);
  await printed(/sent a receipt/);
  assert.match(lines.join("\n"), /charged 1250.*kill -9.*replayed.*is paid/s);

  const listening = lines.findLast((line) => line.includes("listening"));
  const orders = `${listening.split(" ").pop()}/orders`;
  const post = (key, body) =>
    fetch(orders, { method: "POST", headers: { "idempotency-key": key }, body });
  const order = (card) => JSON.stringify({ card, cents: 5, email: "a@example.com" });
  assert.equal((await post("bad", "null")).status, 400);
  await post("8", order("declined"));
  await printed(/order 8 is declined/);
  assert.equal((await post("8", order("declined"))).status, 402);
  assert.equal(lines.filter((line) => /stripe: charged|mail:/.test(line)).length, 2);

  assert.equal((await post("9", order("debit"))).status, 202);
  await printed(/order 9 is paid/);
  assert.match(lines.join("\n"), /accepted 5 cents.*webhook.*order 9 is paid/s);
  assert.equal((await (await fetch(`${orders}/9`)).json()).status, "paid");
  assert.equal((await post("9", order("debit"))).status, 201);
}

for (const framework of ["hono", "express"]) {
  const name = `the checkout example on ${framework} charges once through a kill, and takes a webhook`;
  test(name, { skip }, (t) => checkout(framework, t));
}
