// A request that the server provably never acted on is retried, and then ends as failed.

import assert from "node:assert/strict";
import { constants, createServer as createHttp2Server } from "node:http2";
import { createServer } from "node:net";
import { test } from "node:test";
import { undici } from "../tools/undici.js";
import { listenOnNewPort } from "./support/destination.js";
import { withEachDriver } from "./support/drivers.js";
import { POST, serve } from "./support/setup.js";

const policy = { backoff: { base: "1ms" } };
/** The tests' reqwest is built without TLS. */
const WITH_TLS = ["fetch", "tower"];

async function listen(t, server) {
  t.after(() => server.close());
  return `127.0.0.1:${await listenOnNewPort(server)}`;
}

for (const hangUp of ["end", "resetAndDestroy"]) {
  test(`the peer hangs up in the TLS handshake, with ${hangUp}`, (t) =>
    withEachDriver(
      t,
      async (make, t) => {
        const server = createServer((socket) => socket.once("data", () => socket[hangUp]()));
        const url = `https://${await listen(t, server)}`;
        const { kind, attempts } = await make({ policy, url, ...POST });
        assert.deepEqual([kind, attempts], ["failed", 3]);
      },
      WITH_TLS,
    ));
}

test("https goes to a plain port", (t) =>
  withEachDriver(
    t,
    async (make, t) => {
      const { url, truth } = await serve(t, [{ commit: true }]);
      const { kind, attempts } = await make({ policy, url: url.replace("http", "https"), ...POST });
      assert.deepEqual([kind, attempts, truth.commits], ["failed", 3, 0]);
    },
    WITH_TLS,
  ));

function overHttp2(t, driver, url) {
  if (driver !== "fetch") return { http2: true };
  const dispatcher = new undici.H2CClient(url);
  t.after(() => dispatcher.destroy());
  return { fetch: (input, init) => undici.fetch(input, { ...init, dispatcher }) };
}

for (const [name, expected, end] of [
  ["REFUSED_STREAM", ["failed", 3], (stream) => stream.close(constants.NGHTTP2_REFUSED_STREAM)],
  [
    "INTERNAL_ERROR",
    ["indeterminate", 1],
    (stream) => stream.close(constants.NGHTTP2_INTERNAL_ERROR),
  ],
  ["a GOAWAY that covers the request", ["indeterminate", 1], ({ session }) => session.destroy()],
]) {
  test(`HTTP/2 answers with ${name}`, (t) =>
    withEachDriver(t, async (make, t, driver) => {
      const server = createHttp2Server().on("stream", (stream) =>
        end(stream.on("error", () => {})),
      );
      const url = `http://${await listen(t, server)}`;
      const { kind, attempts } = await make({ policy, url, ...POST, ...overHttp2(t, driver, url) });
      assert.deepEqual([kind, attempts], expected);
    }));
}
