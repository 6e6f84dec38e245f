// The native `indoubt` command: the reference that the page's wasm engine is compared with.

import { execFileSync, spawnSync } from "node:child_process";

/** Builds the command, and returns its path and that of the core library that it was built with. */
export function buildCommand() {
  const messages = execFileSync(
    "cargo",
    ["build", "-p", "policy-cli", "--message-format=json-render-diagnostics"],
    { cwd: new URL("../..", import.meta.url), encoding: "utf8", stdio: ["ignore", "pipe", 2] },
  );
  const artifacts = messages
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const core = artifacts.find((artifact) => artifact.target?.name === "policy_core");
  return {
    command: artifacts.find((artifact) => artifact.executable).executable,
    core: core.filenames.find((name) => name.endsWith(".rlib")),
  };
}

/** Its answer as JSON. Exit code 1 is an answer too: a broken promise. */
export function indoubt(args, input = "") {
  const options = { input, encoding: "utf8" };
  const { status, stdout, stderr } = spawnSync(process.env.INDOUBT, [...args, "--json"], options);
  if (status !== 0 && status !== 1)
    throw new Error(`indoubt ${args.join(" ")}: ${stdout}${stderr}`);
  return JSON.parse(stdout);
}
