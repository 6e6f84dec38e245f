import type { Indeterminate, Succeeded } from "./api.js";

/** The write may have happened. Do not treat this as a failure: `outcome.resume` continues it. */
export class IndeterminateError extends Error {
  override readonly name = "IndeterminateError";

  constructor(readonly outcome: Indeterminate) {
    super(`The outcome is unknown. ${outcome.message}`, { cause: outcome.error });
  }
}

/** The write committed, but its response could not be had. Do not repeat it. */
export class ResultLostError extends Error {
  override readonly name = "ResultLostError";

  constructor(readonly outcome: Succeeded) {
    super("The write committed, but its response was lost.", { cause: outcome.error });
  }
}
