// Three ways to send a keyed JSON POST and read its answer. Each loads only its own library.

const body = '{"cents":1250}';
const headers = { "content-type": "application/json" };
const keyed = () => ({
  method: "POST",
  body,
  headers: { ...headers, "idempotency-key": crypto.randomUUID() },
});

export const CALLERS = {
  async indoubt(url) {
    const { createClient } = await import("indoubt");
    const client = createClient({ destination: "idempotency_key", key_retention: "24h" });
    return async () => (await client.fetch(url, { method: "POST", body, headers })).response.json();
  },
  async ky(url) {
    const { ky } = await import("../../tools/peers.js");
    const api = ky.create({ timeout: 10_000, retry: { limit: 2, methods: ["post"] } });
    return () => api(url, keyed()).json();
  },
  "bare fetch": (url) => async () => (await fetch(url, keyed())).json(),
};
