import AxeBuilder from "@axe-core/playwright";
import { expect } from "@playwright/test";
import { overflow } from "./measures.js";
import { test } from "./playground.js";

test.use({ reducedMotion: "reduce" });

// Each view with as much on show as it can have.
const BUSY = {
  async Scenarios(playground) {
    await playground.press("Take over", "Worker 1: Write", "Write 1: Deliver");
  },
  async Evidence(playground) {
    await playground.field("Reported by").selectOption("gateway");
    await playground.press("Add an effect", "The attempt is fenced");
  },
  async Policy(playground) {
    await playground.field("delivery").selectOption("at_least_once");
    await playground.field("destination").selectOption("opaque");
    await playground.page.getByText("Other layers that retry", { exact: true }).click();
    await playground.press("Add a layer", "Rust", "Check this policy");
    await expect(playground.button("Open the counterexample")).toBeVisible();
  },
  async Storm(playground) {
    await playground.press("Spike", "Add a policy");
    await playground.field("Policy 2").fill('backoff.jitter = "none"');
    await playground.press("Run the storm");
    await expect(playground.page.getByRole("group", { name: "Totals" })).toBeVisible();
  },
  async Incident(playground) {
    await playground.press("Back");
  },
};

async function expectSound(page) {
  for (const [width, colorScheme] of [
    [1280, "light"],
    [375, "dark"],
  ]) {
    await page.setViewportSize({ width, height: 800 });
    await page.emulateMedia({ colorScheme });
    const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
    const found = violations.map(({ id, nodes }) => `${id}: ${nodes.map((node) => node.target)}`);
    expect.soft(found).toEqual([]);
    expect.soft((await page.evaluate(overflow)).x).toBe(0);
  }
}

for (const [view, fill] of Object.entries(BUSY)) {
  test(`the ${view} view fits a phone, and axe finds nothing`, async ({ page, playground }) => {
    await playground.goIdle(view);
    await fill(playground);
    await expectSound(page);
  });
}

test("axe finds nothing in the catalogue", async ({ page, playground }) => {
  await page.getByRole("button", { name: /^All \d+ scenarios$/ }).click();
  await expect(playground.button("Close")).toBeVisible();
  await expectSound(page);
});

test("a move can be made with the keyboard alone, and its advice is announced", async ({
  page,
  playground,
}) => {
  for (const name of ["Take over", "Time: Next timer, in 5s"]) {
    const isFocused = () => playground.button(name).evaluate((it) => it === document.activeElement);
    while (!(await isFocused())) await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
  }
  const announced = page.locator("[aria-live=polite]").getByTestId("retry-advice");
  await expect(announced).toHaveText("recover_same_operation");
});
