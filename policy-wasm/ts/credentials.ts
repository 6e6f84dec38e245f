// What may be logged or stored. A library's errors and replies hold the request that caused them,
// with its credentials, so only their own plain fields are kept.

import { isError, isObject, statusOf } from "./content.js";

const CREDENTIAL_HEADER = /^((proxy-)?authorization|(set-)?cookie|(x-)?api-key)$/i;
/** A token after its scheme, a password in a URL, and a URL's query. */
const CREDENTIAL_TEXT = /(\b(?:Bearer|Basic) |:\/\/(?=[^\s/]*@)|https?:\/\/[^\s?]*\?)[^\s@"']+/g;
const MAX_CAUSES = 4;

/** A replacer for `JSON.stringify`. */
export function omitCredentials(this: object, name: string, converted: unknown): unknown {
  // A replacer is given what `toJSON` made, and axios's has the whole request.
  const original: unknown = this[name as keyof object];
  if (CREDENTIAL_HEADER.test(name)) return undefined;
  if (!isObject(original)) return converted;
  if (isError(original)) return errorFields(original, MAX_CAUSES);
  return statusOf(original) ? replyFields(original) : converted;
}

/** A plain copy of `value`, for a log. It never throws. */
export function withoutCredentials(value: unknown): unknown {
  try {
    return JSON.parse(JSON.stringify(value, omitCredentials) ?? "null");
  } catch {
    return "[not JSON]";
  }
}

export function redacted(text: string): string {
  return text.replace(CREDENTIAL_TEXT, "$1[redacted]");
}

function errorFields(error: Record<string, unknown>, causesLeft: number): object {
  const { name, message, code, status, statusCode, cause } = error;
  const fields = plainFields({ name, message, code, status: status ?? statusCode });
  const hasCause = causesLeft > 0 && isObject(cause);
  return hasCause ? { ...fields, cause: errorFields(cause, causesLeft - 1) } : fields;
}

function replyFields(reply: Record<string, unknown>): object {
  const { status, data, body } = reply;
  const isStream = (part: unknown): boolean => isObject(part) && Symbol.asyncIterator in part;
  const content = Object.entries({ data, body }).filter(([, part]: unknown[]) => !isStream(part));
  return { ...plainFields({ ...reply, status }), ...Object.fromEntries(content) };
}

function plainFields(fields: object): object {
  const plain = Object.entries(fields).filter(([, value]: unknown[]) => !isObject(value));
  return Object.fromEntries(
    plain.map(([name, value]: [string, unknown]) => [
      name,
      typeof value === "string" ? redacted(value) : value,
    ]),
  );
}

const RAW_FIELDS = ["result", "response", "returned", "error"] as const;

/** Sets a field that holds a library's own value. A logger that copies the outcome skips it. */
export function setRaw(outcome: object, name: (typeof RAW_FIELDS)[number], value: unknown): void {
  Object.defineProperty(outcome, name, { value, writable: true, configurable: true });
}

/** What every outcome inherits, so that logging one is safe. Its fields are still the real values. */
export class SafeToLog {
  toJSON(): object {
    const fields = { ...this } as Record<string, unknown>;
    for (const name of RAW_FIELDS) {
      const raw: unknown = this[name as keyof this];
      if (raw !== undefined) fields[name] = withoutCredentials(raw);
    }
    return fields;
  }
}

Object.defineProperty(SafeToLog.prototype, Symbol.for("nodejs.util.inspect.custom"), {
  value(this: SafeToLog): object {
    const { trace: _, ...fields } = this.toJSON() as { trace?: unknown };
    return fields;
  },
});
