// `respond`, and what each real framework and its usual middleware do around an endpoint.

import assert from "node:assert/strict";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { createClient } from "indoubt";
import { serveWith } from "../client/support/setup.js";
import { fastify, fastifyCors } from "../tools/fastify.js";
import { express, Hono } from "../tools/frameworks.js";
import { compression, cors, HTTPException, session } from "../tools/middleware.js";
import { chain, query } from "./support/connect.js";
import { EFFECT, onBoth, onPostgres } from "./support/stores.js";

const OPTIONS = { tenant: "acme" };
const init = (key, body = "{}", headers) => ({
  method: "POST",
  headers: { "idempotency-key": key, "content-type": "application/json", ...headers },
  body,
});

async function listening(t, app) {
  t.after(() => app.close());
  return app.listen({ host: "127.0.0.1", port: 0 });
}

/** Each serves `handle(served)`, and gives a function that posts to it. */
const SERVERS = {
  hono(_, ledger, handle, options) {
    const endpoint = ledger.endpoint((_request, served) => handle(served), options);
    const app = new Hono().post("/", ({ req }) => endpoint(req.raw));
    return (...given) => app.request("/", init(...given));
  },
  async express(t, ledger, handle, options) {
    const endpoint = ledger.express.endpoint(
      (_request, _response, served) => handle(served),
      options,
    );
    const onError = (error, _request, response, _next) =>
      response.status(error.status ?? 500).end();
    const url = await serveWith(t, express().use(express.json()).post("/", endpoint, onError));
    return (...given) => fetch(url, init(...given));
  },
  async fastify(t, ledger, handle, options) {
    const endpoint = ledger.fastify.endpoint((_request, _reply, served) => handle(served), options);
    const url = await listening(t, fastify().post("/", endpoint));
    return (...given) => fetch(url, init(...given));
  },
};

for (const [name, open] of Object.entries(SERVERS)) {
  onBoth(
    `${name}: respond answers from the charge as it stands at each retry`,
    async (store, t) => {
      const ledger = await store.open();
      const classifyResult = (card) => (card === "declined" ? "rejected" : undefined);
      const charge = ledger.define("charge", createClient(), {
        run: (card) => card,
        classifyResult,
      });
      let breaks = false;
      const handle = ({ tx, key, json }) =>
        json().card
          ? chain(
              query(tx, EFFECT),
              () => charge.enqueue(json().card, { key, tx }),
              () => ({ status: key }),
            )
          : Response.json({}, { status: 400 });
      async function respond({ status: key }) {
        if (breaks) throw new Error("a secret");
        const { kind } = await charge.outcome({ key });
        return Response.json(
          { key },
          { status: { succeeded: 201, failed: 402, indeterminate: 202 }[kind] },
        );
      }
      const post = await open(t, ledger, handle, { ...OPTIONS, respond });
      async function order(card) {
        const { status, headers } = await post(card, JSON.stringify({ card }));
        return [status, headers.get("idempotent-result"), headers.get("idempotent-replayed")];
      }
      for (const card of ["visa", "visa", "declined"])
        assert.deepEqual(await order(card), [202, null, null]);
      await ledger.settleDue();
      assert.deepEqual(await order("visa"), [201, "committed", "true"]);
      assert.deepEqual(await order("declined"), [402, null, "true"]);
      const lookup = new Request("http://shop/operations/declined");
      assert.equal((await ledger.statusRoutes({ tenant: () => "acme" })(lookup)).status, 404);
      assert.equal((await post("none")).status, 400);
      assert.equal((await post("visa", '{"card": "amex"}')).status, 422);

      breaks = true;
      const client = createClient(
        { max_attempts: 1 },
        { fetch: () => post("amex", '{"card": "amex"}') },
      );
      const { kind, response } = await client.fetch("http://shop/", { method: "POST" });
      assert.deepEqual([kind, await store.count()], ["indeterminate", 3]);
      assert.doesNotMatch(await response.text(), /secret/);
    },
  );

  onBoth(
    `${name}: the framework's own errors keep their status, and commit nothing`,
    async (store, t) => {
      const refuse = (status) => {
        throw name === "hono"
          ? new HTTPException(status)
          : Object.assign(new Error("no"), { status });
      };
      const ledger = await store.open();
      const post = await open(
        t,
        ledger,
        ({ tx }) => chain(query(tx, EFFECT), () => refuse(404)),
        OPTIONS,
      );
      const stranger = await open(t, ledger, () => {}, { tenant: () => refuse(401) });
      assert.deepEqual(
        [(await post("k")).status, (await stranger("k")).status, await store.count()],
        [404, 401, 0],
      );
    },
  );
}

onBoth("an SDK's 401 is not the caller's, and a thrown redirect is no success", async (store) => {
  const thrown = [
    Object.assign(new Error("bad API key"), { status: 401 }),
    Object.assign(new Error("NEXT_REDIRECT"), { digest: "NEXT_REDIRECT;replace;/done;307;" }),
    new Response(null, { status: 303 }),
  ];
  const endpoint = (await store.open()).endpoint(() => {
    throw thrown.pop();
  }, OPTIONS);
  while (thrown.length > 0)
    assert.equal((await endpoint(new Request("http://shop/", init("k")))).status, 500);
});

onPostgres(
  "Express: a piped response, behind json, compression, cors and a session",
  async (store, t) => {
    const ledger = await store.open({ max_result_bytes: 100_000 });
    const text = "receipt ".repeat(5000);
    async function handler(request, response, { tx }) {
      await query(tx, EFFECT);
      request.session.orders = (request.session.orders ?? 0) + 1;
      await pipeline(
        Readable.from(Array(request.body.copies).fill(text)),
        response.status(201).type("text"),
      );
      await query(tx, EFFECT);
    }
    const app = express()
      .use(compression(), cors({ origin: true }), express.json())
      .use(session({ secret: "s", resave: false, saveUninitialized: false }))
      .post("/", ledger.express.endpoint(handler, OPTIONS))
      .get("/", (request, response) => response.json(request.session.orders));
    const url = await serveWith(t, app);
    const cookies = [];
    for (const [origin, encoding] of [
      ["http://a.test", "gzip"],
      ["http://b.test", "identity"],
    ]) {
      const response = await fetch(
        url,
        init("k", '{"copies": 2}', { origin, "accept-encoding": encoding }),
      );
      const header = (name) => response.headers.get(name);
      assert.deepEqual([response.status, await response.text()], [201, text + text]);
      assert.deepEqual(
        [header("access-control-allow-origin"), header("content-encoding") ?? "identity"],
        [origin, encoding],
      );
      cookies.push(header("set-cookie"));
    }
    assert.equal(cookies[1], null);
    assert.equal(
      await (await fetch(url, { headers: { cookie: cookies[0].split(";")[0] } })).json(),
      1,
    );
    assert.equal(
      (await (await fetch(url, init("large", '{"copies": 3}'))).json()).code,
      "response_too_large",
    );
    assert.equal(await store.count(), 2);
  },
);

onPostgres(
  "Fastify: each way to answer commits once, under the route's schema and hooks",
  async (store, t) => {
    const ledger = await store.open();
    const user = { id: 7, password: "secret" };
    const ways = {
      returned: (reply) => reply.code(201) && user,
      sent: (reply) => reply.code(201).send(user),
      awaited: async (reply) => void (await reply.code(201).send(user)),
      later: (reply) => void setTimeout(() => reply.code(201).send(user), 10),
      piped: (reply) => reply.code(201).send(Readable.from(['{"id"', ":7}"])),
    };
    const handler = (_, reply, { tx, key }) => query(tx, EFFECT).then(() => ways[key](reply));
    const schema = {
      response: { 201: { type: "object", properties: { id: { type: "number" } } } },
    };
    const app = await fastify().register(fastifyCors, { origin: true });
    const url = await listening(
      t,
      app.post("/", { schema }, ledger.fastify.endpoint(handler, OPTIONS)),
    );
    for (const key of Object.keys(ways)) {
      for (const origin of ["http://a.test", "http://b.test"]) {
        const response = await fetch(url, init(key, "{}", { origin }));
        const seen = [
          response.status,
          await response.text(),
          response.headers.get("access-control-allow-origin"),
        ];
        assert.deepEqual(seen, [201, '{"id":7}', origin], key);
      }
    }
    assert.equal(await store.count(), Object.keys(ways).length);
  },
);

onBoth(
  "Fastify: a webhook gets the raw body of any type, and other routes keep their parsers",
  async (store, t) => {
    const verify = (request, body) =>
      request.headers.signature === Buffer.from(body).toString("hex") && { body };
    const options = {
      source: "bank",
      verify,
      id: (_, request) => request.headers["idempotency-key"],
    };
    const hook = (await store.open()).fastify.webhook((_, { tx }) => query(tx, EFFECT), options);
    const app = fastify()
      .register(hook, { prefix: "/hooks/bank" })
      .post("/", ({ body }) => body.n);
    const url = await listening(t, app);
    const deliver = async (id, body, type, signature = Buffer.from(body).toString("hex")) =>
      (await fetch(`${url}/hooks/bank`, init(id, body, { "content-type": type, signature })))
        .status;
    assert.equal(await deliver("1", '{ "n":  1 }', "application/json"), 200);
    assert.equal(await deliver("1", '{"n":1}', "application/json"), 200);
    assert.equal(await deliver("2", "n=1", "application/x-www-form-urlencoded"), 200);
    assert.equal(await deliver("3", "{}", "application/json", "forged"), 400);
    assert.deepEqual(
      [await store.count(), await (await fetch(url, init("k", '{"n": 5}'))).json()],
      [2, 5],
    );
  },
);
