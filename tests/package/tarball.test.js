import assert from "node:assert/strict";
import { access, cp, mkdir, readdir, readFile, symlink, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";
import { bundle, visit } from "../client/support/browser.js";
import { openControl } from "../client/support/control.js";
import { manual } from "../client/support/manual.js";
import { binary, esbuild, vite, webpack } from "../tools/index.js";
import { install, ROOT, SMOKE } from "./install.js";

const MAX_BUNDLE_BYTES = 75_000;
const TSC = join(ROOT, "node_modules/.bin/tsc");
const STRICT = ["--strict", "--module", "nodenext", "--target", "es2022"];
const { folder, tarball, run } = await install();
const config = { root: folder, configFile: false, logLevel: "error" };

async function shownBy(browser, page) {
  const control = await openControl();
  const shown = visit(browser, `${page}?control=${control.url}`, control.reported);
  return shown.finally(control.close);
}

async function preview(t, outDir) {
  const server = await vite.preview({ ...config, build: { outDir }, preview: { port: 0 } });
  t.after(() => server.close());
  return server.resolvedUrls.local[0];
}

test("Node, with no dependencies", async () => {
  assert.equal(await run(process.execPath, "main.js"), SMOKE);
  const installed = await readdir(join(folder, "node_modules"));
  assert.deepEqual(
    installed.filter((name) => !name.startsWith(".")),
    ["indoubt"],
  );
});

test("the README's sample runs as pasted", async () => {
  const [, code] = /```js\n(.*?)```/s.exec(manual("README.md"));
  for (const [policy, printed] of [
    ["$&", "succeeded 2 1"],
    ["{}", "indeterminate 1 1"],
  ]) {
    await writeFile(join(folder, "pay.mjs"), code.replace(/\{ destination.*?\}/, policy));
    assert.equal(await run(process.execPath, "pay.mjs"), printed);
  }
});

test("no link in the package is dead", async () => {
  const installed = join(folder, "node_modules/indoubt");
  for (const page of await readdir(installed, { recursive: true })) {
    const text = page.endsWith(".md") ? await readFile(join(installed, page), "utf8") : "";
    for (const [, link] of text.matchAll(/\]\((?!https:)([^)#]+)/g))
      await access(join(installed, page, "..", link));
  }
});

test("vitest", async () => {
  assert.match(await run(binary("vitest"), "run", "smoke", "--globals", "--no-color"), /1 passed/);
});

test("require and import load one copy", async () => {
  assert.equal(await run(process.execPath, "both.cjs"), "true");
});

for (const environment of ["node", "jsdom"]) {
  test(`jest, in its ${environment} environment`, async () => {
    const report = await run(binary("jest"), "--rootDir", "jest", "--env", environment, "--json");
    assert.equal(JSON.parse(report).numPassedTests, environment === "node" ? 4 : 3);
  });
}

test("vite dev", async (t) => {
  const server = await (await vite.createServer({ ...config, server: { port: 0 } })).listen();
  t.after(() => server.close());
  assert.equal(await shownBy("chromium", server.resolvedUrls.local[0]), SMOKE);
});

test("vite build", async (t) => {
  await vite.build(config);
  assert.equal(await shownBy("firefox", await preview(t, "dist")), SMOKE);
});

test("webpack", async (t) => {
  const output = { path: join(folder, "webpack"), filename: "page.js" };
  const stats = await promisify(webpack)({ context: folder, entry: "./page.js", output });
  assert.deepEqual(stats.compilation.errors, []);
  await writeFile(join(output.path, "index.html"), await readFile(join(folder, "index.html")));
  assert.equal(await shownBy("chromium", await preview(t, "webpack")), SMOKE);
});

test("workerd, bundled as wrangler does it", async () => {
  const paths = { absWorkingDir: folder, entryPoints: ["worker.js"], outdir: "workerd" };
  const resolution = { conditions: ["workerd", "worker", "browser"], external: ["*.wasm"] };
  await esbuild.build({ ...paths, ...resolution, bundle: true, format: "esm" });
  assert.equal(await run(binary("workerd"), "test", "workerd.capnp"), SMOKE);
});

test("publint and are-the-types-wrong find nothing", async () => {
  assert.match(await run(binary("publint"), "run", tarball, "--strict"), /All good/);
  assert.match(await run(binary("attw"), tarball), /indoubt\/engine/);
});

/** Type-checks the samples of `pages` in the folder `name`, where only `packages` are installed. */
async function checkSamples(name, pages, packages, ...options) {
  const given = "declare const url: string, body: string, order: { id: string }, saved: string;\n";
  const files = [];
  await mkdir(join(folder, name), { recursive: true });
  if (packages) await symlink(packages, join(folder, name, "node_modules"));
  for (const page of pages) {
    const blocks = [...manual(page).matchAll(/```ts\n(.*?)```/gs)];
    assert.ok(blocks.length > 0, `${page} has no example`);
    for (const [, code] of blocks) {
      files.push(join(name, `example-${files.length}.ts`));
      await writeFile(join(folder, files.at(-1)), given + code);
    }
  }
  assert.equal(await run(TSC, "--noEmit", ...STRICT, ...options, ...files), "");
}

test("the examples in the manual type-check", async () => {
  await checkSamples("web", ["docs/typescript.md", "docs/apis.md"], null, "types.ts", "types.cts");
});

test("so do those that use other packages, with Node's types and not the DOM's", async () => {
  const tools = join(ROOT, "tests/tools/node_modules");
  const types = ["--typeRoots", join(tools, "@types"), "--types", "node"];
  await cp(join(folder, "node-types.ts"), join(folder, "node/types.ts"));
  const files = ["node/types.ts", "types.ts"];
  await checkSamples(
    "node",
    ["node-ledger", "node-endpoints", "webhooks", "worker"].map((it) => `docs/${it}.md`),
    tools,
    ...types,
    ...files,
  );
  // The ORMs' own declarations do not all pass the check.
  await cp(join(folder, "orm-types.ts"), join(folder, "orms/types.ts"));
  await checkSamples(
    "orms",
    ["docs/databases.md"],
    tools,
    ...types,
    "--skipLibCheck",
    "orms/types.ts",
  );
  await checkSamples("bare", ["docs/typescript.md"], tools, ...types, ...files, "--lib", "esnext");
});

test("a bundle with the client is small, and has none of the other modules", async (t) => {
  const text = await bundle('export { createClient } from "indoubt";', { minify: true });
  const bytes = gzipSync(text, { level: 9 }).length;
  t.diagnostic(`${bytes} bytes gzipped`);
  assert.ok(bytes <= MAX_BUNDLE_BYTES, `${bytes} bytes`);
  assert.ok(!text.includes("LedgerError"));
  const wasm = await readFile(
    join(folder, "node_modules/indoubt/policy-wasm/dist/wasm/client.wasm"),
  );
  for (const stray of ["will retry together", "inline table", `${homedir()}/`]) {
    assert.ok(!wasm.includes(stray), stray);
  }
});
