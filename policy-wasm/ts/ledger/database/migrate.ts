// Runs the Rust ledger's migrations, in the way that it does.

import { LedgerError } from "../errors.js";
import { failure, type Schema, wasm } from "../rules.js";
import type { Store } from "../store.js";
import { type Database, type Row, type Session, type Steps, step } from "./database.js";

const INSUFFICIENT_PRIVILEGE = "42501";

export async function migrate({ database, sql, rules }: Store): Promise<void> {
  for (const schema of wasm().schemas() as Schema[]) {
    // Even `CREATE TABLE IF NOT EXISTS` needs the right to create one.
    const found = await database.query(schema.read_version).catch(() => []);
    if (versionIn(found, schema) === schema.migrations.length) continue;
    await database
      .transaction(sql.begin_migration, (session: Session) => apply(database, session, schema))
      .catch(explain);
  }
  const [row] = await database.query(sql.calls.database_id).catch(explain);
  rules.set_database_id(row?.[0] as string | null);
}

function* apply(database: Database, session: Session, schema: Schema): Steps<void> {
  const namespace = database.namespaceOf(schema.versions);
  if (namespace) {
    const { enter_namespace, create_namespace } = wasm().connection_statements();
    yield session.query(enter_namespace, [namespace]);
    yield session.script(create_namespace);
  }
  yield session.script(schema.create_versions);
  let version = versionIn(yield* step(session.query(schema.read_version)), schema);
  for (const migration of schema.migrations.slice(version)) {
    yield session.script(migration);
    yield session.query(schema.add_version, [++version]);
  }
  yield session.commit();
}

function versionIn([row]: Row[], { migrations }: Schema): number {
  const found = Number(row?.[0] ?? 0);
  if (found > migrations.length) throw failure({ newer_schema: [found, migrations.length] });
  return found;
}

function explain(error: LedgerError): never {
  const { cause } = error;
  if (Object(cause).code !== INSUFFICIENT_PRIVILEGE) throw error;
  const why = `${failure("cannot_migrate").message}: ${Object(cause).message}`;
  throw new LedgerError("cannot_migrate", why, { cause });
}
