// The page as the specs see it. A test that uses it fails on a console error or an outside request.

import { test as base, expect } from "@playwright/test";
import { shownFrame } from "./measures.js";

export const ENDINGS = ["A", "B", "C", "D"];

class Playground {
  /** `problems` gathers the page's errors. */
  constructor(page, problems) {
    this.page = page;
    this.problems = problems;
    this.advice = page.getByTestId("retry-advice");
    this.trueEffects = page.getByTestId("true-effects");
    this.position = page.getByTestId("position");
    this.title = page.getByRole("heading", { level: 1 });
  }

  /** yew can paint before it runs the effects that listen, and an event in between would be lost. */
  ready() {
    return this.page.waitForFunction(() =>
      ["drop", "paste", "popstate"].every((name) => window.listensFor.has(name)),
    );
  }

  async reload() {
    await this.page.reload();
    await this.ready();
  }

  button(name) {
    return this.page.getByRole("button", { name, exact: true });
  }

  ending(id) {
    return this.page.getByRole("button", { name: new RegExp(`^${id} `) });
  }

  field(name) {
    return this.page.getByLabel(name, { exact: true });
  }

  async go(view) {
    const link = this.page.getByRole("link", { name: view });
    await link.click();
    await expect(link).toHaveAttribute("aria-current", "page");
  }

  async showEverything() {
    await this.press("Show everything");
    await expect(this.ending("A")).toBeVisible();
  }

  async press(...names) {
    for (const name of names) await this.button(name).click();
  }

  /** `files` maps each name to its text. */
  async drop(files) {
    const dataTransfer = await this.page.evaluateHandle((files) => {
      const data = new DataTransfer();
      for (const [name, text] of Object.entries(files)) data.items.add(new File([text], name));
      return data;
    }, files);
    await this.page.dispatchEvent("main", "drop", { dataTransfer });
  }

  async paste(text) {
    await this.page.context().grantPermissions(["clipboard-write"]);
    await this.page.evaluate((text) => navigator.clipboard.writeText(text), text);
    await this.page.keyboard.press("ControlOrMeta+v");
  }

  /** Presses a button, and returns what that put on the clipboard. */
  async copy(name) {
    await this.page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
    const clipboard = () => this.page.evaluate(() => navigator.clipboard.readText());
    await this.page.evaluate(() => navigator.clipboard.writeText(""));
    await this.press(name);
    await expect.poll(clipboard).not.toBe("");
    return clipboard();
  }

  /** Storm starts a storm as it opens, which would only take time from the test. */
  async goIdle(view) {
    if (view !== "Storm") return this.go(view);
    // Without its engine, the storm cannot end before it is cancelled.
    await this.page.context().route("**/worker_bg.wasm", () => {});
    await this.go(view);
    await this.page.locator(".runner").getByRole("button", { name: "Cancel" }).click();
    await this.page.context().unroute("**/worker_bg.wasm");
  }

  async writePolicy(text) {
    await this.go("Policy");
    await this.page.getByRole("group", { name: "Edit as" }).getByText("TOML").click();
    await this.field("The policy's text").fill(text);
  }

  async pick({ title, question }) {
    await this.page.getByRole("button", { name: /^All \d+ scenarios$/ }).click();
    await this.button(`${title} ${question}`).click();
    await expect(this.title).toHaveText(title);
  }

  /** `file` is a path, or a name and its content. */
  async chooseFile(file, content) {
    await this.button("Open a file").click();
    const chooser = this.page.waitForEvent("filechooser");
    await this.page.getByLabel("Choose a file").click();
    const inMemory = () => ({ name: file, mimeType: "text/plain", buffer: Buffer.from(content) });
    await (await chooser).setFiles(content === undefined ? file : inMemory());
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

  /** Walks a run, and compares each step with what `indoubt run` reported for it. */
  async expectRun(run, ending, alsoCheck = async () => {}) {
    let step = 0;
    const seen = await this.walk(ending, async () => {
      const frame = run.frames[step++];
      const outcome = frame.outcome?.verdict ?? frame.assessment.terminal_class;
      const broken = run.violations.filter((violation) => violation.step <= step);
      await expect
        .poll(() => this.page.evaluate(shownFrame))
        .toEqual({
          advice: [frame.assessment.retry_advice],
          trueEffects: frame.effects.map(({ count }) => `${count}`),
          outcome: outcome ? [outcome] : [],
          broken: broken.map(({ property }) => property),
          messages: run.messages.filter((message) => message.sent.step < step).length,
        });
      await alsoCheck();
    });
    expect(seen).toHaveLength(run.frames.length);
  }

  /** Steps from the start to the end, by way of any ending `id`, and returns what `look` saw at each step. */
  async walk(id, look) {
    await this.button("Reset").click();
    if (id) {
      await this.ending(id).click();
      await expect(this.ending(id)).toHaveAttribute("aria-pressed", "true");
    }
    const seen = [await look()];
    while (await this.button("Step").isEnabled()) {
      await this.stepTo(seen.length + 1);
      seen.push(await look());
    }
    return seen;
  }
}

function recordListeners() {
  const listen = window.addEventListener.bind(window);
  window.listensFor = new Set();
  window.addEventListener = (name, ...rest) => {
    window.listensFor.add(name);
    listen(name, ...rest);
  };
}

export const test = base.extend({
  /** Whether to stay in the guide that a first visit opens on. */
  isGuided: [false, { option: true }],
  playground: async ({ page, isGuided }, use) => {
    const site = process.env.PLAYGROUND_URL;
    const problems = [];
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("console", (message) => {
      if (["error", "warning"].includes(message.type())) problems.push(message.text());
    });
    page.on("request", (request) => {
      if (!request.url().startsWith(site)) problems.push(`requested ${request.url()}`);
    });
    await page.addInitScript(recordListeners);
    await page.goto(site);
    const playground = new Playground(page, problems);
    await playground.ready();
    await page.waitForFunction(() => window.listensFor.has("keydown"));
    await playground.expectPosition(1);
    if (!isGuided) await playground.showEverything();
    await use(playground);
    expect(problems).toEqual([]);
  },
});
