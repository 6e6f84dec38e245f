// A `pg` Pool.

import type { DatabaseClock } from "../clock.js";
import { type Bounds, failure, type Statements, wasm } from "../rules.js";
import { within } from "../timers.js";
import { Borrowed, type Lender, MARK_IS_GONE, rowsOf, unanswered } from "./borrowed.js";
import {
  awaitEach,
  type Database,
  hasLostRace,
  MAX_TRIES,
  type Queries,
  type Row,
  type Session,
  type Steps,
  sqlstateOf,
} from "./database.js";
import { type Connection, isPool, type Pool } from "./pool.js";
import { isLent } from "./postgres-tx.js";
import { Share } from "./share.js";

/** A pooler can share a connection between processes, and each numbers its statements in its own order. */
const NAME_PREFIX: string = `indoubt_${Math.random().toString(36).slice(2)}_`;

const names: Map<string, string> = new Map();

export class Postgres implements Database, Lender {
  readonly isSynchronous = false;
  isSerializable = false;
  #namespaces: [served: string | undefined, calls: string | undefined] = [undefined, undefined];
  readonly #qualified: Map<string, string> = new Map();
  readonly #share: Share;
  readonly #begin: string;

  constructor(
    readonly handle: Pool,
    readonly sql: Statements,
    readonly bounds: Bounds,
    private readonly clock: DatabaseClock,
    private readonly prepare: boolean,
  ) {
    this.#share = Share.of(handle);
    this.#begin = wasm().limit_silence(sql.begin, bounds.silence_ms);
  }

  /** Finds the ledger's tables. Call it before anything else. */
  async locate(): Promise<this> {
    const [[served, calls, isSerializable]] = (await this.query(
      wasm().connection_statements().locate,
    )) as [Row];
    this.#namespaces = [served as string, calls as string];
    this.isSerializable = isSerializable === 1;
    return this;
  }

  namespaceOf(table: string): string | undefined {
    return wasm().namespace_of(table, ...this.#namespaces);
  }

  async query(sql: string, values?: readonly unknown[]): Promise<Row[]> {
    const borrowed = await Borrowed.from(this, this.bounds.statement_ms);
    try {
      for (let tries = 1; ; tries++) {
        try {
          return await borrowed.query(sql, values);
        } catch (error) {
          if (!hasLostRace(error) || tries === MAX_TRIES) throw error;
        }
      }
    } finally {
      borrowed.giveBack();
    }
  }

  async transaction<Result>(
    begin: string,
    steps: (session: Session) => Steps<Result>,
  ): Promise<Result> {
    // A migration can take any time, to index a large table.
    const isMigration = begin === this.sql.begin_migration;
    const giveBackShare = await this.#share.take(
      isMigration ? Infinity : this.bounds.connection_ms,
    );
    let borrowed: Borrowed | undefined;
    try {
      borrowed = await Borrowed.from(this, isMigration ? Infinity : this.bounds.statement_ms);
      // A handler can outlast its connection, and may never return.
      borrowed.onGiveBack = giveBackShare;
      await borrowed.begin(isMigration ? begin : this.#begin);
      return await awaitEach(steps(borrowed));
    } finally {
      await borrowed?.rollBack();
      borrowed?.giveBack();
      giveBackShare();
    }
  }

  async join<Result>(tx: unknown, steps: (on: Queries) => Steps<Result>): Promise<Result> {
    if (isPool(tx) || !("query" in Object(tx))) {
      throw new TypeError("tx: expected the pg client that your transaction is open on");
    }
    const { statement_ms } = this.bounds;
    const query: Queries["query"] = (sql: string, values?: readonly unknown[]) => {
      const running = (tx as Connection).query(this.configOf(sql, values));
      return rowsOf(within(statement_ms, running, () => unanswered(statement_ms))).catch(
        (error: unknown) => {
          throw MARK_IS_GONE.includes(sqlstateOf(error)) ? failure("no_transaction") : error;
        },
      );
    };
    return awaitEach(steps({ query, isUnproven: !isLent(tx) }));
  }

  configOf(given: string, values: readonly unknown[] = []): object {
    const sql = this.clock.retime(given);
    const text = this.#qualified.get(sql) ?? wasm().qualify(sql, ...this.#namespaces);
    this.#qualified.set(sql, text);
    return { text, values, name: this.prepare ? nameOf(text) : undefined, rowMode: "array" };
  }
}

/** A name has Postgres plan a statement once for each connection. */
function nameOf(text: string): string {
  const name = names.get(text) ?? `${NAME_PREFIX}${names.size}`;
  names.set(text, name);
  return name;
}
