// APIs of our own, each with one habit that the probe has to notice.

/** An API that deduplicates, unless an option spoils it. */
function keyed(charge, options = {}) {
  const { locks = true, unlocksOnClose = false, keepsKeys = Infinity } = options;
  const { busy = () => [409, {}], reused = () => [422, {}], repeated, before } = options;
  const records = new Map();
  let writes = 0;
  const answer = async (request, response) => {
    const body = JSON.stringify(request.body);
    const record = records.get(request.key);
    if (record?.made && record.number <= keepsKeys) {
      if (record.body !== body) return reused(request) ?? [201, await charge(request)];
      return repeated ?? [201, record.made];
    }
    if (record && !record.made && locks) return busy(request);
    const claimed = { body, number: records.size + 1 };
    records.set(request.key, claimed);
    response.on("close", () => unlocksOnClose && !claimed.made && records.delete(request.key));
    claimed.made = await charge(request);
    return [201, claimed.made];
  };
  const write = async (request, response) => {
    const [status, body] = before?.(request, ++writes) ?? (await answer(request, response));
    response.status(status).json(body);
  };
  return { write };
}

export const quirks = {
  keyed,
  unprotected: (charge) => ({
    write: async (request, response) => response.status(201).json(await charge(request)),
  }),
  "same-reply": (charge) => ({
    write: async (request, response) => response.json({ key: (await charge(request)).key }),
  }),
  redirects: () => ({ write: (_, response) => response.redirect(307, "/charges/elsewhere") }),

  "no-lock": (charge) => keyed(charge, { locks: false }),
  "unlocks-on-close": (charge) => keyed(charge, { unlocksOnClose: true }),
  "runs-changed-body": (charge) => keyed(charge, { reused: () => undefined }),
  // The twelfth key is the one that --retention waits for.
  forgets: (charge) => keyed(charge, { keepsKeys: 11 }),

  "busy-as-402": (charge) =>
    keyed(charge, {
      busy: () => [402, { error: { code: "still_running" } }],
      reused: () => [402, { error: { code: "key_in_use" } }],
    }),
  "repeat-as-402": (charge) => keyed(charge, { repeated: [402, {}] }),
  "repeat-as-503": (charge) => keyed(charge, { repeated: [503, {}] }),
  "echoes-credentials": (charge) =>
    keyed(charge, {
      busy: (request) => [423, { code: request.query.token, all: request.headers }],
      reused: (request) => [400, { code: `bad.${request.body.password}` }],
    }),

  "refuses-all": (charge) =>
    keyed(charge, { before: (request) => [401, { message: request.headers.authorization }] }),
  "refuses-from-the-third": (charge) =>
    keyed(charge, { before: (_, writes) => (writes >= 3 ? [401, {}] : undefined) }),
  "takes-only-100": (charge) =>
    keyed(charge, { before: ({ body }) => (body.cents % 100 ? [400, {}] : undefined) }),

  "busy-counter": (charge) => {
    let reads = 0;
    return { ...keyed(charge), count: (total) => total + (total > 4 ? ++reads : 0) };
  },
  "one-page": (charge) => ({ ...keyed(charge), count: (total) => Math.min(total, 11) }),
};
