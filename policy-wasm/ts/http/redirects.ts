// A write can commit, answer 303, and fail to connect on the next hop. Followed blindly, that looks
// like a request that was never sent, so the redirects of a write are followed here or not at all.

import { moves_request } from "../wasm/client.js";
import { keeping } from "./body.js";

const MAX_REDIRECTS = 20;
const CREDENTIAL_HEADERS: string[] = ["authorization", "cookie", "host", "proxy-authorization"];

export type Send = (target: string | Request, init: RequestInit) => Promise<Response>;

export interface Reply {
  response: Response;
  /** The platform followed a redirect, so its status was never seen. */
  followedBlindly: boolean;
}

export function replyOf(response: Response): Reply {
  return { response, followedBlindly: response.redirected };
}

/** A browser hides a redirect that it does not follow. */
export function canInspectRedirects(): boolean {
  return !("document" in globalThis || "importScripts" in globalThis);
}

/** Follows only the redirects that ask for the same request to be made elsewhere. */
export async function sendTracked(
  send: Send,
  target: string | Request,
  firstUrl: string,
  init: RequestInit & { headers: Headers },
): Promise<Reply> {
  let [url, headers] = [firstUrl, init.headers];
  let response = await send(target, { ...init, redirect: "manual" });
  let hops = 0;
  // A stream has been used up.
  for (; hops < MAX_REDIRECTS && init.body !== undefined; hops++) {
    const next = sameRequestAt(response, url);
    if (!next) break;
    response.body?.cancel().catch(() => {});
    if (next.origin !== new URL(url).origin) {
      headers = new Headers(headers);
      for (const name of CREDENTIAL_HEADERS) headers.delete(name);
    }
    url = next.href;
    response = await send(url, { ...init, headers, redirect: "manual" });
  }
  const reply = replyOf(response);
  if (hops > 0 && !response.redirected) keeping(response, { redirected: true });
  return reply;
}

function sameRequestAt({ status, headers }: Response, base: string): URL | undefined {
  const location = moves_request(status) ? headers.get("location") : null;
  const next = location !== null && URL.canParse(location, base) && new URL(location, base);
  return next && /^https?:$/.test(next.protocol) ? next : undefined;
}
