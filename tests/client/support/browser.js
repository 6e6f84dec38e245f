// Opens a page in a real browser, and waits for what it reports.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { esbuild } from "../../tools/index.js";
import { openControl } from "./control.js";

const COMMANDS = {
  chromium: (profile) => [
    process.env.CHROMIUM ?? "chromium",
    ...["--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking"],
    ...["--disable-component-update", "--remote-debugging-port=0", `--user-data-dir=${profile}`],
    ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
  ],
  firefox: (profile) => ["firefox", "--headless", "--no-remote", "--profile", profile],
};

export async function visit(browser, url, reported) {
  const profile = await mkdtemp(join(tmpdir(), "indoubt-profile-"));
  const [command, ...flags] = COMMANDS[browser](profile);
  // A group of its own, because the command may be a wrapper that would leave the browser running.
  const child = spawn(command, [...flags, url], { stdio: "ignore", detached: true });
  const stop = () => child.exitCode ?? child.signalCode ?? process.kill(-child.pid, "SIGKILL");
  const patience = setTimeout(stop, 180_000);
  const exited = once(child, "exit");
  try {
    const died = exited.then(() => Promise.reject(new Error(`${browser} ended without a report`)));
    return await Promise.race([reported, died]);
  } finally {
    clearTimeout(patience);
    stop();
    await exited;
    await rm(profile, { recursive: true, force: true, maxRetries: 10 });
  }
}

export async function bundle(contents, options) {
  const stdin = { contents, resolveDir: new URL(".", import.meta.url).pathname };
  const built = await esbuild.build({
    stdin,
    bundle: true,
    format: "esm",
    write: false,
    ...options,
  });
  return built.outputFiles[0].text;
}

/** Runs `name` from `file` with the control server's address. Every destination is cross-origin. */
export async function inBrowser(browser, file, name) {
  const control = await openControl(
    await bundle(`
      import { ${name} } from "./${file}";
      const results = await ${name}(location.origin).catch((error) => ({ threw: String(error) }));
      await fetch("/report", { method: "POST", body: JSON.stringify(results) });`),
  );
  try {
    return await visit(browser, control.url, control.reported);
  } finally {
    await control.close();
  }
}
