// What a user's own tests are given.

import assert from "node:assert/strict";
import { test } from "node:test";
import { durableOutcome, testClock } from "indoubt/testing";
import { recipe } from "../client/support/recipes.js";
import { until } from "../client/support/setup.js";
import { KEYED, OPAQUE, openShop, summary } from "./support/bank.js";
import { SQLITE } from "./support/connect.js";
import { onBoth } from "./support/stores.js";

onBoth("a process stops during a send, and a day passes", async (store) => {
  const clock = testClock();
  let resume;
  const run = () => new Promise((resolve) => (resume = resolve));
  const stopped = await openShop(store, { deadline: "60s" }, { run }, { clock });
  const calling = stopped.call();
  await until(() => resume);

  const { ledger, charge } = await openShop(store, OPAQUE, {}, { clock });
  clock.advance("29s");
  assert.equal(await ledger.settleDue(), 0);
  clock.advance("24h");
  await ledger.settleDue();
  assert.equal((await charge.outcome({ key: "k" })).stage, "review");
  resume("late");
  await calling;
});

onBoth("retries and retention go by the clock, wherever it starts", async (store) => {
  const clock = testClock(Date.UTC(2001, 0));
  const { ledger, charge, bank, call } = await openShop(store, KEYED, {}, { clock });
  const after = async (span) => {
    clock.advance(span);
    await ledger.settleDue();
    return summary(await charge.outcome({ key: "k" }));
  };
  await charge.enqueue(1, { key: "at once" });
  await ledger.settleDue();
  assert.equal(bank.requests, 1);
  bank.fates.push("reply lost");
  await call();
  assert.equal(await after(0), "indeterminate: poll_after");
  assert.equal(await after("1m"), "succeeded: charged 12");
  assert.equal(await after("25h"), "succeeded: no result");

  let runs = 0;
  const order = ledger.endpoint(() => ({ body: ++runs }), { tenant: "acme" });
  for (const span of [0, "23h", "2h"]) {
    await after(span);
    await order(
      new Request("http://shop/", { method: "POST", headers: { "idempotency-key": "k" } }),
    );
    assert.equal(runs, span === "2h" ? 2 : 1);
  }
  await assert.rejects(store.open({ clock: Date.now() }), TypeError);
});

test("the manual's test passes a day", { skip: SQLITE !== "better-sqlite3" }, async () => {
  assert.equal((await recipe("In your own tests", {}, "node-ledger.md")).kind, "succeeded");
});

test("ready-made durable outcomes agree with their names", () => {
  for (const [state, stage, expected] of [
    ["succeeded", "ended", "succeeded: paid"],
    ["failed", "ended", "failed: rejected"],
    ["pending", "pending", "indeterminate: poll_after"],
    ["waiting", "waiting", "indeterminate: poll_after"],
    ["review", "review", "indeterminate: cannot_repeat"],
  ]) {
    const outcome = durableOutcome(state, "paid");
    assert.deepEqual([outcome.stage, summary(outcome)], [stage, expected]);
  }
  assert.deepEqual(durableOutcome("failed", { status: 402 }).returned, { status: 402 });
  assert.throws(() => durableOutcome("paid"), TypeError);
});
