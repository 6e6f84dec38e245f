// Writes the two ways to load a wasm module: inlined, and as an import for workerd.
// `ts/inlined.ts` reads the inlined form, and says why it is not base64.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const FIRST_SYMBOL = 40;
const SYMBOLS = 85;
const ESCAPES = "!#%";

/** @type {(rank: number) => string} */
function spell(rank) {
  const code = FIRST_SYMBOL + (rank % SYMBOLS);
  // These two would need escaping in a string, or could end a script element.
  const symbol = { "\\": "~", "<": "}" }[String.fromCharCode(code)] ?? String.fromCharCode(code);
  return (ESCAPES[Math.floor(rank / SYMBOLS) - 1] ?? "") + symbol;
}

const [folder, name] = process.argv.slice(2);
const bytes = readFileSync(join(folder, `${name}.wasm`));
const counts = new Array(256).fill(0);
for (const byte of bytes) counts[byte]++;
const commonestFirst = [...counts.keys()].sort((a, b) => counts[b] - counts[a]);
const spellings = counts.map((_, byte) => spell(commonestFirst.indexOf(byte)));
const text = Array.from(bytes, (byte) => spellings[byte]).join("");

writeFileSync(
  join(folder, `${name}-inlined.js`),
  `import { decode } from "../inlined.js";
export default () => new WebAssembly.Module(decode("${spellings.join("")}", "${text}"));
`,
);
writeFileSync(
  join(folder, `${name}-workerd.js`),
  `import module from "./${name}.wasm";
export default () => module;
`,
);
