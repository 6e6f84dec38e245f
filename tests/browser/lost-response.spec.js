import { expect } from "@playwright/test";
import { test } from "./playground.js";

const UNTIL_RECONCILING = ["wait", "wait", "recover_same_operation", "poll_after"];

const WALKS = {
  A: { advice: ["do_not_repeat"], effects: [0, 1, 1, 1, 1], outcome: "succeeded" },
  B: {
    advice: ["replacement_permitted", "wait", "do_not_repeat"],
    effects: [0, 0, 0, 0, 0, 0, 1],
    outcome: "succeeded",
  },
  C: { advice: ["do_not_repeat"], effects: [0, 1, 1, 1, 1], outcome: "conflicted" },
  D: {
    advice: ["poll_after", "manual_review"],
    effects: [0, 1, 1, 1, 1, 1],
    outcome: "indeterminate",
  },
};

test("the full view opens on the lost response, paused", async ({ page, playground }) => {
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("The lost response");
  await expect(playground.ending("A")).toHaveAttribute("aria-pressed", "true");
  await expect(playground.button("Play")).toBeVisible();
  await expect(page.locator("[aria-live]").getByTestId("retry-advice")).toHaveText("wait");
});

for (const [ending, { advice, effects, outcome }] of Object.entries(WALKS)) {
  test(`ending ${ending} gives the advice of the walk`, async ({ page, playground }) => {
    const seen = await playground.walk(ending, async () => ({
      advice: await playground.advice.textContent(),
      effects: Number(await playground.trueEffects.textContent()),
    }));
    expect(seen.map((step) => step.advice)).toEqual([...UNTIL_RECONCILING, ...advice]);
    expect(seen.map((step) => step.effects)).toEqual(effects);
    await expect(page.getByTestId("status")).toContainText(`terminal_class"${outcome}"`);
  });
}

test("a timeout looks the same whether or not the write committed", async ({
  page,
  playground,
}) => {
  const [known, truth] = [page.getByTestId("known-lane"), page.getByTestId("truth-lane")];
  const evidence = async () => (await known.textContent()).replace(/\s/g, "");
  await playground.stepTo(3);
  const whenCommitted = await evidence();
  await expect(truth.locator(".glyph.commit")).toHaveCount(1);
  await expect(truth.locator(".lost")).toContainText("ack");
  await expect(page.getByTestId("moral")).toContainText("Ending B");

  await playground.ending("B").click();
  await expect(truth.locator(".glyph.commit")).toHaveCount(0);
  await expect(truth.locator(".lost")).toContainText("write");
  expect(await evidence()).toBe(whenCommitted);
});

test("the panels show what the deadline changed, and why", async ({ page, playground }) => {
  await playground.stepTo(3);
  const changes = page.getByTestId("changes");
  await expect(changes).toContainText("wait → recover_same_operation");
  await expect(changes).toContainText("+ caller_budget_expired");
  await expect(changes).toContainText("No longer waiting");
  const changedFields = await page.locator(".status .changed dt").allTextContents();
  expect(changedFields).toContain("deadline_state");
  expect(changedFields).not.toContain("effect_state");
  await expect(page.locator(".advice")).toContainText("proves nothing about the work");
  await expect(page.locator(".clues")).toContainText("do_not_repeat");
});
