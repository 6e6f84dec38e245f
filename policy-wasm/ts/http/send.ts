// One HTTP attempt, reported as the facts that the engine classifies.

import { LiveAttempt } from "../attempt.js";
import type { Call, Work } from "../call.js";
import { classified } from "../classifiers.js";
import { Content } from "../content.js";
import type { Lane } from "../lane.js";
import { type Asked, NONE, type Observation, observation, signalOf } from "../machine.js";
import type { Yield } from "../outcome.js";
import { hasPageGlobals, isNode } from "../runtime.js";
import { Arrival, observe_failure } from "../wasm/client.js";
import { IS_ATTEMPT } from "./adapter.js";
import { keeping, readUpTo, withBody } from "./body.js";
import { buffered } from "./buffered.js";
import { followRedirects, type Send } from "./redirects.js";
import type { Prepared } from "./request.js";
import { withoutResends } from "./resends.js";
import { EVENT_STREAM, streamed } from "./streaming.js";
import { wasUnsent, watchConnects } from "./unsent.js";

type Ending = [Observation, Yield];

export function fetchWork(lane: Lane, prepared: Prepared, send: Send): Work {
  function start(attempt: LiveAttempt, call: Call): void {
    const outgoing = LiveAttempt.outgoing(attempt);
    const begin = (): Promise<Ending> => exchange(lane, prepared, send, attempt, call);
    const end = ([seen, yielded]: Ending): void =>
      call.ended(attempt, outgoing.qualify(lane.machine, seen, "client"), yielded);
    const fail = (error: unknown): void => end([observation("unrecognised"), { error }]);
    (prepared.isRead ? begin() : outgoing.watch(begin, undefined)).then(end, fail);
  }
  return { start };
}

async function exchange(
  lane: Lane,
  prepared: Prepared,
  send: Send,
  attempt: LiveAttempt,
  call: Call,
): Promise<Ending> {
  const { target, url, isRead } = prepared;
  const headers = withMetadata(prepared.init.headers, lane, attempt);
  let body: Awaited<Prepared["body"]>;
  try {
    body = await prepared.body;
  } catch (error) {
    return [observation("denied"), { error }];
  }
  // A browser hides a redirect that it does not follow.
  const isTracked = prepared.init.redirect === "follow" && !isRead && !hasPageGlobals();
  // Unlike a spread that adds fields, this gives V8 the same shape each time.
  const asked = Object.assign({ [IS_ATTEMPT]: true }, prepared.init, {
    headers,
    body: (prepared.init.body ?? body) as BodyInit,
    signal: attempt.signal,
  });
  if (isTracked) asked.redirect = "manual";
  const init = isRead ? asked : withoutResends(asked);
  let arrival =
    (prepared.classifyResult ? Arrival.NeedsBody : 0) | (prepared.adapter ? Arrival.ForAdapter : 0);
  const onMove = (): void => {
    arrival |= Arrival.Moved;
  };
  let response: Response;
  watchConnects();
  try {
    response = await send(target, init);
    if (isTracked && !response.ok)
      response = await followRedirects(send, response, url, init, onMove);
  } catch (error) {
    const mayHaveRedirected = isTracked ? arrival & Arrival.Moved : init.redirect === "follow";
    const isUnsent = wasUnsent(error, lane.options.fetch && url);
    return [[observe_failure(isUnsent, !!mayHaveRedirected), NONE], { error }];
  }
  if (response.redirected) arrival |= Arrival.Redirected;
  else if (arrival & Arrival.Moved) keeping(response, { redirected: true });
  // Awaiting a promise is quicker than returning it.
  return await receive(lane, prepared, response, arrival, attempt, call);
}

async function receive(
  { machine, options, lastSuccess }: Lane,
  prepared: Prepared,
  head: Response,
  arrival: number,
  attempt: LiveAttempt,
  call: Call,
): Promise<Ending> {
  const { init, path, setup, adapter, maxBodyBytes, classifyResult } = prepared;
  const asked: Asked = { method: init.method, path, flags: setup.flags };
  const status = head.type === "opaqueredirect" ? 302 : head.status;
  const observe = (how: number, bytes?: Uint8Array): Observation =>
    lastSuccess.observe(asked, status, new Content(head.headers, bytes), arrival | how);
  let [response, bytes]: [Response, Uint8Array<ArrayBuffer> | undefined] = [head, undefined];
  if (head.body) {
    // Only what its head proves a success is streamed. The rest is read, to judge or to drain it.
    const stream =
      prepared.stream ?? (adapter && EVENT_STREAM.test(`${head.headers.get("content-type")}`));
    const seen = stream && observe(Arrival.Streamed);
    if (seen && signalOf(seen) === "success")
      return [seen, { response: streamed(head, attempt, prepared) }];
    const lost = (): Observation => observe(Arrival.BodyLost);
    call.headSeen(
      attempt,
      () => LiveAttempt.outgoing(attempt).qualify(machine, lost(), "client"),
      head,
    );
    try {
      bytes = await readUpTo(head.body, maxBodyBytes);
    } catch (error) {
      return [lost(), { error }];
    }
    if (!bytes) {
      const limit = `maxBodyBytes: the response has more than ${maxBodyBytes} bytes`;
      const error = new RangeError(`${limit}; raise that, or set stream`);
      return [observe(Arrival.BodyTooLarge), { error }];
    }
    const isNodesOwn = isNode() && !options.fetch && !Object.hasOwn(head, "clone");
    response = isNodesOwn ? buffered(head, bytes) : withBody(head, bytes);
  }
  const classify = classifyResult && (() => classifyResult(response.clone()));
  const said = classify && (await classified(machine, call, asked, "classifyResult", classify));
  const seen = said ?? observe(0, bytes);
  if (adapter && signalOf(seen) === "accepted") adapter.accepted = response;
  return [seen, { response }];
}

/** It must be called in the step that sends, as the machine keeps only the last send's metadata. */
function withMetadata(headers: Headers, { machine }: Lane, attempt: LiveAttempt): Headers {
  const metadata = machine.attemptHeader;
  if (metadata === undefined) return headers;
  const copy = new Headers(headers);
  copy.set("Request-Attempt", metadata);
  copy.set("Request-Budget-Ms", String(Math.floor(attempt.budget_ms)));
  return copy;
}
