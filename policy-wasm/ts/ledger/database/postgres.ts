// A `pg` Pool.

import type { DatabaseClock } from "../clock.js";
import { type Bounds, failure, type Statements, wasm } from "../rules.js";
import { within } from "../timers.js";
import { Borrowed, type Lender, provesNoTransaction, rowsOf, unanswered } from "./borrowed.js";
import {
  awaitEach,
  type Database,
  hasLostRace,
  MAX_TRIES,
  type Queries,
  type Row,
  type Session,
  type Steps,
  type Transact,
} from "./database.js";
import { Loan } from "./loan.js";
import { endedError } from "./nesting.js";
import { inOrmTransaction, queryThrough } from "./orm-session.js";
import { adapterOf, type RunStatement } from "./orms.js";
import { type Connection, isPool, outliveLostConnections, type Pool } from "./pool.js";
import { Share } from "./share.js";

/** A pooler can share a connection between processes, and each numbers its statements in its own order. */
const NAME_PREFIX: string = `indoubt_${Math.random().toString(36).slice(2)}_`;

const names: Map<string, string> = new Map();

export class Postgres implements Database, Lender {
  readonly isSynchronous = false;
  isSerializable = false;
  silenceMs = 0;
  #limitSilence = "";
  #namespaces: [served: string | undefined, calls: string | undefined] = [undefined, undefined];
  readonly #qualified: Map<string, string> = new Map();
  readonly #share: Share;

  constructor(
    readonly handle: Pool,
    readonly sql: Statements,
    readonly bounds: Bounds,
    private readonly clock: DatabaseClock,
    private readonly prepare: boolean,
    private readonly transact: Transact | undefined,
  ) {
    if (transact) outliveLostConnections(handle);
    this.#share = Share.of(handle);
  }

  get hasOrm(): boolean {
    return !!this.transact;
  }

  /** Finds the ledger's tables. Call it before anything else. */
  async locate(schema: string | undefined): Promise<this> {
    const { locate } = wasm().connection_statements();
    const chosen = [schema ?? null, Math.floor(this.bounds.silence_ms)];
    const [[served, calls, isSerializable, silenceMs]] = (await this.query(locate, chosen)) as [
      Row,
    ];
    this.silenceMs = silenceMs as number;
    this.#limitSilence = wasm().limit_silence(this.silenceMs);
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
      await borrowed.begin(isMigration ? begin : begin + this.#limitSilence);
      return await awaitEach(steps(borrowed));
    } finally {
      await borrowed?.rollBack();
      borrowed?.giveBack();
      giveBackShare();
    }
  }

  async lending<Result>(steps: (session: Session) => Steps<Result>): Promise<Result> {
    if (!this.transact) return this.transaction(this.sql.begin, steps);
    // The ORM most likely takes its connection from the same pool.
    const giveBackShare = await this.#share.take(this.bounds.connection_ms);
    return inOrmTransaction(this, this.transact, steps).finally(giveBackShare);
  }

  async join<Result>(tx: unknown, steps: (on: Queries) => Steps<Result>): Promise<Result> {
    const run = this.#runnerIn(tx);
    const loan = Loan.of(tx);
    async function query(sql: string, values?: readonly unknown[]): Promise<Row[]> {
      if (loan?.hasEnded) throw endedError();
      return Promise.resolve(run(sql, values)).catch((error: unknown) => {
        throw provesNoTransaction(error) ? failure("no_transaction") : error;
      });
    }
    return awaitEach(steps({ query, isUnproven: !loan, loan }));
  }

  #runnerIn(tx: unknown): Queries["query"] {
    const run = adapterOf(tx)?.run ?? (typeof tx === "function" && (tx as RunStatement));
    if (run) return queryThrough.bind(undefined, run, this);
    if (isPool(tx) || typeof Object(tx).query !== "function") {
      const orms = "Drizzle, Prisma, Kysely, Knex or TypeORM";
      throw new TypeError(`tx: expected a transaction from ${orms}, or the pg client that has one`);
    }
    const { statement_ms } = this.bounds;
    return (sql: string, values?: readonly unknown[]) => {
      const running = (tx as Connection).query(this.configOf(sql, values));
      return rowsOf(within(statement_ms, running, () => unanswered(statement_ms)));
    };
  }

  qualified(given: string): string {
    const sql = this.clock.retime(given);
    const text = this.#qualified.get(sql) ?? wasm().qualify(sql, ...this.#namespaces);
    this.#qualified.set(sql, text);
    return text;
  }

  configOf(sql: string, values: readonly unknown[] = []): object {
    const text = this.qualified(sql);
    return { text, values, name: this.prepare ? nameOf(text) : undefined, rowMode: "array" };
  }
}

/** A name has Postgres plan a statement once for each connection. */
function nameOf(text: string): string {
  const name = names.get(text) ?? `${NAME_PREFIX}${names.size}`;
  names.set(text, name);
  return name;
}
