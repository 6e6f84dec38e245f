// A request, whichever framework it came through.

import { LedgerError } from "../errors.js";
import { shortName } from "../options.js";
import { type Answer, failure, wasm } from "../rules.js";
import type { Store } from "../store.js";
import type { EndpointOptions } from "./api.js";

export interface Incoming {
  method: string;
  /** These two are as they were sent, with their escapes. */
  path: string;
  query: string;
  header(name: string): string[];
  tenant(): Promise<string>;
  body(maxBytes: number): Promise<Uint8Array>;
  /** Whether the framework should be left to answer an error from the user's code. */
  isForFramework(error: unknown): boolean;
}

export async function tenantOf<Asked extends unknown[]>(
  { tenant }: EndpointOptions<Asked>,
  ...asked: Asked
): Promise<string> {
  const name = typeof tenant === "string" ? tenant : await tenant(...asked);
  if (typeof name === "string") return shortName("tenant", name);
  throw new LedgerError("misconfigured", "tenant gave no string; authenticate before the ledger");
}

export function intentOf(incoming: Incoming, query: string, body: Uint8Array): unknown {
  return wasm().request_intent(query, incoming.header("content-type")[0] ?? "", body);
}

export function alreadyRead(advice = ""): LedgerError {
  const what = `the request's body was read before the ledger saw it${advice}`;
  return new LedgerError("misconfigured", what);
}

/** `reading` gives nothing for a body that is over `maxBytes`. */
export async function requestBody(
  reading: Uint8Array | Promise<Uint8Array | undefined>,
  maxBytes: number,
): Promise<Uint8Array> {
  const body = await Promise.resolve(reading).catch(() => {
    throw failure("request_incomplete");
  });
  if (!body || body.length > maxBytes) throw failure({ request_too_large: maxBytes });
  return body;
}

/** The problem document for an error. Any but the ledger's own came from the user's code. */
export function answerTo(store: Store, error: unknown): Answer {
  const { code, message } =
    error instanceof LedgerError ? error : { code: "handler_failed", message: "the handler threw" };
  const answer: Answer = wasm().problem(code, message);
  if (!answer.head || answer.head.status >= 500) store.report("a request failed", error);
  return answer;
}
