import { execFileSync } from "node:child_process";

/** Builds a Rust program, such as `--bin relay`, and gives what Cargo says of it and its libraries. */
export function artifacts(target) {
  // With the whole workspace's features, and an example for those of its dev-dependencies, so that
  // nothing that the Rust tests built is built again.
  const flags = `--quiet --locked --workspace --all-features --example postgres ${target}`;
  const options = { encoding: "utf8", maxBuffer: 1 << 28, stdio: ["ignore", "pipe", "inherit"] };
  return execFileSync("cargo", ["build", "--message-format=json", ...flags.split(" ")], options)
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

/** Builds such a program, and gives its path. */
export function built(target) {
  const isProgram = (it) => it.executable && target.endsWith(` ${it.target.name}`);
  return artifacts(target).find(isProgram).executable;
}
