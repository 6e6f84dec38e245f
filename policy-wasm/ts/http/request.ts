// Turns the arguments of `fetch` into a request that can be sent more than once.

import type { CallOptions, FetchInit, ResultClassifier } from "../api.js";
import { Content, isObject } from "../content.js";
import type { Lane } from "../lane.js";
import { checkOptions, FETCH_OPTIONS, type Setup, setUp } from "../options.js";
import { hasPageGlobals } from "../runtime.js";
import {
  check_key_in_body,
  Flag,
  is_sdks_own_key,
  key_from_header,
  key_to_header,
  Part,
} from "../wasm/client.js";
import type { Adapter } from "./adapter.js";
import { DEFAULT_MAX_BODY_BYTES } from "./body.js";

/** More than any key has, even with every character escaped. */
const OVERLONG_HEADER = 1024;

const BODILESS = /^(GET|HEAD)$/i;
const USUAL_METHOD = /^(GET|POST|PUT|PATCH|DELETE)$/;
const TEXT_TYPE = "text/plain;charset=UTF-8";
const REQUEST_FIELDS =
  "body cache credentials duplex headers integrity keepalive method mode redirect referrer referrerPolicy".split(
    " ",
  ) as (keyof RequestInit)[];

const OPTION_NAMES = [...FETCH_OPTIONS.keys()] as (keyof Options)[];

type Options = Omit<FetchInit, "key" | keyof RequestInit> & CallOptions<unknown>;
type Body = string | Blob | ArrayBuffer | null;

export interface Prepared {
  setup: Setup;
  /** The first argument for each send. */
  target: string | Request;
  url: string;
  path: string;
  /** The key that the caller or its SDK chose, if either did. */
  givenKey: string | undefined;
  init: RequestInit & { method: string; headers: Headers };
  /** `undefined` if it can be sent only once. It then stays inside `target` or `init`. */
  body: Body | Promise<Body> | undefined;
  isRead: boolean;
  adapter: Adapter | undefined;
  stream: boolean | undefined;
  idleTimeoutMs: number | undefined;
  maxBodyBytes: number;
  classifyResult: ResultClassifier<Response> | undefined;
}

/** It has to wait only if the key must be read from the body. */
export function prepare(
  lane: Lane,
  input: string | URL | Request,
  given: FetchInit,
  adapter?: Adapter,
): Prepared | Promise<Prepared> {
  const [options, rest] = split(given);
  const { key } = given;
  const isBare = typeof input === "string" || input instanceof URL;
  if (key === false) options.key = undefined;
  if (options.fresh === undefined) options.fresh = adapter?.fresh;
  if (options.signal === undefined && !isBare) options.signal = input?.signal;
  checkOptions(options, FETCH_OPTIONS);

  // A custom fetch may have a Request and bodies of its own, which the platform would turn into text.
  const ownRequest: Request | undefined =
    lane.options.fetch && !(input instanceof Request) && Object(input).url && input;
  const ownBody =
    lane.options.fetch && !(given instanceof Request) && !isPortable(given.body)
      ? given.body
      : null;
  const isPlain = isBare && !(given instanceof Request);
  const referrer = !isBare && { referrer: input.referrer, referrerPolicy: input.referrerPolicy };
  // Libraries differ on whether an empty body has a type.
  const isUntyped = lane.options.fetch && given.body === "";
  // Text needs no check, and a Request would make a stream of it. A GET's body must still throw.
  const isText = isPlain && typeof given.body === "string" && !BODILESS.test(given.method ?? "GET");
  const leavesBody = ownBody || isUntyped || isText;
  const fields = { ...referrer, ...rest, ...(leavesBody && { body: null }), signal: null };
  // A framework's own fetch knows what a relative URL is relative to.
  const isRelative =
    !!lane.options.fetch &&
    typeof input === "string" &&
    !URL.canParse(input, globalThis.location?.href);
  const located = isRelative ? new URL(input, "http://relative.invalid") : input;
  // This throws where `fetch` would. The signal is left out, or the request would listen to it.
  const request = ownRequest
    ? standInFor(ownRequest, fields)
    : (isPlain && simpleRequest(located as string | URL, rest)) ||
      new Request(located, given instanceof Request ? given : fields);
  const { method, headers, redirect } = request;
  const url = isRelative ? input : request.url;
  if (isText && !isUntyped && !headers.has("content-type")) headers.set("content-type", TEXT_TYPE);

  const isSentOnce = ownBody || (ownRequest && !given.body && ownRequest.body);
  const body = isSentOnce ? undefined : replayableBody(request as Request, given.body, isPlain);
  // A failure is reported by the attempt that waits for it, if one is ever made.
  if (isObject(body)) Promise.resolve(body).catch(() => {});
  const path = "path" in request ? request.path : new URL(request.url).pathname;
  const flagsOf = (hasKey: boolean): number =>
    lane.machine.dependency.request_flags(method, path, hasKey);
  const [header, field] = lane.machine.keyPlaces;

  function carrying(carried: string | undefined): Prepared {
    const givenKey = options.key ?? carried;
    if (adapter && carried) options.fresh ??= is_sdks_own_key(carried.slice(0, OVERLONG_HEADER));
    const setup = setUp(lane, options, carried);
    const flags = flagsOf(givenKey !== undefined);
    const isRead = (flags & Flag.IsRead) !== 0;
    if (!isRead && !lane.options.fetch && !/^https?:/.test(url)) {
      throw new TypeError("url: a write needs http or https");
    }
    const wantsHeader = carried === undefined;
    if (wantsHeader && key !== false && !(isRead && key === undefined)) {
      const { key: text, isKnown } = setup.identity;
      // A key that was made here is a UUID, which needs no quotes.
      headers.set(header, isKnown ? key_to_header(text) : text);
    }
    // A browser silently drops a header that it does not allow, and a repeat would then duplicate.
    if (wantsHeader && flags & Flag.NeedsKey && !headers.has(header)) {
      throw new TypeError(`key: the destination needs ${header}, and this request cannot carry it`);
    }
    const limit = options.maxBodyBytes ?? lane.options.maxBodyBytes ?? DEFAULT_MAX_BODY_BYTES;
    setup.flags |= flags | (body === undefined ? Flag.SentOnce : 0);
    if (!lane.options.fetch && !("dispatcher" in rest)) setup.flags |= Flag.OwnsConnection;
    const { credentials } = request;
    setup.request = { method, url, headers, credentials, body, maxBodyBytes: limit };
    setup.signalOwners = [input, given];
    const byUrl = isRelative || (isPlain && (body !== undefined || ownBody));
    return {
      setup,
      target: ownRequest || (byUrl ? url : (request as Request)),
      url,
      path,
      givenKey,
      init: { ...referrer, ...rest, method, headers, redirect, body: ownBody ?? null },
      body,
      isRead,
      adapter,
      stream: options.stream ?? lane.options.stream,
      idleTimeoutMs: options.idleTimeoutMs ?? lane.options.idleTimeoutMs,
      maxBodyBytes: limit,
      classifyResult: options.classifyResult ?? lane.options.classifyResult,
    };
  }

  if (field && flagsOf(false) & Flag.NeedsKey) {
    return keyInBody(body, field).then(carrying);
  }
  const sent = headers.get(header)?.slice(0, OVERLONG_HEADER);
  return carrying(sent === undefined ? sent : key_from_header(sent));
}

type Simple = Pick<Request, "method" | "url" | "headers" | "redirect" | "credentials">;

/**
 * What a `Request` would make of the commonest arguments, at a fraction of its cost. It gives nothing
 * for any others, or in a browser, where a `Request` also drops the headers that are not allowed.
 */
function simpleRequest(
  input: string | URL,
  { method = "GET", headers, body, ...others }: RequestInit,
): (Simple & { path: string }) | undefined {
  const fitsBody = body === undefined || (typeof body === "string" && !BODILESS.test(method));
  const isSimple = fitsBody && USUAL_METHOD.test(method) && Object.keys(others).length === 0;
  const parsed = isSimple && !hasPageGlobals() && URL.parse?.(input);
  if (!parsed || parsed.username || parsed.password) return undefined;
  const { href: url, pathname: path } = parsed;
  return {
    method,
    url,
    path,
    headers: new Headers(headers),
    redirect: "follow",
    credentials: "same-origin",
  };
}

function isPortable(body: unknown): boolean {
  const isKind = (kind: new () => object): boolean => body instanceof kind;
  return !isObject(body) || "byteLength" in body || [Blob, FormData, URLSearchParams].some(isKind);
}

function standInFor({ url, method, headers, redirect }: Request, fields: RequestInit): Request {
  return new Request(url, { method, headers: [...headers], redirect, ...fields });
}

/** The body is never rewritten to add a key, because it may be signed. */
async function keyInBody(body: Prepared["body"], field: string): Promise<string> {
  const json: unknown = await new Response(await body).json().catch(() => undefined);
  const key = new Content({}, json).ask(Part.Field, field);
  check_key_in_body(typeof key === "string");
  return key as string;
}

/** Our options, and the platform's. Both can be getters, as in another library's `Request`. */
function split(given: FetchInit): [options: Options, rest: RequestInit] {
  const options: Options = {};
  const rest = { ...given } as RequestInit;
  for (const name of OPTION_NAMES) {
    if (!(name in given)) continue;
    options[name] = given[name] as never;
    delete rest[name as never];
  }
  for (const name of given instanceof Request ? [] : REQUEST_FIELDS) {
    if (given[name] !== undefined) rest[name] = given[name] as never;
  }
  return [options, rest];
}

/** Copies what could change between attempts, such as a buffer or a form's boundary. */
function replayableBody(request: Request, given: unknown, isPlain: boolean): Prepared["body"] {
  if (typeof given === "string" || given instanceof Blob) return given;
  if (given !== undefined && given !== null) {
    const isStream = given instanceof ReadableStream || Symbol.asyncIterator in Object(given);
    return isStream ? undefined : request.arrayBuffer();
  }
  if (isPlain || request.body === null || BODILESS.test(request.method)) return null;
  try {
    // The Fetch standard refuses this mode to a body made from a stream, which nothing else shows.
    return new Request(request, { method: "POST", mode: "no-cors" }).arrayBuffer();
  } catch {
    return undefined;
  }
}
