// An empty database for each test, on a clock that the test can move forward.

import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { openLedger } from "indoubt/ledger";
import { connect, query, SQLITE } from "./connect.js";
import { startPostgres } from "./postgres.js";

export const [MINUTE, HOUR] = [60_000, 3_600_000];
export const EFFECT = "INSERT INTO effects VALUES (1)";

export const postgres = startPostgres();
const folders = mkdtempSync(join(tmpdir(), "indoubt-ledger-"));
after(() => postgres.stop().then(() => rmSync(folders, { recursive: true })));

// The ledger reads the time from its database, so that is where the clock is replaced.
const POSTGRES_CLOCK = `CREATE TABLE skipped AS SELECT 0::float AS ms;
  CREATE FUNCTION public.clock_timestamp() RETURNS timestamptz LANGUAGE sql
    AS 'SELECT pg_catalog.clock_timestamp() + ms * interval ''1 ms'' FROM skipped';
  ALTER ROLE test SET search_path = public, indoubt, pg_catalog; SET search_path = public, indoubt, pg_catalog`;

export async function openStore(t, kind) {
  const [folder, isPostgres] = [mkdtempSync(join(folders, "store-")), kind === "pg"];
  const url = isPostgres ? await postgres.ask("database") : `sqlite://${folder}/ledger.db`;
  let skipped = 0;
  const [handles, errors] = [[], []];
  t.after(() => Promise.all(handles.map((it) => (it.end ? it.end() : it.close()))));
  const another = (options) => handles[handles.push(connect(url, options)) - 1];
  const database = another();
  const store = {
    ...{ url, folder, isPostgres, database, another, errors },
    open: (settings, on = database) =>
      openLedger(on, { onError: (error) => errors.push(error.message), ...settings }),
    count: async (table = "effects") =>
      Number((await query(database, `SELECT COUNT(*) AS n FROM ${table}`))[0].n),
    async skip(ms) {
      skipped += ms;
      if (isPostgres) await query(database, "UPDATE skipped SET ms = $1", skipped);
      else writeFileSync(join(folder, "ledger.db.skipped"), String(skipped));
    },
    /** Lets time pass in ever longer steps, with a worker doing all that falls due. */
    async settleFor(ledger, ms) {
      for (let step = 1000, left = ms; left > 0; left -= step, step *= 1.5) {
        await store.skip(Math.min(step, left));
        await ledger.settleDue();
      }
    },
  };
  if (isPostgres) await database.query(POSTGRES_CLOCK);
  await store.skip(0);
  await query(database, "CREATE TABLE effects (n INTEGER)");
  return store;
}

function testOn(kind, name, trial) {
  test(`${kind}: ${name}`, async (t) => trial(await openStore(t, kind), t));
}

export const onPostgres = (name, trial) => testOn("pg", name, trial);
export const onSqlite = (name, trial) => testOn(SQLITE, name, trial);

export function onBoth(name, trial) {
  onPostgres(name, trial);
  onSqlite(name, trial);
}
