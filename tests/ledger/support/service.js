// The events and orders of `examples/relay`, in Node, on Hono, Express or Fastify.

import { parseArgs } from "node:util";
import { createClient } from "indoubt";
import { openLedger } from "indoubt/ledger";
import { fastify } from "../../tools/fastify.js";
import { express, Hono, serve } from "../../tools/frameworks.js";
import { chain, connect, inTransaction, query } from "./connect.js";

const names = ["framework", "listen", "database", "provider", "lease"];
const { values: given } = parseArgs({
  options: Object.fromEntries(names.map((name) => [name, { type: "string" }])),
});
const database = connect(given.database);
const ledger = await openLedger(database, { lease: given.lease, onError() {} });
const serial = database.query ? "BIGSERIAL" : "INTEGER";
for (const table of [
  `events (id ${serial} PRIMARY KEY, tenant TEXT NOT NULL, event TEXT NOT NULL)`,
  "orders (tenant TEXT, key TEXT, status TEXT NOT NULL, PRIMARY KEY (tenant, key))",
]) {
  await query(database, `CREATE TABLE IF NOT EXISTS ${table}`);
}

const post = (path, body) =>
  new Request(given.provider + path, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  });
const receipt = ledger.define("receipt", createClient(), {
  request: (to) => post("/emails", { to }),
});
const charge = ledger.define(
  "charge",
  createClient({ destination: "idempotency_key", key_retention: "24h" }),
  {
    request: ({ card, cents }) => post("/charges", { card, cents }),
    onSettled({ kind }, { payload, key, tenant, tx }) {
      const status = { succeeded: "paid", failed: "declined", indeterminate: "pending" }[kind];
      const update = "UPDATE orders SET status = $3 WHERE tenant = $1 AND key = $2";
      const enqueue = () =>
        kind === "succeeded" && receipt.enqueue(payload.email, { key, tenant, tx });
      return chain(query(tx, update, tenant, key, status), enqueue);
    },
  },
);
ledger.settle();

async function order(tenant, key, payload) {
  const insert = "INSERT INTO orders VALUES ($1, $2, 'pending')";
  await inTransaction(database, (tx) =>
    chain(
      charge.enqueue(payload, { key, tenant, tx }),
      (isNew) => isNew && query(tx, insert, tenant, key),
    ),
  );
  return { succeeded: 201, failed: 402 }[(await charge.call(payload, { key, tenant })).kind] ?? 202;
}

function append({ tx, tenant, text, json }) {
  json();
  const insert = "INSERT INTO events (tenant, event) VALUES ($1, $2) RETURNING id";
  return chain(query(tx, insert, tenant, text()), ([{ id }]) => ({ id: Number(id) }));
}

const bearer = (authorization) => authorization.slice("Bearer ".length);
const FRAMEWORKS = {
  hono(onListening) {
    const options = { tenant: (request) => bearer(request.headers.get("authorization")) };
    const created = (body) => Response.json(body, { status: 201 });
    const events = ledger.endpoint((_, served) => chain(append(served), created), options);
    const routes = ledger.statusRoutes(options);
    const app = new Hono()
      .post("/events", ({ req }) => events(req.raw))
      .post("/orders", async ({ req }) => {
        const key = req.header("idempotency-key");
        const status = await order(options.tenant(req.raw), key, await req.json());
        return new Response(null, { status });
      })
      .all("/operations/*", ({ req }) => routes(req.raw));
    return serve({ fetch: app.fetch, hostname: "127.0.0.1", port: 0 }, onListening);
  },
  express(onListening) {
    const options = { tenant: (request) => bearer(request.headers.authorization) };
    const events = (_, response, served) =>
      chain(append(served), (body) => response.status(201).json(body));
    return express()
      .post("/events", ledger.express.endpoint(events, options))
      .use(ledger.express.statusRoutes(options))
      .listen(0, "127.0.0.1", onListening);
  },
  fastify(onListening) {
    const options = { tenant: (request) => bearer(request.headers.authorization) };
    const events = (_, reply, served) =>
      chain(append(served), (body) => reply.code(201).send(body));
    // As in the other two, the body is left for the ledger to read.
    const app = fastify({ bodyLimit: 2 ** 30 });
    app.removeAllContentTypeParsers();
    app.addContentTypeParser("*", async () => {});
    app.post("/events", ledger.fastify.endpoint(events, options));
    app.register(ledger.fastify.statusRoutes(options));
    app.listen({ host: "127.0.0.1", port: 0 }, onListening);
    return app.server;
  },
};
const server = FRAMEWORKS[given.framework](() =>
  console.log(`listening on http://127.0.0.1:${server.address().port}`),
);
