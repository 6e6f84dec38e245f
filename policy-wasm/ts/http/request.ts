// Turns the arguments of `fetch` into a request that can be sent more than once, under one key.

import type { CallOptions, FetchInit, ResultClassifier } from "../api.js";
import { Content } from "../content.js";
import type { Lane } from "../lane.js";
import { checkOptions, FETCH_OPTIONS, type Setup, setUp } from "../options.js";
import {
  check_key_in_body,
  Flag,
  is_sdks_own_key,
  key_from_header,
  key_to_header,
  Part,
} from "../wasm/client.js";
import type { Adapter } from "./adapter.js";
import { type Described, isBare, readArguments } from "./arguments.js";
import { DEFAULT_MAX_BODY_BYTES } from "./body.js";

/** More than any key has, even with every character escaped. */
const OVERLONG_HEADER = 1024;

const OPTION_NAMES = [...FETCH_OPTIONS.keys()] as (keyof Options)[];

type Options = Omit<FetchInit, "key" | keyof RequestInit> & CallOptions<unknown>;

export interface Prepared extends Omit<Described, "credentials"> {
  setup: Setup;
  /** The key that the caller or its SDK chose, if either did. */
  givenKey: string | undefined;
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
  const options = optionsIn(given);
  const { key } = given;
  if (key === false) options.key = undefined;
  if (adapter && options.fresh === undefined) options.fresh = adapter.fresh;
  if (options.signal === undefined && !isBare(input)) options.signal = input?.signal;
  checkOptions(options, FETCH_OPTIONS);

  const hasCustomFetch = !!lane.options.fetch;
  const { target, url, path, init, body, credentials } = readArguments(
    input,
    given,
    hasCustomFetch,
  );
  const { method, headers } = init;
  const flagsOf = (hasKey: boolean): number => lane.machine.requestFlags(method, path, hasKey);
  const [header, field] = lane.machine.keyPlaces;

  function carrying(carried: string | undefined): Prepared {
    const givenKey = options.key ?? carried;
    if (adapter && carried) options.fresh ??= is_sdks_own_key(carried.slice(0, OVERLONG_HEADER));
    const setup = setUp(lane, options, carried);
    const flags = flagsOf(givenKey !== undefined);
    const isRead = (flags & Flag.IsRead) !== 0;
    if (!isRead && !hasCustomFetch && !/^https?:/.test(url)) {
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
    if (!hasCustomFetch && !("dispatcher" in init)) setup.flags |= Flag.OwnsConnection;
    setup.request = { method, url, headers, credentials, body, maxBodyBytes: limit };
    setup.signalOwners = [input, given];
    return {
      setup,
      target,
      url,
      path,
      givenKey,
      init,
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

/** The body is never rewritten to add a key, because it may be signed. */
async function keyInBody(body: Prepared["body"], field: string): Promise<string> {
  const json: unknown = await new Response(await body).json().catch(() => undefined);
  const key = new Content({}, json).ask(Part.Field, field);
  check_key_in_body(typeof key === "string");
  return key as string;
}

/** They can be getters, as in another library's `Request`. */
function optionsIn(given: FetchInit): Options {
  const options: Options = {};
  for (const name of OPTION_NAMES) if (name in given) options[name] = given[name] as never;
  return options;
}
