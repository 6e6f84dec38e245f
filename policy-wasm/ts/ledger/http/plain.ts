// A response that a handler gives as `{ status, headers, body }`.

import { LedgerError } from "../errors.js";
import type { Head } from "../rules.js";
import type { PlainResponse } from "./api.js";
import type { Handled } from "./guard.js";

export function isPlain(response: unknown): response is PlainResponse {
  return !!response && Object.getPrototypeOf(response) === Object.prototype;
}

export function plain({ status = 200, headers: given, body, ...unknown }: PlainResponse): Handled {
  if (Object.keys(unknown).length > 0) throw notAResponse();
  const headers = new Headers(given);
  if (body === undefined || body instanceof Uint8Array) {
    return { head: headOf(status, headers), body: body ?? new Uint8Array() };
  }
  const [text, type] =
    typeof body === "string"
      ? [body, "text/plain;charset=UTF-8"]
      : [JSON.stringify(body), "application/json"];
  if (!headers.has("content-type")) headers.set("content-type", type);
  return { head: headOf(status, headers), body: new TextEncoder().encode(text) };
}

/** It is checked now, because after the commit it would be too late to refuse. */
export function headOf(status: number, headers: Headers): Head {
  if (!Number.isInteger(status) || status < 200 || status > 599) throw notAResponse();
  return { status, headers: [...headers] };
}

export function notAResponse(): LedgerError {
  const kinds = "a Response, or { status, headers, body } with a status from 200 to 599";
  return new LedgerError("misconfigured", `a handler must return ${kinds}`);
}
