// Sends ky, p-retry and cockatiel through the same faults as Indoubt, and counts what went wrong.

import { AbortError, cockatiel, ky, pRetry } from "../../tools/peers.js";
import { openControl } from "../support/control.js";
import { ATTEMPT_MS, DEADLINE_MS, FAULTS } from "../support/faults.js";
import { runTrials } from "../support/trials.js";

const RETRIES = 3;
const REFUSALS = [408, 429];
const TRANSIENT = [...REFUSALS, 409, 500, 502, 503, 504];

/** Each peer gets one key, the same timing, and a rule for what may be repeated. */
const PEERS = {
  async ky(url, init, timeout, mayRepeat) {
    const shouldRetry = ({ error }) => {
      if (!mayRepeat(error)) return false;
      return error.response ? undefined : true;
    };
    const retry = { limit: RETRIES, methods: ["post"], statusCodes: TRANSIENT, jitter: true };
    const delay = (count) => 100 * 2 ** (count - 1);
    await ky(url, { ...init, timeout, retry: { ...retry, delay, shouldRetry } }).text();
  },
  "p-retry": (url, init, timeout, mayRepeat) =>
    pRetry(
      () =>
        once(url, init, AbortSignal.timeout(timeout)).catch((error) =>
          Promise.reject(mayRepeat(error) ? new Error("again") : new AbortError(error)),
        ),
      { retries: RETRIES, minTimeout: 100, maxTimeout: 400, randomize: true, signal: init.signal },
    ),
  cockatiel(url, init, timeout, mayRepeat) {
    const backoff = new cockatiel.ExponentialBackoff({ initialDelay: 100, maxDelay: 400 });
    const policy = cockatiel.wrap(
      cockatiel.retry(cockatiel.handleWhen(mayRepeat), { maxAttempts: RETRIES, backoff }),
      cockatiel.timeout(timeout, cockatiel.TimeoutStrategy.Aggressive),
    );
    return policy.execute(({ signal }) => once(url, init, signal), init.signal);
  },
};

async function once(url, init, attemptSignal) {
  const controller = new AbortController();
  for (const signal of [init.signal, attemptSignal]) {
    signal.addEventListener("abort", () => controller.abort());
  }
  init.signal.throwIfAborted();
  const response = await fetch(url, { ...init, signal: controller.signal });
  await response.text();
  if (!response.ok) throw Object.assign(new Error("status"), { response });
}

const anyTransient = ({ response }) => !response || TRANSIENT.includes(response.status);
const onlyUnsent = ({ response, cause }) =>
  REFUSALS.includes(response?.status) || cause?.syscall === "connect";

const SETUPS = [
  ["no deduplication, retries on", "plain", ATTEMPT_MS, anyTransient],
  ["no deduplication, careful", "plain", DEADLINE_MS, onlyUnsent],
  ["keyed", "keyed", ATTEMPT_MS, anyTransient],
];

function tally(library, setup, results) {
  const count = (holds) => results.filter(({ kind, truth }) => holds(kind, truth.commits)).length;
  return {
    library,
    setup,
    duplicated: count((_, commits) => commits > 1),
    "error, though committed": count((kind, commits) => kind === "failed" && commits > 0),
    "success, though not": count((kind, commits) => kind === "succeeded" && commits === 0),
    "true success": count((kind, commits) => kind === "succeeded" && commits === 1),
    "said unknown": count((kind) => kind === "indeterminate"),
  };
}

const control = await openControl();
const rows = [];
for (const [setup, mode, timeout, mayRepeat] of SETUPS) {
  for (const [library, send] of Object.entries(PEERS)) {
    const write = async (url) => {
      const controller = new AbortController();
      const timer = setTimeout(() => controller.abort(), DEADLINE_MS);
      const headers = { "idempotency-key": crypto.randomUUID() };
      const init = { method: "POST", body: "one order", headers, redirect: "manual" };
      const call = send(url, { ...init, signal: controller.signal }, timeout, mayRepeat);
      // ky's abort does not always reach a stalled body.
      const overdue = new Promise((_, reject) =>
        controller.signal.addEventListener("abort", reject),
      );
      const kind = await Promise.race([call, overdue]).then(
        () => "succeeded",
        () => "failed",
      );
      clearTimeout(timer);
      return { kind };
    };
    rows.push(tally(library, setup, await runTrials(control.url, [mode], write)));
  }
}
for (const [setup, mode] of SETUPS.slice(1)) {
  rows.push(tally("indoubt", setup, await runTrials(control.url, [mode])));
}
await control.close();
console.log(`Of ${FAULTS.length} faults:`);
console.table(rows);
