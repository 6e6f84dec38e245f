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

test("Step alone walks ending A", async ({ playground }) => {
  const look = async () =>
    `${await playground.advice.textContent()} ${await playground.trueEffects.textContent()}`;
  expect(await playground.walk(null, look)).toEqual([
    "wait 0",
    "wait 1",
    "recover_same_operation 1",
    "poll_after 1",
    "do_not_repeat 1",
  ]);
});

test("each choice is played against both truths, and then the advice is given", async ({
  page,
  playground,
}) => {
  await playground.stepTo(3);
  for (const secret of [playground.advice, playground.trueEffects, page.getByText("(lost)")])
    await expect(secret).toBeHidden();
  for (const [choice, costs] of [
    ["Retry as a new request", [/duplicate.* 2 files/, /Right.* 1 file/]],
    ["Report failure", [/false report.* 1 file/, /luck.* 0 files/]],
    ["Retry with the same key", [/Right.* 1 file/, /Right.* 1 file/]],
  ]) {
    await playground.press(choice);
    await expect(page.getByTestId("cost")).toHaveText(costs);
  }
  await expect(playground.advice).toBeVisible();
  await expect(page.locator(".advice-name")).toHaveText("Retry, same key recover_same_operation");
});

test("a term explains itself, and messages move unless motion is reduced", async ({
  page,
  playground,
}) => {
  const style = (locator, part, name) =>
    locator.evaluate((it, [part, name]) => getComputedStyle(it, part)[name], [part, name]);
  const term = page.locator(".say .term");
  expect(await style(term, "::after", "content")).toBe("none");
  await term.focus();
  expect(await style(term, "::after", "content")).toContain("idempotency key");
  await playground.stepTo(2);
  expect(await style(page.locator(".arrow").last(), "::before", "animationName")).toBe("cross");
  await page.emulateMedia({ reducedMotion: "reduce" });
  expect(await style(page.locator(".arrow").last(), "::before", "animationName")).toBe("none");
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

test("the end leads to the other endings, and along the path", async ({ page, playground }) => {
  await playground.stepTo(5);
  expect(await playground.copy("Copy the code")).toContain("createClient");
  await playground.press("Nobody can tell");
  await expect(playground.ending("D")).toHaveAttribute("aria-pressed", "true");
  await playground.press("Guide me");
  await playground.stepTo(5);
  await playground.press("A failure that can be proven");
  for (let count = 1; count < 5; count++)
    await page.getByRole("button", { name: /^Next: / }).click();
  await expect(playground.title).toHaveText("The caller dies in mid-call");
});

test("every step fits a phone, and axe finds nothing", async ({ page, playground }) => {
  await page.setViewportSize({ width: 375, height: 800 });
  await playground.walk(null, async () => {
    if (await playground.button("Report failure").isVisible())
      await playground.press("Report failure");
    const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
    expect(violations.map(({ id, nodes }) => `${id}: ${nodes.map((it) => it.target)}`)).toEqual([]);
    expect((await page.evaluate(overflow)).x).toBe(0);
  });
});
