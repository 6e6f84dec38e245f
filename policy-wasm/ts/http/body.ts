// Reads a response's body inside the deadline.

export const DEFAULT_MAX_BODY_BYTES: number = 16 * 1024 * 1024;

/** A response like `response` whose body is `bytes`. */
export function withBody(response: Response, bytes: Uint8Array<ArrayBuffer>): Response {
  const { status, statusText, headers, url, redirected, type } = response;
  // The constructor refuses some statuses that servers send, and cannot set the rest of these.
  const fits = status >= 200 && status <= 599;
  const isEmpty = status === 204 || status === 205 || status === 304;
  const copy = new Response(isEmpty ? null : bytes, { status: fits ? status : 500, headers });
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

/** `undefined` if the body is over the limit. */
export async function readUpTo(
  body: ReadableStream<Uint8Array>,
  maxBytes: number,
): Promise<Uint8Array<ArrayBuffer> | undefined> {
  const reader = body.getReader();
  const chunks: Uint8Array[] = [];
  let length = 0;
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    length += read.value.length;
    if (length > maxBytes) {
      reader.cancel().catch(() => {});
      return undefined;
    }
    chunks.push(read.value);
  }
  const bytes = new Uint8Array(length);
  let offset = 0;
  for (const chunk of chunks) {
    bytes.set(chunk, offset);
    offset += chunk.length;
  }
  return bytes;
}
