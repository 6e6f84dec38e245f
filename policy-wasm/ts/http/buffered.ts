// A response whose body has been read, and can be read once more. Making a second `Response` would
// cost a tenth of a whole request, mostly for a stream that few callers use.

import { UTF8 } from "../content.js";
import { readUpTo, withBody } from "./body.js";

interface Kept {
  bytes: Uint8Array<ArrayBuffer>;
  isUsed: boolean;
  /** The ordinary response that stands behind it, once something has needed one. */
  whole?: Response;
}

const KEPT: unique symbol = Symbol();

type Buffered = Response & { [KEPT]: Kept };

const prototypes: WeakMap<object, object> = new WeakMap();

/** Only Node's own code never reads a response's body behind its methods' back. */
export function buffered(head: Response, bytes: Uint8Array<ArrayBuffer>): Response {
  const original: object = Object.getPrototypeOf(head);
  if (!prototypes.has(original)) prototypes.set(original, Object.create(original, members()));
  (head as Buffered)[KEPT] = { bytes, isUsed: false };
  return Object.setPrototypeOf(head, prototypes.get(original) as object);
}

/** The text of any response, or `undefined` if its body is over `maxBytes`. */
export async function textUpTo(response: Response, maxBytes: number): Promise<string | undefined> {
  const kept = (response as Partial<Buffered>)[KEPT];
  if (kept) return kept.bytes.length <= maxBytes ? response.text() : undefined;
  const { body } = response;
  // It may be another library's, whose body is not a stream.
  if (!body || !("getReader" in body || Symbol.asyncIterator in body)) return response.text();
  const bytes = await readUpTo(body, maxBytes);
  return bytes && UTF8.decode(bytes);
}

function wholeOf(response: Buffered): Response {
  const kept = response[KEPT];
  kept.whole ??= withBody(response, kept.bytes);
  if (kept.isUsed && !kept.whole.bodyUsed) kept.whole.arrayBuffer();
  return kept.whole;
}

/** Reads the body, unless something else has touched it. */
function unreadText({ [KEPT]: kept }: Buffered): string | undefined {
  if (kept.whole || kept.isUsed) return undefined;
  kept.isUsed = true;
  return UTF8.decode(kept.bytes);
}

function members(): PropertyDescriptorMap {
  const methods = {
    get body(): Response["body"] {
      return wholeOf(this as Buffered).body;
    },
    get bodyUsed(): boolean {
      const { whole, isUsed } = (this as Buffered)[KEPT];
      return whole?.bodyUsed ?? isUsed;
    },
    async text(this: Buffered): Promise<string> {
      return unreadText(this) ?? wholeOf(this).text();
    },
    async json(this: Buffered): Promise<unknown> {
      return JSON.parse(unreadText(this) ?? (await wholeOf(this).text()));
    },
  };
  for (const name of ["arrayBuffer", "blob", "bytes", "clone", "formData"] as const) {
    Reflect.set(methods, name, function delegate(this: Buffered): unknown {
      return wholeOf(this)[name]();
    });
  }
  return Object.getOwnPropertyDescriptors(methods);
}
