import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { deflateSync } from "node:zlib";
import { expect } from "@playwright/test";
import { test } from "./playground.js";

const STORED = readFileSync(new URL("../fixtures/links-v1.txt", import.meta.url), "utf8");
const MARKUP = '<img src="x"><b>bold</b>';

const link = (view, state) =>
  `v1/${view}/${deflateSync(JSON.stringify(state)).toString("base64url")}`;
const follow = (page, fragment) => page.goto(`${process.env.PLAYGROUND_URL}#${fragment}`);

/** What a reader sees: the text, what each field holds, and what is switched on. */
function snapshot() {
  const all = (selector) => [...document.querySelectorAll(`main ${selector}`)];
  return {
    text: document.querySelector("main")?.textContent,
    fields: all(":is(input, select, textarea)").map((field) => [field.value, field.checked]),
    pressed: all("[aria-pressed=true]").map((button) => button.textContent),
  };
}

const WORK = {
  async Scenarios(playground) {
    await playground.ending("B").click();
    await playground.field("Destination").selectOption("fenced");
    await playground.press("Take over", "Worker 1: Write", "Write 1: Delay", "Back");
    await playground.press("Hide the truth");
  },
  async Evidence(playground) {
    await playground.press("Add an effect", "Remove: The write is sent");
  },
  async Policy(playground) {
    await playground.writePolicy('# é ✓\ndeadline = "3s"');
    await playground.field("The destination really behaves as").selectOption("lookup");
  },
  async Storm(playground) {
    await playground.press("Spike");
    await playground.field("Seed").fill("9");
    await playground.press("Run the storm");
    await expect(playground.page.getByRole("group", { name: "Totals" })).toBeVisible();
  },
  async Incident(playground) {
    await playground.press("Back");
  },
};

for (const [view, work] of Object.entries(WORK)) {
  test(`the address restores the ${view} view in a new page`, async ({ page, playground }) => {
    await playground.goIdle(view);
    await work(playground);
    const address = await playground.copy("Copy link");
    expect(address).toContain(`#v1/${view.toLowerCase()}/`);
    await expect(page).toHaveURL(address);
    const before = await page.evaluate(snapshot);
    await page.reload();
    await expect.poll(() => page.evaluate(snapshot)).toEqual(before);
  });
}

test("every stored link opens on its view", async ({ page, playground }) => {
  const titles = ["The lost response", "Mine", "Evidence", "Policy", "Storm", "Incident"];
  for (const [index, fragment] of STORED.trim().split("\n").entries()) {
    await follow(page, fragment);
    await expect(playground.title).toHaveText(titles[index]);
    await expect(page.getByRole("alert")).toHaveCount(0);
  }
});

test("a bad link says why, and loses no edits", async ({ page, playground }) => {
  await playground.writePolicy("max_attempts = 9");
  for (const [fragment, cause] of [
    [link("policy", { text: "max_attempts = 2" }).slice(0, -5), "damaged or cut short"],
    ["v2/policy/AAAA", "reads version 1, not 2"],
    [`v1/policy/${"A".repeat(40_000)}`, "over the limit of 32,000 characters"],
    [link("policy", { text: " ".repeat(5_000_000) }), "limit of 512 KiB"],
    [link("scenarios", { scenario: { name: MARKUP } }), `no scenario is named ${MARKUP}`],
  ]) {
    await follow(page, fragment);
    await expect(page.getByRole("alert")).toContainText(cause);
    await expect(playground.field("The policy's text")).toHaveValue("max_attempts = 9");
    await expect(page).toHaveURL(/#v1\/policy$/);
  }
});

test("a bad link in a new page leaves a working playground", async ({ page, playground }) => {
  await page.goto("about:blank");
  await follow(page, "v1/storm/oops");
  await expect(page.getByRole("alert")).toContainText("This link cannot be opened");
  await playground.stepTo(2);
});

test("markup in a link stays text", async ({ page, playground }) => {
  await follow(page, link("policy", { text: `[[layers]]\nname = '${MARKUP}'` }));
  await expect(playground.field("layers.0.name")).toHaveValue(MARKUP);
  await expect(page.locator(".amplification")).toContainText(MARKUP);
  await expect(page.locator("img, b")).toHaveCount(0);
});

test("what is too large for a link says so, and is kept", async ({ page, playground }) => {
  const text = `# ${randomBytes(40_000).toString("base64")}`;
  await playground.writePolicy(text);
  await playground.press("Copy link");
  await expect(page.getByText("too large for a link")).toBeVisible();
  await expect(page).toHaveURL(/#v1\/policy$/);
  await playground.go("Evidence");
  await page.goBack();
  await expect(playground.field("The policy's text")).toHaveValue(text);
});

test("Back returns to the edits that a file replaced", async ({ page, playground }) => {
  await playground.writePolicy("max_attempts = 9");
  const edited = await playground.copy("Copy link");
  await expect(page).toHaveURL(edited);
  await playground.drop({ "other.toml": "max_attempts = 2" });
  await expect(page).not.toHaveURL(edited);
  await page.goBack();
  await expect(playground.field("The policy's text")).toHaveValue("max_attempts = 9");
});

test("a storm's link runs it, even in a page that is showing another", async ({
  page,
  playground,
}) => {
  await playground.goIdle("Storm");
  await playground.press("Spike");
  const address = await playground.copy("Copy link");
  await playground.press("Steady");
  await expect(page).not.toHaveURL(address);
  await expect(page.getByText("The settings have changed")).toBeVisible();
  await page.goto(address);
  await expect(page.getByRole("group", { name: "Totals" })).toBeVisible({ timeout: 0 });
  await expect(page.getByText("The settings have changed")).toHaveCount(0);
});
