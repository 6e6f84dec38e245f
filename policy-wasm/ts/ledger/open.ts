import type { Client } from "../api.js";
import { redacted, withoutCredentials } from "../credentials.js";
import { tell } from "../hooks.js";
import type { Ledger, Settings } from "./api.js";
import type {
  CallFilter,
  CallId,
  Page,
  ReportedAs,
  ReportedCall,
  ReportOptions,
  Resolution,
} from "./calls/api.js";
import { define } from "./calls/definition.js";
import { durable } from "./calls/durable.js";
import { backlog, list, overview } from "./calls/listing.js";
import { deliverReports, report } from "./calls/reports.js";
import { reopen, resolve } from "./calls/review.js";
import { settle, settleDue } from "./calls/worker.js";
import { DatabaseClock } from "./clock.js";
import type { Database, Transact } from "./database/database.js";
import { migrate } from "./database/migrate.js";
import { isPool } from "./database/pool.js";
import { Postgres } from "./database/postgres.js";
import { isSqlite, Sqlite } from "./database/sqlite.js";
import type { OrmTransaction, PostgresPool, SqliteDatabase, TransactionOf } from "./handles.js";
import { expressEndpoints } from "./http/express.js";
import { fastifyEndpoints } from "./http/fastify.js";
import { fetchEndpoints } from "./http/fetch.js";
import { check } from "./options.js";
import { type Bounds, type Statements, wasm } from "./rules.js";
import type { AnyDefinition, Store } from "./store.js";

/**
 * Opens a ledger on your own database, and creates or migrates its tables if they need that. It
 * holds no connection or timer, so there is nothing to close.
 *
 * @throws {TypeError} naming the field, if a setting is invalid.
 * @throws {LedgerError} if the database fails, or its schema is newer than this package.
 */
export async function openLedger<
  Handle extends PostgresPool | SqliteDatabase,
  Tx = TransactionOf<Handle>,
>(
  handle: Handle,
  given: Settings & { transaction?: OrmTransaction<Handle, Tx> | undefined } = {},
): Promise<Ledger<Tx>> {
  const {
    onError = logError,
    onReview,
    prepare = true,
    schema,
    transaction,
    clock: replacement,
    ...settings
  } = given;
  check("ledger", { onError, onReview, prepare, schema, transaction, clock: replacement });
  const { Rulebook, statements } = wasm();
  const rules = new Rulebook(settings);
  const bounds: Bounds = rules.bounds();
  const sql: Statements = statements(isSqlite(handle));
  const clock = new DatabaseClock(sql.now, replacement);
  const transact = transaction as Transact | undefined;
  let database: Database;
  if (isPool(handle)) {
    database = await new Postgres(handle, sql, bounds, clock, prepare, transact).locate(schema);
  } else if (isSqlite(handle)) {
    if (schema !== undefined) throw new TypeError("schema: only Postgres has schemas");
    database = new Sqlite(handle, sql, bounds.wait_ms, clock, transact);
  } else {
    const kinds =
      "a pg Pool, a better-sqlite3 database, or a node:sqlite one from Node 22.16 or later";
    throw new TypeError(`database: expected ${kinds}`);
  }
  const store: Store = {
    database,
    sql,
    rules,
    bounds,
    clock,
    defined: new Map(),
    finishing: new Set(),
    uncommitted: new Set(),
    workers: new Set(),
    onReview,
    deliverReports: (matched: string, values: unknown[]) => deliverReports(store, matched, values),
    report(what: string, cause: unknown): void {
      tell(onError, new Error(redacted(`${what}: ${Object(cause).message ?? cause}`), { cause }));
    },
  };
  await migrate(store);
  return ledgerOf(store) as Ledger<Tx>;
}

/** The ledger's tables as SQL for either database, for your own migrations. */
export function schemaSql(): string[] {
  return wasm().schema_sql();
}

function logError({ message, cause }: Error): void {
  if (typeof cause === "string") console.error(message);
  else
    console.error(message, withoutCredentials(cause), redacted(String(Object(cause).stack ?? "")));
}

function ledgerOf(store: Store): Record<keyof Ledger, unknown> {
  return {
    define: (name: string, client: Client, definition: AnyDefinition) =>
      durable(store, define(store, name, client, definition)),
    settle: (options?: { signal?: AbortSignal }) => settle(store, options),
    settleDue: (options?: { within: unknown }) => settleDue(store, options),
    report: (call: ReportedCall, finding: ReportedAs, options?: ReportOptions) =>
      report(store, call, finding, options),
    backlog: () => backlog(store),
    async list(filter: CallFilter = {}) {
      check("list", filter);
      return list(store, filter);
    },
    async inReview(page: Page = {}) {
      check("page", page);
      return list(store, { ...page, stage: "review" });
    },
    overview: (call: CallId) => overview(store, call),
    resolve: (call: CallId, resolution: Resolution, options: { by: string }) =>
      resolve(store, call, resolution, options),
    reopen: (call: CallId, options: { by: string }) => reopen(store, call, options),
    ...fetchEndpoints(store),
    express: expressEndpoints(store),
    fastify: fastifyEndpoints(store),
  };
}
