// Keeps what an Express handler writes away from the socket, until its transaction has committed.

import { isResponse } from "../../outcome.js";
import type { Steps } from "../database/database.js";
import { failure } from "../rules.js";
import type { Store } from "../store.js";
import type { ExpressResponse } from "./api.js";
import { type Handled, headersOf, type Outgoing } from "./guard.js";
import type { Held } from "./held.js";
import { type HeaderValues, lateResponse, listed } from "./node.js";
import { handledOf, isPlain } from "./plain.js";

declare const Buffer: {
  from(text: string, encoding?: unknown): Uint8Array;
  concat(chunks: Uint8Array[]): Uint8Array;
};

type Listener = () => void;

interface Emitter {
  rawListeners(event: string): Listener[];
  removeListener(event: string, listener: Listener): unknown;
}

export class HeldResponse implements Held {
  readonly #ended: Promise<void>;
  readonly #response: ExpressResponse;
  /** What earlier middleware had set, which belongs on any answer. */
  readonly #before: HeaderValues;
  readonly #chunks: Uint8Array[] = [];
  #length = 0;
  #handled: Handled | undefined;
  #onEnd: (() => void) | undefined;
  #replaced: object = {};

  constructor(
    private readonly store: Store,
    response: ExpressResponse,
  ) {
    this.#response = response;
    this.#before = response.getHeaders();
    this.#ended = new Promise((resolve: () => void) => {
      this.#onEnd = resolve;
    });
  }

  get hasSent(): boolean {
    return !!this.#handled;
  }

  *answerOf(returned: unknown, abandon: () => void): Steps<Handled> {
    const { store } = this;
    if (!this.hasSent) {
      const isAnswer = isPlain(returned) && ("status" in returned || "body" in returned);
      if (isAnswer || isResponse(returned)) return handledOf(store, returned);
      yield* lateResponse(store, this.#ended, abandon);
    }
    const limit = store.bounds.max_result_bytes;
    if (this.#length > limit) throw failure({ result_too_large: limit });
    return this.#handled as Handled;
  }

  hold(): void {
    const response = this.#response;
    const { write, end, writeHead, flushHeaders } = Object(response);
    this.#replaced = { write, end, writeHead, flushHeaders };
    const finish = finisher(response as unknown as Emitter);
    Object.assign(response, {
      write: (...given: unknown[]): boolean => this.#take(given),
      end: (...given: unknown[]): ExpressResponse => {
        this.#take(given);
        const head = { status: response.statusCode, headers: listed(response.getHeaders()) };
        this.#handled ??= { head, body: Buffer.concat(this.#chunks) };
        this.#onEnd?.();
        queueMicrotask(finish);
        return response;
      },
      writeHead: (status: number, ...rest: unknown[]): ExpressResponse => {
        response.statusCode = status;
        this.#setAll(rest.find((it: unknown) => typeof it === "object") ?? {});
        return response;
      },
      flushHeaders(): void {},
    });
  }

  /** Leaves the response as it was before the handler ran. */
  letGo(): ExpressResponse {
    const response = Object.assign(this.#response, this.#replaced, { statusCode: 200 });
    for (const name of Object.keys(response.getHeaders())) response.removeHeader(name);
    this.#setAll(this.#before);
    return response;
  }

  send(answer: Outgoing): void {
    const response = this.letGo();
    const headers = headersOf(answer);
    for (const [name] of headers) response.removeHeader(name);
    for (const [name, value] of headers) response.appendHeader(name, value);
    response.statusCode = answer.head.status;
    response.end(answer.body);
    // A handler that is still running must not throw for writing to a response that has gone.
    Object.assign(response, { setHeader: () => response });
  }

  #take([chunk, ...rest]: unknown[]): true {
    const bytes = typeof chunk === "string" ? Buffer.from(chunk, rest[0]) : chunk;
    if (bytes instanceof Uint8Array) {
      this.#length += bytes.length;
      if (this.#length <= this.store.bounds.max_result_bytes)
        this.#chunks.push(Uint8Array.from(bytes));
    }
    const done = [chunk, ...rest].find((it: unknown) => typeof it === "function");
    if (done) queueMicrotask(done as () => void);
    return true;
  }

  /** `headers` is an object, or a list of names and values in turn. */
  #setAll(headers: object): void {
    if (!Array.isArray(headers)) {
      for (const [name, value] of Object.entries(headers)) this.#response.setHeader(name, value);
      return;
    }
    for (let at = 0; at < headers.length; at += 2)
      this.#response.appendHeader(headers[at], headers[at + 1]);
  }
}

/**
 * `pipeline` waits for the response to finish, which waits for the commit, which waits for the handler.
 * So what starts to listen from now on is told of the end by the function that this gives.
 */
function finisher(response: Emitter): () => void {
  const events = ["finish", "close"];
  const earlier = new Set(events.flatMap((event: string) => response.rawListeners(event)));
  return (): void => {
    for (const event of events) {
      for (const listener of response.rawListeners(event)) {
        if (earlier.has(listener)) continue;
        response.removeListener(event, listener);
        listener.call(response);
      }
    }
  };
}
