// Any async work, as attempts.

import type { Attempt, ClientOptions, HeaderSource, RunOptions } from "./api.js";
import { LiveAttempt } from "./attempt.js";
import type { Call, Work } from "./call.js";
import { classified, isStatus } from "./classifiers.js";
import { Content, isObject } from "./content.js";
import { DEFAULT_MAX_BODY_BYTES, discard, readUpTo } from "./http/body.js";
import { type Asked, type Machine, type Observation, observation, signalOf } from "./machine.js";
import { isResponse, type Yield } from "./outcome.js";
import { Arrival, Flag } from "./wasm/client.js";

/** Arbitrary work has no method to go by, so its statuses are read as those of a write. */
const A_WRITE: Asked = ["POST", 0];

const warned: WeakSet<Machine> = new WeakSet();

export function runWork(
  machine: Machine,
  work: (attempt: Attempt) => unknown,
  options: RunOptions<unknown>,
  client: ClientOptions,
): Work {
  const { classify = client.classify, classifyResult = client.classifyResult } = options;
  let unread: Response | undefined;
  return async (attempt: LiveAttempt, call: Call): Promise<void> => {
    // It may hold the only connection that this attempt could use.
    if (unread) discard(unread);
    if (attempt.attempt > 1 && !LiveAttempt.isKeyKnown(attempt)) warnOfUnreadKey(machine);
    const yielded: Yield = {};
    let seen: Observation | undefined;
    try {
      const result = await work(LiveAttempt.spreadable(attempt));
      yielded.result = result;
      if (isResponse(result)) yielded.response = result;
      if (classifyResult) {
        seen = await classified(machine, call, A_WRITE, "classifyResult", () =>
          classifyResult(result),
        );
      }
      const judged = seen ?? judge(machine, result, client.maxBodyBytes);
      seen = judged instanceof Promise ? await judged : judged;
    } catch (error) {
      yielded.error = error;
      // This also waits out the step that sent work which throws before its first await.
      seen = await classified(machine, call, A_WRITE, "classify", () => classify?.(error));
    }
    if (yielded.response && call.isFinished) discard(yielded.response);
    else unread = yielded.response;
    call.ended(attempt, seen ?? observation("unrecognised"), yielded);
  };
}

/** It cannot be refused, because the work may be sending a key of its own. */
function warnOfUnreadKey(machine: Machine): void {
  if (warned.has(machine) || !(machine.dependency.request_flags("POST", true) & Flag.NeedsKey))
    return;
  warned.add(machine);
  console.warn(
    "indoubt: repeating work that never read attempt.key; send it, or pass your own as key",
  );
}

/** Many libraries resolve with a 503 or an error in hand. It throws such an error. */
function judge(
  machine: Machine,
  result: unknown,
  maxBodyBytes: number | undefined,
): Observation | Promise<Observation> {
  if (typeof result === "string" && result[0] === "{") {
    return machine.observeReply(A_WRITE, 200, new Content({}, result), Arrival.AsValue);
  }
  if (!isObject(result)) return observation("success");
  if (isResponse(result)) return judgeResponse(machine, result, maxBodyBytes);
  // Under jest, an error from Node itself belongs to another realm.
  if (result instanceof Error || {}.toString.call(result) === "[object Error]") throw result;
  // Another call's outcome. It may be about only a part of this work, so its failure proves nothing.
  if ("retry_advice" in result && /^(failed|indeterminate)$/.test(`${result.kind}`)) throw result;
  const { error, data, headers, response } = result;
  if (error && isResponse(response))
    return judgeContent(machine, response, new Content(response.headers, error));
  const status = isObject(headers) ? (result.statusCode ?? result.status) : undefined;
  if (isStatus(status)) {
    const body = data ?? result.body;
    const isStream = isObject(body) && Symbol.asyncIterator in body;
    const content = new Content(headers as HeaderSource, isStream ? undefined : body);
    return machine.observeReply(A_WRITE, status, content, arrivalOf(result));
  }
  // A row can have `data` and `error` columns, but its error is text and its data is there.
  const isEnvelope = "data" in result && (!data || isObject(error));
  const seen = machine.hasReplyRules
    ? machine.observeReply(A_WRITE, 200, new Content({}, result), Arrival.AsValue)
    : observation("success");
  const saysError = error && (isEnvelope || result.ok === false || result.success === false);
  if (saysError && signalOf(seen) === "success") throw error;
  return seen;
}

/** Where each library says whether it followed a redirect. */
interface Redirects {
  redirected?: boolean;
  /** got, which empties the list when it retries. */
  redirectUrls?: unknown[];
  retryCount?: number;
  /** superagent */
  redirects?: unknown[];
  /** axios, in Node */
  request?: { _redirectable?: { _redirectCount?: number } };
  /** undici's `request` follows none, unless an interceptor gives it a `context`. */
  opaque?: unknown;
  context?: unknown;
}

function arrivalOf(reply: Redirects): number {
  const followed =
    reply.redirected ??
    (reply.redirectUrls ?? reply.redirects)?.length ??
    reply.request?._redirectable?._redirectCount ??
    ("opaque" in reply && !reply.context ? 0 : undefined);
  if (followed) return Arrival.Redirected;
  return followed === undefined || reply.retryCount ? Arrival.Moved : 0;
}

function judgeContent(machine: Machine, response: Response, content: Content): Observation {
  const arrival = response.redirected ? Arrival.Redirected : 0;
  return machine.observeReply(A_WRITE, response.status, content, arrival);
}

/** The body is the caller's to read, so a copy is read, and only if the engine asks for it. */
async function judgeResponse(
  machine: Machine,
  response: Response,
  maxBodyBytes: number = DEFAULT_MAX_BODY_BYTES,
): Promise<Observation> {
  const content = new Content(response.headers);
  const seen = judgeContent(machine, response, content);
  if (!content.wasBodyNeeded || !response.body?.getReader) return seen;
  try {
    const copy = response.clone().body as ReadableStream<Uint8Array>;
    const body = await readUpTo(copy, maxBodyBytes);
    return judgeContent(machine, response, new Content(response.headers, body));
  } catch {
    // The body was cut, or the work has already read it.
    return seen;
  }
}
