// The main path of each view in Firefox. Playwright drives only its own build, so this uses WebDriver.

import { expect, test } from "@playwright/test";
import { Builder, By, firefox, Key, until } from "../tools/webdriver.js";

let driver;

const find = (locator) => driver.wait(until.elementLocated(locator), 60_000);
const press = (name) =>
  find(By.xpath(`//*[self::button or self::a][normalize-space()="${name}"]`)).click();
const field = (name) => find(By.xpath(`//*[@id=//label[.="${name}"]/@for]`));
const textOf = (selector) =>
  expect.poll(
    () => driver.executeScript(`return document.querySelector('${selector}')?.textContent ?? ""`),
    {
      timeout: 90_000,
    },
  );

test.beforeAll(async () => {
  driver = await new Builder()
    .forBrowser("firefox")
    .setFirefoxService(new firefox.ServiceBuilder("geckodriver"))
    .setFirefoxOptions(
      new firefox.Options().addArguments("-headless", "-width=1280", "-height=900"),
    )
    .build();
  await driver.get(process.env.PLAYGROUND_URL);
});

test.afterAll(() => driver?.quit());

test("Firefox steps through the lost response", async () => {
  await press("Scenarios");
  for (const advice of ["wait", "recover_same_operation"]) {
    await press("Step");
    await textOf("[data-testid=retry-advice]").toBe(advice);
  }
  await press("Retry with the same key");
  await textOf("[data-testid=retry-advice]").toBe("do_not_repeat");
});

test("Firefox weighs evidence", async () => {
  await press("Evidence");
  await press("A lookup finds it");
  await textOf("[data-testid=retry-advice]").toBe("do_not_repeat");
});

test("Firefox edits a policy, keeps it through a reload, checks it and plays it", async () => {
  await press("Policy");
  await field("max_attempts").sendKeys(Key.END, Key.BACK_SPACE, "1", Key.TAB);
  await textOf("[data-testid=code]").toContain("max_attempts = 1");
  await driver.navigate().refresh();
  await textOf("[data-testid=code]").toContain("max_attempts = 1");
  await press("Check this policy");
  await textOf("[data-testid=conclusion]").toContain("Holds");
  await press("Play it under a fault");
  await textOf("main h1").toBe("Your policy, under a fault");
});

test("Firefox runs a storm", async () => {
  await press("Storm");
  await textOf("[aria-label=Totals]").toContain("Blind");
});

test("Firefox sums up an incident, and steps back through it", async () => {
  await press("Incident");
  await textOf("[data-testid=summary]").toContain("Unknown");
  await press("Reset");
  await textOf("[data-testid=retry-advice]").toBe("wait");
});
