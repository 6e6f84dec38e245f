const { createClient } = require("indoubt");
const { lint } = require("indoubt/engine");
const { schemaSql } = require("indoubt/ledger");
const { scriptedFetch } = require("indoubt/testing");

test("each module loads", () => {
  expect([lint({}).length, schemaSql().length]).toEqual([0, 4]);
});

test("a call retries and times out under fake timers", async () => {
  jest.useFakeTimers();
  const calling = createClient({ destination: "read_only" }).run(() => new Promise(() => {}));
  await jest.runAllTimersAsync();
  expect((await calling).attempts).toBe(3);
  jest.useRealTimers();
});

test("an error from Node's own realm is no result", async () => {
  const unread = () =>
    require("node:fs/promises")
      .readFile("missing")
      .catch((error) => error);
  expect((await createClient().run(unread)).kind).toBe("indeterminate");
});

(globalThis.Request ? test : test.skip)("fetch works where the platform has it", async () => {
  const fetch = scriptedFetch(["refuse", "ok"]);
  const outcome = await createClient({}, { fetch }).fetch("http://shop/", {
    method: "POST",
    body: new Uint8Array(1),
  });
  expect([await outcome.response.json(), fetch.commits]).toEqual([{}, 1]);
});
