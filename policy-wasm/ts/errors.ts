import type { Indeterminate, Succeeded } from "./api.js";

const MAX_WRAPPERS = 100;

/** A bundler can make two copies of a class, and an error of either is an instance of both. */
export function isErrorNamed(name: string, value: unknown): boolean {
  // An SDK's wrapper can copy an error's own fields, but not its class's.
  return value instanceof Error && Object(value.constructor).brand === `indoubt ${name}`;
}

/** The write may have happened. Do not treat this as a failure: `outcome.resume` continues it. */
export class IndeterminateError extends Error {
  static readonly brand = "indoubt IndeterminateError";
  override readonly name = "IndeterminateError";

  static override [Symbol.hasInstance](value: unknown): boolean {
    return isErrorNamed("IndeterminateError", value);
  }

  constructor(readonly outcome: Indeterminate) {
    super(`The outcome is unknown. ${outcome.message}`, { cause: outcome.error });
  }
}

/** The write committed, but its response could not be had. Do not repeat it. */
export class ResultLostError extends Error {
  static readonly brand = "indoubt ResultLostError";
  override readonly name = "ResultLostError";

  static override [Symbol.hasInstance](value: unknown): boolean {
    return isErrorNamed("ResultLostError", value);
  }

  constructor(readonly outcome: Succeeded) {
    super("The write committed, but its response was lost.", { cause: outcome.error });
  }
}

/**
 * Finds the outcome behind an error that an SDK threw for a request through `asFetch`, however the
 * SDK wrapped it. There is one only if the outcome is unknown, or the write committed and lost its
 * response.
 */
export function outcomeOf(error: unknown): Indeterminate | Succeeded | undefined {
  const errors = new Set([error]);
  for (const found of errors) {
    if (found instanceof IndeterminateError || found instanceof ResultLostError)
      return found.outcome;
    for (const { value } of Object.values(Object.getOwnPropertyDescriptors(Object(found)))) {
      // An error can also hold sockets and clients, which may lead to another call's error.
      const isWrapper = Array.isArray(value) || typeof Object(value).message === "string";
      if (isWrapper && errors.size < MAX_WRAPPERS) errors.add(value);
    }
  }
  return undefined;
}
