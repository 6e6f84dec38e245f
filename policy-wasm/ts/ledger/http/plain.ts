// A response that a handler gives: a `Response`, or `{ status, headers, body }`.

import { type Chunks, readUpTo } from "../../http/body.js";
import { LedgerError } from "../errors.js";
import { failure, type Head } from "../rules.js";
import type { Store } from "../store.js";
import type { PlainResponse } from "./api.js";
import type { Handled } from "./guard.js";

export function handledOf(store: Store, response: unknown): Handled {
  if (isPlain(response)) return plain(response);
  if (!Object(response).headers?.get) throw notAResponse();
  const { status, headers, body } = response as Response;
  return { head: headOf(status, headers), body: body ? streamed(store, body) : new Uint8Array() };
}

export function streamed({ bounds }: Store, chunks: Chunks): Handled["body"] {
  return async (): Promise<Uint8Array> => {
    const bytes = await readUpTo(chunks, bounds.max_result_bytes);
    if (!bytes) throw failure({ result_too_large: bounds.max_result_bytes });
    return bytes;
  };
}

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

function notAResponse(): LedgerError {
  const kinds = "a Response, or { status, headers, body } with a status from 200 to 599";
  return new LedgerError("misconfigured", `a handler must return ${kinds}`);
}
