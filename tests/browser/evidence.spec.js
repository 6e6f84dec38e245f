import { expect } from "@playwright/test";
import { Evidence } from "indoubt/engine";
import { test } from "./playground.js";

const fact = (page, words) => page.locator(".palette").getByRole("button", { name: words });

test.beforeEach(({ playground }) => playground.go("Evidence"));

test("each fact gives what the npm package's engine gives", async ({ page, playground }) => {
  await playground.press("Clear the facts");
  const reference = new Evidence("conditional_write");
  const seen = [];
  for (const [words, observer, generation, kind] of [
    ["The attempt starts", "service", 1, "attempt_started"],
    ["The write is sent", "worker", 1, "effect_sent"],
    ["The caller stops waiting", "caller", 0, { wait_ended: { call: 1 } }],
    ["The attempt is fenced", "service", 1, "attempt_fenced"],
    ["A replica finds nothing", "replica", 1, { effect_absent: {} }],
    ["A lookup finds nothing", "destination", 1, { effect_absent: {} }],
    ["A lookup finds it", "destination", 1, "effect_found"],
    ["after a reported commit", "destination", 1, { effect_absent: { after_commit: true } }],
  ]) {
    await fact(page, words).click();
    const { retry_advice, reason } = reference
      .record({ observer, generation, kind, at: 0 })
      .assess();
    await expect(playground.advice).toHaveText(retry_advice);
    await expect(page.getByTestId("status")).toContainText(`reason"${reason}"`);
    seen.push(retry_advice);
  }
  expect(new Set(seen).size).toBeGreaterThanOrEqual(4);
});

test("the map lights the states that hold, and removing a fact undoes it", async ({
  page,
  playground,
}) => {
  const lit = page.locator(".regions .lit code");
  await expect(page.locator(".regions li")).toHaveCount(26);
  await expect(lit).toHaveText([
    "caller_budget_expired",
    "intent_admitted",
    "running",
    "effect_in_flight",
  ]);
  await playground.press("Remove: The caller stops waiting");
  await expect(lit.first()).toHaveText("waiting");
  await expect(playground.advice).toHaveText("wait");
  await expect(page.locator(".status .changed")).toContainText(["deadline_state"]);
  await expect(fact(page, "A lookup finds it")).toHaveAccessibleName(/leads to do_not_repeat/);
});

test("the destination decides what an absence is worth", async ({ page, playground }) => {
  await playground.press("Remove: The caller stops waiting");
  await fact(page, "The attempt is fenced").click();
  await fact(page, "2s after the attempt ended").click();
  await expect(playground.advice).toHaveText("replacement_permitted");
  await playground.field("Destination").selectOption("lookup");
  await expect(playground.advice).not.toHaveText("replacement_permitted");
  await page.getByLabel("Nothing lands more than 2s").check();
  await expect(playground.advice).toHaveText("replacement_permitted");
});

test("a fact from the wrong observer is refused, and says why", async ({ page, playground }) => {
  await playground.field("Reported by").selectOption("gateway");
  await fact(page, "A lookup finds it").click();
  await expect(page.locator(".facts")).toContainText("in no position to know this");
  await expect(playground.advice).toHaveText("recover_same_operation");
});

test("an operation is not settled until every effect is", async ({ page, playground }) => {
  await playground.press("Add an effect");
  await fact(page, "A success reply arrives").click();
  await expect(playground.advice).not.toHaveText("do_not_repeat");
  await playground.field("Effect").selectOption("2");
  await fact(page, "A success reply arrives").click();
  await expect(playground.advice).toHaveText("do_not_repeat");
});

test("what would change the advice can be tried", async ({ page, playground }) => {
  await playground.press("Add an effect");
  const clue = page.locator(".clues li", { hasText: "confirms the effect (each effect" });
  await expect(clue).toContainText("do_not_repeat");
  await clue.getByRole("button").click();
  await expect(playground.advice).toHaveText("do_not_repeat");
  await expect(page.locator(".facts")).toContainText("attempt 1, effect 2");
});

test("Undo takes back what was tried and no more, and says so", async ({ page, playground }) => {
  await playground.press("Remove: The intent is admitted");
  const facts = page.locator(".facts li");
  await expect(facts).toHaveCount(3);
  await page.locator(".clues button").first().click();
  await expect(facts).toHaveCount(4);
  const [, action] = (await playground.button("Undo").getAttribute("title")).split("Undo ");
  await playground.press("Undo");
  await expect(facts).toHaveCount(3);
  await expect(page.locator(".undone")).toContainText(action);
});

test("where no usual report would change the advice, an unusual one can be tried", async ({
  page,
  playground,
}) => {
  await playground.press("Clear the facts");
  await fact(page, "The request is rejected").click();
  await expect(playground.advice).toHaveText("do_not_repeat");
  await page.locator(".clues button").first().click();
  await expect(playground.advice).not.toHaveText("do_not_repeat");
});
