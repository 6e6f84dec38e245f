// Work survives a reload, another view and Back, and a second click does no harm.

import { expect } from "@playwright/test";
import { test } from "./playground.js";

const TEXT = "The policy's text";
const stored = (page, kind) => page.evaluate((kind) => Object.keys(window[kind]).sort(), kind);
const contents = (page, kind) => page.evaluate((kind) => Object.values(window[kind]).join(), kind);

test("each view's work survives a reload in another view", async ({ page, playground }) => {
  await playground.press("Take over", "Worker 1: Write");
  await playground.go("Evidence");
  await playground.press("Add an effect");
  await playground.writePolicy("max_attempts = 9");
  await page.reload();
  await expect(playground.field(TEXT)).toHaveValue("max_attempts = 9");
  await playground.go("Evidence");
  await expect(playground.field("Effect 2")).toBeVisible();
  await playground.go("Scenarios");
  await expect(playground.ending("1")).toHaveAttribute("aria-pressed", "true");
});

test("Back twice changes the view, and not the work", async ({ page, playground }) => {
  await playground.writePolicy("max_attempts = 8");
  await expect(page).toHaveURL(await playground.copy("Copy link"));
  await playground.go("Evidence");
  await expect(page).toHaveURL(/evidence\//);
  await playground.writePolicy("max_attempts = 9");
  await page.goBack();
  await expect(playground.title).toHaveText("Evidence");
  await page.goBack();
  await expect(playground.field(TEXT)).toHaveValue("max_attempts = 9");
});

test("a new tab has the work but not the trace, and clearing can be undone", async ({
  page,
  playground,
}) => {
  await playground.go("Incident");
  await playground.press("Back");
  await playground.writePolicy("max_attempts = 9");
  await playground.field("The reply").fill("HTTP/2 402\n\na secret");
  await expect.poll(() => contents(page, "sessionStorage")).toContain("a secret");
  expect(await contents(page, "localStorage")).not.toContain("a secret");
  const lasting = ["indoubt/v1/policy", "indoubt/v1/scenarios"];
  expect(await stored(page, "localStorage")).toEqual(lasting);
  const other = await page.context().newPage();
  await other.goto(`${process.env.PLAYGROUND_URL}#v1/policy`);
  await expect(other.getByLabel(TEXT)).toHaveValue("max_attempts = 9");

  await playground.press("Clear saved work");
  await expect.poll(() => stored(page, "localStorage")).toEqual([]);
  expect(await stored(page, "sessionStorage")).toEqual(["indoubt/v1/documents"]);
  await playground.press("Undo");
  await expect(playground.field(TEXT)).toHaveValue("max_attempts = 9");
});

test("someone else's link does not cost the reader their own work", async ({
  page,
  playground,
}) => {
  await playground.writePolicy("max_attempts = 2");
  const theirs = await playground.copy("Copy link");
  await playground.field(TEXT).fill("max_attempts = 9");
  const other = await page.context().newPage();
  await other.goto(theirs);
  await expect(other.getByLabel(TEXT)).toHaveValue("max_attempts = 2");
  const later = await page.context().newPage();
  await later.goto(`${process.env.PLAYGROUND_URL}#v1/policy`);
  await expect(later.getByLabel(TEXT)).toHaveValue("max_attempts = 9");
  await other.getByRole("button", { name: "Undo" }).click();
  await expect(other.getByLabel(TEXT)).toHaveValue("max_attempts = 9");
  await playground.go("Evidence");
  await playground.paste(theirs);
  await expect(playground.field(TEXT)).toHaveValue("max_attempts = 2");
});

test("a page whose storage is full says so, and still works", async ({ page, playground }) => {
  await page.evaluate(() => {
    Storage.prototype.setItem = () => {
      throw new DOMException("full", "QuotaExceededError");
    };
  });
  await playground.writePolicy("max_attempts = 9");
  await expect(page.getByText("would not store this work")).toBeVisible();
  await expect(page).toHaveURL(await playground.copy("Copy link"));
  await page.reload();
  await expect(playground.field(TEXT)).toHaveValue("max_attempts = 9");
});

test("a double click makes one move, removes one fact, and starts one check", async ({
  page,
  playground,
}) => {
  const twice = (name) => playground.button(name).dblclick({ delay: 100 });
  await twice("Step");
  await playground.expectPosition(3);
  await playground.press("Reset", "Take over", "Worker 1: Write");
  await twice("Write 1: Deliver");
  await expect(playground.position).toHaveText("3 of 3");
  await playground.go("Evidence");
  await twice("Remove: The intent is admitted");
  await expect(page.locator(".facts li")).toHaveCount(3);
  await page.context().route("**/worker_bg.wasm", () => {});
  await playground.go("Policy");
  await twice("Check this policy");
  await expect(page.getByRole("progressbar")).toBeVisible();
});
