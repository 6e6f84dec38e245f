import { once } from "node:events";
import { createServer, connect as dial } from "node:net";
import { connect } from "./connect.js";

/**
 * A pool that reaches `store` through a proxy. The first query that has `text` in it meets `fault`:
 * `request lost` and `reply lost` close the client's side, and the two `swallowed` faults go silent.
 * The server is never told, as after a partition.
 */
export async function poolThrough(t, store, text, fault, options) {
  const [url, sockets] = [new URL(store.url), []];
  const { port } = url;
  let hasStruck = false;
  const proxy = createServer((client) => {
    const server = dial(port, "127.0.0.1").on("error", () => {});
    sockets.push(server, client);
    server.pipe(client.on("error", () => {}));
    client.on("data", (chunk) => {
      const strikes = !hasStruck && chunk.includes(text);
      if (!strikes || fault.startsWith("reply")) server.write(chunk);
      if (!strikes) return;
      hasStruck = true;
      server.unpipe(client);
      client.removeAllListeners("data");
      if (fault.endsWith("lost")) client.destroy();
    });
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  url.port = proxy.address().port;
  const pool = connect(url.href, options);
  t.after(async () => {
    await pool.end();
    for (const socket of sockets) socket.destroy();
    proxy.close();
  });
  return pool;
}

/** `silence` makes every connection through `url` go silent, and new ones still work. */
export async function proxyTo(t, store) {
  const url = new URL(store.url);
  const { port } = url;
  const sockets = new Set();
  const proxy = createServer({ noDelay: true }, (client) => {
    const server = dial({ port, host: "127.0.0.1", noDelay: true });
    for (const [from, to] of [
      [client, server],
      [server, client],
    ]) {
      sockets.add(from);
      from.on("error", () => from.isSilent || to.destroy()).pipe(to);
      from.on("close", () => sockets.delete(from));
    }
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  url.port = proxy.address().port;
  t.after(() => {
    for (const socket of sockets) socket.destroy();
    proxy.close();
  });
  function silence() {
    for (const socket of sockets) socket.unpipe().isSilent = true;
  }
  return { url: url.href, silence };
}
