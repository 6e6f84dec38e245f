// One table of cases for each real ORM, judged by the rows that another connection sees.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "indoubt";
import { until } from "../client/support/setup.js";
import { chain, query, SQLITE } from "./support/connect.js";
import { ORMS } from "./support/orms.js";
import { script, start } from "./support/programs.js";
import { HOUR, onPostgres, openStore } from "./support/stores.js";

const post = (key = "k", method = "POST") =>
  new Request("http://shop/", { method, headers: { "idempotency-key": key } });
const fail = () => {
  throw new Error("no");
};
/** Runs `work` and then `next`, whether or not `work` throws, and stays synchronous if they are. */
function despite(work, next) {
  let running;
  try {
    running = work();
  } catch {}
  return running?.then ? running.then(next, next) : next();
}

/** Each gives `run()`, which tries `work(tx)` under one key and says whether it committed. */
const HOSTS = {
  handler(ledger, work) {
    const handler = (_, { tx }) => chain(work(tx), () => ({ status: 201, body: "made" }));
    const endpoint = ledger.endpoint(handler, { tenant: "acme" });
    return async () => (await (await endpoint(post())).text()) === "made";
  },
  hook(ledger, work) {
    const onSettled = (_, { tx }) => work(tx);
    const note = ledger.define("note", createClient(), {
      run() {},
      onSettled,
      limits: { hook_tries: 1 },
    });
    return async () => {
      const { stage } = await note.call(1, { key: "k" });
      if (stage === "review") await ledger.reopen({ operation: "note", key: "k" }, { by: "ann" });
      return stage === "ended";
    };
  },
};

function withEachOrm(name, trial, { needsPostgres } = {}) {
  for (const [ormName, open] of Object.entries(ORMS)) {
    const isSqlite = ormName.includes("SQLite");
    if (isSqlite && (needsPostgres || SQLITE !== "better-sqlite3")) continue;
    test(`${ormName}: ${name}`, async (t) => {
      const store = await openStore(t, isSqlite ? SQLITE : "pg");
      const orm = { name: ormName, ...(await open(store)) };
      t.after(() => orm.close?.());
      const onlooker = store.another();
      const rows = async () =>
        (await query(onlooker, "SELECT n FROM effects ORDER BY n")).map(({ n }) => n);
      const ledger = await store.open({ transaction: orm.transaction });
      await trial({ store, orm, ledger, rows, t });
    });
  }
}

withEachOrm(
  "enqueue and report commit and roll back with the user's row",
  async ({ store, orm, rows }) => {
    const ledger = await store.open();
    const sent = [];
    const note = ledger.define("note", createClient(), {
      run: (payload) => void sent.push(payload),
    });
    const text = "it's ? $1 \\x00 :name é";
    const work = (tx) =>
      chain(
        orm.write(tx),
        () => note.enqueue(text, { key: "a", tx }),
        (isNew) => assert.equal(isNew, true),
        () =>
          note.enqueueMany(
            [
              { key: "a", payload: text },
              { key: "7", payload: 2 },
            ],
            { tx },
          ),
        (count) => assert.equal(count, 1),
        () => ledger.report({ operation: "note", key: "7" }, "committed", { result: text, tx }),
        () => ledger.report({ operation: "note", reference: "early" }, "committed", { tx }),
      );
    const stored = async () => [
      await rows(),
      await store.count("indoubt_calls"),
      await store.count("indoubt_reports"),
    ];
    await assert.rejects(async () => orm.transaction((tx) => chain(work(tx), fail)), /^Error: no$/);
    assert.deepEqual(await stored(), [[], 0, 0]);
    await orm.transaction(work);
    assert.deepEqual(await stored(), [[1], 2, 1]);
    await ledger.settleDue();
    assert.deepEqual([sent, (await note.outcome({ key: "7" })).result], [[text], text]);
  },
);

withEachOrm("a handle that is not a transaction is refused", async ({ store, orm, ledger }) => {
  const note = ledger.define("note", createClient(), { run() {} });
  const refusal = { code: "misconfigured" };
  await assert.rejects(async () => note.enqueue(1, { key: "k", tx: orm.db }), refusal);
  const call = { operation: "note", reference: "r" };
  await assert.rejects(async () => ledger.report(call, "committed", { tx: orm.db }), refusal);
  assert.equal((await store.count("indoubt_calls")) + (await store.count("indoubt_reports")), 0);
});

withEachOrm(
  "so is a `transaction` that begins none",
  async ({ store, orm, rows }) => {
    const ledger = await store.open({ transaction: (work) => work(orm.db) });
    assert.equal(await HOSTS.handler(ledger, orm.write)(), false);
    assert.deepEqual(await rows(), []);
  },
  { needsPostgres: true },
);

for (const [where, host] of Object.entries(HOSTS)) {
  withEachOrm(
    `a ${where}'s writes commit once, through errors and nested transactions`,
    async ({ store, orm, ledger, rows }) => {
      const receipt = ledger.define("receipt", createClient(), { run() {} });
      const endings = [
        fail,
        (tx) =>
          despite(
            () => orm.raw(tx, "COMMIT"),
            () => chain(orm.write(tx, 8), fail),
          ),
        (tx) =>
          despite(
            () => orm.raw(tx, "ROLLBACK"),
            () => orm.write(tx, 9),
          ),
        ...(store.isPostgres
          ? [
              (tx) =>
                despite(
                  () => orm.raw(tx, "SELECT 1 / 0"),
                  () => {},
                ),
            ]
          : []),
      ];
      const run = host(ledger, (tx) =>
        chain(
          orm.write(tx, 1),
          () =>
            orm.nested(tx, (inner) =>
              chain(orm.write(inner, 2), () => receipt.enqueue(1, { key: "r", tx: inner })),
            ),
          () =>
            despite(
              () => orm.nested(tx, (inner) => chain(orm.write(inner, 3), fail)),
              () => {},
            ),
          () => endings.shift()?.(tx),
        ),
      );
      while (endings.length > 0)
        assert.deepEqual([await run(), await rows()], [false, []], `${endings.length} left`);
      await assert.rejects(receipt.outcome({ key: "r" }), { code: "not_found" });
      assert.deepEqual([await run(), await run(), await rows()], [true, true, [1, 2]]);
      assert.equal((await receipt.outcome({ key: "r" })).stage, "pending");
    },
  );

  withEachOrm(
    `what a ${where} leaves running cannot commit alone`,
    async ({ store, orm, ledger, rows }) => {
      const strays = [];
      const run = host(ledger, (tx) => {
        const write = async (n) => orm.write(tx, n);
        if (store.isPostgres) strays.push(...[1, 2, 3].map((n) => write(n).catch(() => {})));
        strays.push(sleep(300).then(() => assert.rejects(write(4))));
        fail();
      });
      assert.equal(await run(), false);
      await Promise.all(strays);
      assert.deepEqual(await rows(), []);
    },
  );

  withEachOrm(
    `a ${where}'s writes commit once through a kill -9`,
    async ({ store, orm, ledger, rows, t }) => {
      const [, signal] = await start(t, ...script("orm-victim.js"), orm.name, store.url, where)
        .closed;
      assert.deepEqual([signal, await rows()], ["SIGKILL", []]);
      await store.skip(HOUR);
      const run = host(ledger, (tx) => orm.write(tx));
      await until(run);
      assert.deepEqual([await run(), await rows()], [true, [1]]);
    },
  );
}

withEachOrm("a key that is used for another request is refused as that", async ({ ledger }) => {
  const endpoint = ledger.endpoint(() => ({ status: 201 }), { tenant: "acme" });
  const statusOf = async (body) => (await endpoint(new Request(post(), { body }))).status;
  assert.deepEqual(
    [await statusOf("a"), await statusOf("b"), await statusOf("a")],
    [201, 422, 201],
  );
});

withEachOrm("a GET is given the ORM's tx too", async ({ orm, ledger }) => {
  const handler = (_, { tx }) => chain(orm.raw(tx, "SELECT 1"), () => ({ body: "read" }));
  assert.equal(
    await (await ledger.endpoint(handler, { tenant: "acme" })(post("k", "GET"))).text(),
    "read",
  );
});

withEachOrm(
  "a handler that waits for its own call is refused at once",
  async ({ store, orm }) => {
    const ledger = await store.open({ transaction: orm.transaction, wait: "1h" });
    const note = ledger.define("note", createClient({ deadline: "1h" }), { run() {} });
    const run = HOSTS.handler(ledger, async (tx) => {
      await note.enqueue(1, { key: "k", tx });
      await assert.rejects(note.call(1, { key: "k" }), /`respond`/);
      await assert.rejects(note.outcome({ key: "k", wait: "1h" }), /`respond`/);
    });
    assert.deepEqual([await run(), (await note.call(1, { key: "k" })).kind], [true, "succeeded"]);
  },
  { needsPostgres: true },
);

withEachOrm(
  "a handler that goes silent is rolled back, and the process lives",
  async ({ store, orm, rows }) => {
    const ledger = await store.open({
      transaction: orm.transaction,
      lease: "2s",
    });
    const run = HOSTS.handler(ledger, (tx) => chain(orm.write(tx), () => sleep(3000)));
    assert.deepEqual([await run(), await rows()], [false, []]);
  },
  { needsPostgres: true },
);

onPostgres(
  "a transaction that the user's wrapper rolls back is not reported as committed",
  async (store) => {
    const { db, write } = ORMS.drizzle(store);
    const transaction = (work) => db.transaction((tx) => work(tx).then(fail)).catch(() => {});
    const run = HOSTS.handler(await store.open({ transaction }), write);
    assert.deepEqual([await run(), await store.count()], [false, 0]);
  },
);

onPostgres("any other ORM joins through one function", async (store) => {
  const note = (await store.open()).define("note", createClient(), { run() {} });
  const client = await store.database.connect();
  const tx = (sql, values) => query(client, sql, ...values);
  await assert.rejects(note.enqueue(1, { key: "k", tx }), { code: "misconfigured" });
  await client.query("BEGIN");
  assert.deepEqual(
    [await note.enqueue(1, { key: "k", tx }), await store.count("indoubt_calls")],
    [true, 0],
  );
  await client.query("COMMIT").finally(() => client.release());
  assert.equal(await store.count("indoubt_calls"), 1);
});
