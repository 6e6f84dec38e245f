// A write can commit, answer with a redirect, and be refused on the next hop. Followed blindly, that
// looks like a request that had no effect, so the redirects of a write are followed here or not at all.

import { follows_redirect } from "../wasm/client.js";
import { discard } from "./body.js";

const CREDENTIAL_HEADERS: string[] = ["authorization", "cookie", "host", "proxy-authorization"];

export type Send = (target: string | Request, init: RequestInit) => Promise<Response>;

/** Follows only the redirects that ask for the same request to be made elsewhere. */
export async function followRedirects(
  send: Send,
  first: Response,
  firstUrl: string,
  init: RequestInit & { headers: Headers },
  onMove: () => void,
): Promise<Response> {
  let response = first;
  let url = firstUrl;
  let { headers } = init;
  // A stream has been used up.
  for (let hops = 0; !response.ok && init.body !== undefined; hops++) {
    const next = follows_redirect(response.status, hops) && locationOf(response, url);
    if (!next) break;
    onMove();
    discard(response);
    if (next.origin !== new URL(url).origin) {
      headers = new Headers(headers);
      for (const name of CREDENTIAL_HEADERS) headers.delete(name);
    }
    url = next.href;
    response = await send(url, { ...init, headers });
  }
  return response;
}

function locationOf({ headers }: Response, base: string): URL | undefined {
  // A header's bytes arrive as Latin-1, and the platform reads this one's as UTF-8.
  const location = headers
    .get("location")
    ?.replace(
      /[\x80-\xff]/g,
      (byte: string) => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`,
    );
  const next = location !== undefined && URL.canParse(location, base) && new URL(location, base);
  return next && /^https?:$/.test(next.protocol) ? next : undefined;
}
