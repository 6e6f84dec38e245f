// A `node:sqlite` or better-sqlite3 database: one connection, which the whole process shares.

import type { DatabaseClock } from "../clock.js";
import { databaseError, hasCode, LedgerError } from "../errors.js";
import { type ConnectionStatements, failure, type Statements, wasm } from "../rules.js";
import { isPromise, sleep } from "../timers.js";
import {
  type Database,
  notSynchronous,
  type Queries,
  type Row,
  ruined,
  type Session,
  type Steps,
  type Transact,
  unknownOrm,
} from "./database.js";
import { endedError } from "./nesting.js";
import { onSqlite, sqliteUnder } from "./orms.js";
import { type Handle, isInTransaction, SqliteTx, type Statement } from "./sqlite-tx.js";

const SQLITE_BUSY = 5;
const POLL_MS = 5;

export function isSqlite(handle: unknown): handle is Handle {
  return "inTransaction" in Object(handle) || "isTransaction" in Object(handle);
}

export class Sqlite implements Database {
  readonly isSynchronous = true;
  /** SQLite has one writer, so its transactions never conflict. */
  readonly isSerializable = false;
  readonly #statements: Map<string, Statement> = new Map();
  readonly #pragmas: ConnectionStatements = wasm().connection_statements();
  readonly #lender: SqliteTx;
  #endLoan: (() => string | undefined) | undefined;

  readonly #session: Session = {
    lend: <Result>(work: (tx: unknown) => Steps<Result>) => this.#lend(work),
    query: (sql: string, values?: readonly unknown[]) => this.#rows(sql, values),
    script: (sql: string) => this.#script(sql),
    commit: (...last: [] | Parameters<Queries["query"]>): void => {
      if (this.#endLoan) this.#checkLoan();
      if (last.length !== 0) this.#rows(...last);
      this.#script("COMMIT");
    },
    abandon(): void {},
  };

  constructor(
    readonly handle: Handle,
    private readonly sql: Statements,
    private readonly waitMs: number,
    private readonly clock: DatabaseClock,
    private readonly transact: Transact | undefined,
  ) {
    this.#lender = SqliteTx.of(handle, wasm());
  }

  get hasOrm(): boolean {
    return !!this.transact;
  }

  namespaceOf(): undefined {}

  query(sql: string, values?: readonly unknown[]): Promise<Row[]> {
    const run = (): Row[] => this.#rows(sql, values);
    return this.#whenFree(
      sql.startsWith("SELECT") ? run : () => this.#synced(run),
      (rows: Row[]) => rows,
    );
  }

  transaction<Result>(begin: string, steps: (session: Session) => Steps<Result>): Promise<Result> {
    const run = (): Result => {
      try {
        return runAtOnce(steps(this.#session));
      } finally {
        this.#takeBack();
        if (this.#isInTransaction()) this.#script("ROLLBACK");
      }
    };
    return this.#whenFree(() => this.#script(begin), run);
  }

  lending<Result>(steps: (session: Session) => Steps<Result>): Promise<Result> {
    return this.transaction(this.sql.begin, steps);
  }

  join<Result>(given: unknown, steps: (on: Queries) => Steps<Result>): Result {
    const tx = sqliteUnder(given);
    if (tx === this.#lender.tx && !this.#lender.isLent) throw endedError();
    if (tx !== this.#lender.tx && tx !== this.handle) {
      throw new TypeError("tx: expected the ledger's own database, or Drizzle's transaction on it");
    }
    if (!this.#isInTransaction()) throw failure("no_transaction");
    return runAtOnce(steps(this.#session));
  }

  /** An ORM's transaction is a savepoint in the ledger's. */
  *#lend<Result>(work: (tx: unknown) => Steps<Result>): Steps<Result> {
    this.#endLoan = this.#lender.lend();
    if (!this.transact) return yield* work(this.#lender.tx);
    const results: Result[] = [];
    this.transact((tx: unknown): void => {
      if (tx === this.handle || sqliteUnder(tx) !== this.handle) throw unknownOrm();
      results.push(runAtOnce(work(onSqlite(tx, this.#lender.tx))));
    });
    if (results.length !== 1) throw notSynchronous("the setting `transaction`");
    return results[0] as Result;
  }

  #takeBack(): string | undefined {
    const refusal = this.#endLoan?.();
    this.#endLoan = undefined;
    return refusal;
  }

  #checkLoan(): void {
    const refusal = this.#takeBack();
    if (refusal) throw new LedgerError("handler_failed", refusal);
    try {
      this.handle.exec(this.sql.check_transaction);
    } catch (error) {
      throw ruined(error);
    }
  }

  /** The user's own commits stay as fast as they chose. */
  #synced<Result>(write: () => Result): Result {
    const { read_sync, raise_sync, restore_sync } = this.#pragmas;
    const restore = restore_sync[this.#rows(read_sync)[0]?.[0] as number];
    if (restore) this.#script(raise_sync);
    try {
      return write();
    } finally {
      if (restore) this.#script(restore);
    }
  }

  #script(sql: string): unknown {
    return attempt(() => this.handle.exec(sql));
  }

  /** Even a read waits for the user's transaction, or it could see a call that is then rolled back. */
  async #whenFree<Begun, Result>(
    begin: () => Begun,
    then: (begun: Begun) => Result,
  ): Promise<Result> {
    const giveUp = performance.now() + this.waitMs;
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

  #isInTransaction(): boolean {
    return attempt(() => isInTransaction(this.handle));
  }

  #rows(given: string, values: readonly unknown[] = []): Row[] {
    const sql = this.clock.retime(given);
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
