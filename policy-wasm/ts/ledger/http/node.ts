// What Express and Fastify have in common: Node's own request, and a response that is sent by a call.

import { readUpTo } from "../../http/body.js";
import { notSynchronous, type Steps } from "../database/database.js";
import { LedgerError } from "../errors.js";
import type { Head } from "../rules.js";
import type { Store } from "../store.js";
import { within } from "../timers.js";
import type { ExpressResponse, NodeRequest, ParsedRequest } from "./api.js";
import { alreadyRead, type Incoming, requestBody } from "./incoming.js";

export type HeaderValues = ReturnType<ExpressResponse["getHeaders"]>;

export function incomingOf(
  store: Store,
  raw: NodeRequest,
  parsed: ParsedRequest,
  tenant: Incoming["tenant"],
): Incoming {
  const [path = "", ...query] = parsed.originalUrl.split("?");
  return {
    method: raw.method ?? "",
    path,
    query: query.join("?"),
    header: (name: string) => [raw.headers[name] ?? []].flat(),
    tenant,
    body: (maxBytes: number) => bodyOf(store, raw, maxBytes, () => reparsed(raw, parsed)),
    isForFramework: (error: unknown) => !(error instanceof LedgerError),
  };
}

/** A signature is over the very bytes, which `express.raw()` and some hosts keep. */
export function rawBodyOf(
  store: Store,
  raw: NodeRequest,
  { body, rawBody = body }: ParsedRequest,
  maxBytes: number,
): Promise<Uint8Array> {
  return bodyOf(store, raw, maxBytes, (): Uint8Array => {
    if (rawBody instanceof Uint8Array) return rawBody;
    throw alreadyRead("; put the webhook's route before express.json()");
  });
}

/** `recover` gives the bytes if a parser has taken them. */
async function bodyOf(
  { bounds }: Store,
  raw: NodeRequest,
  maxBytes: number,
  recover: () => Uint8Array,
): Promise<Uint8Array> {
  const reading = raw.readableDidRead
    ? recover()
    : readUpTo(raw, maxBytes, bounds.max_discarded_bytes);
  return requestBody(reading, maxBytes);
}

/** JSON is compared by its value, so writing that out again is enough. */
function reparsed({ headers }: NodeRequest, { body }: ParsedRequest): Uint8Array {
  if (body instanceof Uint8Array) return body;
  // A multipart parser leaves the files out of the body, so two different requests would look alike.
  const isMultipart = /^multipart\//i.test(`${headers["content-type"]}`);
  if (body === undefined || isMultipart) throw alreadyRead();
  return new TextEncoder().encode(typeof body === "string" ? body : JSON.stringify(body));
}

/** For a handler that responds from a callback, after it has returned. */
export function* lateResponse<Sent>(
  { database, bounds }: Store,
  sent: Promise<Sent>,
  abandon: () => void,
): Steps<Sent> {
  if (database.isSynchronous) throw notSynchronous("a handler's response");
  const late = (): LedgerError => {
    abandon();
    return new LedgerError("handler_failed", "the handler gave no response within a lease");
  };
  return (yield within(bounds.lease_ms, sent, late)) as Sent;
}

export function listed(headers: HeaderValues): Head["headers"] {
  return Object.entries(headers).flatMap(([name, values]: [string, HeaderValues[string]]) =>
    [values ?? []].flat().map((value: string | number): [string, string] => [name, String(value)]),
  );
}
