// The page as the specs see it. A test that uses it fails on a console error or an outside request.

import { test as base, expect } from "@playwright/test";

export const ENDINGS = ["A", "B", "C", "D"];

class Playground {
  constructor(page) {
    this.page = page;
    this.advice = page.getByTestId("retry-advice");
    this.trueEffects = page.getByTestId("true-effects");
    this.position = page.getByTestId("position");
  }

  button(name) {
    return this.page.getByRole("button", { name, exact: true });
  }

  ending(id) {
    return this.page.getByRole("button", { name: new RegExp(`^${id} `) });
  }

  async expectPosition(step) {
    await expect(this.position).toHaveText(new RegExp(`^${step} of `));
  }

  async stepTo(target) {
    const current = Number.parseInt(await this.position.textContent(), 10);
    for (let step = current + 1; step <= target; step++) {
      await this.button("Step").click();
      await this.expectPosition(step);
    }
  }

  /** Steps from the start of an ending to its end, and returns what `look` saw at each step. */
  async walk(id, look) {
    await this.button("Reset").click();
    await this.ending(id).click();
    await expect(this.ending(id)).toHaveAttribute("aria-pressed", "true");
    const seen = [await look()];
    while (await this.button("Step").isEnabled()) {
      await this.stepTo(seen.length + 1);
      seen.push(await look());
    }
    return seen;
  }
}

export const test = base.extend({
  playground: async ({ page }, use) => {
    const site = process.env.PLAYGROUND_URL;
    const problems = [];
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("console", (message) => {
      if (["error", "warning"].includes(message.type())) problems.push(message.text());
    });
    page.on("request", (request) => {
      if (!request.url().startsWith(site)) problems.push(`requested ${request.url()}`);
    });
    await page.goto(site);
    const playground = new Playground(page);
    await playground.expectPosition(1);
    await use(playground);
    expect(problems).toEqual([]);
  },
});
