import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { built } from "../../client/support/cargo.js";

/** A throwaway server. `ask` takes the commands of `tests/rig/examples/postgres.rs`. */
export function startPostgres() {
  const server = spawn(built("--example postgres"), { stdio: ["pipe", "pipe", "inherit"] });
  const lines = createInterface(server.stdout)[Symbol.asyncIterator]();
  return {
    async ask(command) {
      server.stdin.write(`${command}\n`);
      return (await lines.next()).value;
    },
    stop: () => once(server.stdin.end() && server, "exit"),
  };
}
