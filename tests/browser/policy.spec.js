import { expect } from "@playwright/test";
import { indoubt } from "./command.js";
import { test } from "./playground.js";

const SMALL = 'destination = "opaque"\nmax_attempts = 1\n';
const RETRIES = 'delivery = "at_least_once"\ndestination = "opaque"\n';

const editAs = (page, mode) => page.getByRole("group", { name: "Edit as" }).getByText(mode).click();

test("the form edits the text, and keeps its comments", async ({ page, playground }) => {
  await playground.writePolicy("# ours\nmaxAttempts = 2 # with the first\n");
  await editAs(page, "Form");
  await expect(playground.field("max_attempts")).toHaveValue("2");
  await playground.field("max_attempts").fill("4");
  await page.getByText("Backoff", { exact: true }).click();
  await playground.field("backoff.multiplier").pressSequentially("1.05");
  await playground.field("backoff.multiplier").press("ArrowLeft");
  await editAs(page, "TOML");
  await expect(playground.field("The policy's text")).toHaveValue(
    "# ours\nmaxAttempts = 4 # with the first\n\n[backoff]\nmultiplier = 1.05\n",
  );
});

test("a finding appears at its field, and at its line", async ({ page, playground }) => {
  await playground.go("Policy");
  const deadline = playground.field("deadline");
  await deadline.fill("soon");
  await expect(deadline).toHaveAttribute("aria-invalid", "true");
  await expect(page.getByText("for the last valid policy")).toBeVisible();
  await expect(playground.button("Check this policy")).toBeDisabled();
  await deadline.fill("1s");
  await playground.field("backoff.jitter").selectOption("none");
  await expect(playground.field("backoff.jitter")).toHaveAccessibleDescription(/no_jitter/);

  await editAs(page, "TOML");
  const text = await playground.field("The policy's text").inputValue();
  const [{ position, message }] = indoubt(["lint", "-"], text).findings;
  const { line } = position;
  await expect(page.locator(".settings .note")).toContainText(`Line ${line}: ${message}`);
  await expect(page.locator(".line-numbers .warning")).toHaveText(`${line}`);
});

test("broken text is kept, and a bad file does not replace it", async ({ page, playground }) => {
  const broken = 'deadline = "1s"\n<b>oops</b>';
  await playground.writePolicy(broken);
  await expect(page.locator(".settings .note")).toContainText("Line 2: not valid TOML");
  await playground.drop({ "typo.toml": "dedline = 5" });
  await expect(page.getByRole("alert")).toContainText("did you mean deadline");
  await expect(page.getByRole("alert").locator("code")).toHaveText("deadline");
  await expect(playground.field("The policy's text")).toHaveValue(broken);
  await playground.go("Scenarios");
  await playground.drop({ "policy.json": '{ "max_attempts": 6 }' });
  await expect(page.getByText("up to 6 requests")).toBeVisible();
});

test("the figures follow the policy, its layers and its class", async ({ page, playground }) => {
  await playground.writePolicy(`deadline = "1s"
attempt_timeout = "200ms"
backoff = { base = "100ms", jitter = "equal" }
[classes.once]
max_attempts = 1`);
  await expect(page.getByTestId("budget").getByRole("listitem")).toContainText([
    "attempts 600ms",
    "backoff 300ms",
    "reserve 50ms",
    "unused 50ms",
  ]);
  await expect(page.locator(".delays li")).toContainText(["50ms to 100ms", "100ms to 200ms"]);
  await editAs(page, "Form");
  await page.getByText("Other layers that retry", { exact: true }).click();
  await playground.press("Add a layer", "Add a layer");
  await playground.field("layers.1.attempts").fill("4");
  await expect(page.locator(".amplification")).toContainText("up to 36 requests");
  await playground.field("Operation class").selectOption("once");
  await expect(page.locator(".amplification")).toContainText("up to 12 requests");
});

test("the check shows progress, and ends as it does natively", async ({ page, playground }) => {
  await playground.writePolicy(SMALL);
  const progress = await page.locator(".runner").evaluateHandle((runner) => {
    const seen = [];
    const options = { subtree: true, childList: true, characterData: true };
    new MutationObserver(() => seen.push(runner.textContent)).observe(runner, options);
    return seen;
  });
  await playground.press("Check this policy");
  const [{ states }] = indoubt(["check", "-"], SMALL).checks;
  const conclusion = page.getByTestId("conclusion");
  await expect(conclusion).toContainText(`all ${states.toLocaleString("en")} states`, {
    timeout: 0,
  });
  expect((await progress.jsonValue()).join()).toMatch(/Cancel\d+,\d{3} states/);
  await playground.field("The policy's text").fill(RETRIES);
  await expect(conclusion).toContainText("has changed");
});

test("a counterexample opens in the timeline, and Back returns", async ({ page, playground }) => {
  await playground.writePolicy('destination = "idempotency_key"');
  await playground.field("The destination really behaves as").selectOption("opaque");
  await playground.press("Check this policy");
  await expect(page.getByTestId("conclusion")).toContainText("an effect happened twice");
  await playground.press("Open the counterexample", "Go there");
  await expect(page.getByTestId("violation")).toContainText("no_duplicate");
  await expect(playground.trueEffects).toHaveText("2");
  await expect(page.getByText("really behaves as opaque")).toBeVisible();
  await expect(page).toHaveURL(/#v1\/scenarios/);
  await page.goBack();
  await expect(page.getByTestId("conclusion")).toContainText("an effect happened twice");
});

test("a check goes on behind another view, and can be cancelled", async ({ page, playground }) => {
  // The worker never gets its engine, so this check cannot end first on a fast machine.
  await page.context().route("**/worker_bg.wasm", () => {});
  await playground.go("Policy");
  await playground.press("Check this policy");
  await expect.poll(() => page.workers().length).toBe(1);
  await playground.go("Scenarios");
  await playground.stepTo(2);
  await playground.go("Policy");
  await expect(page.getByRole("progressbar")).toBeVisible();
  await playground.press("Cancel");
  await expect(page.getByText("nothing was concluded")).toBeVisible();
  await expect(playground.button("Check this policy")).toBeFocused();
  await expect.poll(() => page.workers().length).toBe(0);
  await expect(page.getByTestId("conclusion")).toBeEmpty();
});

test("another class's findings show, and a check says which class it covers", async ({
  page,
  playground,
}) => {
  await playground.writePolicy(
    'destination = "read_only"\n[classes.mail]\ndestination = "opaque"\ndelivery = "at_least_once"',
  );
  await expect(page.locator(".note.warning")).toContainText(
    "Line 4: In class mail: This destination does not",
  );
  await playground.press("Check this policy");
  await expect(page.getByTestId("conclusion")).toContainText("for the top level alone");
  await playground.field("Operation class").selectOption("mail");
  await playground.press("Try it in a storm");
  await expect(playground.field("Policy 1")).toHaveValue(/^\{.*"delivery": "at_least_once"/s);
});

test("a pasted comment or a policy with a mistake replaces nothing, and says why", async ({
  page,
  playground,
}) => {
  await playground.drop({ "p.toml": 'deadline = "1s"\nmax_atempts = 2' });
  await expect(page.getByRole("alert")).toContainText("max_attempts");
  await playground.writePolicy("max_attempts = 9");
  await playground.drop({ "note.toml": "# just a comment" });
  await expect(page.getByRole("alert")).toContainText("it has no settings");
  await expect(playground.field("The policy's text")).toHaveValue("max_attempts = 9");
});

test("a pasted reply shows which rule decided it", async ({ page, playground }) => {
  await playground.go("Policy");
  const trial = page.getByTestId("trial");
  await expect(trial).toContainText(/^unrecognised.*the defaults for HTTP 200 decided/);
  await playground.field("api").selectOption("slack");
  await expect(trial).toContainText(/^rejected.*rule 4 of the slack profile.*channel_not_found/s);
  await playground.field("The reply").fill("HTTP/2 429\r\nretry-after: 30\r\n\r\n<b>slow down</b>");
  await expect(trial).toContainText(/^refused.*a wait of 30s/);
  await playground.field("The reply").fill("HTTP/1.1 fine");
  await expect(trial).toContainText("needs a status");

  await playground.writePolicy('[[replies]]\nstatus = "5xx"\nmeans = "refused"');
  await playground.field("The reply").fill("503");
  await expect(trial).toContainText("HTTP 503, by reply rule 1");
  await expect(page.locator(".settings .note")).toContainText(
    "Line 1: This reply rule takes a 5xx",
  );
});

test("a tried reply is kept, stays out of links, and blames no rule that it could not test", async ({
  page,
  playground,
}) => {
  const reply = "HTTP/2 200\n\n<p>a secret</p>";
  await playground.writePolicy('api = "slack"');
  const without = await playground.copy("Copy link");
  await playground.field("The reply").fill(reply);
  await playground.go("Evidence");
  await page.reload();
  await playground.go("Policy");
  await expect(playground.field("The reply")).toHaveValue(reply);
  await expect(page.getByTestId("trial")).toContainText(/^unrecognised/);
  await expect(page.getByTestId("trial").locator("pre")).toHaveCount(0);
  expect(await playground.copy("Copy link")).toBe(without);
});

test("a policy that a client would refuse is not said to hold", async ({ page, playground }) => {
  await playground.writePolicy(`${SMALL}delivery = "effectively_once"`);
  await playground.press("Check this policy");
  const notes = page.getByTestId("conclusion").locator(".note");
  await expect(notes).toHaveClass([/error/, /warning/], { timeout: 60_000 });
  await expect(notes.first()).toContainText("effectively_once_unsupported");
});

test("the policy being edited is played under each fault", async ({ page, playground }) => {
  await playground.writePolicy('destination = "opaque"');
  await playground.press("Play it under a fault");
  await expect(playground.title).toHaveText("Your policy, under a fault");
  for (const [ending, verdict, effects] of [
    ["A", "indeterminate", "1"],
    ["B", "indeterminate", "1"],
    ["C", "indeterminate", "0"],
    ["D", "succeeded", "1"],
  ]) {
    await playground.walk(ending, () => {});
    await expect(page.getByTestId("outcome")).toContainText(verdict);
    await expect(playground.trueEffects).toHaveText(effects);
  }
});

test("the check finds the duplicate that a declared layer makes", async ({ page, playground }) => {
  await playground.writePolicy(`${SMALL}layers = [{ name = "nginx", attempts = 2 }]`);
  await playground.press("Check this policy");
  await expect(page.getByTestId("conclusion")).toContainText("an effect happened twice");
});
