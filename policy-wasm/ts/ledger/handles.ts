// The public types of the database that a user hands to the ledger.

/** A `pg` Pool. */
export interface PostgresPool {
  readonly totalCount: number;
  connect(): Promise<unknown>;
}

/** A `node:sqlite` database, or a better-sqlite3 one. */
export interface SqliteDatabase {
  prepare(sql: string): unknown;
  exec(sql: string): unknown;
}

/** What `tx` is: a pool's client, or the SQLite database itself. */
export type TransactionOf<Database> = Database extends {
  connect(): Promise<infer Connection>;
  connect(callback: never): void;
}
  ? Connection
  : Database;

/** SQLite's drivers are synchronous, and so is all that runs in one of their transactions. */
export type Synchronous =
  SqliteDatabase | { run(query: never): unknown; all(query: never): unknown };

/** What a handler or a hook may return. */
export type InTransaction<Tx, Value> = Tx extends Synchronous ? Value : Value | PromiseLike<Value>;

/** What a method gives when it is run in `Tx`. */
export type Within<Tx, Value> = Tx extends Synchronous ? Value : Promise<Value>;

/** It exists only for the type checker, which learns the ORM's type of `tx` from it. */
export interface RanIn<Tx> {
  readonly ranIn: Tx;
}

/** Runs `work` in a transaction of your ORM's, as in `(work) => db.transaction(work)`. */
export type OrmTransaction<Database, Tx> = (
  work: <Given>(tx: Given) => Within<Database, RanIn<Given>>,
) => RanIn<Tx> | PromiseLike<RanIn<Tx>>;
