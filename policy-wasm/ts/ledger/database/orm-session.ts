// The ledger's statements inside an ORM's transaction on Postgres.

import { databaseError, LedgerError } from "../errors.js";
import { type ConnectionStatements, failure, wasm } from "../rules.js";
import { after, within } from "../timers.js";
import { type Lender, provesNoTransaction, unanswered, unlessRuined } from "./borrowed.js";
import {
  awaitEach,
  type Queries,
  type Row,
  ruined,
  type Session,
  type Steps,
  type Transact,
  unknownOrm,
} from "./database.js";
import { Loan } from "./loan.js";
import { endedError, Nesting } from "./nesting.js";
import { type Adapter, adapterOf, driverErrorIn, type RunStatement } from "./orms.js";
import { ignore } from "./pool.js";

const GIVES_ROWS = /^SELECT| RETURNING /;

/** ORMs differ in how they give rows and 64-bit numbers, so each row is asked for as one JSON text. */
export async function queryThrough(
  run: RunStatement,
  lender: Lender,
  sql: string,
  values: readonly unknown[] = [],
): Promise<Row[]> {
  const text = lender.qualified(sql);
  const givesRows = GIVES_ROWS.test(text);
  const { statement_ms } = lender.bounds;
  try {
    const running = run(givesRows ? wasm().rows_as_json(text) : text, [...values]);
    const rows = await within(statement_ms, running, () => unanswered(statement_ms));
    return givesRows ? rows.map((row: unknown) => JSON.parse(Object(row).cells)) : [];
  } catch (error) {
    throw databaseError(driverErrorIn(error));
  }
}

/** Runs `steps` inside the transaction that the user's `transact` begins, and gives what they do. */
export function inOrmTransaction<Result>(
  lender: Lender & Queries,
  transact: Transact,
  steps: (session: Session) => Steps<Result>,
): Promise<Result> {
  return new Promise((resolve: (result: Result) => void, reject: (error: unknown) => void) => {
    let isWanted = true;
    const settleWith = (result: () => Promise<Result>): void => {
      if (isWanted) result().then(resolve, reject);
      isWanted = false;
      clearTimeout(timer);
    };
    const fail = (error: unknown): void => settleWith(() => Promise.reject(error));
    const { statement_ms } = lender.bounds;
    const timer = after(statement_ms, () => fail(databaseError(unanswered(statement_ms))));
    const work = (tx: unknown): Promise<void> =>
      new Promise((commit: () => void, rollBack: (why: Error) => void) => {
        if (!isWanted) throw new Error("the ledger no longer wants this transaction");
        const end = async (commits: boolean): Promise<void> => {
          if (commits) commit();
          else rollBack(new Error("the ledger rolled this transaction back"));
          await within(statement_ms, over, () => unanswered(statement_ms));
        };
        settleWith(() => new OrmSession(lender, adapterOf(tx), end).run(steps));
      });
    const over: Promise<unknown> = Promise.resolve(work).then(transact);
    over.then(
      () => fail(new LedgerError("misconfigured", "transaction: it never called its work")),
      (error: unknown) => fail(databaseError(driverErrorIn(error))),
    );
  });
}

class OrmSession implements Session {
  readonly lacksBytes = true;
  readonly #sql: ConnectionStatements = wasm().connection_statements();
  #loan: Loan | undefined;
  #refusal: TypeError | undefined;
  #hasEnded = false;
  #isAbandoned = false;

  constructor(
    private readonly lender: Lender & Queries,
    private readonly adapter: Adapter | undefined,
    private readonly end: (commits: boolean) => Promise<void>,
  ) {}

  async run<Result>(steps: (session: Session) => Steps<Result>): Promise<Result> {
    try {
      await this.query(wasm().guard_joined(this.lender.silenceMs)).catch((error: unknown) => {
        throw provesNoTransaction(error) ? failure("no_transaction") : error;
      });
      return await awaitEach(steps(this));
    } finally {
      await this.#rollBack();
    }
  }

  *lend<Result>(work: (tx: unknown) => Steps<Result>): Steps<Result> {
    const nesting = new Nesting(wasm(), "postgres");
    const tx = (this.adapter as Adapter).gated((sql: string): void => {
      if (this.#loan?.hasEnded) throw endedError();
      if (!nesting.wouldChange(sql)) return;
      const advice = "nest with your ORM's own transactions, and throw to roll back";
      this.#refusal = new TypeError(`tx: only the ledger may end this transaction; ${advice}`);
      throw this.#refusal;
    });
    this.#loan = new Loan(tx);
    return yield* work(tx);
  }

  async query(sql: string, values?: readonly unknown[]): Promise<Row[]> {
    if (!this.adapter) throw unknownOrm();
    return queryThrough(this.adapter.run, this.lender, sql, values);
  }

  script(sql: string): unknown {
    return this.query(sql);
  }

  /** An ORM does not show that Postgres answered its `COMMIT` with `ROLLBACK`, so Postgres is asked. */
  async commit(...last: [] | Parameters<Queries["query"]>): Promise<void> {
    this.#loan?.end();
    if (this.#refusal) throw new LedgerError("handler_failed", this.#refusal.message);
    const check = async (): Promise<Row[]> => {
      if (last.length !== 0) await this.query(...last);
      await this.query(this.lender.sql.check_transaction);
      return this.query(this.#sql.name_transaction);
    };
    const [name] = await check().catch(unlessRuined);
    this.#hasEnded = true;
    await this.end(true).catch((error: unknown) => {
      throw databaseError(driverErrorIn(error));
    });
    if ((await this.lender.query(this.#sql.has_committed, name)).length === 0) throw ruined();
  }

  abandon(): void {
    this.#isAbandoned = true;
  }

  async #rollBack(): Promise<void> {
    this.#loan?.end();
    if (this.#hasEnded) return;
    // Kysely's ROLLBACK would overtake the statements that it has queued, and they would then commit.
    const rollingBack = Promise.resolve(this.#loan && this.adapter?.run("SELECT 1", []))
      .catch(ignore)
      .then(() => this.end(false))
      .catch(ignore);
    const { statement_ms } = this.lender.bounds;
    if (this.#isAbandoned) return;
    await Promise.resolve(within(statement_ms, rollingBack, ignore)).catch(ignore);
  }
}
