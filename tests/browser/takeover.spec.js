import { expect } from "@playwright/test";
import { indoubt } from "./command.js";
import { collisions } from "./measures.js";
import { test } from "./playground.js";

const entry = (name) => indoubt(["run", "--list"]).scenarios.find((each) => each.name === name);

const LOST_RESPONSE = {
  format: 1,
  caller: { deadline: "5s" },
  service: { lease: "7s", reconcile_window: "9s" },
  effects: [{ name: "export object", destination: "conditional_write" }],
};

// Each button, and the move that a scenario file would have for it.
const MOVES = [
  ["Worker 1: Write", "worker 1 dispatches"],
  ["Write 1: Delay", "wait 5s"],
  ["Worker 1: Crash", "worker 1 crashes"],
  ["Write 1: Deliver", "deliver write 1"],
  ["Ack 1: Drop", "drop ack 1"],
  ["Caller: Retry, same intent", "call"],
  ["Request 2: Deliver", "deliver request 2"],
  ["Caller: Cancel", "cancel"],
  ["Cancel 1: Deliver", "deliver cancel 1"],
  ["Service: Query the destination", "look"],
  ["Lookup 1: Deliver", "deliver lookup 1"],
  ["Answer 1: Deliver", "deliver answer 1"],
  ["Caller: Retry, changed intent", "call with another intent"],
  ["Request 3: Deliver", "deliver request 3"],
];

test("the reader's moves play as the same scenario does natively", async ({ page, playground }) => {
  await playground.press("Take over", ...MOVES.map(([button]) => button));
  await expect(page.getByTestId("outcome")).toContainText("conflicted");
  expect(await page.evaluate(collisions)).toEqual([]);
  const opening = { do: ["call", "deliver request 1", "worker 1 claims"] };
  const steps = [opening, ...MOVES.map(([, move]) => ({ do: [move] }))];
  const { run } = indoubt(["run", "-"], JSON.stringify({ ...LOST_RESPONSE, steps }));
  await playground.expectRun(run);
});

test("acting in the past forks the run, and keeps what was there", async ({ page, playground }) => {
  await playground.press("Take over", "Worker 1: Write", "Write 1: Deliver");
  await expect(page.getByRole("region", { name: "Your move" })).toBeFocused();
  await playground.press("Back", "Write 1: Drop");
  await expect(playground.ending("2")).toHaveAttribute("aria-pressed", "true");
  await expect(playground.trueEffects).toHaveText("0");
  await expect(page.getByTestId("moral")).toContainText("Fork 1 has the same evidence");
  await playground.press("Undo the last move");
  await expect(playground.position).toHaveText("2 of 2");
  await playground.press("Discard this fork");
  await expect(playground.position).toHaveText("1 of 5");
  await playground.ending("1").click();
  await playground.stepTo(3);
  await expect(playground.trueEffects).toHaveText("1");
});

test("a caller can be crashed, and resumed from its token", async ({ page, playground }) => {
  await playground.pick(entry("retry-budget-exhausted"));
  await playground.stepTo(4);
  await expect(page.locator(".message", { hasText: "504" })).toHaveClass(/delivered/);
  await playground.press("Take over", "Caller: Retry, from the token", "Caller: Crash");
  await playground.press("Caller: Retry, from the token");
  await expect(page.locator(".say")).toContainText("call 3, attempt 1 sent");
});

test("queued work, its webhook and a person are each offered under whoever acts", async ({
  page,
  playground,
}) => {
  await playground.pick(entry("late-answer"));
  await playground.press("Take over", "Reply 1: Deliver");
  await expect(playground.button("Queued work 1: Decline")).toBeVisible();
  await playground.press("Queued work 1: Commit");
  await expect(playground.trueEffects).toHaveText("1");
  await expect(playground.button("Person: Mark it absent")).toBeVisible();
  await playground.press("Webhook: Arrives, by reference");
  await expect(page.getByTestId("outcome")).toContainText("succeeded");
});

test("with the truth hidden, two endings cannot be told apart", async ({ page, playground }) => {
  const drawn = () =>
    page.locator("main").evaluate((main) => main.innerHTML.replace(/ aria-pressed="\w+"/g, ""));
  const sorted = (html) => html.split(/[<> ]/).sort();
  await playground.press("Hide the truth", "Step", "Step", "Step");
  await expect(page.getByTestId("truth-lane")).toHaveCount(0);
  await expect(playground.position).toHaveText("4 of ?");
  await expect(page.locator("main")).not.toContainText("It had committed");
  const committed = await drawn();
  await playground.ending("B").click();
  await expect(playground.ending("B")).toHaveAttribute("aria-pressed", "true");
  expect(sorted(await drawn())).toEqual(sorted(committed));
  await playground.press("Hide the truth");
  await expect(playground.trueEffects).toHaveText("0");
});

test("another destination reruns the same faults", async ({ page, playground }) => {
  await playground.pick(entry("evt-4821"));
  await playground.stepTo(4);
  await expect(playground.trueEffects).toHaveText("2");
  await playground.field("Destination").selectOption("idempotency_key");
  await expect(playground.trueEffects).toHaveText("1");
  await expect(page.getByTestId("violation")).toHaveCount(0);
  await expect(page.locator(".say")).not.toContainText("two records");
  await expect(page.locator(".intro")).not.toContainText(entry("evt-4821").question);
  await playground.field("Destination").selectOption("");
  await expect(page.getByTestId("violation")).toBeVisible();
});

test("a naive loop makes two exports of one, unless the write was lost", async ({
  page,
  playground,
}) => {
  const count = async () => Number(await page.getByTestId("naive-effects").textContent());
  expect(await playground.walk("A", count)).toEqual([0, 1, 2, 2, 2]);
  expect(Math.max(...(await playground.walk("B", count)))).toBe(1);
});

test("the deadline is split into what it was spent on", async ({ page, playground }) => {
  await playground.pick(entry("retry-budget-exhausted"));
  await playground.stepTo(3);
  const totals = ["queue 0s", "attempts 150ms", "backoff 50ms", "reserve 100ms"];
  await expect(page.getByTestId("budget").getByRole("listitem")).toHaveText(totals);
});

test("after a crash, the advice to retry can be followed", async ({ page, playground }) => {
  await playground.pick(entry("validation-rejection"));
  await playground.press("Take over", "Caller: Crash");
  await expect(playground.advice).toHaveText("recover_same_operation");
  await playground.press("Caller: Retry, same intent", "Request 2: Deliver", "Reply 2: Deliver");
  await expect(page.getByTestId("outcome")).toContainText("succeeded");
});

test("the arrow keys step, even from the destination menu", async ({ page, playground }) => {
  await playground.field("Destination").press("ArrowRight");
  await playground.expectPosition(2);
  await expect(playground.field("Destination")).toHaveValue("");
  await expect(page.locator(".plot")).toHaveAccessibleName(/ack 1 is lost/);
});
