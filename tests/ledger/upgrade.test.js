// Durable calls that a release stored. Every later version must open them, so never edit a fixture.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createClient } from "indoubt";
import { schemaSql } from "indoubt/ledger";
import { KEYED, LOOKUP, OPAQUE, summary } from "./support/bank.js";
import { query } from "./support/connect.js";
import { script } from "./support/hosts.js";
import { byReference, openPayouts } from "./support/payouts.js";
import { HOUR, onBoth } from "./support/stores.js";

const fixture = (name) => readFileSync(new URL(`../fixtures/${name}`, import.meta.url), "utf8");

/** Restores rows into the schema that they were written in, at the time that they were written. */
async function restore(store, scripts, rows, writtenAtMs) {
  await script(store.database, schemaSql().slice(0, scripts).join("") + fixture(rows));
  await store.skip(writtenAtMs - Date.now());
  return store.open();
}

onBoth("a call in each state of the first format opens whole, and ends", async (store) => {
  const ledger = await restore(store, 2, "calls-v1-states.sql", 1_900_090_000_000);
  const sent = [];
  const run = (_, { key, call }) => sent.push(`${call.operation} ${call.key}`) && key;
  const define = (name, policy, more) =>
    ledger.define(name, createClient(policy), { run, onSettled() {}, ...more });
  const operations = {
    keyed: define("keyed", KEYED),
    opaque: define("opaque", OPAQUE),
    lookup: define("lookup", LOOKUP, { reconcile: () => ({ effect: "committed" }) }),
  };
  const asReleased = JSON.parse(fixture("calls-v1-states.json"));
  for (const { operation, key, ...then } of asReleased) {
    const outcome = await operations[operation].outcome({ key });
    const now = { ...outcome, result: outcome.result ?? outcome.returned ?? null };
    for (const field in then) assert.deepEqual(now[field], then[field], `${key}: ${field}`);
  }

  await store.settleFor(ledger, HOUR);
  const repeats = [
    "keyed accepted",
    "keyed in doubt",
    "keyed on the wire",
    "opaque resolved retry",
  ];
  const firsts = ["opaque enqueued", "opaque held back", "opaque refused"];
  assert.deepEqual(sent.sort(), [...repeats, ...firsts].sort());
  assert.equal(await store.count("indoubt_calls WHERE stage NOT IN ('ended', 'review')"), 0);

  for (const { operation, key, wire_key: wireKey } of asReleased) {
    if (!key.startsWith("accepted")) continue;
    assert.equal((await ledger.report({ operation, wireKey }, "committed")).kind, "succeeded");
  }
});

onBoth("so does a call in each state of the second", async (store) => {
  const ledger = await restore(store, 4, "calls-v2.sql", 1_900_000_000_000);
  const run = () => assert.fail("nothing is left to send");
  const payout = ledger.define("payout", createClient(), { run, onSettled() {} });
  await ledger.report(byReference("po_waiting"), "rejected");
  await store.settleFor(ledger, HOUR);
  for (const [key, expected] of [
    ["waiting", "failed: rejected"],
    ["hook owed", "succeeded: paid"],
    ["ended", "succeeded: paid"],
    ["no answer", "indeterminate: no_answer"],
    ["contradicted", "indeterminate: contradicted"],
  ]) {
    assert.equal(summary(await payout.outcome({ key })), expected, key);
  }
  assert.equal(await store.count("indoubt_reports"), 1);
});

onBoth("a worker of the first format selects no row that it cannot read", async (store) => {
  const shop = await openPayouts(store, OPAQUE);
  await shop.call("waiting");
  await shop.call("hook owed");
  await shop.report(byReference("po_2"), "committed");
  await shop.payout.enqueue(12, { key: "enqueued" });
  await shop.ledger.define("plain", createClient(), { run() {} }).enqueue(1, { key: "plain" });
  // Each statement with which that worker takes a row up, or sets one aside, has this condition.
  const rows = await query(store.database, "SELECT * FROM indoubt_calls WHERE stage = 'pending'");
  assert.deepEqual(
    rows.map(({ key, machine }) => [key, JSON.parse(machine).format]),
    [["plain", 1]],
  );
  assert.equal(await store.count(`indoubt_calls WHERE machine LIKE '%"format":2%'`), 3);
});
