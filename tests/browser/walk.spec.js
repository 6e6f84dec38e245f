// A seeded random walk through the real page. WALKS and WALK_STEPS make it longer.

import { inflateSync } from "node:zlib";
import { expect } from "@playwright/test";
import { indoubt } from "./command.js";
import { dice } from "./dice.js";
import { test } from "./playground.js";
import { ACTIONS } from "./walk-actions.js";

const VIEWS = ["Scenarios", "Evidence", "Policy", "Storm", "Incident"];
const WALKS = Number(process.env.WALKS ?? VIEWS.length);
const STEPS = Number(process.env.WALK_STEPS ?? 12);
/** The tab keeps only so many documents for Back. */
const NOTES_FOLLOWED = 8;

/** What a reload must bring back: all but results, which are run again, and choices of display. */
function lasting() {
  const passing =
    ".results, .runner, .check > :not(.what-if), .palette, .export, .classes .note, .figures";
  const main = document.querySelector("main");
  if (!main) return undefined;
  const fields = [...main.querySelectorAll("input, select, textarea")];
  const copy = main.cloneNode(true);
  const isValid = !main.querySelector(".export") || main.querySelector(".export pre");
  for (const part of copy.querySelectorAll(`${passing}, option`)) {
    if (!isValid || !part.matches(".figures")) part.remove();
  }
  return {
    text: copy.textContent,
    fields: fields.filter((it) => !it.closest(passing)).map((it) => [it.value, it.checked]),
    pressed: [...copy.querySelectorAll("[aria-pressed=true]")].map((it) => it.textContent),
  };
}

const viewOf = async (page) =>
  (await page.locator("nav [aria-current]").textContent()).toLowerCase();

/** A copy of the tab loads what a reload would, and leaves the walk its Undo list and its dialogs. */
async function expectSameWhenLoadedAfresh(page) {
  await expect(async () => {
    const address = `${process.env.PLAYGROUND_URL}#v1/${await viewOf(page)}`;
    const opened = page.waitForEvent("popup");
    await page.evaluate((address) => void window.open(address), address);
    const copy = await opened;
    try {
      await copy.locator("main").waitFor();
      const shown = await page.evaluate(lasting);
      await expect.poll(() => copy.evaluate(lasting), { timeout: 2000 }).toEqual(shown);
    } finally {
      await copy.close();
    }
  }).toPass({ timeout: 30_000 });
}

/** The notes that the tab still holds, in each view's work and perhaps in what Back would bring. */
async function keptNotes(page, notes, isBackCounted) {
  const stored = await page.evaluate(() => Object.entries(sessionStorage));
  const counted = stored.filter(([key]) => isBackCounted || !key.includes("shelf"));
  return notes.filter((note) => counted.some(([, work]) => work.includes(note)));
}

async function expectNothingTypedInAddresses(page, links) {
  const addresses = await page.evaluate(() => navigation.entries().map((entry) => entry.url));
  for (const address of addresses.filter((it) => !links.has(it))) {
    const packed = new URL(address).hash.split("/")[2];
    if (packed) expect(`${inflateSync(Buffer.from(packed, "base64url"))}`).not.toContain("note-");
  }
}

async function expectAnswerTo(page, { opens, isRefused }) {
  const answers = page.getByTestId("summary").locator("dd");
  if (isRefused) await expect(answers).toHaveCount(0);
  if (!opens) return;
  const { ended, happened, next, safe_until } = indoubt(["explain", "-"], opens).summary;
  await expect(answers).toHaveText([ended, happened, next, safe_until]);
}

/** Totals that are not marked as stale must be those of the settings beside them. */
async function expectCurrentStorm(page) {
  const row = page.locator(".results .column:not(.stale) [aria-label=Totals] tbody tr").first();
  const stored = await page.evaluate(() => sessionStorage.getItem("indoubt/v1/storm"));
  if (!stored || !(await row.isVisible())) return;
  const { fields, policies } = JSON.parse(stored);
  const text = Object.fromEntries(fields);
  const switches = { outage: text["outage.kind"], spike: text["spike.rate"] };
  const flags = fields
    .filter(([name, value]) => value && switches[name.split(".")[0]] !== "")
    .map(([name, value]) => `--${name.replace(/[._]/, "-")}=${value}`);
  const [{ windows }] = indoubt(
    ["storm", "-", "--model=steady", ...flags],
    `${policies[0]}\n `,
  ).runs;
  const attempts = windows.reduce((sum, window) => sum + window.attempts, 0);
  await expect(row.getByRole("cell").nth(1)).toHaveText(attempts.toLocaleString("en"));
}

test.describe.configure({ mode: "parallel" });

for (let seed = 1; seed <= WALKS; seed++) {
  const start = VIEWS[(seed - 1) % VIEWS.length];
  test(`walk ${seed}, from ${start}`, async ({ page, playground }) => {
    test.setTimeout(60_000 + STEPS * 20_000);
    await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
    await playground.goIdle("Storm");
    await playground.press("Spike");
    await playground.go(start);
    const walk = { page, playground, ...dice(seed) };
    const links = new Set();
    const story = [];
    let notes = [];
    while (story.length < STEPS) {
      const before = await page.evaluate(lasting);
      const done = await walk.pick(ACTIONS)(walk, `note-${story.length}-end`);
      if (!done) continue;
      story.push(done.did);
      await test.step(story.slice(-8).join("; "), async () => {
        await expectSameWhenLoadedAfresh(page);
        expect(playground.problems).toEqual([]);
        if (done.changesNothing) expect(await page.evaluate(lasting)).toEqual(before);
        if (done.mayRemove) notes = await keptNotes(page, notes, false);
        if (done.note && !(await page.locator(".problem").isVisible())) notes.push(done.note);
        notes = notes.slice(-NOTES_FOLLOWED);
        expect(await keptNotes(page, notes, true)).toEqual(notes);
        if (done.asksForLink) links.add(page.url());
        await expectNothingTypedInAddresses(page, links);
        await expectAnswerTo(page, done);
        await expectCurrentStorm(page);
      });
    }
  });
}
