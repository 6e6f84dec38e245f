// What the ledger asks of a database.
//
// Work in a transaction is a generator, so that it is written once: Postgres awaits each step, and
// SQLite runs them all without yielding to other requests, which share its one connection.

import { LedgerError } from "../errors.js";

export type Row = unknown[];
export type Steps<Result> = Generator<unknown, Result, unknown>;

export function* step<Value>(pending: Value | PromiseLike<Value>): Steps<Value> {
  return (yield pending) as Value;
}

/** Each method fails with a `LedgerError`. */
export interface Queries {
  query(sql: string, values?: readonly unknown[]): Row[] | Promise<Row[]>;
}

export interface Session extends Queries {
  /** The driver's own client or handle. */
  readonly tx: unknown;
  script(sql: string): unknown;
  /** Commits with `sql`, unless `last` fails. */
  commit(sql: string, ...last: [] | Parameters<Queries["query"]>): unknown;
  /** Says that the user's code may still be using `tx`, so that it must not be lent again. */
  abandon(): void;
}

export interface Database extends Queries {
  readonly isSynchronous: boolean;
  /** What the user passed. */
  readonly handle: unknown;
  query(sql: string, values?: readonly unknown[]): Promise<Row[]>;
  /** Runs steps in a transaction of its own, which is rolled back unless they commit it. */
  transaction<Result>(begin: string, steps: (session: Session) => Steps<Result>): Promise<Result>;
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

export function notSynchronous(what: string): LedgerError {
  const why = "an await would let other requests into its transaction";
  return new LedgerError("misconfigured", `on SQLite, ${what} must be synchronous: ${why}`);
}

/** What follows an `await` would run outside the transaction, so it is refused before it can. */
export function refuseAsync(database: Database, what: string, code: unknown): void {
  const tag = (code as { [Symbol.toStringTag]?: string } | undefined)?.[Symbol.toStringTag];
  if (database.isSynchronous && tag === "AsyncFunction") throw notSynchronous(what);
}
