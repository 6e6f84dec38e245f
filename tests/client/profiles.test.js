// Each profile against a stand-in for its API, through every client.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { assertTrue, withEachDriver } from "./support/drivers.js";
import { PROVIDERS } from "./support/providers.js";
import { POST } from "./support/setup.js";
import { openStandIn } from "./support/stand-in.js";

const AT_ONCE = { concurrency: true };

/** The fates of the requests, and the outcome with a key and without one. */
const STORIES = [
  [["done"], "succeeded", "succeeded"],
  [["lost", "done"], "succeeded", "indeterminate"],
  [["throttled", "throttled", "done"], "succeeded", "succeeded"],
  [["lost", "throttled"], "indeterminate", "indeterminate"],
  [["declined"], "failed", "failed"],
  [["unplaced"], "indeterminate", "indeterminate"],
  [["slow"], "succeeded"],
];

test("every profile has a stand-in", () => {
  const files = readdirSync(new URL("../../policy-core/profiles", import.meta.url));
  assert.deepEqual(
    files.sort(),
    Object.keys(PROVIDERS)
      .map((api) => `${api}.toml`)
      .sort(),
  );
});

for (const [api, provider] of Object.entries(PROVIDERS)) {
  const policy = { api, backoff: { base: "1ms" }, poll: { interval: "1ms" } };
  const call = { policy, ...POST, ...provider.call };

  for (const [fates, keyed, keyless] of STORIES) {
    const expected = provider.keyOf ? keyed : keyless;
    if (!expected) continue;
    test(`${api}: ${fates.join(", ")}`, AT_ONCE, (t) =>
      withEachDriver(t, async (make, t) => {
        const { url, truth } = await openStandIn(t, provider, fates);
        const outcome = await make({ ...call, url });
        assertTrue(outcome, truth.commits);
        assert.equal(outcome.kind, expected);
      }),
    );
  }

  if (!provider.keyOf) continue;
  test(`${api}: a restarted caller's first answer is "in progress"`, AT_ONCE, (t) =>
    withEachDriver(t, async (make, t) => {
      const { url, truth } = await openStandIn(t, provider, ["slow"]);
      await make({ ...call, url, key: "order-7", policy: { api, max_attempts: 1 } });
      const { kind } = await make({ ...call, url, key: "order-7" });
      assert.deepEqual([kind, truth.commits], ["succeeded", 1]);
    }),
  );

  if (!provider.mismatch) continue;
  test(`${api}: a key that is reused with another body is a conflict`, AT_ONCE, (t) =>
    withEachDriver(t, async (make, t) => {
      const { url, truth } = await openStandIn(t, provider, ["done"]);
      await make({ ...call, url, key: "order-7" });
      const { reason } = await make({ ...call, url, key: "order-7", body: `${call.body} ` });
      assert.deepEqual([reason, truth.commits], ["identity_conflict", 1]);
    }),
  );
}
