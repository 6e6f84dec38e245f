// Back and Forward: what adds an entry, and that neither costs any work.

import { readFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { test } from "./playground.js";

const TEXT = "The policy's text";
const TRACE = readFileSync(new URL("../fixtures/trace-v1.json", import.meta.url), "utf8");

const entries = (page) => page.evaluate(() => navigation.entries().length);

test("opening, forking and changing view add an entry, and typing and stepping do not", async ({
  page,
  playground,
}) => {
  let expected = await entries(page);
  for (const [added, act] of [
    [0, () => playground.stepTo(2)],
    [1, () => playground.press("Reset", "Take over", "Worker 1: Write")],
    [0, () => playground.press("Write 1: Deliver")],
    [1, () => playground.writePolicy("max_attempts = 9")],
    [0, () => playground.go("Policy")],
    [0, () => playground.field(TEXT).fill("max_attempts = 8")],
    [1, () => playground.drop({ "a.json": TRACE })],
    [1, () => playground.drop({ "b.json": TRACE })],
  ]) {
    await act();
    expected += added;
    await expect.poll(() => entries(page), `${act}`).toBe(expected);
  }
});

test("Back from a fork returns to where it began, and keeps it", async ({ page, playground }) => {
  await playground.press("Take over", "Worker 1: Write", "Write 1: Deliver");
  await playground.expectPosition(3);
  await page.goBack();
  await expect(playground.ending("A")).toHaveAttribute("aria-pressed", "true");
  await playground.expectPosition(1);
  await expect(playground.ending("1")).toBeVisible();
  await page.goForward();
  await expect(playground.ending("1")).toHaveAttribute("aria-pressed", "true");
});

test("an older entry shows the work as it was last left", async ({ page, playground }) => {
  await playground.writePolicy("max_attempts = 7");
  await playground.go("Evidence");
  await playground.writePolicy("max_attempts = 8");
  await page.evaluate(() => history.go(-2));
  await expect.poll(() => page.evaluate(() => navigation.canGoForward)).toBe(true);
  await playground.field(TEXT).press("End");
  await page.keyboard.type(" # mine");
  await playground.drop({ "other.toml": "max_attempts = 2" });
  await expect(playground.field(TEXT)).toHaveValue("max_attempts = 2");
  await playground.reload();
  await expect(playground.field(TEXT)).toHaveValue("max_attempts = 2");
  await page.goBack();
  await expect(playground.field(TEXT)).toHaveValue("max_attempts = 8 # mine");
});

test("incidents survive Back, a reload and Forward, and stay out of the address", async ({
  page,
  playground,
}) => {
  const shown = page.locator(".origin");
  for (const name of ["first.json", "second.json"]) {
    await playground.drop({ [name]: TRACE });
    await expect(shown).toContainText(name);
  }
  await playground.press("Reset", "Step");
  await page.goBack();
  await expect(shown).toContainText("first.json");
  await playground.reload();
  await expect(shown).toContainText("first.json");
  await page.goForward();
  await expect(shown).toContainText("second.json");
  await playground.expectPosition(2);
  const addresses = await page.evaluate(() => navigation.entries().map((entry) => entry.url));
  expect(addresses.filter((address) => address.includes("incident/"))).toEqual([]);
  await expect(page).toHaveURL(await playground.copy("Copy link"));
});
