// What the arguments of `fetch` describe, as the platform would read them.

import type { FetchInit } from "../api.js";
import { isObject } from "../content.js";
import { rememberingLast } from "../memo.js";
import { FETCH_OPTIONS, PLAIN_FIELDS } from "../options.js";
import { hasPageGlobals } from "../runtime.js";

const BODILESS = /^(GET|HEAD)$/i;
const USUAL_METHODS: string[] = ["POST", "GET", "PUT", "PATCH", "DELETE"];
const REQUEST_FIELDS =
  "body cache credentials duplex headers integrity keepalive method mode redirect referrer referrerPolicy".split(
    " ",
  ) as (keyof RequestInit)[];

type Body = string | Blob | ArrayBuffer | null;

export interface Described {
  /** The first argument for each send. */
  target: string | Request;
  url: string;
  path: string;
  init: RequestInit & { method: string; headers: Headers };
  /** `undefined` if it can be sent only once. It then stays inside `target` or `init`. */
  body: Body | Promise<Body> | undefined;
  credentials: RequestCredentials;
}

/** Nothing for one that `fetch` would refuse. */
const plainUrl: (text: string) => Pick<Described, "url" | "path"> | undefined = rememberingLast(
  (text: string) => {
    const parsed = URL.parse?.(text);
    if (!parsed || parsed.username || parsed.password) return undefined;
    return { url: parsed.href, path: parsed.pathname };
  },
);

/** It throws where `fetch` would. */
export function readArguments(
  input: string | URL | Request,
  given: FetchInit,
  hasCustomFetch: boolean,
): Described {
  const described = describeSimple(input, given) ?? describeAny(input, given, hasCustomFetch);
  // A failure is reported by the attempt that waits for it, if one is ever made.
  if (isObject(described.body)) Promise.resolve(described.body).catch(() => {});
  return described;
}

/**
 * What a `Request` would make of the commonest arguments, at a fraction of its cost. It gives nothing
 * for any others, or in a browser, where a `Request` also drops the headers that are not allowed.
 */
function describeSimple(input: string | URL | Request, given: FetchInit): Described | undefined {
  if (hasPageGlobals() || Object.getPrototypeOf(given) !== Object.prototype) return undefined;
  const names = Object.keys(given);
  if (!isBare(input)) return names.every(isOurs) ? describeRequest(input) : undefined;
  const { method = "GET", body = null } = given;
  const fitsBody = body === null || (typeof body === "string" && body !== "" && method !== "GET");
  const isPlain = names.every((name: string) => PLAIN_FIELDS.includes(name) || isOurs(name));
  const parsed = isPlain && fitsBody && USUAL_METHODS.includes(method) && plainUrl(`${input}`);
  if (!parsed) return undefined;
  const { url, path } = parsed;
  const headers = new Headers(given.headers);
  if (body) typeAsText(headers);
  const init = { method, headers, redirect: "follow", body: null } as const;
  return { target: url, url, path, init, body: body as string | null, credentials: "same-origin" };
}

/** The platform's own, unread, is used as it is. A copy would pipe its body through another stream. */
function describeRequest(request: Request): Described | undefined {
  if (Object.getPrototypeOf(Object(request)) !== Request.prototype) return undefined;
  if (request.bodyUsed || request.body?.locked || request.mode === "no-cors") return undefined;
  const { url, method, redirect, credentials, referrer, referrerPolicy } = request;
  const headers = new Headers(request.headers);
  const init = { referrer, referrerPolicy, method, headers, redirect, body: null };
  const body = replayableBody(request, undefined, false);
  return { target: request, url, path: new URL(url).pathname, init, body, credentials };
}

function describeAny(
  input: string | URL | Request,
  given: FetchInit,
  hasCustomFetch: boolean,
): Described {
  const rest = platformFields(given);
  // A custom fetch may have a Request and bodies of its own, which the platform would turn into text.
  const ownRequest: Request | undefined =
    hasCustomFetch && !(input instanceof Request) && Object(input).url && input;
  const ownBody =
    hasCustomFetch && !(given instanceof Request) && !isPortable(given.body) ? given.body : null;
  const isPlain = isBare(input) && !(given instanceof Request);
  const referrer = !isBare(input) && {
    referrer: input.referrer,
    referrerPolicy: input.referrerPolicy,
  };
  // Libraries differ on whether an empty body has a type.
  const isUntyped = hasCustomFetch && given.body === "";
  // Text needs no check, and a Request would make a stream of it. A GET's body must still throw.
  const isText = isPlain && typeof given.body === "string" && !BODILESS.test(given.method ?? "GET");
  const leavesBody = ownBody || isUntyped || isText;
  const fields = { ...referrer, ...rest, ...(leavesBody && { body: null }), signal: null };
  // A framework's own fetch knows what a relative URL is relative to.
  const isRelative =
    hasCustomFetch && typeof input === "string" && !URL.canParse(input, globalThis.location?.href);
  const located = isRelative ? new URL(input, "http://relative.invalid") : input;
  // The signal is left out, or the request would listen to it.
  const request = ownRequest
    ? standInFor(ownRequest, fields)
    : new Request(located, given instanceof Request ? given : fields);
  const { method, headers, redirect, credentials } = request;
  const url = isRelative ? input : request.url;
  if (isText && !isUntyped) typeAsText(headers);

  const isSentOnce = ownBody || (ownRequest && !given.body && ownRequest.body);
  const body = isSentOnce ? undefined : replayableBody(request, given.body, isPlain);
  const byUrl = isRelative || (isPlain && (body !== undefined || ownBody));
  return {
    target: ownRequest || (byUrl ? url : request),
    url,
    path: new URL(request.url).pathname,
    init: { ...referrer, ...rest, method, headers, redirect, body: ownBody ?? null },
    body,
    credentials,
  };
}

function isOurs(name: string): boolean {
  return FETCH_OPTIONS.has(name);
}

export function isBare(input: string | URL | Request): input is string | URL {
  return typeof input === "string" || input instanceof URL;
}

function typeAsText(headers: Headers): void {
  if (!headers.has("content-type")) headers.set("content-type", "text/plain;charset=UTF-8");
}

function isPortable(body: unknown): boolean {
  const isKind = (kind: new () => object): boolean => body instanceof kind;
  return !isObject(body) || "byteLength" in body || [Blob, FormData, URLSearchParams].some(isKind);
}

function standInFor({ url, method, headers, redirect }: Request, fields: RequestInit): Request {
  return new Request(url, { method, headers: [...headers], redirect, ...fields });
}

/** All but our own options. They can be getters, as in another library's `Request`. */
function platformFields(given: FetchInit): RequestInit {
  const rest = { ...given } as RequestInit;
  for (const name of FETCH_OPTIONS.keys()) if (name in rest) delete rest[name as never];
  for (const name of given instanceof Request ? [] : REQUEST_FIELDS) {
    if (given[name] !== undefined) rest[name] = given[name] as never;
  }
  return rest;
}

/** Copies what could change between attempts, such as a buffer or a form's boundary. */
function replayableBody(request: Request, given: unknown, isPlain: boolean): Described["body"] {
  if (typeof given === "string" || given instanceof Blob) return given;
  if (given !== undefined && given !== null) {
    const isStream = given instanceof ReadableStream || Symbol.asyncIterator in Object(given);
    return isStream ? undefined : request.arrayBuffer();
  }
  if (isPlain || request.body === null || BODILESS.test(request.method)) return null;
  try {
    // The Fetch standard refuses this mode to a body made from a stream, which nothing else shows.
    return new Request(request, { method: "POST", mode: "no-cors", signal: null }).arrayBuffer();
  } catch {
    return undefined;
  }
}
