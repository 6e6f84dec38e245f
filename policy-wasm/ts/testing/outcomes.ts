// Each of these is the outcome of a real call, so its fields agree with one another.

import type { Failed, Indeterminate, Outcome, Succeeded } from "../api.js";
import type { LiveAttempt } from "../attempt.js";
import { Call } from "../call.js";
import { createClient } from "../client.js";
import type { Signal } from "../generated.js";
import { laneOf } from "../lane.js";
import { observation } from "../machine.js";
import { setUp } from "../options.js";
import { isResponse, type Yield } from "../outcome.js";

/** A `Response` becomes the outcome's `response` too. */
export function succeeded<Result = undefined>(result?: Result): Succeeded<Result> {
  return endedBy("success", {
    result,
    ...(isResponse(result) && { response: result }),
  }) as Succeeded<Result>;
}

/** The destination rejected the request. */
export function failed(error: unknown = new Error("rejected")): Failed {
  return endedBy("rejected", { error }) as Failed;
}

/** A keyed destination's reply was lost. */
export function indeterminate(error: unknown = new Error("connection lost")): Indeterminate {
  return endedBy("connection_lost", { error }) as Indeterminate;
}

function endedBy(signal: Signal, yielded: Yield): Outcome | undefined {
  const lane = laneOf(
    createClient({ destination: "idempotency_key", key_retention: "24h", max_attempts: 1 }),
  );
  const [sent, outcomes]: [LiveAttempt[], Outcome[]] = [[], []];
  const call = new Call(
    lane,
    setUp(lane, {}),
    { start: (it: LiveAttempt) => sent.push(it) },
    (it: Outcome) => outcomes.push(it),
  );
  call.start();
  for (const attempt of sent) call.ended(attempt, observation(signal), yielded);
  return outcomes[0];
}
