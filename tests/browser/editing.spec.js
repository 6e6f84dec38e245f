// The form, key by key, on a slow processor.

import { expect } from "@playwright/test";
import { test } from "./playground.js";

const POLICY = `# Payments
deadline = "1s" # agreed with checkout
attempt_timeout = "250ms"

[breaker]

# Refunds are slow
[classes.refund]
deadline = "5s" # see the runbook
`;

test.beforeEach(async ({ page, playground }) => {
  await playground.writePolicy(POLICY);
  await playground.press("Form");
  const devTools = await page.context().newCDPSession(page);
  await devTools.send("Emulation.setCPUThrottlingRate", { rate: 8 });
});

const expectText = (page, text) =>
  expect.poll(() => page.getByTestId("code").textContent()).toBe(text);

/** Sends every key without waiting for the page to deal with the one before. */
async function type(page, ...keys) {
  await Promise.all(keys.map((key) => page.keyboard.press(key)));
}

for (const [eraser, from] of [
  ["Backspace", "End"],
  ["Delete", "Home"],
]) {
  test(`retyping with ${eraser} changes one value alone`, async ({ page, playground }) => {
    await playground.field("Operation class").selectOption("refund");
    await playground.field("deadline").focus();
    await type(page, from, eraser, eraser);
    await expect(playground.field("Operation class")).toHaveValue("refund");
    await type(page, "8", "s");
    await expectText(page, POLICY.replace('"5s"', '"8s"'));
  });
}

test("no letter is lost between fields", async ({ page, playground }) => {
  await playground.field("api").focus();
  await type(page, "Tab", ..."2s", "Tab", ..."500ms", "Tab");
  await expectText(page, POLICY.replace('"1s"', '"2s"').replace("250ms", "500ms"));
  await expect(playground.field("attempt_timeout")).toHaveValue("500ms");
});

test("typing in a field and clearing it leaves the text as it was", async ({
  page,
  playground,
}) => {
  await page.getByText("Circuit breaker", { exact: true }).click();
  await playground.field("breaker.probes").press("2");
  await expect(page.getByTestId("code")).toContainText("probes = 2");
  await type(page, "Backspace");
  await expectText(page, POLICY);
});

test("a class is added, renamed and removed, and that is undone", async ({ page, playground }) => {
  await playground.press("Add a class");
  await playground.field("Class name").fill("");
  await type(page, ..."refunded");
  await playground.field("max_attempts").fill("1");
  const added = `${POLICY}\n[classes.refunded]\nmax_attempts = 1\n`;
  await expectText(page, added);
  await playground.press("Remove this class");
  await expectText(page, POLICY);
  await playground.press("Undo");
  await expectText(page, added);
});

test("a name that another class has is refused at its field", async ({ playground }) => {
  await playground.press("Add a class");
  await playground.field("Class name").fill("Refund");
  await expect(playground.field("Class name")).toHaveAttribute("aria-invalid", "true");
  await playground.field("Class name").fill("credit");
  await expect(playground.field("Class name")).not.toHaveAttribute("aria-invalid");
});

test("every error shows at once, and a bare number is questioned", async ({ page, playground }) => {
  const bad = { attempt_timeout: "soon", max_attempts: "0", cleanup_reserve: "-1s" };
  for (const [name, text] of Object.entries(bad)) await playground.field(name).fill(text);
  await playground.field("deadline").fill("2");
  await expect(page.locator("[aria-invalid]")).toHaveCount(3);
  await expect(playground.field("deadline")).toHaveAccessibleDescription(/For seconds, write 2s/);
});
