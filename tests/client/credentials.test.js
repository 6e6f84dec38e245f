// Real libraries' replies and errors hold their requests. An outcome must not print them.

import assert from "node:assert/strict";
import { test } from "node:test";
import { inspect } from "node:util";
import { createClient } from "indoubt";
import { axios, got, superagent } from "../tools/http-clients.js";
import { pino } from "../tools/loggers.js";
import { RESET } from "./support/faults.js";
import { serve } from "./support/setup.js";

const SECRET = "s3cr3t-t0ken";
const headers = { authorization: `Bearer ${SECRET}`, "x-vendor-token": SECRET };
const REPLY = { body: { id: 7 }, headers: { "set-cookie": `session=${SECRET}` } };

const LIBRARIES = {
  axios: (url) => axios.post(url, "one", { headers }),
  "axios over fetch": (url) => axios.post(url, "one", { headers, adapter: "fetch" }),
  "axios, inside a result": async (url) => ({ sent: [await axios.post(url, "one", { headers })] }),
  got: (url) => got.post(url, { headers }),
  superagent: (url) => superagent.post(url).set(headers),
  fetch: (url) => fetch(url, { method: "POST", headers }),
};

for (const [name, post] of Object.entries(LIBRARIES)) {
  test(`no outcome of ${name} prints a credential`, async (t) => {
    for (const step of [{ commit: true, ...REPLY }, { status: 500, ...REPLY }, RESET]) {
      const { client, url } = await serve(t, [step]);
      const outcome = await client.run(() => post(`${url}?api_key=${SECRET}`));
      const lines = [JSON.stringify(outcome), inspect({ outcome }, { depth: 20 })];
      // Each of these copies the outcome's fields.
      lines.push(inspect({ ...outcome }, { depth: 20, getters: true }));
      pino({}, { write: (line) => lines.push(line) }).warn(outcome, "in doubt");
      for (const [at, printed] of lines.entries()) {
        assert.ok(!printed.includes(SECRET), printed.slice(0, 2000));
        // A copy of a success lacks a key that its work never read.
        const isCopyOfSuccess = at > 1 && outcome.kind === "succeeded";
        assert.ok(printed.includes(isCopyOfSuccess ? outcome.reason : outcome.key));
      }
    }
  });
}

test("what is printed still says what happened, and the fields are the real values", async (t) => {
  const { client, url } = await serve(t, [{ commit: true, ...REPLY }, RESET]);
  const succeeded = await client.run(() => LIBRARIES.axios(url));
  const lost = await client.run(() => LIBRARIES.axios(url));
  const [{ result }, { error, trace, resume }] = JSON.parse(JSON.stringify([succeeded, lost]));
  assert.deepEqual([result.status, result.data, error.code], [201, { id: 7 }, "ECONNRESET"]);
  assert.deepEqual([trace, resume], [lost.trace, lost.resume]);
  assert.ok(axios.isAxiosError(lost.error) && succeeded.result.config);
});

test("a result that is not JSON does not stop its outcome from being logged", async () => {
  const circular = {};
  circular.self = circular;
  for (const result of [circular, 1n, undefined]) {
    const outcome = await createClient().run(() => result);
    assert.equal(JSON.parse(JSON.stringify(outcome)).kind, "succeeded");
  }
});
