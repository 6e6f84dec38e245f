import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { Writable } from "node:stream";
import { inspect } from "node:util";
import { inflateSync } from "node:zlib";
import { expect } from "@playwright/test";
import { createClient, IndeterminateError } from "indoubt";
import { openLedger } from "indoubt/ledger";
import { DatabaseSync } from "../tools/better-sqlite3.js";
import { pino, winston } from "../tools/loggers.js";
import { indoubt } from "./command.js";
import { test } from "./playground.js";

const RUST_TRACE = readFileSync(new URL("../fixtures/trace-v1.json", import.meta.url), "utf8");

/** A real call, whose first attempt is cut off and whose second is told to come back tomorrow. */
async function realOutcome() {
  let requests = 0;
  const server = createServer((request, response) => {
    if (requests++ === 0) request.socket.destroy();
    else response.writeHead(429, { "retry-after": "86400" }).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  try {
    const client = createClient({
      destination: "idempotency_key",
      key_retention: "1h",
      version: "<b>v7</b>",
    });
    const url = `http://127.0.0.1:${server.address().port}/`;
    return await client.fetch(url, { method: "POST", body: "{}", key: "order-4821" });
  } finally {
    server.closeAllConnections();
    server.close();
  }
}

async function expectExplained(playground, trace) {
  const { steps } = indoubt(["explain", "-"], trace);
  const advice = await playground.walk(undefined, () => playground.advice.textContent());
  expect(advice).toEqual(steps.map((step) => step.assessment.retry_advice));
}

test("a trace from the TypeScript client is explained, and stays in the browser", async ({
  page,
  playground,
}) => {
  const outcome = await realOutcome();
  expect([outcome.kind, outcome.stopped_by]).toEqual(["indeterminate", "hint_too_long"]);
  const requests = [];
  page.on("request", (request) => requests.push(request.url()));
  await playground.paste(JSON.stringify(outcome.trace));
  await expect(page.locator(".origin")).toContainText("policy version <b>v7</b>");
  await expect(page.getByText("A real trace has no truth lane")).toBeVisible();
  await expect(page.getByTestId("true-effects")).toHaveCount(0);
  await expectExplained(playground, JSON.stringify(outcome.trace));
  await expect(page.getByTestId("outcome")).toContainText("indeterminate after 2 attempts");
  const current = page.locator(".ledger [aria-current]");
  await expect(current).toContainText("a longer wait than the deadline allows");
  await page.getByRole("button", { name: "Send attempt 2" }).click();
  await expect(current).toContainText("It applies each key once");
  expect(requests.filter((url) => !url.endsWith(".svg"))).toEqual([]);
});

test("a whole outcome opens, and only its trace goes into the link", async ({ playground }) => {
  const outcome = await realOutcome();
  const logged = JSON.stringify({ ...outcome, trace: outcome.trace });
  expect(logged).toContain("order-4821");
  await playground.drop({ "outcome.json": logged });
  await expect(playground.title).toHaveText("Incident");
  const packed = (await playground.copy("Copy link")).split("/").at(-1);
  const state = JSON.parse(inflateSync(Buffer.from(packed, "base64url")));
  expect(state).toEqual({
    name: "outcome.json",
    step: outcome.trace.entries.length - 1,
    trace: outcome.trace,
  });
});

test("a trace from Rust is explained, until it has been edited", async ({ page, playground }) => {
  await playground.chooseFile("trace.json", RUST_TRACE);
  await expect(page.locator(".origin")).toContainText("trace.json");
  await expectExplained(playground, RUST_TRACE);
  const edited = { ...JSON.parse(RUST_TRACE), rules_version: 3 };
  edited.entries[1].actions = ["queue"];
  await playground.drop({ "edited.json": JSON.stringify(edited) });
  await expect(page.getByRole("alert")).toContainText("At step 2 this engine decides otherwise");
  await expect(page.getByTestId("summary")).toHaveCount(0);
  await playground.press("Reset");
  await playground.stepTo(2);
  await expect(playground.advice).toHaveCount(0);
});

test("a bad trace is refused with its cause, and the earlier one is set aside", async ({
  page,
  playground,
}) => {
  const trace = JSON.parse(RUST_TRACE);
  const changed = (fields) => JSON.stringify({ ...trace, ...fields });
  await playground.go("Incident");
  await playground.press("Reset");
  await playground.stepTo(2);
  for (const [text, cause] of [
    [RUST_TRACE.slice(0, 500), "cut short"],
    ['{ "kind": "failed" }', "not a trace"],
    [changed({ entries: [] }), "no steps"],
    [changed({ format: 2 }), "not valid"],
    [changed({ entries: Array(2001).fill(trace.entries[0]) }), "at most 2000"],
    [RUST_TRACE + " ".repeat(5_000_000), "over the limit of 4194304 bytes"],
  ]) {
    await playground.drop({ "bad.json": text });
    await expect(page.getByRole("alert")).toContainText(cause);
    await expect(page.getByTestId("summary")).toHaveCount(0);
    await expect(playground.advice).toHaveCount(0);
    await playground.press("Show that again");
    await playground.expectPosition(2);
  }
});

test("the box is empty for the next incident", async ({ page, playground }) => {
  const box = page.getByLabel("Or paste its text");
  for (const name of ["one", "two"]) {
    await playground.press("Open a file");
    await box.click();
    await playground.paste(JSON.stringify({ ...JSON.parse(RUST_TRACE), class: name }));
    await playground.press("Open the text");
    await expect(page.locator(".origin")).toContainText(`class ${name}`);
  }
});

test("what our own tools print without a trace gets the command's advice on what to paste", async ({
  page,
  playground,
}) => {
  const outcome = await realOutcome();
  const explained = indoubt(["explain", "-"], RUST_TRACE);
  const refusalOf = (text) =>
    JSON.parse(spawnSync(process.env.INDOUBT, ["explain", "-", "--json"], { input: text }).stdout)
      .error.message;
  const printed = [inspect(outcome), JSON.stringify(outcome.resume), JSON.stringify(explained)];
  const refusals = [...printed, "a shopping list"].map(refusalOf);
  expect(new Set(refusals).size).toBe(4);
  expect(refusals[0]).toContain("JSON.stringify(outcome)");
  for (const [index, text] of printed.entries()) {
    await playground.paste(text);
    await expect(page.getByRole("alert")).toContainText(refusals[index].replaceAll("`", ""));
  }
});

test("a call that has no way to ask is not told to resume", async () => {
  const next = async (destination) => {
    const fetch = async () => new Response("{}", { status: 202 });
    const client = createClient({ destination, max_attempts: 1, poll: { max: 1 } }, { fetch });
    const { trace } = await client.fetch("http://127.0.0.1/", { method: "POST" });
    const { summary } = indoubt(["explain", "-"], JSON.stringify(trace));
    expect(summary.instruction).toBe("ask_again");
    return summary.next;
  };
  expect(await next("idempotency_key")).toContain("resume");
  expect(await next("opaque")).not.toContain("resume");
});

test("a printed outcome is not blamed on one of its lines", async ({ page, playground }) => {
  await playground.paste(inspect(await realOutcome()));
  await expect(page.getByRole("alert")).toContainText("JSON.stringify(outcome)");
  await expect(page.getByRole("alert")).not.toContainText(/line \d/);
});

test("a partly committed operation needs a person", async () => {
  const reconcile = () => ({ effect: "partly_committed" });
  const client = createClient({ destination: "lookup" }, { reconcile });
  const { trace, reason } = await client.run(() => Promise.reject(new Error("lost")));
  expect(reason).toBe("partly_committed");
  expect(indoubt(["explain", "-"], JSON.stringify(trace)).summary.instruction).toBe("check");
});

test("the longest trace is listed a page at a time", async ({ page, playground }) => {
  const trace = JSON.parse(RUST_TRACE);
  const idle = { at: trace.entries.at(-1).at, event: "wake", actions: [] };
  while (trace.entries.length < 2000) trace.entries.push(idle);
  await playground.drop({ "long.json": JSON.stringify(trace) });
  await expect(playground.position).toHaveText("2000 of 2000");
  await expect(page.locator(".ledger ol li")).toHaveCount(8);
});

test("a replacement is explained by the absence that permitted it", async ({
  page,
  playground,
}) => {
  const client = createClient(
    { destination: "lookup", settle_time: "3s" },
    { reconcile: () => ({ effect: "absent" }) },
  );
  const { trace } = await client.run(({ attempt }) => attempt === 2 || Promise.reject(), {
    key: "k",
  });
  await playground.drop({ "trace.json": JSON.stringify(trace) });
  await expect(page.locator(".origin")).toContainText("a supplied key");
  await expect(page.getByTestId("status")).not.toContainText("operation_id");
  const current = page.locator(".ledger [aria-current]");
  const steps = await playground.walk(undefined, () => current.textContent());
  expect(steps.find((step) => step.includes("Lookup 2 finds"))).toContain("not yet safe absence");
  expect(steps.find((step) => step.includes("Send attempt 2"))).toContain(
    "proven not to have committed",
  );
  expect(steps.join()).not.toContain("manual_review");
});

/** What each real logger writes for an outcome, for its error, and for a stringified trace. */
async function logLines(outcome) {
  const lines = [];
  const stream = new Writable({
    write(line, _, done) {
      lines.push(`${line}`);
      done();
    },
  });
  const error = new IndeterminateError(outcome);
  pino(stream).error(error);
  pino(stream).warn({ outcome }, "in doubt");
  pino(stream).warn(`in doubt: ${JSON.stringify(outcome.trace)}`);
  for (const format of [winston.format.json(), winston.format.simple()]) {
    const transports = [new winston.transports.Stream({ stream })];
    const logger = winston.createLogger({ format, transports });
    logger.error("charge failed", error);
    logger.warn("in doubt", { trace: JSON.stringify(outcome.trace) });
  }
  await expect.poll(() => lines.length).toBe(7);
  return lines;
}

test("a line from pino or winston opens on the summary that the command gives", async ({
  page,
  playground,
}) => {
  const outcome = await realOutcome();
  const { summary } = indoubt(["explain", "-"], JSON.stringify(outcome.trace));
  expect(summary.ended).toMatch(/^It returned indeterminate after 2 attempts/);
  expect(summary.instruction).toBe("check");
  const answers = [summary.ended, summary.happened, summary.next, summary.safe_until];
  for (const [index, line] of (await logLines(outcome)).entries()) {
    expect(indoubt(["explain", "-"], line).summary).toEqual(summary);
    await playground.drop({ [`${index}.log`]: line });
    await expect(page.locator(".origin")).toContainText(`${index}.log`);
    await expect(page.getByTestId("summary").locator("dd")).toHaveText(answers);
    await expect(playground.advice).toHaveText("recover_same_operation");
  }
  await expect(page.locator(".ledger")).toContainText("HTTP 429");
  await expect(page.locator(".advice-now")).toHaveCount(0);
});

test("a server that only hung is not said to have broken the connection", async ({
  page,
  playground,
}) => {
  await playground.go("Incident");
  await expect(page.locator(".ledger")).toContainText("The client closes attempt 1's connection");
  await expect(page.getByTestId("summary")).toContainText(/same key.*First let 30s pass/);
  await expect(page.locator(".ledger")).toContainText("HTTP 504");
  await expect(page.locator(".ledger")).not.toContainText("connection_lost");
});

/** Makes a durable call that is left waiting for its answer, and gives the flags for its database. */
async function waitingCall(folder) {
  mkdirSync(folder, { recursive: true });
  const database = new DatabaseSync(`${folder}/shop.db`);
  const ledger = await openLedger(database);
  const fetch = async () => Response.json({ id: "po_1" }, { status: 202 });
  const payout = ledger.define("payout", createClient({ destination: "opaque" }, { fetch }), {
    request: (body) => new Request("http://127.0.0.1/", { method: "POST", body }),
    reference: "/id",
  });
  await payout.call("a secret", { key: "payout-7" });
  database.close();
  return ["--database", `sqlite://${folder}/shop.db`];
}

test("what the command prints of a waiting call opens as JSON, or says to give that", async ({
  page,
  playground,
}, { outputDir }) => {
  const database = await waitingCall(outputDir);
  const printed = (...args) => `${execFileSync(process.env.INDOUBT, [...args, ...database])}`;
  const list = printed("operations", "list");
  const refused = {
    list,
    rows: list.split("\n\n")[0],
    json: printed("operations", "list", "--json"),
    story: printed("operations", "show", "payout-7"),
  };
  for (const [name, text] of Object.entries(refused)) {
    await playground.drop({ [name]: text });
    await expect(page.getByRole("alert")).toContainText(new RegExp(`^${name} .*show KEY --json`));
  }
  await playground.paste(printed("operations", "show", "payout-7", "--json"));
  await expect(page.getByTestId("summary")).toContainText("po_1");
  await page.setViewportSize({ width: 375, height: 667 });
  const heading = await page.getByRole("heading", { level: 2 }).boundingBox();
  expect(heading.y).toBeLessThan((await page.getByTestId("story").boundingBox()).y);
});

test("a stored operation opens from the command's JSON, and its payload stays out of the link", async ({
  page,
  playground,
}, { outputDir }) => {
  const database = await waitingCall(outputDir);
  const shown = indoubt(["operations", "show", "payout-7", "--payload", ...database]);
  expect(JSON.stringify(shown)).toContain("a secret");
  shown.story[0].says = "<b>text</b>";

  await playground.drop({ "show.json": JSON.stringify(shown) });
  for (const _ of ["dropped", "reloaded"]) {
    await expect(page.getByTestId("summary")).toContainText(shown.reference);
    await expect(page.getByTestId("story").locator("dd")).toHaveText(
      shown.story.map((it) => it.says),
    );
    await page.reload();
  }
  const packed = (await playground.copy("Copy link")).split("/").at(-1);
  expect(String(inflateSync(Buffer.from(packed, "base64url")))).not.toContain("a secret");
});
