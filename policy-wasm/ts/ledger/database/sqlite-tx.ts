// The `tx` that a user's code gets on SQLite: the database, but only inside a transaction of ours.
//
// Those transactions are synchronous, so whatever runs during one belongs to it. One `tx` therefore
// serves them all, and a statement that was prepared in one can be kept for the next.

import { sharedByCopies } from "../../runtime.js";
import { endedError, Nesting, type NestingRules } from "./nesting.js";

export interface Handle {
  prepare(sql: string, ...options: unknown[]): Statement;
  exec(sql: string): unknown;
  inTransaction?: boolean;
  isTransaction?: boolean;
}

export interface Statement {
  all(values: object): object[];
  run(values: object): unknown;
  /** better-sqlite3 refuses `all` for a statement that gives no rows. */
  reader?: boolean;
}

type Method = (...values: unknown[]) => unknown;

/** What these return can run SQL later. */
const MAKERS: (string | symbol)[] = ["prepare", "iterate", "createTagStore"];

export function isInTransaction(handle: Handle): boolean {
  return Boolean(handle.inTransaction ?? handle.isTransaction);
}

export class SqliteTx {
  readonly tx: Handle;
  readonly #handle: Handle;
  readonly #rules: NestingRules;
  /** Present while a transaction of ours is lent. */
  #loan: { nesting: Nesting; exec: Handle["exec"] } | undefined;

  /** Ledgers on one database share it, so that a handler of one can enqueue on another. */
  static of(handle: Handle, rules: NestingRules): SqliteTx {
    const lenders = sharedByCopies("lenders", () => new WeakMap<Handle, SqliteTx>());
    const lender = lenders.get(handle) ?? new SqliteTx(handle, rules);
    lenders.set(handle, lender);
    return lender;
  }

  private constructor(handle: Handle, rules: NestingRules) {
    this.#handle = handle;
    this.#rules = rules;
    this.tx = this.#guard(handle);
  }

  get isLent(): boolean {
    return this.#loan !== undefined;
  }

  /**
   * Has `tx` work, until the function that this returns is called. That gives the reason why the
   * transaction must not commit, if there is one.
   */
  lend(): () => string | undefined {
    const handle = this.#handle;
    const { exec, prepare } = handle;
    const nesting = new Nesting(this.#rules, "sqlite");
    this.#loan = { nesting, exec };
    // The user's code also has the database itself, where a COMMIT would be just as final.
    handle.exec = (sql: string) => this.#exec(sql);
    handle.prepare = (sql: string, ...options: unknown[]) =>
      this.#nest(prepare.call(handle, sql, ...options), sql);
    return () => {
      this.#loan = undefined;
      for (const [name, method] of Object.entries({ exec, prepare })) {
        Reflect.deleteProperty(handle, name);
        if (Reflect.get(handle, name) !== method) Reflect.set(handle, name, method);
      }
      return nesting.refusal;
    };
  }

  #exec(sql: string): unknown {
    if (!this.#loan) return this.#handle.exec(sql);
    const { nesting, exec } = this.#loan;
    const rewritten = nesting.rewrite(String(sql));
    try {
      return exec.call(this.#handle, rewritten ?? sql);
    } catch (error) {
      if (rewritten !== undefined) nesting.abandon();
      throw error;
    }
  }

  /** What a prepared BEGIN, COMMIT or ROLLBACK becomes depends on when it is run. */
  #nest(statement: Statement, sql: string): Statement {
    const control = this.#rules.leading_control(sql, true);
    if (control === undefined) return statement;
    const giving = (result: unknown) => (): unknown => {
      this.#exec(control);
      return result;
    };
    const run = giving({ changes: 0, lastInsertRowid: 0 });
    return Object.assign(statement, {
      run,
      get: giving(undefined),
      all: giving([]),
      iterate: giving([]),
    });
  }

  #guard<Target extends object>(target: Target): Target {
    const guarded: Target = new Proxy(target, {
      get: (_: Target, name: string | symbol): unknown => {
        const member: unknown = Reflect.get(target, name);
        if (member === this.#handle) return this.tx;
        if (typeof member !== "function" || name === "constructor") return member;
        return (...values: unknown[]): unknown => {
          // SQLite itself rolls back at some errors, and the next write would then commit alone.
          const isOpen = this.#loan && isInTransaction(this.#handle);
          // An iterator can always be closed.
          if (!isOpen && name !== "return") throw endedError();
          const result = (Reflect.get(target, name) as Method).apply(target, values);
          if (result === target) return guarded;
          return MAKERS.includes(name) ? this.#guard(result as object) : result;
        };
      },
    });
    return guarded;
  }
}
