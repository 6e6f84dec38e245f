// Keeps the core's account of the user's own transactions, inside one of ours.

/** The ledger's wasm module and the engine's both have these. */
export interface NestingRules {
  rewrite_sql(nesting: unknown, sql: string, isSqlite: boolean, isBusy: boolean): Rewritten;
  leading_control(sql: string, isSqlite: boolean): string | undefined;
  abandon_nesting(nesting: unknown): unknown;
  commit_refusal(nesting: unknown): string | undefined;
}

interface Rewritten {
  nesting: unknown;
  sql: string | undefined;
  refusal: string | undefined;
}

export class Nesting {
  #state: unknown;

  constructor(
    private readonly rules: NestingRules,
    private readonly dialect: "postgres" | "sqlite",
  ) {}

  /** Gives the text to run in place of `sql`, if any. Call `abandon` if that text fails. */
  rewrite(sql: string, isBusy = false): string | undefined {
    const rewritten = this.rules.rewrite_sql(this.#state, sql, this.dialect === "sqlite", isBusy);
    this.#state = rewritten.nesting;
    if (rewritten.refusal) throw new TypeError(rewritten.refusal);
    return rewritten.sql;
  }

  /** Whether `sql` begins or ends a transaction. */
  wouldChange(sql: string): boolean {
    const rewritten = this.rules.rewrite_sql(undefined, sql, this.dialect === "sqlite", false);
    return typeof (rewritten.sql ?? rewritten.refusal) === "string";
  }

  abandon(): void {
    this.#state = this.rules.abandon_nesting(this.#state);
  }

  /** Why the transaction must not commit, if it must not. */
  get refusal(): string | undefined {
    return this.rules.commit_refusal(this.#state);
  }
}

export function endedError(): TypeError {
  return new TypeError("tx: its transaction has ended, so this statement was not run");
}
