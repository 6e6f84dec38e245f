// Payouts to a bank that answers by webhook, while the services that send them are killed.
// `OPERATIONS` sets how many are made in each language, on each database.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { built } from "../client/support/cargo.js";
import { serveWith } from "../client/support/setup.js";
import { inTransaction, query } from "./support/connect.js";
import { script, start } from "./support/programs.js";
import { definePayouts, OPERATIONS, SETTINGS, SlowBank } from "./support/slow-bank.js";
import { onBoth } from "./support/stores.js";

const COUNT = Number(process.env.OPERATIONS ?? 10_000);
const COMMANDS = { rust: [built("--example payouts")], node: script("payouts-service.js") };
const UNFINISHED = "indoubt_calls WHERE stage NOT IN ('ended', 'review')";

function seeded(state) {
  return () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
}

for (const [language, command] of Object.entries(COMMANDS)) {
  onBoth(`${language}: no payout is made twice, misreported or forgotten`, async (store, t) => {
    const random = seeded(28);
    const services = [];
    const bank = new SlowBank(random, () => services[Math.floor(random() * 2)]?.url);
    const bankUrl = await serveWith(t, bank.handle);
    const ledger = await store.open(SETTINGS);
    const operations = definePayouts(ledger, bankUrl);
    const numbers = Array.from({ length: COUNT }, (_, number) => number);
    await query(store.database, "CREATE TABLE endings (key TEXT, version BIGINT)");
    await inTransaction(store.database, async (tx) => {
      for (const n of numbers) await operations[n % 3].enqueue(n, { key: `${n}`, tx });
    });

    async function restart(at) {
      services[at]?.child.kill("SIGKILL");
      const service = start(t, ...command, store.url, bankUrl);
      services[at] = { ...service, url: (await service.printed(/listening on (\S+)/))[1] };
    }
    await Promise.all([0, 1].map(restart));
    let kills = 0;
    for (; bank.unfinished > 0 || (await store.count(UNFINISHED)) > 0; kills++) {
      await sleep(500 + random() * 2000);
      await restart(kills % 2);
    }

    const tally = {};
    const endings = await query(store.database, "SELECT * FROM endings");
    const hooks = new Set(endings.map(({ key, version }) => `${key} ${version}`));
    assert.equal(hooks.size, endings.length);
    for (const number of numbers) {
      const { kind, stage, version, reference, review_cause } = await operations[
        number % 3
      ].outcome({ key: `${number}` });
      const [payout, another] = bank.payouts.get(number) ?? [];
      const story = JSON.stringify({ number, kind, review_cause, reference, payout, another });
      const truth = { committed: "succeeded", rejected: "failed" }[payout?.status];
      assert.ok(!another && (kind === truth || stage === "review"), story);
      const canKnow = OPERATIONS[number % 3] === "lookup" || (reference && payout.wasReported);
      if (canKnow) assert.deepEqual([kind, stage], [truth, "ended"], story);
      assert.equal(hooks.has(`${number} ${version}`), version === 1, story);
      const ending = `${OPERATIONS[number % 3]} ${review_cause ?? kind}`;
      tally[ending] = (tally[ending] ?? 0) + 1;
    }
    t.diagnostic(JSON.stringify({ kills, webhooks: bank.answers, tally }));
    assert.deepEqual(Object.keys(bank.answers), ["200"]);
    assert.ok(Object.keys(tally).length >= 7);
  });
}
