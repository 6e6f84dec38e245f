// Hearing from Postgres that another process has enqueued a call.

import { after } from "../timers.js";

const RECONNECT_MS = 1000;

interface Client {
  connect(): Promise<unknown>;
  query(sql: string): Promise<unknown>;
  end(): Promise<unknown>;
  on(event: string, listener: (message: { payload?: string }) => void): unknown;
  connection?: { stream?: { destroy(): void } };
}

interface Pool {
  Client?: new (options: unknown) => Client;
  options?: unknown;
}

/**
 * Calls `wake` for each notification, and gives a function that stops. It has a connection of its
 * own, so that the user's pool keeps all of theirs. Workers also poll, so a failure only delays.
 */
export function listen(handle: unknown, wake: (operation?: string) => void): () => void {
  const { Client, options } = handle as Pool;
  if (!Client) return () => {};
  let stop: () => void;
  function connect(): void {
    const client = new (Client as NonNullable<Pool["Client"]>)(options);
    let isOver = false;
    const close = (): void => {
      isOver = true;
      // `end` alone would wait for a server that has gone silent.
      client.end().catch(() => {});
      client.connection?.stream?.destroy();
    };
    const reconnect = (): void => {
      if (isOver) return;
      close();
      const timer = after(RECONNECT_MS, connect);
      stop = () => clearTimeout(timer);
    };
    stop = close;
    for (const event of ["error", "end"]) client.on(event, reconnect);
    client.on("notification", ({ payload }: { payload?: string }) => wake(payload));
    client
      .connect()
      .then(() => client.query("LISTEN indoubt"))
      .catch(reconnect);
  }
  connect();
  return () => stop();
}
