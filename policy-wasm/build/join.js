// Joins the compiled modules into a few files. Node takes about 0.7 ms to load each, however small.

import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

const dist = process.argv[2];
const { exports, imports } = JSON.parse(readFileSync("package.json", "utf8"));
const entries = Object.values(exports).flatMap((conditions) => conditions.module ?? []);
const loaders = Object.values(imports).map((conditions) => conditions.default);

const { outputFiles } = await build({
  entryPoints: [...entries, ...loaders],
  external: Object.keys(imports),
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "neutral",
  outbase: dist,
  outdir: dist,
  write: false,
});

for (const file of readdirSync(dist, { recursive: true })) {
  if (/(?<!-workerd)\.js$/.test(file)) rmSync(join(dist, file));
}
// No module has a side effect, and a user's bundler would warn of an import that is only for one.
for (const { path, text } of outputFiles) writeFileSync(path, text.replace(/^import ".*\n/gm, ""));
