// A throwaway project that has installed the package, outside the checkout.

import { execFile } from "node:child_process";
import { cp, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const SMOKE = "succeeded,2,succeeded,no_retry_budget";

/** `source` is anything that npm installs. The default is the tarball that `npm pack` makes. */
export async function install(source) {
  const folder = await mkdtemp(join(tmpdir(), "indoubt-consumer-"));
  after(() => rm(folder, { recursive: true, force: true }));
  // Without this, a runner that is started here would take itself for one of this run's tests.
  const env = { ...process.env, NODE_TEST_CONTEXT: undefined };
  const run = async (command, ...flags) => {
    const ran = promisify(execFile)(command, flags, { cwd: folder, env, timeout: 900_000 });
    const failed = (error) => Promise.reject(new Error(error.message + error.stdout));
    return (await ran.catch(failed)).stdout.trim();
  };
  await cp(new URL("consumer", import.meta.url), folder, { recursive: true });
  await writeFile(join(folder, "package.json"), '{ "type": "module" }');
  const tarball = source ?? `./${await run("npm", "pack", "--silent", "--ignore-scripts", ROOT)}`;
  await run("npm", "install", "--no-audit", "--no-fund", tarball);
  return { folder, tarball, run };
}
