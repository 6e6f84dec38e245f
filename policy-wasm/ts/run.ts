// Any async work, as attempts.

import type { Attempt, Classifier } from "./api.js";
import { LiveAttempt } from "./attempt.js";
import type { Call, Work } from "./call.js";
import { type Asked, type Machine, NONE, type Observation, observation } from "./machine.js";
import { isResponse } from "./outcome.js";

/** Arbitrary work has no method to go by, so its statuses are read as those of a write. */
const A_WRITE: Asked = ["POST", 0];

export function runWork(
  machine: Machine,
  work: (attempt: Attempt) => unknown,
  classify: Classifier | undefined,
): Work {
  let unread: Response | undefined;
  return async (attempt: LiveAttempt, call: Call): Promise<void> => {
    // It may hold the only connection that this attempt could use.
    if (unread) discard(unread);
    let result: unknown;
    try {
      result = await work(LiveAttempt.spreadable(attempt));
    } catch (error) {
      // Work that throws before its first await is still inside the step that sent it.
      await undefined;
      return call.ended(attempt, observeError(machine, call, classify, error), { error });
    }
    if (!isResponse(result)) return call.ended(attempt, observation("success"), { result });
    // A 503 resolves like any other response, and must not pass for a success.
    if (call.isFinished) discard(result);
    else unread = result;
    const { whole } = machine.observeReply(
      A_WRITE,
      result.status,
      result.headers,
      result.redirected,
    );
    call.ended(attempt, whole, { result, response: result });
  };
}

/** Frees the connection of a response that nobody will see. It may be another library's. */
async function discard({ body }: Response): Promise<void> {
  const stream = body as { cancel?: () => Promise<void>; destroy?: () => void } | null;
  try {
    await (stream?.cancel ? stream.cancel() : stream?.destroy?.());
  } catch {
    // The work has already read it.
  }
}

function observeError(
  machine: Machine,
  call: Call,
  classify: Classifier | undefined,
  thrown: unknown,
): Observation {
  try {
    const said = classify?.(thrown) ?? "unrecognised";
    const ending = typeof said === "string" ? { signal: said } : said;
    if ("status" in ending && isStatus(ending.status)) {
      return machine.observeReply(A_WRITE, ending.status, ending.headers ?? {}, false).whole;
    }
    if ("signal" in ending && machine.names.signals.includes(ending.signal)) {
      const hint = "retry_after_ms" in ending ? ending.retry_after_ms : undefined;
      return observation(ending.signal, typeof hint === "number" && hint >= 0 ? hint : NONE);
    }
    const signals = machine.names.signals.join(", ");
    throw new TypeError(`classify: expected { status }, or one of the signals ${signals}`);
  } catch (error) {
    call.emit({ type: "hook_error", hook: "classify", error });
    return observation("unrecognised");
  }
}

function isStatus(status: unknown): boolean {
  return Number.isInteger(status) && (status as number) >= 100 && (status as number) <= 999;
}
