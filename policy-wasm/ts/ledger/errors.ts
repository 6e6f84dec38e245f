import { isErrorNamed } from "../errors.js";

/** Where a request can meet the same fault, this is its problem document's `code`. */
export type LedgerErrorCode =
  | "key_reused"
  | "invalid"
  | "not_found"
  | "refused"
  | "request_too_large"
  | "response_too_large"
  | "misconfigured"
  | "ledger_busy"
  | "ledger_unavailable"
  | "cannot_migrate"
  | "newer_schema"
  | "damaged"
  | (string & {});

/** Why the ledger did not do what was asked. Nothing was sent. */
export class LedgerError extends Error {
  static readonly brand = "indoubt LedgerError";
  override readonly name = "LedgerError";

  static override [Symbol.hasInstance](value: unknown): boolean {
    return isErrorNamed("LedgerError", value);
  }

  constructor(
    readonly code: LedgerErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export function hasCode(error: unknown, ...codes: LedgerErrorCode[]): error is LedgerError {
  return error instanceof LedgerError && codes.includes(error.code);
}

export function databaseError(cause: unknown, advice = ""): LedgerError {
  if (cause instanceof LedgerError) return cause;
  // Node's error for a host with several addresses has a code and no message.
  const { message, code } = Object(cause);
  const said = `the ledger's database failed: ${message || code || cause}${advice}`;
  return new LedgerError("ledger_unavailable", said, { cause });
}
