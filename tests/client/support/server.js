import { createServer } from "node:http";
import { listenOnNewPort } from "./destination.js";

/** A server that is closed when the test ends. Gives its URL. */
export async function serveWith(t, handle) {
  const server = createServer(handle);
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${await listenOnNewPort(server)}`;
}
