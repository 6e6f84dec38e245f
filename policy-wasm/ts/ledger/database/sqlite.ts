// A `node:sqlite` or better-sqlite3 database: one connection, which the whole process shares.

import { databaseError, hasCode, LedgerError } from "../errors.js";
import { failure } from "../rules.js";
import { isPromise, sleep } from "../timers.js";
import {
  type Database,
  notSynchronous,
  type Queries,
  type Row,
  type Session,
  type Steps,
} from "./database.js";

const SQLITE_BUSY = 5;
const POLL_MS = 5;

interface Handle {
  prepare(sql: string): Statement;
  exec(sql: string): unknown;
  inTransaction?: boolean;
  isTransaction?: boolean;
}

interface Statement {
  all(values: object): object[];
  run(values: object): unknown;
  /** better-sqlite3 refuses `all` for a statement that gives no rows. */
  reader?: boolean;
}

export function isSqlite(handle: unknown): handle is Handle {
  return "inTransaction" in Object(handle) || "isTransaction" in Object(handle);
}

export class Sqlite implements Database {
  readonly isSynchronous = true;
  readonly #statements: Map<string, Statement> = new Map();
  readonly #waitMs: number;
  readonly #session: Session;

  constructor(
    readonly handle: Handle,
    waitMs: number,
  ) {
    this.#waitMs = waitMs;
    const script = (sql: string): unknown => attempt(() => handle.exec(sql));
    this.#session = {
      tx: handle,
      query: (sql: string, values?: readonly unknown[]) => this.#rows(sql, values),
      script,
      commit: (sql: string, ...last: [] | Parameters<Queries["query"]>): void => {
        if (last.length !== 0) this.#rows(...last);
        script(sql);
      },
      abandon(): void {},
    };
  }

  query(sql: string, values?: readonly unknown[]): Promise<Row[]> {
    return this.#whenFree(
      () => this.#rows(sql, values),
      (rows: Row[]) => rows,
    );
  }

  transaction<Result>(begin: string, steps: (session: Session) => Steps<Result>): Promise<Result> {
    const run = (): Result => {
      try {
        return runAtOnce(steps(this.#session));
      } finally {
        if (this.#isInTransaction()) this.#session.script("ROLLBACK");
      }
    };
    return this.#whenFree(() => this.#session.script(begin), run);
  }

  join<Result>(tx: unknown, steps: (on: Queries) => Steps<Result>): Result {
    if (tx !== this.handle) throw new TypeError("tx: expected the ledger's own database");
    return runAtOnce(steps(this.#session));
  }

  /** Even a read waits for the user's transaction, or it could see a call that is then rolled back. */
  async #whenFree<Begun, Result>(
    begin: () => Begun,
    then: (begun: Begun) => Result,
  ): Promise<Result> {
    const giveUp = performance.now() + this.#waitMs;
    for (;;) {
      const isTaken = this.#isInTransaction();
      const begun = isTaken ? undefined : unlessBusy(begin);
      if (begun) return then(begun[0]);
      if (performance.now() < giveUp) await sleep(POLL_MS);
      else if (!isTaken) throw failure("busy");
      else {
        const advice = "end it first, or pass it to enqueue as tx";
        throw new LedgerError(
          "ledger_busy",
          `a transaction stayed open on this database; ${advice}`,
        );
      }
    }
  }

  #isInTransaction(): boolean | undefined {
    return attempt(() => this.handle.inTransaction ?? this.handle.isTransaction);
  }

  #rows(sql: string, values: readonly unknown[] = []): Row[] {
    return attempt(() => {
      const statement = this.#statements.get(sql) ?? this.handle.prepare(sql);
      this.#statements.set(sql, statement);
      // To SQLite, `$1` is a name.
      const named = Object.fromEntries(values.map((value: unknown, at: number) => [at + 1, value]));
      if (statement.reader !== false) return statement.all(named).map(cellsOf);
      statement.run(named);
      return [];
    });
  }
}

function cellsOf(row: object): Row {
  return Object.values(row).map((cell: unknown) =>
    typeof cell === "bigint" ? Number(cell) : cell,
  );
}

function runAtOnce<Result>(steps: Steps<Result>): Result {
  let next = steps.next();
  while (!next.done) {
    const { value } = next;
    if (isPromise(value)) value.then(undefined, () => {});
    next = isPromise(value)
      ? steps.throw(notSynchronous("a handler or a hook"))
      : steps.next(value);
  }
  return next.value;
}

function attempt<Result>(statement: () => Result): Result {
  try {
    return statement();
  } catch (error) {
    const { code, errcode } = Object(error);
    const isBusy = (errcode & 0xff) === SQLITE_BUSY || String(code).startsWith("SQLITE_BUSY");
    throw isBusy ? failure("busy") : databaseError(error);
  }
}

function unlessBusy<Result>(statement: () => Result): [Result] | undefined {
  try {
    return [statement()];
  } catch (error) {
    if (hasCode(error, "ledger_busy")) return undefined;
    throw error;
  }
}
