import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import AxeBuilder from "@axe-core/playwright";
import { expect } from "@playwright/test";
import { overflow } from "./measures.js";
import { test } from "./playground.js";

test.use({ isGuided: true });

const PITCH = "Indoubt is a retry library";

test("the first screen is short and plain, and gives nothing away", async ({
  page,
  playground,
}) => {
  await expect(playground.title).toHaveText("The lost response");
  const text = await page.locator("body").innerText();
  const words = text.split(/\s+/).filter((word) => /\w/.test(word));
  console.log(`First screen: ${words.length} words`);
  expect(words.length).toBeLessThanOrEqual(130);
  expect(text.match(/\w+_\w+/g)).toEqual(["retry_advice"]);
  expect(text).toContain(PITCH);
  expect(text).not.toMatch(/commit/i);
});

test("its text is there before the wasm is", async ({ page }) => {
  await page.route("**/*.wasm", () => {});
  await page.goto(process.env.PLAYGROUND_URL, { waitUntil: "commit" });
  await expect(page.getByText(PITCH)).toBeVisible();
});

const CHOICES = ["Retry as a new request", "Report failure", "Retry with the same key"];
const A_MINUTE = 60_000;

/** What each world shows, without the old values that cover it while a message is in flight. */
function worlds() {
  return [...document.querySelectorAll(".world")].map((world) => {
    const rows = [...world.querySelectorAll("li")];
    return {
      files: Number.parseInt(world.querySelector(".files").textContent, 10),
      advice: world.querySelector("[data-testid=retry-advice]").textContent,
      marked: rows.findIndex((row) => row.matches("[data-advice]")),
      rows: rows.length,
      requests: rows.filter((row) => row.matches(".near:not(.back)")).length,
      replies: rows.filter((row) => row.matches(".near.back")).length,
      isWrong: world.matches(".wrong"),
    };
  });
}

/** Makes a choice, and gives what `look` saw at each of its steps. The clock must be paused. */
async function stepThrough(playground, choice, look) {
  await playground.press(choice);
  await playground.expectPosition(4);
  const seen = [await look()];
  while (await playground.button("Step").isEnabled()) {
    await playground.stepTo(4 + seen.length);
    seen.push(await look());
  }
  return seen;
}

// Before the page loads, because this clock cannot cancel a timer that the real one has started.
test.beforeEach(({ page }) => page.clock.install());

async function pauseClock(page) {
  await page.clock.pauseAt((await page.evaluate(() => Date.now())) + A_MINUTE);
}

const withoutRepeats = (list) => list.filter((item, nth) => item !== list[nth - 1]);

test("Step alone follows the advice, and each change of it marks its evidence", async ({
  page,
  playground,
}) => {
  const seen = await playground.walk(null, () => page.evaluate(worlds));
  const [saved, unsaved] = [0, -1].map((side) => seen.map((step) => step.at(side)));
  const advice = (steps) => withoutRepeats(steps.map((step) => step.advice));
  const first = ["wait", "recover_same_operation", "poll_after"];
  expect(advice(saved)).toEqual([...first, "do_not_repeat"]);
  expect(advice(unsaved)).toEqual([...first, "replacement_permitted", "wait", "do_not_repeat"]);
  for (const steps of [saved, unsaved]) {
    const changes = steps.filter((step, nth) => nth > 0 && step.advice !== steps[nth - 1].advice);
    expect(changes.map((step) => step.marked)).toEqual(changes.map((step) => step.rows - 1));
  }
});

test("each choice plays out in both worlds, and the counts follow it", async ({
  page,
  playground,
}) => {
  await playground.stepTo(3);
  await expect(page.locator(".world")).toHaveCount(1);
  await expect(page.locator(".world .lost")).toHaveCount(0);
  await expect(page.locator(".files").first()).not.toContainText(/\d/);
  await pauseClock(page);
  const stories = [];
  for (const choice of CHOICES) {
    const seen = await stepThrough(playground, choice, () => page.evaluate(worlds));
    const story = (side) => {
      const { requests, replies, isWrong } = seen.at(-1)[side];
      return [withoutRepeats(seen.map((step) => step[side].files)), requests, replies, isWrong];
    };
    stories.push(story(0), story(1));
  }
  expect(stories).toEqual([
    [[1, 2], 2, 1, true],
    [[0, 1], 2, 1, false],
    [[1], 1, 0, true],
    [[0], 1, 0, false],
    [[1], 2, 1, false],
    [[0, 1], 2, 1, false],
  ]);
});

test("Play waits at the question, a choice plays itself, and Reset takes it back", async ({
  page,
  playground,
}) => {
  await pauseClock(page);
  const passMinute = async () => {
    for (let second = 0; second < 60; second += 2) await page.clock.runFor(2_000);
  };
  await playground.press("Play");
  await passMinute();
  await playground.expectPosition(3);
  const choice = playground.button(CHOICES[0]);
  await choice.press("Enter");
  await passMinute();
  await expect(playground.button("Step")).toBeDisabled();
  await expect(choice).toBeFocused();
  await playground.press("Reset");
  await playground.stepTo(3);
  await expect(choice).toHaveAttribute("aria-pressed", "false");
});

test("a count changes when its message arrives, or at once if motion is reduced", async ({
  page,
  playground,
}) => {
  const filesOnTop = (milliseconds) => {
    for (const animation of document.getAnimations()) {
      animation.pause();
      animation.currentTime = milliseconds;
    }
    const { x, y, height } = document.querySelector(".counts").getBoundingClientRect();
    const top = document.elementFromPoint(x + 20, y + height / 2).closest("p");
    const reach = document.querySelector(".moving i").getBoundingClientRect().width;
    return { files: Number.parseInt(top.querySelector(".files").textContent, 10), reach };
  };
  // An animation that had already ended could not be wound back.
  await page.addStyleTag({ content: ".world { --flight: 1000s !important }" });
  await playground.stepTo(3);
  await pauseClock(page);
  await playground.press(CHOICES[0]);
  await playground.stepTo(6);
  const midway = await page.evaluate(filesOnTop, 500_000);
  const arrived = await page.evaluate(filesOnTop, 2_000_000);
  expect([midway.files, arrived.files]).toEqual([1, 2]);
  expect(midway.reach).toBeLessThan(arrived.reach);
  await page.emulateMedia({ reducedMotion: "reduce" });
  await playground.press("Back", "Step");
  await playground.expectPosition(6);
  expect(await page.evaluate(filesOnTop, 0)).toEqual(arrived);
});

test("a term explains itself until Escape", async ({ page, playground }) => {
  await playground.expectPosition(1);
  const term = page.locator(".say .term");
  const isExplained = () =>
    term.evaluate((it) => {
      const { content, display } = getComputedStyle(it, "::after");
      return content !== "none" && display !== "none";
    });
  expect(await isExplained()).toBe(false);
  await term.focus();
  expect(await isExplained()).toBe(true);
  await page.keyboard.press("Escape");
  expect(await isExplained()).toBe(false);
  await expect(term).toBeFocused();
});

test("the full view is one click away, and a new tab remembers that", async ({
  context,
  page,
  playground,
}) => {
  await playground.showEverything();
  await expect(page.getByText(PITCH)).toBeHidden();
  const again = await context.newPage();
  await again.goto(process.env.PLAYGROUND_URL);
  await expect(again.getByRole("button", { name: "Take over" })).toBeVisible();
  await playground.press("Guide me");
  await expect(page.getByText(PITCH)).toBeVisible();
});

test("the TypeScript at the end runs, and each tutorial is there", async ({
  page,
  playground,
}, info) => {
  await playground.walk(null, async () => {});
  for (const link of await page.locator(".sample a").all())
    expect((await page.request.get(await link.evaluate((it) => it.href))).status()).toBe(200);
  expect(await playground.copy("Copy the Rust")).toMatch(/^use policy_tokio/);
  const standIn = `import { scriptedFetch } from "indoubt/testing";
    globalThis.fetch = scriptedFetch(["commit_and_drop", "ok"], { deduplicates: true });`;
  const file = info.outputPath("sample.mjs");
  writeFileSync(file, `${standIn}\n${await playground.copy("Copy the TypeScript")}`);
  expect(execFileSync("node", [file], { encoding: "utf8" })).toBe("succeeded do_not_repeat\n");
});

test("the end leads to the other endings, and along the path", async ({ page, playground }) => {
  await playground.walk(null, async () => {});
  await playground.press("Nobody can tell");
  await expect(playground.ending("D")).toHaveAttribute("aria-pressed", "true");
  await playground.press("Guide me");
  await playground.walk(null, async () => {});
  await playground.press("A failure that can be proven");
  for (let count = 1; count < 5; count++)
    await page.getByRole("button", { name: /^Next: / }).click();
  await expect(playground.title).toHaveText("The caller dies in mid-call");
});

test("on a phone each step is on screen, and axe finds nothing", async ({ page, playground }) => {
  await page.setViewportSize({ width: 375, height: 667 });
  await page.emulateMedia({ reducedMotion: "reduce" });
  const expectOnScreen = async () => {
    const buttons = await page.getByRole("group", { name: "Playback" }).boundingBox();
    const { y, height } = await page.locator(".worlds").boundingBox();
    expect(await page.evaluate(() => window.scrollY)).toBe(0);
    expect(y + height).toBeLessThanOrEqual(buttons.y);
    expect((await page.evaluate(overflow)).x).toBe(0);
  };
  await playground.walk(null, async () => {
    await expectOnScreen();
    const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
    expect(violations.map(({ id, nodes }) => `${id}: ${nodes.map((it) => it.target)}`)).toEqual([]);
  });
  await pauseClock(page);
  for (const choice of CHOICES.slice(0, 2)) await stepThrough(playground, choice, expectOnScreen);
});
