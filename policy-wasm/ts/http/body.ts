// Reads a response's body inside the deadline.

import { isResponse } from "../outcome.js";

export const DEFAULT_MAX_BODY_BYTES: number = 16 * 1024 * 1024;

/** A response like `response`, and from the same library, that has another body. */
export function withBody(response: Response, body: BodyInit): Response {
  const { status, statusText, headers, url, redirected, type } = response;
  // The constructor refuses some statuses that servers send, and cannot set the rest of these.
  const fits = status >= 200 && status <= 599;
  const isEmpty = status === 204 || status === 205 || status === 304;
  const Same = isResponse(response) ? (response.constructor as typeof Response) : Response;
  const copy = new Same(isEmpty ? null : body, { status: fits ? status : 500, headers });
  return keeping(copy, { status, statusText, url, redirected, type });
}

/** Overrides fields of `response`, and of its clones. */
export function keeping(response: Response, fields: Partial<Response>): Response {
  for (const [name, value] of Object.entries(fields)) {
    if (response[name as keyof Response] !== value)
      Object.defineProperty(response, name, { value });
  }
  // It may be another library's, which the platform's method would refuse.
  const ownClone = response.clone;
  const clone = (): Response => keeping(ownClone.call(response), fields);
  return Object.defineProperty(response, "clone", { value: clone, configurable: true });
}

/** The platform's stream, or Node's. */
export type Chunks = ReadableStream<Uint8Array> | AsyncIterable<Uint8Array>;

/** `undefined` if the body is over `maxBytes`. It is then read on as far as `discardBytes`. */
export async function readUpTo(
  body: Chunks,
  maxBytes: number,
  discardBytes: number = maxBytes,
): Promise<Uint8Array<ArrayBuffer> | undefined> {
  const reader = readerOf(body);
  const chunks: Uint8Array[] = [];
  let length = 0;
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    // One of Node's streams can give text.
    const chunk =
      typeof read.value === "string" ? new TextEncoder().encode(read.value) : read.value;
    length += chunk.length;
    if (length <= maxBytes) chunks.push(chunk);
    else if (length > discardBytes) break;
  }
  if (length > maxBytes) {
    reader.cancel().catch(() => {});
    return undefined;
  }
  const bytes = new Uint8Array(length);
  let offset = 0;
  for (const chunk of chunks) {
    bytes.set(chunk, offset);
    offset += chunk.length;
  }
  return bytes;
}

interface Reader {
  read(): Promise<{ done: true } | { done?: false; value: Uint8Array | string }>;
  cancel(): Promise<unknown>;
}

/** Safari's streams cannot be iterated, and Node's have no reader. */
function readerOf(body: Chunks): Reader {
  if ("getReader" in body) return body.getReader();
  const chunks = body[Symbol.asyncIterator]();
  return { read: () => chunks.next(), cancel: async () => chunks.return?.() };
}

/** Frees the connection of a response that nobody will see. It may be another library's. */
export async function discard({ body }: Response): Promise<void> {
  const stream = body as { cancel?: () => Promise<void>; destroy?: () => void } | null;
  try {
    await (stream?.cancel ? stream.cancel() : stream?.destroy?.());
  } catch {
    // The work has already read it.
  }
}
