import { expect } from "@playwright/test";
import { collisions, overflow } from "./measures.js";
import { ENDINGS, test } from "./playground.js";

for (const ending of ENDINGS) {
  test(`ending ${ending} fits a laptop, with no label covered`, async ({ page, playground }) => {
    await playground.walk(ending, async () => {
      expect(await page.evaluate(collisions)).toEqual([]);
      expect(await page.evaluate(overflow)).toEqual({ x: 0, y: 0 });
    });
  });
}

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
