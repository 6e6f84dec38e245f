// Deno and Bun send a request again by themselves when its connection resets, even a POST that
// committed. Browsers do too, and nothing here can stop them.

/** Changes a write so that the runtime sends it once. */
export function withoutResends<Init extends RequestInit>(init: Init): Init {
  // Bun resends only on a connection from its pool.
  if ("Bun" in globalThis) return { ...init, keepalive: init.keepalive ?? false };
  // Deno cannot rewind a blob. An empty one goes without a length, which a DELETE need not risk.
  const { body, method } = init;
  const needsBlob = "Deno" in globalThis && body !== undefined && (body || method !== "DELETE");
  return needsBlob ? { ...init, body: new Blob([(body ?? "") as BlobPart]) } : init;
}
