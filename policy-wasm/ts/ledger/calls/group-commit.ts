// A worker's writes on Postgres. Those that are ready together share one statement and one commit.

import { type Queries, type Row, sqlstateOf } from "../database/database.js";
import { wasm } from "../rules.js";
import { soon } from "../timers.js";

interface Waiting {
  values: unknown[];
  resolve(rows: Row[] | Promise<Row[]>): void;
}

export class GroupCommit {
  readonly #replaceMany: string = wasm().connection_statements().replace_many;
  #waiting: Waiting[] = [];

  constructor(
    private readonly database: Queries,
    private readonly replaceOne: string,
  ) {}

  /** Gives what `replaceOne` would. */
  replace(values: unknown[]): Promise<Row[]> {
    return new Promise((resolve: Waiting["resolve"]) => {
      if (this.#waiting.push({ values, resolve }) === 1) soon(() => this.#flush());
    });
  }

  async #flush(): Promise<void> {
    const group = this.#waiting;
    this.#waiting = [];
    const written = group.length > 1 ? await this.#writeAll(group) : undefined;
    group.forEach(({ values, resolve }: Waiting, at: number) => {
      const own = (rows: Row[]): Row[] => rows.filter((row: Row) => row.at(-1) === at + 1);
      resolve(written?.rows.then(own) ?? this.database.query(this.replaceOne, values));
    });
  }

  /** Gives nothing if Postgres refused it, as for one locked row, which must not hold the others up. */
  async #writeAll(group: Waiting[]): Promise<{ rows: Promise<Row[]> } | undefined> {
    const columns = (group[0] as Waiting).values.map((_: unknown, column: number) =>
      group.map(({ values }: Waiting) => values[column]),
    );
    const rows = Promise.resolve(this.database.query(this.#replaceMany, columns));
    const wasRefused = await rows.then(
      () => false,
      (error: unknown) => wasm().proves_rollback(sqlstateOf(error)),
    );
    return wasRefused ? undefined : { rows };
  }
}
