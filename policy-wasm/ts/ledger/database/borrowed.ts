// A connection from a `pg` Pool, which is destroyed if it goes silent, read-only or dead.

import { databaseError, LedgerError } from "../errors.js";
import { type Bounds, type Statements, wasm } from "../rules.js";
import { within } from "../timers.js";
import {
  type Queries,
  type Row,
  ruined,
  type Session,
  type Steps,
  sqlstateOf,
} from "./database.js";
import {
  type Answer,
  type Connection,
  connect,
  destroy,
  hasCommitted,
  ignore,
  type Pool,
} from "./pool.js";
import { PostgresTx } from "./postgres-tx.js";

const BIGINT = 20;
const UNKNOWN_OR_DUPLICATE_STATEMENT: string[] = ["26000", "42P05"];

/** A statement that reads a transaction's mark fails with one of these, if the mark is gone. */
const MARK_IS_GONE: string[] = ["22P02", "42704", "34000"];
const IN_FAILED_TRANSACTION = "25P02";

/** What a connection is borrowed from. */
export interface Lender {
  readonly handle: Pool;
  readonly sql: Statements;
  readonly bounds: Bounds;
  /** How long the server lets a hook or a handler stay silent. */
  readonly silenceMs: number;
  /** One of the ledger's statements, as this database must be given it. */
  qualified(sql: string): string;
  /** What to give pg for one of the ledger's statements. */
  configOf(sql: string, values?: readonly unknown[]): object;
}

export class Borrowed implements Session {
  onGiveBack: (() => void) | undefined;
  #connection!: Connection;
  #isOurs = false;
  #hasCommitted = false;
  #isSpoilt = false;
  #beginning: Promise<unknown> | undefined;
  #lent: PostgresTx | undefined;

  /** The pool gets its place back at once, since the user's code may be waiting for that. */
  readonly #destroy = (): void => {
    this.abandon();
    this.giveBack();
  };

  private constructor(
    private readonly lender: Lender,
    private readonly limitMs: number,
  ) {}

  /** `limitMs` is for each of the ledger's own statements. */
  static async from(lender: Lender, limitMs: number): Promise<Borrowed> {
    const borrowed = new Borrowed(lender, limitMs);
    try {
      await borrowed.#connect();
      await borrowed.#makeIdle();
      return borrowed;
    } catch (error) {
      throw databaseError(error);
    }
  }

  /** By default a pool waits for ever. */
  async #connect(): Promise<void> {
    const { handle, bounds } = this.lender;
    const connecting = connect(handle, this.#destroy).then((connection: Connection) => {
      this.#connection = connection;
      this.#isOurs = true;
    });
    await within(bounds.connection_ms, connecting, () => {
      connecting.then(() => this.giveBack(), ignore);
      return new Error(`no connection came within ${bounds.connection_ms} ms`);
    });
  }

  /** Rolls back a transaction that other code left open. A write would join it, and never commit. */
  async #makeIdle(): Promise<void> {
    const connection = this.#connection;
    if (connection.readyForQuery && connection.getTransactionStatus?.() === "I") return;
    try {
      await this.#send(wasm().connection_statements().make_idle).catch((error: unknown) =>
        this.#isSpoilt ? Promise.reject(error) : this.#send("ROLLBACK"),
      );
    } catch (error) {
      this.#destroy();
      throw error;
    }
  }

  async begin(sql: string): Promise<void> {
    this.#beginning = this.script(sql);
    if (this.#connection.pipeline) this.#beginning.catch(ignore);
    else await this.#beginning;
  }

  *lend<Result>(work: (tx: unknown) => Steps<Result>): Steps<Result> {
    const watch = (running: unknown): unknown =>
      this.#watch(running, this.lender.bounds.silence_ms);
    this.#lent = new PostgresTx(this.#connection, wasm(), watch);
    return yield* work(this.#lent.tx);
  }

  async query(sql: string, values?: readonly unknown[]): Promise<Row[]> {
    // Only a read is harmless if it turns out to have run outside the transaction.
    if (!sql.startsWith("SELECT")) await this.#beginning;
    return (await Promise.all([this.#beginning, this.#rows(sql, values)]))[1];
  }

  async script(sql: string): Promise<Answer> {
    if (this.#beginning) await this.#beginning;
    return this.#send(sql).catch(rethrow);
  }

  async commit(...last: [] | Parameters<Queries["query"]>): Promise<void> {
    const refusal = this.#lent?.end();
    if (refusal) throw new LedgerError("handler_failed", refusal);
    const commit = this.#lent ? `${this.lender.sql.check_transaction}; COMMIT` : "COMMIT";
    try {
      await this.#beginning;
      const running = last.length !== 0 && this.#rows(...last);
      // After a statement has failed, Postgres commits nothing.
      const written = this.#connection.pipeline ? running : await running;
      const [, answer] = await Promise.all([written, this.script(commit)]);
      if (!hasCommitted(answer)) throw ruined();
    } catch (error) {
      unlessRuined(error);
    }
    this.#hasCommitted = true;
  }

  abandon(): void {
    this.#isSpoilt = true;
  }

  /** A spoilt connection is closed instead, which also rolls back. */
  async rollBack(): Promise<void> {
    this.#lent?.end();
    if (!this.#hasCommitted && !this.#isSpoilt) await this.script("ROLLBACK").catch(this.#destroy);
  }

  giveBack(): void {
    if (!this.#isOurs) return;
    this.#isOurs = false;
    if (this.#isSpoilt) destroy(this.#connection);
    else {
      this.#connection.off("error", this.#destroy);
      this.#connection.release(false);
    }
    this.onGiveBack?.();
  }

  #rows(sql: string, values?: readonly unknown[]): Promise<Row[]> {
    return rowsOf(this.#send(this.lender.configOf(sql, values)));
  }

  #send(query: string | object): Promise<Answer> {
    return this.#watch(this.#connection.query(query), this.limitMs);
  }

  async #watch<Value>(running: Value | Promise<Value>, limitMs: number): Promise<Value> {
    try {
      return await within(limitMs, running, () => {
        this.#destroy();
        return unanswered(limitMs);
      });
    } catch (error) {
      const { severity, code } = Object(error);
      if (wasm().spoils_connection(severity && String(code))) this.abandon();
      throw error;
    }
  }
}

export function provesNoTransaction(error: unknown): boolean {
  return MARK_IS_GONE.includes(sqlstateOf(error));
}

/** Throws a commit's error, as the handler's fault if it was that. */
export function unlessRuined(error: unknown): never {
  const isRuined = provesNoTransaction(error) || sqlstateOf(error) === IN_FAILED_TRANSACTION;
  throw isRuined ? ruined(error) : error;
}

/** Such a statement may still commit, as when its connection is lost. */
export function unanswered(limitMs: number): Error {
  return new Error(`a statement got no answer within ${Math.round(limitMs)} ms`);
}

export async function rowsOf(running: Answer | Promise<Answer>): Promise<Row[]> {
  const { rows, fields } = await Promise.resolve(running).catch(rethrow);
  // pg gives a BIGINT as text, unless the application has told it otherwise.
  const read = (cell: unknown, column: number): unknown =>
    cell !== null && fields[column]?.dataTypeID === BIGINT ? Number(cell) : cell;
  return rows.map((row: Row) => row.map(read));
}

function rethrow(error: unknown): never {
  const isPooler = UNKNOWN_OR_DUPLICATE_STATEMENT.includes(Object(error).code);
  throw databaseError(error, isPooler ? "; behind a transaction pooler, set prepare: false" : "");
}
