import { readdirSync } from "node:fs";
import { expect } from "@playwright/test";
import { indoubt } from "./command.js";
import { clippedLabels, collisions, overflow } from "./measures.js";
import { test } from "./playground.js";

const FILES = readdirSync(new URL("../../policy-sim/scenarios", import.meta.url));
const NAMES = FILES.map((file) => file.replace(/\.toml$/, ""));
const PHONE = { width: 375, height: 667 };
const LAPTOP = { width: 1280, height: 800 };

const catalogue = () => indoubt(["run", "--list"]).scenarios;
const entry = (name) => catalogue().find((scenario) => scenario.name === name);

test.use({ reducedMotion: "reduce" });

for (const name of NAMES) {
  test(`${name} plays as it does natively, on a laptop and a phone`, async ({
    page,
    playground,
  }) => {
    const scenario = entry(name);
    await playground.pick(scenario);
    await expect(page.getByRole("group", { name: "Ending" }).getByRole("button")).toHaveCount(
      scenario.endings.length,
    );
    for (const viewport of [LAPTOP, PHONE]) {
      await page.setViewportSize(viewport);
      for (const ending of scenario.endings.length > 0 ? scenario.endings : [undefined]) {
        const { run } = indoubt(["run", name, ...(ending ? ["--ending", ending] : [])]);
        await playground.expectRun(run, ending, async () => {
          await expect.poll(() => page.evaluate(clippedLabels)).toEqual([]);
          await expect(playground.advice).toBeInViewport({ ratio: 1 });
        });
        expect.soft(await page.evaluate(collisions)).toEqual([]);
        expect((await page.evaluate(overflow)).x).toBe(0);
      }
    }
    const advice = await playground.advice.boundingBox();
    const buttons = await page.getByRole("group", { name: "Playback" }).boundingBox();
    expect(advice.y + advice.height).toBeLessThan(buttons.y);
  });
}

test("the picker lists each scenario under its group", async ({ page, playground }) => {
  await playground.button(`All ${NAMES.length} scenarios`).click();
  const all = catalogue();
  for (const group of new Set(all.map((scenario) => scenario.group))) {
    const scenarios = all.filter((scenario) => scenario.group === group);
    await expect(page.getByRole("region", { name: group }).getByRole("button")).toHaveText(
      scenarios.map(({ title, question }) => `${title} ${question}`),
    );
  }
  await expect(page.locator("dialog [aria-current]")).toContainText("The lost response");
});

test("leaving the picker keeps the place, and choosing starts afresh", async ({
  page,
  playground,
}) => {
  const opener = playground.button(`All ${NAMES.length} scenarios`);
  await playground.stepTo(3);
  await opener.click();
  await page.keyboard.press("ArrowRight");
  await page.keyboard.press("Escape");
  await expect(opener).toBeFocused();
  await playground.expectPosition(3);
  await playground.pick(entry("evt-4821"));
  await playground.expectPosition(1);
  await page.keyboard.press("ArrowRight");
  await playground.expectPosition(2);
});

test("each of several effects has its own state and commit", async ({ page, playground }) => {
  await playground.pick(entry("write-plus-email"));
  await playground.stepTo(3);
  await expect(page.locator(".effects .known code")).toHaveText(["committed", "in_flight"]);
  await expect(page.getByTestId("truth-lane").locator(".mark.commit")).toHaveText([
    /order\s?row:\s?commits/,
    /email:\s?commits/,
  ]);
  await expect(page.locator(".truth .row-name").nth(-1)).toHaveText("Email");
  const [row, email] = await page.locator(".standing").all();
  expect((await email.boundingBox()).y).toBeGreaterThan((await row.boundingBox()).y + 20);
});

test("a durable call's record has a lane, which outlives its process", async ({
  page,
  playground,
}) => {
  const lane = page.getByTestId("record-lane");
  await expect(lane).toHaveCount(0);
  await playground.pick(entry("crash-opaque"));
  const stage = () => lane.locator(".spell").last().textContent();
  expect(await playground.walk("B", stage)).toEqual(["pending", "pending", "review", "ended"]);
  await expect(playground.trueEffects).toHaveText("1");
  await expect(page.getByTestId("naive-effects")).toHaveText("2");
  // The success is stored before the crash, and its hook commits after it.
  const commits = () => lane.locator(".mark.commit").count();
  expect(await playground.walk("C", commits)).toEqual([0, 1, 2]);
});

test("an effect that is lost stops being drawn as standing", async ({ page, playground }) => {
  await playground.pick(entry("contradictory-state"));
  await playground.walk(undefined, async () => {});
  const standing = await page.locator(".standing").boundingBox();
  const loss = await page.getByTestId("truth-lane").locator(".mark.fault .glyph").boundingBox();
  expect(standing.x + standing.width).toBeGreaterThan(loss.x);
  expect(standing.x + standing.width).toBeLessThan(loss.x + loss.width + 5);
});

test("a reversed effect is not said to be held", async ({ page, playground }) => {
  await playground.pick(entry("late-compensation"));
  await playground.stepTo(6);
  await expect(playground.trueEffects).toHaveText("0");
  await expect(page.getByTestId("moral")).toContainText("later reversed");
});
