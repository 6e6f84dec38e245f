// One HTTP attempt, reported as the facts that the engine classifies.

import type { LiveAttempt } from "../attempt.js";
import type { Call, Work } from "../call.js";
import type { Lane } from "../lane.js";
import { NONE, type Observation, observation } from "../machine.js";
import type { Yield } from "../outcome.js";
import { failed_to_connect, observe_failure } from "../wasm/client.js";
import { buffered } from "./body.js";
import { canInspectRedirects, type Reply, replyOf, type Send, sendTracked } from "./redirects.js";
import type { Prepared } from "./request.js";
import { withoutResends } from "./resends.js";

type Ending = [Observation, Yield];

export function fetchWork(lane: Lane, prepared: Prepared, send: Send): Work {
  return async (attempt: LiveAttempt, call: Call): Promise<void> => {
    const ending = await exchange(lane, prepared, send, attempt, call).catch(
      (error: unknown): Ending => [observation("unrecognised"), { error }],
    );
    call.ended(attempt, ...ending);
  };
}

async function exchange(
  lane: Lane,
  prepared: Prepared,
  send: Send,
  attempt: LiveAttempt,
  call: Call,
): Promise<Ending> {
  const { target, url, setup, isRead } = prepared;
  const headers = withMetadata(prepared.init.headers, lane, attempt);
  let body: Awaited<Prepared["body"]>;
  try {
    body = await prepared.body;
  } catch (error) {
    return [observation("denied"), { error }];
  }
  // A streamed body outlives the call, and the caller's signal must still reach it.
  const outlives = prepared.stream && setup.signal;
  const signal = outlives ? AbortSignal.any([attempt.signal, outlives]) : attempt.signal;
  const asked = { ...prepared.init, headers, body: body as BodyInit, signal };
  const init = isRead ? asked : withoutResends(asked);
  const isTracked = init.redirect === "follow" && !isRead && canInspectRedirects();
  let reply: Reply;
  try {
    reply = isTracked
      ? await sendTracked(send, target, url, init)
      : replyOf(await send(target, init));
  } catch (error) {
    const mayHaveRedirected = init.redirect === "follow" && !isTracked;
    return [[observe_failure(neverConnected(error), mayHaveRedirected), NONE], { error }];
  }
  return receive(lane, prepared, reply, (seen: Observation) =>
    call.statusSeen(attempt, seen, reply.response),
  );
}

async function receive(
  { machine }: Lane,
  { init, setup, stream, maxBodyBytes }: Prepared,
  { response, followedBlindly }: Reply,
  onStatus: (seen: Observation) => void,
): Promise<Ending> {
  const { headers, body } = response;
  const status = response.type === "opaqueredirect" ? 302 : response.status;
  const seen = machine.observeReply([init.method, setup.flags], status, headers, followedBlindly);
  // Only a result is streamed. Anything else is drained, or it would hold its connection.
  if (!body || (stream && machine.names.signals[seen.whole[0]] === "success")) {
    return [seen.whole, { response }];
  }
  onStatus(seen.bodyLost);
  try {
    const whole = await buffered(response, body, maxBodyBytes);
    if (whole) return [seen.whole, { response: whole }];
    const limit = `maxBodyBytes: the response has more than ${maxBodyBytes} bytes`;
    return [seen.tooLarge, { error: new RangeError(`${limit}; raise that, or set stream`) }];
  } catch (error) {
    return [seen.bodyLost, { error }];
  }
}

/** It must be called in the step that sends, as the engine keeps only the last send's metadata. */
function withMetadata(headers: Headers, { machine }: Lane, attempt: LiveAttempt): Headers {
  const metadata = machine.dependency.attempt_header();
  if (metadata === undefined) return headers;
  const copy = new Headers(headers);
  copy.set("Request-Attempt", metadata);
  copy.set("Request-Budget-Ms", String(Math.floor(attempt.budget_ms)));
  return copy;
}

/** Node puts the socket's error in `cause`, with one for each address that it tried. */
function neverConnected(error: unknown): boolean {
  const cause: unknown = (error as Error | null)?.cause;
  const tries: unknown[] = cause instanceof AggregateError ? cause.errors : [cause];
  const isUnsent = (failure: unknown): boolean => {
    const { code, syscall } = Object(failure) as Record<string, unknown>;
    return failed_to_connect(String(code), String(syscall));
  };
  return tries.length > 0 && tries.every(isUnsent);
}
