import { expect } from "@playwright/test";
import { ENDINGS, test } from "./playground.js";

/** Runs in the page. Lists timeline text that covers other text or a glyph, or leaves the picture. */
function collisions() {
  // A line's box includes space above and below its letters.
  const slack = 2;
  const sheet = document.querySelector(".timeline-sheet");
  const edge = sheet.getBoundingClientRect();
  const boxes = (selector) =>
    [...sheet.querySelectorAll(selector)].map((node) => [node, node.getBoundingClientRect()]);
  const obstacles = boxes("text, .glyph");
  const found = [];
  for (const [text, a] of boxes("text")) {
    if (a.left < edge.left || a.right > edge.right || a.bottom > edge.bottom + slack) {
      found.push(`"${text.textContent}" is cut off`);
    }
    for (const [other, b] of obstacles) {
      const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
      const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
      if (other !== text && across > 0 && down > slack) {
        found.push(`"${text.textContent}" covers "${other.textContent || "a glyph"}"`);
      }
    }
  }
  return found;
}

/** Runs in the page. How far it can scroll. */
function overflow() {
  const root = document.documentElement;
  return { x: root.scrollWidth - root.clientWidth, y: root.scrollHeight - root.clientHeight };
}

for (const ending of ENDINGS) {
  test(`ending ${ending} fits a laptop, with no label covered`, async ({ page, playground }) => {
    await playground.walk(ending, async () => {
      expect(await page.evaluate(collisions)).toEqual([]);
      expect(await page.evaluate(overflow)).toEqual({ x: 0, y: 0 });
    });
  });
}

test.describe("on a phone", () => {
  test.use({ viewport: { width: 375, height: 720 }, reducedMotion: "reduce" });

  test("the timeline follows the current step", async ({ page, playground }) => {
    await playground.walk("B", async () => {
      await expect(page.locator(".time.now")).toBeInViewport({ ratio: 1 });
      await expect(playground.button("Step")).toBeInViewport();
      expect((await page.evaluate(overflow)).x).toBe(0);
    });
  });
});

test("the theme and motion follow the reader's settings", async ({ page, playground }) => {
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  const newest = page.locator(".fresh").first();
  await playground.stepTo(2);
  await expect(newest).toHaveCSS("animation-name", "appear");
  await page.emulateMedia({ colorScheme: "dark", reducedMotion: "reduce" });
  expect(await background()).not.toBe(light);
  await expect(newest).toHaveCSS("animation-name", "none");
});
