// Ready-made hooks for a server that has policy-ledger's status routes.

import { newController } from "../abort.js";
import type { Answer, CancelRequest, HookContext, Hooks, Lookup } from "../api.js";
import type { Reason } from "../generated.js";
import { is_stored_success } from "../wasm/client.js";
import { instance } from "../wasm.js";
import { IS_ATTEMPT } from "./adapter.js";
import { DEFAULT_MAX_BODY_BYTES, readUpTo, withBody } from "./body.js";

export interface StatusRouteOptions {
  /** Added to each request. A `fetch` to the routes' own origin lends its headers anyway. */
  headers?: RequestInit["headers"] | undefined;
  /** The method and path, as in `POST /events`, for calls made with `run`. */
  operation?: string | undefined;
}

/**
 * Hooks that use the routes at `base`, which may be relative to each `fetch`'s own URL.
 *
 * A `fetch` is looked up with its body, so one that is a stream cannot be. A `run` is looked up by
 * its key alone, so never give two different operations one key.
 */
export function statusRoutes(
  base: string | URL = "/operations",
  options: StatusRouteOptions = {},
): Hooks<Response> {
  // Taken now, because an adapter may later replace the global.
  const send = fetch;

  function ask(context: HookContext, action: string, init: RequestInit = {}): Promise<Response> {
    const { key, request, signal } = context;
    if (key === "." || key === "..") throw new TypeError("key: a URL cannot spell it");
    const root = String(base).replace(/\/$/, "");
    const from = request?.url ?? globalThis.location?.href;
    if (!URL.canParse(`${root}/`, from)) throw new TypeError("base: run needs an absolute URL");
    const url = new URL(`${root}/${encodeURIComponent(key)}${action}`, from);
    const target = request && new URL(request.url);
    const operation = options.operation ?? (target && `${request.method} ${target.pathname}`);
    if (operation) url.searchParams.set("operation", operation);
    if (target?.search) url.searchParams.set("query", target.search.slice(1));
    const lent = target?.origin === url.origin ? request : undefined;
    const headers = new Headers(options.headers);
    const type = init.body ? request?.headers.get("content-type") : null;
    if (type) headers.set("content-type", type);
    for (const [name, value] of lent?.headers ?? []) {
      if (!/^(content|if|transfer)-/.test(name) && !headers.has(name)) headers.set(name, value);
    }
    const credentials = lent?.credentials ?? "same-origin";
    return send(url, { headers, signal, credentials, ...init, ...{ [IS_ATTEMPT]: true } });
  }

  /** A slow result must not cost the call its proof of the commit. */
  async function resultOf(lookup: Lookup, msLeft: number): Promise<Response | undefined> {
    const controller = newController();
    const timer = setTimeout(() => controller.abort(), msLeft / 2);
    try {
      // A stored 303 is the result itself, and what it points to is not.
      const init = { signal: controller.signal, redirect: "manual" } as const;
      const response = await ask(lookup, "/result", init);
      const limit = lookup.request?.maxBodyBytes ?? DEFAULT_MAX_BODY_BYTES;
      const bytes = response.body ? await readUpTo(response.body, limit) : new Uint8Array();
      return bytes && is_stored_success(response.status) ? withBody(response, bytes) : undefined;
    } catch {
      return undefined;
    } finally {
      clearTimeout(timer);
    }
  }

  return {
    async reconcile(lookup: Lookup): Promise<Answer<Response>> {
      const ends = performance.now() + lookup.timeout_ms;
      // The body goes too, so that another request's success cannot pass for this one's.
      const body = await lookup.request?.body;
      if (lookup.request && body === undefined) return { effect: "unknown" };
      const response = await ask(lookup, "", body === undefined ? {} : { method: "POST", body });
      const text = await response.text();
      if (response.status >= 500) throw new Error(`the status route answered ${response.status}`);
      const status: { operation_id?: string; reason?: Reason } = response.ok
        ? JSON.parse(text)
        : {};
      const { reasons, reasonFindings } = instance();
      const reason = status.operation_id === lookup.key ? status.reason : undefined;
      const effect = (reason && reasonFindings[reasons.indexOf(reason)]) ?? "unknown";
      if (effect !== "committed") return { effect };
      const result = await resultOf(lookup, ends - performance.now());
      return result ? { effect, result } : { effect };
    },
    async cancel(asked: CancelRequest): Promise<void> {
      const action = asked.explicit ? "/cancel" : "/cancel?cause=deadline";
      await (await ask(asked, action, { method: "POST" })).body?.cancel();
    },
  };
}
