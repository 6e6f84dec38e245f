// One service, written four ways.

import { built } from "../../client/support/cargo.js";
import { listen, script } from "./programs.js";

const COMMANDS = {
  rust: [built("--bin relay")],
  hono: [...script("service.js"), "--framework", "hono"],
  express: [...script("service.js"), "--framework", "express"],
  fastify: [...script("service.js"), "--framework", "fastify"],
};
export const SERVICES = Object.keys(COMMANDS);

export async function openService(t, name, store, ...flags) {
  const service = await listen(t, ...COMMANDS[name], "--database", store.url, ...flags);
  const ask =
    (method) =>
    (path, { key, body, tenant = "acme", headers } = {}) =>
      fetch(service.url + path, {
        ...{ method, body },
        headers: {
          authorization: `Bearer ${tenant}`,
          "content-type": "application/json",
          ...(key !== undefined && { "idempotency-key": key }),
          ...headers,
        },
      });
  return { ...service, get: ask("GET"), post: ask("POST") };
}
