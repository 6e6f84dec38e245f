import { expect } from "@playwright/test";
import { indoubt } from "./command.js";
import { collisions, overflow } from "./measures.js";
import { test } from "./playground.js";

const POLICY = 'format = 1\n[policy]\ndestination = "idempotency_key"\n';
const SMALL = `title = "Mine"\n${POLICY}[[steps]]\ndo = ["call"]\n`;

const CHECKS = {
  "at-least-once.toml": ['delivery = "at_least_once"\ndestination = "opaque"', []],
  "weaker.json": ['destination = "idempotency_key"', ["--actual-destination", "opaque"]],
};

for (const [name, [policy, flags]] of Object.entries(CHECKS)) {
  test(`the counterexample ${name} shows its violation`, async ({ page, playground }, info) => {
    const file = info.outputPath(name);
    expect(indoubt(["check", "-", "--save", file, ...flags], policy).conclusion).toBe("violated");
    const { title, run } = indoubt(["run", file]);
    const [{ property, step }] = run.violations;

    await playground.chooseFile(file);
    await expect(playground.title).toHaveText(title);
    await expect(page.getByTestId("violation-ahead")).toContainText(`${property} at step ${step}`);
    await playground.button("Go there").click();
    await playground.expectPosition(step);
    await expect(page.getByTestId("violation")).toContainText(property);
    await expect(page.locator(".plot .broken")).toBeVisible();
    expect(await page.evaluate(collisions)).toEqual([]);
    await playground.expectRun(run);
  });
}

test("a dropped file opens, and two are refused", async ({ page, playground }) => {
  await playground.drop({ "a.toml": SMALL, "b.toml": SMALL });
  await expect(page.getByRole("alert")).toContainText("one at a time");
  await playground.drop({ "a.toml": SMALL });
  await expect(playground.title).toHaveText("Mine");
  await expect(page.getByRole("alert")).toHaveCount(0);
  await expect(page.locator(".say")).toHaveText("The caller presents the operation.");
});

test("text pasted on the page opens, and other text does no harm", async ({ page, playground }) => {
  await playground.stepTo(2);
  await playground.paste("a shopping list");
  await expect(page.getByRole("alert")).toContainText("not valid TOML");
  await playground.button("Dismiss").click();
  await expect(page.getByRole("alert")).toHaveCount(0);
  await playground.expectPosition(2);
  await playground.paste(SMALL);
  await expect(playground.title).toHaveText("Mine");
});

test("text in the form is kept until it is mended", async ({ page, playground }) => {
  const field = page.getByLabel("Or paste its text");
  const misspelt = SMALL.replace("call", "cal");
  await playground.button("Open a file").click();
  await field.focus();
  await playground.paste(misspelt);
  await playground.button("Open the text").click();
  await expect(page.getByRole("alert")).toContainText("line 6");
  await expect(field).toHaveValue(misspelt);
  await field.fill(SMALL);
  await playground.button("Open the text").click();
  await expect(playground.title).toHaveText("Mine");
});

const ENDING = '[[endings]]\nid = "A"\nsteps = []\n';
const BAD_FILES = {
  empty: ["", "the file is empty"],
  binary: [[0x89, 0x50, 0x4e, 0x47, 0, 0], "the file is not text"],
  truncated: ['{"format": 1, "steps": [', "cut short"],
  nested: [`{"steps": ${"[".repeat(100_000)}`, "nested too deeply"],
  oversized: [`${SMALL}#${"x".repeat(5_000_000)}`, "over the limit of 262144 bytes"],
  newer: ["format = 2", "reads format 1, not 2"],
  unversioned: ["steps = []", "a scenario starts with `format = 1`"],
  impossible: [`${POLICY}[[steps]]\ndo = ["drop reply 1"]`, "line 5: steps.0.do.0"],
  ambiguous: [SMALL + ENDING + ENDING, "two endings have the id `A`"],
  long: [POLICY + "[[steps]]\n".repeat(5_000), "5000 steps, and the playground draws at most 100"],
};

for (const [name, [content, cause]] of Object.entries(BAD_FILES)) {
  test(`the ${name} file is refused with its cause, and nothing is lost`, async ({
    page,
    playground,
  }) => {
    await playground.ending("B").click();
    await playground.stepTo(3);
    const before = await page.locator("main").textContent();
    await playground.chooseFile(`${name}.toml`, content);
    await expect(page.getByRole("alert")).toContainText(`${name}.toml cannot be opened: `);
    await expect(page.getByRole("alert")).toContainText(cause.replaceAll("`", ""));
    await playground.button("Close").click();
    expect(await page.locator("main").textContent()).toBe(before);
    await playground.stepTo(4);
  });
}

test("markup in a file stays text, and long words stay on the page", async ({
  page,
  playground,
}) => {
  const text = `<b>bold</b>${"x".repeat(300)}`;
  const write = [
    "call",
    "deliver request 1",
    "worker 1 claims",
    "worker 1 dispatches",
    "deliver write 1",
  ];
  const scenario = {
    format: 1,
    title: text,
    question: text,
    service: {},
    effects: [{ name: text }, { name: "other" }],
    steps: [{ say: text, do: write }],
    endings: [text, "B"].map((id) => ({ id, title: text, steps: [] })),
  };
  await playground.chooseFile("markup.json", JSON.stringify(scenario));
  await expect(playground.title).toHaveText(text);
  await expect(page.locator(".say")).toHaveText(text);
  await expect(page.getByTestId("truth-lane")).toContainText("<b>bold</b>");
  await expect(page.locator("b")).toHaveCount(0);
  expect((await page.evaluate(overflow)).x).toBe(0);
});

test("a file's expectation is never shown as the advice", async ({ page, playground }) => {
  await playground.chooseFile("wrong.toml", `${SMALL}expect = { advice = "manual_review" }`);
  await expect(page.getByTestId("mismatch").locator("code")).toHaveText(["manual_review", "wait"]);
  await expect(playground.advice).toHaveText("wait");
});

test("a gateway's refusal and a network's duplicate are both drawn", async ({
  page,
  playground,
}) => {
  const moves = '["call", "duplicate request 1", "deny request 1", "deliver reply 1"]';
  await playground.chooseFile("gateway.toml", `${POLICY}[[steps]]\ndo = ${moves}`);
  await expect(playground.title).toHaveText("gateway.toml");
  const bottomOf = async (locator) => {
    const box = await locator.boundingBox();
    return box.y + box.height;
  };
  const shaft = (name) => page.locator(".message", { hasText: name }).locator(".shaft");
  const gateway = await bottomOf(page.locator(".row-name", { hasText: "Gateway" }));
  expect(await bottomOf(shaft(/^request/))).toBeLessThan(gateway);
  expect(await bottomOf(shaft(/^copy/))).toBeGreaterThan(gateway);
});

test("JSON with no trace and no setting is answered by the incident view", async ({
  page,
  playground,
}) => {
  await playground.go("Incident");
  await playground.drop({ "reply.json": '{"error":"timeout"}' });
  await expect(page.getByRole("alert")).toContainText("not a trace");
});

test("a policy is known by its dotted keys, even from the incident view", async ({
  playground,
}) => {
  await playground.go("Incident");
  await playground.drop({ "policy.json": '{"backoff.base":"25ms"}' });
  await expect(playground.field("The policy's text")).toHaveValue(/backoff\.base/);
});
