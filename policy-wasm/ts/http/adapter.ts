// What `asFetch` adds to a call.

import type { Outcome } from "../api.js";
import { IndeterminateError, ResultLostError } from "../errors.js";

/** Marks the `init` of a client's own request, so that an adapter on its way does not repeat it too. */
export const IS_ATTEMPT: unique symbol = Symbol.for("indoubt attempt");

/** One request through an adapter. */
export interface Adapter {
  fresh: boolean | undefined;
  /** A 202 or the like, which the SDK knows how to follow up. */
  accepted?: Response;
}

/** What the platform's `fetch` would have done, unless that would misreport a write. */
export function responseOf(outcome: Outcome, { accepted }: Adapter): Response {
  if (outcome.kind === "indeterminate") {
    if (accepted) return accepted;
    // Several SDKs drop an error, and the token with it, if its cause prints as a timeout.
    if (/timed? ?out/i.test(`${Object(outcome.error).name} ${Object(outcome.error).message}`)) {
      Reflect.defineProperty(Object(outcome.error), "toString", { value: () => "No reply came." });
    }
    throw new IndeterminateError(outcome);
  }
  if (outcome.kind === "failed" && "error" in outcome) throw outcome.error;
  if (outcome.response) return outcome.response;
  throw outcome.kind === "succeeded"
    ? new ResultLostError(outcome)
    : new TypeError(outcome.message);
}
