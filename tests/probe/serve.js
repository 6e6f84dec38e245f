// node serve.js NAME [CERTIFICATE KEY] serves one API on a free port, and prints the port.
//
//   /charges      a write; a GET counts its effects, and that is all that the probe is shown
//   /truth        the key of each run of the handler, and every request that came
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import express from "express";
import { middleware } from "./middleware.js";
import { quirks } from "./quirks.js";

const [name, certificate, privateKey] = process.argv.slice(2);
const ran = [];
const requests = [];
const running = new Set();

async function charge(request) {
  const work = sleep(100).then(() => ran.push(request.key));
  running.add(work);
  const id = await work;
  running.delete(work);
  return { id, key: request.key };
}

const { write, count = (total) => total } = { ...middleware, ...quirks }[name](charge);
const app = express().set("env", "test");
app.get("/truth", (_, response) => response.json({ ran, requests }));
app.use(express.json(), express.urlencoded(), (request, _, next) => {
  const { method, url, headers, body } = request;
  request.key = body?.meta?.key ?? headers["x-request-key"] ?? headers["idempotency-key"];
  requests.push({ method, url, headers, body });
  next();
});
// It waits for the handlers, so that no test depends on how soon they finish.
app.get("/charges", async (_, response) => {
  await Promise.all(running);
  response.json({ total: count(ran.length), list: ran });
});
app.all("/charges{/:token}", write);

const tls = certificate && { cert: readFileSync(certificate), key: readFileSync(privateKey) };
const server = tls ? https.createServer(tls, app) : http.createServer(app);
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
process.stdin.on("end", () => process.exit()).resume();
