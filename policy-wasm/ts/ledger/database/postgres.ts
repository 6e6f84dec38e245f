// A `pg` Pool.

import { databaseError } from "../errors.js";
import { within } from "../timers.js";
import {
  awaitEach,
  type Database,
  type Queries,
  type Row,
  type Session,
  type Steps,
} from "./database.js";
import { type Connection, isPool, type Pool, takeRelease } from "./pool.js";

const BIGINT = 20;
const SHORTEST_CONNECT_WAIT_MS = 2000;

/** A pooler can share a connection between processes, and each numbers its statements in its own order. */
const NAME_PREFIX: string = `indoubt_${Math.random().toString(36).slice(2)}_`;
const UNKNOWN_OR_DUPLICATE_STATEMENT: string[] = ["26000", "42P05"];

const names: Map<string, string> = new Map();

type RowsOf = (on: Connection, sql: string, values?: readonly unknown[]) => Promise<Row[]>;

export class Postgres implements Database {
  readonly isSynchronous = false;
  readonly #connectWaitMs: number;
  readonly #rowsOf: RowsOf;

  constructor(
    readonly handle: Pool,
    waitMs: number,
    prepare: boolean,
  ) {
    this.#rowsOf = (on: Connection, text: string, values: readonly unknown[] = []) =>
      rowsOf(on, { text, values, name: prepare ? nameOf(text) : undefined, rowMode: "array" });
    this.#connectWaitMs = Math.max(waitMs, SHORTEST_CONNECT_WAIT_MS);
  }

  async query(sql: string, values?: readonly unknown[]): Promise<Row[]> {
    const lent = await this.#borrow();
    try {
      return await lent.query(sql, values);
    } finally {
      lent.giveBack();
    }
  }

  async transaction<Result>(
    begin: string,
    steps: (session: Session) => Steps<Result>,
  ): Promise<Result> {
    const lent = await this.#borrow();
    try {
      await lent.begin(begin);
      return await awaitEach(steps(lent));
    } finally {
      await lent.rollBack();
      lent.giveBack();
    }
  }

  async join<Result>(tx: unknown, steps: (on: Queries) => Steps<Result>): Promise<Result> {
    if (isPool(tx) || !("query" in Object(tx))) {
      throw new TypeError("tx: expected the pg client that your transaction is open on");
    }
    const query: Queries["query"] = (sql: string, values?: readonly unknown[]) =>
      this.#rowsOf(tx as Connection, sql, values);
    return awaitEach(steps({ query }));
  }

  /** By default a pool waits for ever. */
  async #borrow(): Promise<Lent> {
    const connecting = this.handle.connect();
    const late = (): Error => {
      connecting.then((connection: Connection) => connection.release(false), ignore);
      return new Error(`no connection came within ${this.#connectWaitMs} ms`);
    };
    try {
      return new Lent(await within(this.#connectWaitMs, connecting, late), this.#rowsOf);
    } catch (error) {
      throw databaseError(error);
    }
  }
}

class Lent implements Session {
  #hasCommitted = false;
  #isSpoilt = false;
  readonly #release: Connection["release"];
  #beginning: Promise<unknown> | undefined;
  /** With no listener, a connection that breaks while it is lent would end the process. */
  readonly #onError: () => void = () => this.abandon();

  constructor(
    readonly tx: Connection,
    private readonly rowsOf: RowsOf,
  ) {
    this.#release = takeRelease(tx);
    tx.on("error", this.#onError);
  }

  async begin(sql: string): Promise<void> {
    this.#beginning = this.script(sql);
    if (this.tx.pipeline) this.#beginning.catch(ignore);
    else await this.#beginning;
  }

  async query(sql: string, values?: readonly unknown[]): Promise<Row[]> {
    // Only a read is harmless if it turns out to have run outside the transaction.
    if (!sql.startsWith("SELECT")) await this.#beginning;
    return (await Promise.all([this.#beginning, this.rowsOf(this.tx, sql, values)]))[1];
  }

  async script(sql: string): Promise<unknown> {
    if (this.#beginning) await this.#beginning;
    return this.tx.query(sql).catch(rethrow);
  }

  async commit(sql: string, ...last: [] | Parameters<Queries["query"]>): Promise<void> {
    await this.#beginning;
    const running = last.length !== 0 && this.rowsOf(this.tx, ...last);
    // After a statement has failed, Postgres commits nothing.
    await Promise.all([this.tx.pipeline ? running : await running, this.script(sql)]);
    this.#hasCommitted = true;
  }

  abandon(): void {
    this.#isSpoilt = true;
  }

  /** A spoilt connection is closed instead, which also rolls back. */
  async rollBack(): Promise<void> {
    if (!this.#hasCommitted && !this.#isSpoilt) await this.script("ROLLBACK").catch(this.#onError);
  }

  giveBack(): void {
    this.#release(this.#isSpoilt);
    this.tx.off("error", this.#onError);
  }
}

/** A name has Postgres plan a statement once for each connection. */
function nameOf(text: string): string {
  const name = names.get(text) ?? `${NAME_PREFIX}${names.size}`;
  names.set(text, name);
  return name;
}

async function rowsOf(on: Connection, query: object): Promise<Row[]> {
  const { rows, fields } = await on.query(query).catch(rethrow);
  // pg gives a BIGINT as text, unless the application has told it otherwise.
  const read = (cell: unknown, column: number): unknown =>
    cell !== null && fields[column]?.dataTypeID === BIGINT ? Number(cell) : cell;
  return rows.map((row: Row) => row.map(read));
}

function rethrow(error: unknown): never {
  const isPooler = UNKNOWN_OR_DUPLICATE_STATEMENT.includes(Object(error).code);
  throw databaseError(error, isPooler ? "; behind a transaction pooler, set prepare: false" : "");
}

function ignore(): void {}
