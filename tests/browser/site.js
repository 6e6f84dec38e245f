// Builds the command and the release site, and serves the site on a free loopback port, under a sub-path.

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { extname, join } from "node:path";
import { artifacts, built } from "../client/support/cargo.js";

const SUB_PATH = "/some/folder/";
const CONTENT_TYPES = {
  ".css": "text/css",
  ".html": "text/html",
  ".js": "text/javascript",
  ".md": "text/plain",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

function build() {
  const dist = mkdtempSync(join(tmpdir(), "indoubt-site-"));
  try {
    const cwd = new URL("../..", import.meta.url);
    execFileSync("trunk", ["build", "--release", "--dist", dist], { cwd, stdio: "inherit" });
    return new Map(readdirSync(dist).map((name) => [name, readFileSync(join(dist, name))]));
  } finally {
    rmSync(dist, { recursive: true });
  }
}

export default async function serveSite() {
  process.env.INDOUBT = built("--bin indoubt");
  const core = artifacts("--bin indoubt").find(({ target }) => target?.name === "policy_core");
  process.env.INDOUBT_CORE = core.filenames.find((name) => name.endsWith(".rlib"));
  const files = build();
  const server = createServer(({ url }, response) => {
    const name = url.slice(SUB_PATH.length) || "index.html";
    if (url.startsWith(SUB_PATH) && files.has(name)) {
      response
        .writeHead(200, { "content-type": CONTENT_TYPES[extname(name)] })
        .end(files.get(name));
    } else {
      response.writeHead(404).end();
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  process.env.PLAYGROUND_URL = `http://127.0.0.1:${server.address().port}${SUB_PATH}`;
  return () => server.close();
}
