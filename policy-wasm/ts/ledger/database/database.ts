// What the ledger asks of a database.
//
// Work in a transaction is a generator, so that it is written once: Postgres awaits each step, and
// SQLite runs them all without yielding to other requests, which share its one connection.

import { LedgerError } from "../errors.js";
import type { Loan } from "./loan.js";

/** Each failed try means that another writer got through, so only a crowd can use these up. */
export const MAX_TRIES = 256;

export type Row = unknown[];
export type Steps<Result> = Generator<unknown, Result, unknown>;

export function* step<Value>(pending: Value | PromiseLike<Value>): Steps<Value> {
  return (yield pending) as Value;
}

/** The setting `transaction`. */
export type Transact = (work: (tx: unknown) => unknown) => unknown;

/** Each method fails with a `LedgerError`. */
export interface Queries {
  /** Whether it is a transaction of the user's, which may be over or never have begun. */
  readonly isUnproven?: boolean;
  /** Set if it is a handler's or a hook's. */
  readonly loan?: Loan | undefined;
  query(sql: string, values?: readonly unknown[]): Row[] | Promise<Row[]>;
}

export interface Session extends Queries {
  /** Gives the user's code its `tx`, which works until the commit or the rollback starts. */
  lend<Result>(work: (tx: unknown) => Steps<Result>): Steps<Result>;
  /** Whether a column of bytes comes back as text. */
  readonly lacksBytes?: boolean;
  script(sql: string): unknown;
  /** Commits, unless `last` fails. If the user's code has ruled that out, it is `handler_failed`. */
  commit(...last: [] | Parameters<Queries["query"]>): unknown;
  /** Says that the user's code may still be using `tx`, so that it must not be lent again. */
  abandon(): void;
}

export interface Database extends Queries {
  readonly isSynchronous: boolean;
  /** Whether that is the default isolation level. */
  readonly isSerializable: boolean;
  /** What the user passed. */
  readonly handle: unknown;
  /** Runs one statement by itself. A write has then been committed, and synced to disk. */
  query(sql: string, values?: readonly unknown[]): Promise<Row[]>;
  /** The quoted Postgres schema that a table of the ledger's belongs in. */
  namespaceOf(table: string): string | undefined;
  /** Runs steps in a transaction of its own, which is rolled back unless they commit it. */
  transaction<Result>(begin: string, steps: (session: Session) => Steps<Result>): Promise<Result>;
  /** Whether `lending` uses an ORM's transaction. */
  readonly hasOrm: boolean;
  /** As `transaction`, for steps that run the user's code. */
  lending<Result>(steps: (session: Session) => Steps<Result>): Promise<Result>;
  /** Runs steps in the user's transaction. */
  join<Result>(tx: unknown, steps: (on: Queries) => Steps<Result>): Result | Promise<Result>;
}

export async function awaitEach<Result>(steps: Steps<Result>): Promise<Result> {
  let next = steps.next();
  while (!next.done) {
    next = await Promise.resolve(next.value).then(
      (value: unknown) => steps.next(value),
      (error: unknown) => steps.throw(error),
    );
  }
  return next.value;
}

/** A `tx` that is undefined is a transaction that went missing, so it is refused. */
export function inTransactionOf<Result>(
  database: Database,
  options: { tx?: unknown } | undefined,
  steps: (on: Queries) => Steps<Result>,
): Result | Promise<Result> {
  return "tx" in Object(options) ? database.join(options?.tx, steps) : awaitEach(steps(database));
}

/** Where `READ COMMITTED` would wait for a rival's write, a stricter level fails instead. */
export function hasLostRace(error: unknown): boolean {
  return sqlstateOf(error) === "40001";
}

export function sqlstateOf(error: unknown): string {
  return String(Object(Object(error).cause).code);
}

export function ruined(cause?: unknown): LedgerError {
  const what = "the transaction on tx was ended, or was used after one of its statements failed";
  return new LedgerError("handler_failed", what, { cause });
}

export function unknownOrm(): LedgerError {
  const orms = "Drizzle, or on Postgres Prisma, Kysely, Knex or TypeORM";
  return new LedgerError("misconfigured", `transaction: expected it to give one from ${orms}`);
}

export function notSynchronous(what: string): LedgerError {
  const why = "an await would let other requests into its transaction";
  return new LedgerError("misconfigured", `on SQLite, ${what} must be synchronous: ${why}`);
}

/** What follows an `await` would run outside the transaction, so it is refused before it can. */
export function refuseAsync(database: Database, what: string, code: unknown): void {
  const tag = (code as { [Symbol.toStringTag]?: string } | undefined)?.[Symbol.toStringTag];
  if (database.isSynchronous && tag === "AsyncFunction") throw notSynchronous(what);
}
