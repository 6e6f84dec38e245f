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

const BIGINT = 20;
const SHORTEST_CONNECT_WAIT_MS = 2000;

interface Pool {
  connect(): Promise<Connection>;
}

interface Connection {
  query(query: string | object): Promise<{ rows: Row[]; fields: { dataTypeID: number }[] }>;
  release(destroy: boolean): void;
  on(event: "error", listener: () => void): void;
  off(event: "error", listener: () => void): void;
}

export function isPool(handle: unknown): handle is Pool {
  return "totalCount" in Object(handle) && "connect" in Object(handle);
}

export class Postgres implements Database {
  readonly isSynchronous = false;
  readonly #connectWaitMs: number;

  constructor(
    readonly handle: Pool,
    waitMs: number,
  ) {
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
      await lent.script(begin);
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
      rowsOf(tx as Connection, sql, values);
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
      return new Lent(await within(this.#connectWaitMs, connecting, late));
    } catch (error) {
      throw databaseError(error);
    }
  }
}

class Lent implements Session {
  #hasCommitted = false;
  #isSpoilt = false;
  /** With no listener, a connection that breaks while it is lent would end the process. */
  readonly #onError: () => void = () => this.abandon();

  constructor(readonly tx: Connection) {
    tx.on("error", this.#onError);
  }

  query(sql: string, values?: readonly unknown[]): Promise<Row[]> {
    return rowsOf(this.tx, sql, values);
  }

  script(sql: string): Promise<unknown> {
    return this.tx.query(sql).catch(rethrow);
  }

  async commit(): Promise<void> {
    await this.script("COMMIT");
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
    this.tx.release(this.#isSpoilt);
    this.tx.off("error", this.#onError);
  }
}

async function rowsOf(
  on: Connection,
  text: string,
  values: readonly unknown[] = [],
): Promise<Row[]> {
  const { rows, fields } = await on.query({ text, values, rowMode: "array" }).catch(rethrow);
  // pg gives a BIGINT as text, unless the application has told it otherwise.
  const read = (cell: unknown, column: number): unknown =>
    cell !== null && fields[column]?.dataTypeID === BIGINT ? Number(cell) : cell;
  return rows.map((row: Row) => row.map(read));
}

function rethrow(error: unknown): never {
  throw databaseError(error);
}

function ignore(): void {}
