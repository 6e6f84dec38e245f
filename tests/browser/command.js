// The native `indoubt` command: the reference that the page's wasm engine is compared with.

import { spawnSync } from "node:child_process";

/** Its answer as JSON. Exit code 1 is an answer too: a broken promise. */
export function indoubt(args, input = "") {
  const options = { input, encoding: "utf8" };
  const { status, stdout, stderr } = spawnSync(process.env.INDOUBT, [...args, "--json"], options);
  if (status !== 0 && status !== 1)
    throw new Error(`indoubt ${args.join(" ")}: ${stdout}${stderr}`);
  return JSON.parse(stdout);
}
