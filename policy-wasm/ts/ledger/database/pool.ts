// The part of `pg` that this package uses.

import type { Row } from "./database.js";

export interface Pool extends Pick<Connection, "query"> {
  readonly options?: { max?: number };
  on(event: "acquire", listener: (connection: Connection) => void): void;
  listeners(event: "acquire"): unknown[];
  connect(callback: (error: unknown, connection: Connection) => void): void;
}

export interface Connection {
  /** Whether it sends a query without waiting for the answer to the last. */
  pipeline?: boolean;
  /** Whether it has no query in flight. */
  readyForQuery?: boolean;
  /** `I` if no transaction is open. Only recent versions of pg have it. */
  getTransactionStatus?(): string | null;
  readonly connection?: { stream?: { destroy?(): void } };
  query(query: string | object): Promise<Answer>;
  release(destroy: boolean): void;
  on(event: "error", listener: () => void): void;
  off(event: "error", listener: () => void): void;
}

export interface Answer {
  command: string;
  rows: Row[];
  fields: { dataTypeID: number }[];
}

/**
 * An error with no listener ends the process. One can come in the same packet as the handshake,
 * before a promise's reaction could add a listener, so the pool is given a callback.
 */
export function connect(pool: Pool, onError: () => void): Promise<Connection> {
  return new Promise((resolve: (it: Connection) => void, reject: (error: unknown) => void) =>
    pool.connect((error: unknown, connection: Connection) => {
      if (error) return reject(error);
      connection.on("error", onError);
      resolve(connection);
    }),
  );
}

/**
 * Drizzle and Kysely hold a connection with no listener for its errors, so the process would end when
 * Postgres closes a handler's silent transaction. Their next statement fails, as it should.
 */
export function outliveLostConnections(pool: Pool): void {
  if (!pool.listeners("acquire").includes(ignoreErrors)) pool.on("acquire", ignoreErrors);
}

function ignoreErrors(connection: Connection): void {
  connection.off("error", ignore);
  connection.on("error", ignore);
}

export function ignore(): void {}

/** By itself, pg would wait for a silent server to say goodbye. */
export function destroy(connection: Connection): void {
  connection.release(true);
  connection.connection?.stream?.destroy?.();
}

/** To the `COMMIT` of a transaction that has failed, Postgres answers `ROLLBACK`, and no error. */
export function hasCommitted(answer: Answer | Answer[]): boolean {
  return (Array.isArray(answer) ? answer.at(-1) : answer)?.command === "COMMIT";
}

export function isPool(handle: unknown): handle is Pool {
  return "totalCount" in Object(handle) && "connect" in Object(handle);
}
