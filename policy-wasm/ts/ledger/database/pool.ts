// The part of `pg` that this package uses.

import type { Row } from "./database.js";

export interface Pool extends Pick<Connection, "query"> {
  connect(): Promise<Connection>;
}

export interface Connection {
  /** Whether it sends a query without waiting for the answer to the last. */
  pipeline?: boolean;
  query(query: string | object): Promise<{ rows: Row[]; fields: { dataTypeID: number }[] }>;
  release(destroy: boolean): void;
  on(event: "error", listener: () => void): void;
  off(event: "error", listener: () => void): void;
}

export function isPool(handle: unknown): handle is Pool {
  return "totalCount" in Object(handle) && "connect" in Object(handle);
}

/** Out of habit, the work that is lent a connection may release it. That then does nothing. */
export function takeRelease(tx: Connection): Connection["release"] {
  const { release } = tx;
  tx.release = () => {};
  return release.bind(tx);
}
