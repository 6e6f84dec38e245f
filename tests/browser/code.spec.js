// What "Copy as" gives must compile, and must be the policy that was on the page.

import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { expect } from "@playwright/test";
import { createClient } from "indoubt";
import { parsePolicy } from "indoubt/engine";
import { test } from "./playground.js";

const TSC = fileURLToPath(new URL("../../node_modules/.bin/tsc", import.meta.url));

const POLICIES = {
  empty: "# the defaults",
  profile: 'api = "paypal"',
  // Spellings that a file may have and source code may not, and defaults that depend on others.
  loose: `maxAttempts = "4"
hedge = "yes"
backoff = { base = 5000, max = "2s" }
retry_budget = { initial = 500, max = 100, enabled = false }`,
  full: String.raw`version = "a \"quoted\" \\ é"
deadline = "1.5s"
attempt_timeout = "333.5ms"
cleanup_reserve = 0
min_attempt_time = "10ms"
max_attempts = 5
destination = "conditional_write"
delivery = "effectively_once"
key_retention = "48h"
settle_time = "2s"
clock_skew = "1s"
refusal_statuses = [429, 503]
success_statuses = [303]
key_header = "X-Request-Id"
propagate_budget = true
browser = true
backoff = { base = "10ms", max = "100ms", multiplier = 1.5, jitter = "decorrelated" }
retry_budget = { ratio = "12.5%", initial = 3, max = 30, per_second = 2 }
hedge = { after = "50ms", percentile = 99.9, max = 2, ratio = 0.2, initial = 4 }
breaker = { failure_ratio = 0.3, min_attempts = 5, window = "5s", open_for = "1s", probes = 2 }
concurrency = { max_in_flight = 8, max_queue = 0 }
reconcile = { timeout = "100ms", interval = "20ms", max_lookups = 2 }
api = "dynamodb"
key_field = "/token"
key_max_length = 40
poll = { interval = "30ms", max = 4, max_calls = 7 }
replies = [
  { status = [200, "4xx"], method = "POST", field = "/a", equals = [7, false, "07"], without = "/b", means = "rejected" },
  { streamed = false, header = "x-a", contains = "say \"no\"", means = "refused", retry = true, retry_after = "2s" },
]
layers = [{ name = "proxy", attempts = 2, hedges = 1 }, { attempts = 3 }]
[retention]
caller_offline = "1h"
queue = "2h"
execution = "3h"
late_response = "4h"
uncertain_effect = "5h"
duplicate_risk = "6h"
compensation = "7h"
audit = "8h"
privacy_maximum = "90h"
identity_is_sensitive = true`,
  classes: `destination = "idempotency_key"
settle_time = "2s"
hedge = { after = "50ms" }
layers = [{ name = "proxy", attempts = 2 }]
[classes.refund]
deadline = "5s"
backoff = { base = "1s" }
[classes."send mail"]
destination = "none"
settle_time = "none"
hedge = false
layers = []
replies = [{ status = 409, means = "rejected" }]
[classes.same]`,
};

async function copyEach(page, playground, language) {
  const copies = [];
  for (const [name, text] of Object.entries(POLICIES)) {
    await playground.writePolicy(text);
    await page.getByRole("group", { name: "Language" }).getByText(language).click();
    copies.push([name, await playground.copy(`Copy as ${language}`)]);
  }
  return copies;
}

test("the TOML is the text, and JSON becomes TOML", async ({ playground }) => {
  await playground.writePolicy(POLICIES.loose);
  expect((await playground.copy("Copy as TOML")).trim()).toBe(POLICIES.loose);
  await playground.writePolicy('{ "backoff": { "base": 25 }, "deadline": "2s" }');
  expect(await playground.copy("Copy as TOML")).toBe('deadline = "2s"\n\n[backoff]\nbase = 25\n');
});

test("the Rust compiles without a warning, to an equal policy", async ({
  page,
  playground,
}, info) => {
  const copies = await copyEach(page, playground, "Rust");
  const modules = copies.map(([name, code]) => `mod ${name} {\n${code}}`);
  const comparisons = copies.map(
    ([name]) => `
      let read = policy_core::policy::Document::from_bytes(r##"${POLICIES[name]}"##.as_bytes());
      let read = read.unwrap();
      assert_eq!(&${name}::policy().unwrap(), read.policy());
      print!("${name} ");`,
  );
  comparisons.push(`
      for (name, class) in read.classes() {
          assert_eq!(&classes::class(name).unwrap().unwrap(), class);
          print!("{name},");
      }`);
  const [source, program] = [info.outputPath("main.rs"), info.outputPath("main")];
  writeFileSync(source, `${modules.join("\n")}\nfn main() {${comparisons.join("")}\n}`);
  const core = process.env.INDOUBT_CORE;
  const library = ["--extern", `policy_core=${core}`, "-L", dirname(core)];
  execFileSync("rustc", ["--edition=2024", "-Dwarnings", ...library, source, "-o", program]);
  expect(execFileSync(program, { encoding: "utf8" })).toBe(
    "empty profile loose full classes refund,same,send mail,",
  );
});

test("the TypeScript passes a strict tsc, and gives an equal client", async ({
  page,
  playground,
}, info) => {
  const copies = await copyEach(page, playground, "TypeScript");
  for (const [name, code] of copies) writeFileSync(info.outputPath(`${name}.ts`), code);
  const compilerOptions = { strict: true, module: "nodenext", rootDir: ".", types: [] };
  const files = copies.map(([name]) => `${name}.ts`);
  writeFileSync(info.outputPath("tsconfig.json"), JSON.stringify({ compilerOptions, files }));
  execFileSync(TSC, ["--project", info.outputDir], { stdio: "inherit" });
  const policyOf = async (client) => (await client.run(async () => {})).trace.policy;
  for (const [name] of copies) {
    const { client } = await import(pathToFileURL(join(info.outputDir, `${name}.js`)));
    const reference = createClient(parsePolicy(POLICIES[name]));
    expect(await policyOf(client)).toEqual(await policyOf(reference));
    for (const each of Object.keys(parsePolicy(POLICIES[name]).classes ?? {})) {
      expect(await policyOf(client.forClass(each))).toEqual(
        await policyOf(reference.forClass(each)),
      );
    }
  }
});

test("a copy of a policy that has an error says so", async ({ page, playground }) => {
  await playground.writePolicy('destination = "opaque"\nhedge = { after = "1s" }');
  await expect(page.locator(".export")).toContainText("unsafe_hedge");
});
