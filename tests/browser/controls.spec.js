import { expect } from "@playwright/test";
import { test } from "./playground.js";

const A_MINUTE = 60_000;

test("Back undoes a step, and Reset returns to the start", async ({ playground }) => {
  await expect(playground.button("Back")).toBeDisabled();
  await playground.stepTo(4);
  await expect(playground.advice).toHaveText("poll_after");
  await playground.button("Back").click();
  await expect(playground.advice).toHaveText("recover_same_operation");
  await playground.button("Reset").click();
  await playground.expectPosition(1);
  await expect(playground.advice).toHaveText("wait");
  await expect(playground.trueEffects).toHaveText("0");
});

test("Play runs to the end, and Pause holds it", async ({ page, playground }) => {
  await page.clock.install();
  await playground.button("Play").click();
  await playground.button("Pause").click();
  await expect(playground.button("Play")).toBeVisible();
  const paused = await playground.position.textContent();
  await page.clock.runFor(A_MINUTE);
  await expect(playground.position).toHaveText(paused);

  await playground.button("Play").click();
  await expect(playground.button("Pause")).toBeVisible();
  await page.clock.runFor(A_MINUTE);
  await expect(playground.advice).toHaveText("do_not_repeat");
  await expect(playground.button("Step")).toBeDisabled();
  await expect(playground.button("Play")).toBeVisible();
});

test("a new ending keeps the place, or rewinds to the branch", async ({ playground }) => {
  await playground.stepTo(3);
  await playground.ending("D").click();
  await expect(playground.ending("D")).toHaveAttribute("aria-pressed", "true");
  await playground.expectPosition(3);
  await playground.stepTo(5);
  await playground.ending("A").click();
  await playground.expectPosition(4);
});

test("the arrow keys work, even after the focused button is disabled", async ({
  page,
  playground,
}) => {
  await page.keyboard.press("ArrowRight");
  await playground.expectPosition(2);
  await page.keyboard.press("Shift+ArrowRight");
  await playground.button("Back").press("Enter");
  await playground.expectPosition(1);
  await expect(page.getByRole("group", { name: "Playback" })).toBeFocused();
  await page.keyboard.press("ArrowRight");
  await playground.expectPosition(2);
  await page.keyboard.press("ArrowLeft");
  await playground.expectPosition(1);
});

test("only one button answers to the name Step", async ({ page, playground }) => {
  await expect(playground.button("Step")).toBeEnabled();
  await expect(page.getByRole("button", { name: /step/i })).toHaveCount(1);
});

test("the slider scrubs, follows the buttons, and takes one step for each key", async ({
  playground,
}) => {
  const slider = playground.field("Scrub");
  await slider.fill("3");
  await expect(playground.advice).toHaveText("poll_after");
  await slider.press("ArrowLeft");
  await playground.expectPosition(3);
  await playground.press("Reset");
  await expect(slider).toHaveValue("0");
});

// The time is printed and not asserted, because a busy machine would fail any bound on it.
test("scrubbing quickly shows every step", async ({ page, playground }) => {
  const TURNS = 70;
  await playground.ending("B").click();
  const devTools = await page.context().newCDPSession(page);
  await devTools.send("Performance.enable", { timeDomain: "threadTicks" });
  const shown = await page.evaluate(async (turns) => {
    const slider = document.querySelector("[type=range]");
    const position = document.querySelector("[data-testid=position]");
    const shown = [];
    for (let turn = 1; turn <= turns; turn++) {
      const previous = position.textContent;
      slider.value = turn % 7;
      slider.dispatchEvent(new InputEvent("input", { bubbles: true }));
      do await new Promise(requestAnimationFrame);
      while (position.textContent === previous);
      shown.push(position.textContent);
    }
    return shown;
  }, TURNS);
  const { metrics } = await devTools.send("Performance.getMetrics");
  const [script, style, layout, all] = ["Script", "RecalcStyle", "Layout", "Task"].map((part) => {
    const seconds = metrics.find(({ name }) => name === `${part}Duration`).value;
    return ((seconds * 1000) / TURNS).toFixed(1);
  });
  console.log(`A step, in ms: script ${script}, style ${style}, layout ${layout}, in all ${all}`);
  expect(shown).toEqual(shown.map((_, turn) => `${((turn + 1) % 7) + 1} of 7`));
});
