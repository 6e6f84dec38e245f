import assert from "node:assert/strict";
import { readdir, readFile, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";
import { bundle, visit } from "../client/support/browser.js";
import { openControl } from "../client/support/control.js";
import { binary, esbuild, vite, webpack } from "../tools/index.js";
import { install, ROOT, SMOKE } from "./install.js";

const MAX_BUNDLE_BYTES = 75_000;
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

test("vitest", async () => {
  assert.match(await run(binary("vitest"), "run", "--globals", "--no-color"), /1 passed/);
});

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
  assert.match(await run(binary("attw"), tarball, "--profile", "esm-only"), /indoubt\/engine/);
});

test("the examples in the manual type-check", async () => {
  const files = ["types.ts"];
  const given = "declare const url: string, body: string, order: { id: string }, saved: string;\n";
  for (const page of ["README.md", "docs/typescript.md", "docs/apis.md"]) {
    const blocks = (await readFile(join(ROOT, page), "utf8")).matchAll(/```ts\n(.*?)```/gs);
    const count = files.length;
    for (const [, code] of blocks) {
      await writeFile(join(folder, `example-${files.length}.ts`), given + code);
      files.push(`example-${files.length}.ts`);
    }
    assert.ok(files.length > count, `${page} has no example`);
  }
  const flags = ["--noEmit", "--strict", "--module", "nodenext", "--target", "es2022"];
  assert.equal(await run(join(ROOT, "node_modules/.bin/tsc"), ...flags, ...files), "");
});

test("a bundle with the client is small, and has none of the engine module", async (t) => {
  const text = await bundle('export { createClient } from "indoubt";', { minify: true });
  const bytes = gzipSync(text, { level: 9 }).length;
  t.diagnostic(`${bytes} bytes gzipped`);
  assert.ok(bytes <= MAX_BUNDLE_BYTES, `${bytes} bytes`);
  const wasm = await readFile(
    join(folder, "node_modules/indoubt/policy-wasm/dist/wasm/client.wasm"),
  );
  for (const stray of ["will retry together", "inline table", `${homedir()}/`]) {
    assert.ok(!wasm.includes(stray), stray);
  }
});
