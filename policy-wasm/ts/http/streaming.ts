// A response that is handed on at its headers, and whose body outlives its call.

import { timeoutError, watchAbort } from "../abort.js";
import { LiveAttempt } from "../attempt.js";
import { withBody } from "./body.js";
import type { Prepared } from "./request.js";

/** The media types whose readers act on each piece as it comes. */
export const EVENT_STREAM: RegExp = /event-?stream|ndjson|jsonl|json-seq|x-mixed-replace/i;

/** Keeps the caller's signal and the idle limit in force, until the body has ended. */
export function streamed(response: Response, attempt: LiveAttempt, prepared: Prepared): Response {
  const { setup, idleTimeoutMs = Infinity } = prepared;
  if (!setup.signal && idleTimeoutMs === Infinity) return response;
  const abort = (reason: unknown): void => LiveAttempt.abort(attempt, reason);
  const stop = setup.signal
    ? watchAbort(setup.signal, () => abort(setup.signal?.reason))
    : () => {};
  const body = response.body as
    | ReadableStream<Uint8Array>
    | { once(event: string, then: () => void): void };
  if (!("getReader" in body)) {
    body.once("close", stop);
    return response;
  }
  const reader = body.getReader();
  reader.closed.then(stop, stop);
  async function pull(controller: ReadableStreamDefaultController): Promise<void> {
    const onIdle = (): void => abort(timeoutError("The stream"));
    const timer = idleTimeoutMs < 2 ** 31 ? setTimeout(onIdle, idleTimeoutMs) : undefined;
    const { done, value } = await reader.read().finally(() => clearTimeout(timer));
    if (done) controller.close();
    else controller.enqueue(value);
  }
  const cancel = (reason: unknown): Promise<void> => reader.cancel(reason);
  return withBody(response, new ReadableStream({ pull, cancel }, { highWaterMark: 0 }));
}
