// Writes a CommonJS copy of the package, for jest. Node itself requires the ES modules, so that a
// program that loads the package both ways has one wasm instance and one error class.

import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";

/** jest's jsdom hides these two, which wasm-bindgen's glue needs as it loads. */
const CODECS = 'const { TextDecoder, TextEncoder } = require("node:util");';

const dist = process.argv[2];
const copy = join(dist, "cjs");
rmSync(copy, { recursive: true, force: true });
const files = readdirSync(dist, { recursive: true });
const scripts = files.filter((file) => /(?<!-workerd)\.js$/.test(file));
const flags = [
  "--allowJs",
  "--noCheck",
  "--noResolve",
  "--module",
  "commonjs",
  "--target",
  "es2022",
];
const paths = ["--rootDir", dist, "--outDir", copy, ...scripts.map((file) => join(dist, file))];
execFileSync("node_modules/.bin/tsc", [...flags, ...paths], { stdio: "inherit" });

for (const file of files.filter((it) => it.endsWith(".d.ts")))
  cpSync(join(dist, file), join(copy, file));
for (const file of scripts.map((it) => join(copy, it))) {
  const text = readFileSync(file, "utf8").replace(/"#(\w+)-module"/g, (_, name) =>
    JSON.stringify(`./${relative(dirname(file), join(copy, `wasm/${name}-inlined.js`))}`),
  );
  const usesCodecs = /new Text(De|En)coder/.test(text);
  writeFileSync(file, usesCodecs ? text.replace('"use strict";', `$&\n${CODECS}`) : text);
}
writeFileSync(join(copy, "package.json"), '{ "type": "commonjs" }\n');
