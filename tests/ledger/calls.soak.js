// Durable calls from three Node workers, through every fault that a night can bring. `OPERATIONS`
// sets how many are made on each database.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { serveWith, until } from "../client/support/setup.js";
import { inTransaction, query } from "./support/connect.js";
import { script, start } from "./support/programs.js";
import { proxyTo } from "./support/proxy.js";
import { onBoth, postgres } from "./support/stores.js";
import {
  defineCharges,
  defineProbe,
  isDeclined,
  operationOf,
  PAUSE_MS,
  SETTINGS,
  UnreliableBank,
} from "./support/unreliable-bank.js";

const COUNT = Number(process.env.OPERATIONS ?? 100_000);
const LARGEST_BATCH = 1000;
const MIB = 1024 * 1024;
const UNFINISHED = "indoubt_calls WHERE stage NOT IN ('ended', 'review')";
const TERMINATE = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
  WHERE datname = current_database() AND application_name = 'worker'`;

/** Three processes. The first is never killed, so its memory shows any leak. */
class Workers {
  all = [];
  kills = 0;
  pauses = 0;

  constructor(t, ...urls) {
    const [node, ...flags] = script("charges-worker.js");
    this.start = (at) => {
      this.all[at] = start(t, node, "--expose-gc", ...flags, ...urls, `${at}`);
      return this.all[at].printed(/working/);
    };
  }

  kill() {
    const at = 1 + (this.kills++ % 2);
    this.all[at].child.kill("SIGKILL");
    return this.start(at);
  }

  async pause() {
    const { child } = this.all[this.pauses++ % 3];
    child.kill("SIGSTOP");
    await sleep(PAUSE_MS);
    child.kill("SIGCONT");
  }

  async mibHeld() {
    const [{ child, lines, printed }] = this.all;
    lines.length = 0;
    child.kill("SIGUSR2");
    return Number((await printed(/holds (\d+)/))[1]) / MIB;
  }
}

onBoth(
  "no call is duplicated, lost or misreported, and every worker recovers",
  async (store, t) => {
    const { database, isPostgres } = store;
    const bank = new UnreliableBank();
    const bankUrl = await serveWith(t, bank.handle);
    const ledger = await store.open({ wait: "30s", ...SETTINGS });
    const charges = defineCharges(ledger, database, bankUrl);
    const probes = [0, 1, 2].map((at) => defineProbe(ledger, at));
    await query(database, "CREATE TABLE endings (key TEXT, version BIGINT, kind TEXT)");
    const proxy = isPostgres && (await proxyTo(t, store));
    const workers = new Workers(
      t,
      proxy ? `${proxy.url}?application_name=worker` : store.url,
      bankUrl,
    );
    await Promise.all([0, 1, 2].map(workers.start));

    const faults = Object.entries({
      kill: () => workers.kill(),
      pause: () => workers.pause(),
      ...(isPostgres && {
        silence: proxy.silence,
        terminate: () => query(database, TERMINATE),
        restart: () => postgres.ask("crash").then(() => postgres.ask("start")),
      }),
    });
    const batch = Math.min(LARGEST_BATCH, Math.ceil(COUNT / faults.length));
    const tally = {};
    const note = (what) => {
      tally[what] = (tally[what] ?? 0) + 1;
    };
    async function drainTo(most) {
      for (let left = await store.count(UNFINISHED); left > most; ) {
        await sleep(200);
        await until(async () => (await store.count(UNFINISHED)) < left);
        left = await store.count(UNFINISHED);
      }
    }
    const memory = [];
    for (let round = 0; round * batch < COUNT; round++) {
      const charged = bank.charges.size;
      await inTransaction(database, async (tx) => {
        // SQLite does not wait for the write lock in a transaction that began with a read.
        await query(tx, "DELETE FROM effects");
        for (let number = round * batch; number < Math.min(COUNT, (round + 1) * batch); number++) {
          await charges[operationOf(number)].enqueue(number, { key: `${number}`, tx });
        }
      });
      await until(() => bank.charges.size > charged);
      const [name, strike] = faults[round % faults.length];
      await strike();
      note(name);
      const call = { key: `after ${name} ${round}` };
      for (const probe of probes) await probe.enqueue(0, call);
      for (const probe of probes) {
        assert.equal((await probe.outcome({ ...call, wait: "60s" })).kind, "succeeded", call.key);
      }
      await workers.kill();
      await drainTo(LARGEST_BATCH / 2);
      memory.push(await workers.mibHeld());
    }
    await drainTo(0);

    const endings = await query(database, "SELECT * FROM endings");
    const told = new Map(endings.map(({ key, version, kind }) => [`${key} ${version}`, kind]));
    assert.equal(told.size, endings.length);
    for (let number = 0; number < COUNT; number++) {
      const operation = operationOf(number);
      const { kind, stage, version, review_cause } = await charges[operation].outcome({
        key: `${number}`,
      });
      const charged = bank.charges.get(number) ?? 0;
      const story = JSON.stringify({ number, operation, kind, review_cause, charged });
      assert.ok(charged <= 1, story);
      if (stage === "review")
        assert.deepEqual([operation, kind], ["opaque", "indeterminate"], story);
      else {
        assert.deepEqual(
          [kind, charged],
          isDeclined(number) ? ["failed", 0] : ["succeeded", 1],
          story,
        );
        assert.equal(told.get(`${number} ${version}`), kind, story);
      }
      note(`${operation} ${review_cause ?? kind}`);
    }
    // Compiled code and the pools have reached their size by then.
    const warm = memory[Math.floor(memory.length / 4)];
    const mib = { warm, last: memory.at(-1), most: Math.max(...memory) };
    t.diagnostic(JSON.stringify({ kills: workers.kills, mib, tally }));
    assert.ok(mib.last < warm + 4);
    assert.ok(
      tally["opaque succeeded"] > tally["opaque cannot_repeat"] && tally["opaque failed"] > 0,
    );
  },
);
