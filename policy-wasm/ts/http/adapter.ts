import type { Outcome } from "../api.js";
import { IndeterminateError, ResultLostError } from "../errors.js";

/** What the platform's `fetch` would have done, unless that would misreport a write. */
export function responseOf(outcome: Outcome): Response {
  if (outcome.kind === "indeterminate") throw new IndeterminateError(outcome);
  if (outcome.kind === "failed" && "error" in outcome) throw outcome.error;
  if (outcome.response) return outcome.response;
  throw outcome.kind === "succeeded"
    ? new ResultLostError(outcome)
    : new TypeError(outcome.message);
}
