import { expect } from "@playwright/test";
import { indoubt } from "./command.js";
import { test } from "./playground.js";

const TOTALS = ["operations", "attempts", "succeeded", "failed", "indeterminate", "duplicates"];

const totals = (page, name) =>
  page.getByRole("group", { name: "Totals" }).getByRole("row", { name }).getByRole("cell");
const cells = (run) => TOTALS.map((total) => run.totals[total].toLocaleString("en"));

test("a storm gives the figures that it gives natively", async ({ page, playground }) => {
  const [first, second] = ['deadline = "9s"', 'deadline = "4s"\nmax_attempts = 5'];
  await playground.goIdle("Storm");
  await playground.press("Spike", "Add a policy");
  await playground.field("Clients").fill("20");
  await playground.field("Outage").selectOption("errors");
  await playground.field("Outage starts").fill("50s");
  await playground.field("Outage lasts").fill("5s");
  await playground.field("Policy 1").fill(first);
  await playground.field("Policy 2").fill(second);
  await page.getByLabel("Immediate: no backoff").check();
  await playground.press("Run the storm");

  const flags =
    "--model spike --clients 20 --outage-kind errors --outage-at 50s --outage-length 5s";
  const native = (policy) => indoubt(["storm", "-", "--compare", ...flags.split(" ")], policy).runs;
  const [ours, naive, backoff] = native(first);
  await expect(totals(page, "Policy 1")).toHaveText(cells(ours));
  await expect(totals(page, "Immediate")).toHaveText(cells(naive));
  await expect(totals(page, "Backoff")).toHaveText(cells(backoff));
  await expect(totals(page, "Policy 2")).toHaveText(cells(native(second)[0]));
  await expect(totals(page, "Blind").last()).not.toHaveText("0");

  const peak = Math.round(Math.max(...ours.windows.map((window) => window.succeeded / 5)));
  const goodput = page.getByRole("img", { name: /^Goodput/ });
  await expect(goodput).toHaveAccessibleName(new RegExp(`Policy 1 peaks at ${peak}\\.`));
  await expect(page.locator(".chart polyline")).toHaveCount(15);
  const blind = page.locator(".key li", { hasText: "Blind" }).locator("polyline");
  await expect(blind).toHaveAttribute("data-series", "5");
});

test("a bad setting is marked, and cannot be run", async ({ page, playground }) => {
  await playground.goIdle("Storm");
  await playground.field("Duration").fill("60");
  await expect(playground.field("Duration")).toHaveAccessibleDescription(/a time with a unit/);
  await playground.field("Clients").fill("many");
  await expect(page.locator("[aria-invalid]")).toHaveCount(2);
  await playground.field("Clients").fill("5");
  await playground.field("Duration").fill("60s");
  await expect(playground.field("Duration")).toHaveAccessibleDescription(/when the outage ends/);
  await expect(playground.button("Run the storm")).toBeDisabled();
  await playground.press("Steady");
  await playground.field("Policy 1").fill("max_attempts = 0");
  await expect(page.locator(".note")).toContainText("Line 1: max_attempts");
  await expect(playground.button("Run the storm")).toBeDisabled();
});

test("a field that brings others with it keeps every key typed", async ({ page, playground }) => {
  await playground.goIdle("Storm");
  await playground.field("Spike, a second").press("2");
  await expect(playground.field("Spike lasts")).toBeVisible();
  await page.keyboard.type("500");
  await expect(playground.field("Spike, a second")).toHaveValue("2500");
});

test("a long storm is drawn as it runs, and can be cancelled", async ({ page, playground }) => {
  await playground.goIdle("Storm");
  await playground.field("Duration").fill("24h");
  await playground.field("Window").fill("300s");
  await playground.press("Run the storm");
  await expect(page.locator(".chart polyline").first()).toHaveAttribute("points", /\d/, {
    timeout: 0,
  });
  await expect(page.getByRole("progressbar")).toBeVisible();
  await playground.go("Evidence");
  const link = page.getByRole("link", { name: "Storm" });
  await expect(link).toHaveAccessibleDescription(/running/);
  await playground.go("Storm");
  await playground.press("Cancel");
  await expect(link).toHaveAccessibleDescription("");
  await expect.poll(() => page.workers().length).toBe(0);
  await expect(page.getByRole("group", { name: "Totals" })).toHaveCount(0);
});

test("on a phone, running a storm brings its charts into view", async ({ page, playground }) => {
  await page.setViewportSize({ width: 375, height: 740 });
  await playground.goIdle("Storm");
  await playground.press("Steady");
  await playground.field("Policy 1").fill('deadline = "7s"');
  const goodput = page.getByRole("img", { name: /^Goodput/ });
  await expect(goodput).not.toBeInViewport();
  await playground.press("Run the storm");
  await expect(goodput).toBeInViewport();
});

test("a policy is carried over from its own view", async ({ playground }) => {
  await playground.writePolicy('deadline = "7s"');
  await playground.press("Try it in a storm");
  await expect(playground.field("Policy 1")).toHaveValue('deadline = "7s"');
});

test("a policy too hasty for the server is not said to have failed to recover", async ({
  page,
  playground,
}) => {
  await playground.goIdle("Storm");
  await playground.press("Spike");
  await playground.field("Policy 1").fill('deadline = "500ms"');
  await playground.press("Run the storm");
  await expect(page.getByRole("group", { name: "Totals" })).toBeVisible();
  await expect(page.locator(".key li").first()).toContainText("never succeeded");
});
