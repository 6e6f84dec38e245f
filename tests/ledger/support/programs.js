import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { until } from "../../client/support/setup.js";

/** Starts a program that is killed when the test ends. `lines` holds what it has printed. */
export function start(t, command, ...flags) {
  const child = spawn(command, flags, { stdio: ["ignore", "pipe", "inherit"] });
  const [lines, closed] = [[], once(child, "close")];
  createInterface(child.stdout).on("line", (line) => lines.push(line));
  t.after(() => child.kill() && closed);
  return {
    ...{ child, lines, closed },
    async printed(pattern) {
      await until(() => lines.some((line) => pattern.test(line)));
      return lines.map((line) => pattern.exec(line)).find(Boolean);
    },
  };
}

/** The command for one of the scripts in this folder. */
export const script = (name) => [
  process.execPath,
  "--no-warnings",
  fileURLToPath(new URL(name, import.meta.url)),
];

export async function listen(t, ...command) {
  const program = start(t, ...command, "--listen", "127.0.0.1:0");
  return { ...program, url: (await program.printed(/listening on (\S+)/))[1] };
}
