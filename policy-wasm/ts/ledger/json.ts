// Payloads and results as JSON. One that is far too large is given up on before it is written out.

import { omitCredentials } from "../credentials.js";
import { LedgerError } from "./errors.js";

type Replacer = (this: object, name: string, value: unknown) => unknown;

class TooLarge extends Error {}

/**
 * A caller's own value, or nothing if it has over `maxBytes` characters. It is an error where
 * `JSON.stringify` would lose part of the value in silence.
 */
export function exactJson(what: string, value: unknown, maxBytes: number): string | undefined {
  try {
    const json = stringify(value, refuseLoss, maxBytes);
    if (json !== undefined) return json;
    throw new TypeError("it is undefined");
  } catch (cause) {
    if (cause instanceof TooLarge) return undefined;
    const why = `the ${what} is not JSON: ${(cause as Error).message}`;
    throw new LedgerError("invalid", why, { cause });
  }
}

/** What a destination gave, without its credentials, or nothing if it is too large. */
export function resultJson(value: unknown, maxBytes: number): string | undefined {
  try {
    return stringify(value, omitCredentials, maxBytes);
  } catch (error) {
    if (error instanceof TooLarge) return undefined;
    throw error;
  }
}

/** It counts too little, never too much. The core checks the exact size of what passes. */
function stringify(value: unknown, replace: Replacer, maxBytes: number): string | undefined {
  let left = maxBytes;
  // A Buffer's `toJSON` makes an array of every byte, before a replacer can see it.
  const isHuge = (it: unknown): boolean => it instanceof Uint8Array && it.length > maxBytes;
  function count(this: object, name: string, given: unknown): unknown {
    const kept = replace.call(this, name, given);
    if (kept === undefined && !Array.isArray(this)) return kept;
    left -= (typeof kept === "string" ? kept.length : 1) + (Array.isArray(this) ? 0 : name.length);
    if (left < 0) throw new TooLarge();
    if (typeof kept !== "object" || kept === null) return kept;
    const isLong = (Array.isArray(kept) || ArrayBuffer.isView(kept)) && Object(kept).length > left;
    if (isLong || Object.values(kept).some(isHuge)) throw new TooLarge();
    return kept;
  }
  if (isHuge(value)) throw new TooLarge();
  const json: string | undefined = JSON.stringify(value, count);
  if (json !== undefined && json.length > maxBytes) throw new TooLarge();
  return json;
}

function refuseLoss(this: object, name: string, value: unknown): unknown {
  const isBadDate = value === null && tagOf(this[name as keyof object]) === "Date";
  const kind = isBadDate ? "an invalid Date" : lossyKindOf(value);
  if (!kind) return value;
  throw new TypeError(`${name ? `\`${name}\`` : "it"} is ${kind}, which cannot be stored`);
}

function lossyKindOf(value: unknown): string | undefined {
  if (typeof value === "number") return Number.isFinite(value) ? undefined : String(value);
  if (typeof value === "function" || typeof value === "symbol") return `a ${typeof value}`;
  if (typeof value === "string") {
    return /\p{Surrogate}/u.test(value) ? "text with half of a surrogate pair" : undefined;
  }
  if (typeof value !== "object" || value === null) return undefined;
  const tag = tagOf(value);
  if (tag === "Error") return "an Error";
  // Plain objects, arrays and a class's instances have no tag. A Map, a FormData and a Blob do.
  return tag === "RegExp" || Symbol.toStringTag in value ? `a ${tag}` : undefined;
}

/** Unlike `instanceof`, this knows a value from another realm, as in jest. */
function tagOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice("[object ".length, -1);
}
