// What the random walk can do. Each action says what it did, and what that lets the checks expect.

import { readFileSync } from "node:fs";

const fixture = (name) => readFileSync(new URL(`../fixtures/${name}`, import.meta.url), "utf8");

const TRACES = ["trace-v1.json", "trace-v1-408.json", "trace-v1-profile.json"].map(fixture);
const LINKS = fixture("links-v1.txt").trim().split("\n");
const VALUES = ["", "0", "2", "30", "5s", "250ms", "429, 503", "soon", "<b>é</b>", "refund"];
/** These start a timer or a long search, so the page would not hold still to be compared. */
const RESTLESS = /^(Play|Check this policy)$/;
/** These are meant to take text away. */
const REMOVES = /^(Undo|Redo|Clear saved work|Remove Policy)/;

const policyWith = (note) => `# ${note}
destination = "idempotency_key" # ours
refusal_statuses = [
  429, # throttled
]
[classes.refund] # slow
deadline = "5s"
`;

/** One of the controls that the reader can reach, with its name. */
async function choose({ page, below }, selector) {
  const within = (await page.locator("dialog[open]").count()) ? "dialog[open]" : "#app";
  const controls = page.locator(`${within} :is(${selector}):enabled:visible`);
  const count = await controls.count();
  if (count === 0) return {};
  const control = controls.nth(below(count));
  const name = await control.evaluate((it) => it.ariaLabel ?? (it.labels?.[0] ?? it).textContent);
  return { control, name: name.trim() };
}

async function press(walk, selector) {
  const { control, name } = await choose(walk, selector);
  if (!control || RESTLESS.test(name)) return undefined;
  // A message that is fixed to the screen can cover a control.
  await control.evaluate((it) => {
    it.focus();
    it.click();
  });
  return { did: `press ${name}`, mayRemove: REMOVES.test(name), asksForLink: name === "Copy link" };
}

const pressInView = (walk) => press(walk, "main button, main [type=checkbox], dialog button");
const pressInToolbar = (walk) => press(walk, "nav button");

async function unfold({ page, below }) {
  const folds = page.locator("main summary");
  const count = await folds.count();
  if (count === 0) return undefined;
  await folds.nth(below(count)).evaluate((it) => it.click());
  return { did: "unfold a section" };
}

async function changeView({ page, playground, pick }) {
  await page.keyboard.press("Escape");
  const view = pick(["Scenarios", "Evidence", "Policy", "Storm", "Incident"]);
  await playground.go(view);
  return { did: `go to ${view}` };
}

async function select(walk) {
  const { control, name } = await choose(walk, "select");
  if (!control) return undefined;
  const index = walk.below(await control.locator("option").count());
  await control.selectOption({ index });
  return { did: `choose option ${index} of ${name}` };
}

async function typeInField(walk) {
  const { control, name } = await choose(walk, "input:not([type])");
  if (!control) return undefined;
  const value = walk.pick(VALUES);
  await control.fill("");
  await control.pressSequentially(value);
  await control.blur();
  return { did: `type "${value}" in ${name}` };
}

async function typeNote(walk, note) {
  const { control, name } = await choose(walk, "main textarea");
  if (!control) return undefined;
  await control.press("ControlOrMeta+End");
  await control.pressSequentially(`\n# ${note}`);
  await control.blur();
  return { did: `type a note in ${name}`, note };
}

async function paste({ page, playground, pick }, note) {
  const trace = JSON.stringify({ ...JSON.parse(pick(TRACES)), class: note });
  const [kind, text] = pick([
    ["a policy", policyWith(note)],
    ["a scenario", `# ${note}\n${fixture("scenario-v1.toml")}`],
    ["a trace", trace],
    ["a log line", `level=warn msg=${JSON.stringify(`in doubt: ${trace}`)}`],
    ["a cut trace", trace.slice(0, 700)],
    ["a token", fixture("resume-token-v1.json")],
    ["a link", `${process.env.PLAYGROUND_URL}#${pick(LINKS)}`],
  ]);
  await page.keyboard.press("Escape");
  if (pick([true, false]) && (await playground.button("Open a file").isVisible())) {
    await playground.press("Open a file");
    await page.getByLabel("Or paste its text").selectText();
    await playground.paste(text);
    await playground.press("Open the text");
  } else {
    await page.evaluate(() => document.activeElement.blur());
    await playground.paste(text);
  }
  const isRefused = kind === "a cut trace" || kind === "a token";
  const opens = kind === "a trace" || kind === "a log line" ? trace : undefined;
  return {
    did: `paste ${kind}`,
    note: text.includes(note) && !isRefused && note,
    opens,
    isRefused,
  };
}

async function travel({ page, pick }) {
  const [way, can] = pick([
    ["goBack", "canGoBack"],
    ["goBack", "canGoBack"],
    ["goForward", "canGoForward"],
  ]);
  if (!(await page.evaluate((can) => navigation[can], can))) return undefined;
  await page[way]();
  return { did: way };
}

async function reload({ playground }) {
  await playground.reload();
  return { did: "reload", changesNothing: true };
}

/** An action that is listed more often is taken more often. */
export const ACTIONS = [
  ...Array(6).fill(pressInView),
  ...[select, typeInField, typeNote, paste, travel].flatMap((action) => [action, action]),
  ...[pressInToolbar, unfold, changeView, reload],
];
