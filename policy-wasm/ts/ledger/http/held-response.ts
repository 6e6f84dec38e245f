// Keeps what an Express handler writes away from the socket, until its transaction has committed.

import type { Head } from "../rules.js";
import type { ExpressResponse } from "./api.js";
import type { Handled, Outgoing } from "./guard.js";

declare const Buffer: {
  from(text: string, encoding?: unknown): Uint8Array;
  concat(chunks: Uint8Array[]): Uint8Array;
};

type HeaderValues = ReturnType<ExpressResponse["getHeaders"]>;

export class HeldResponse {
  handled: Handled | undefined;
  readonly ended: Promise<Handled>;
  readonly #response: ExpressResponse;
  /** What earlier middleware had set, which belongs on any answer. */
  readonly #before: HeaderValues;
  readonly #chunks: Uint8Array[] = [];
  #onEnd: ((handled: Handled) => void) | undefined;
  #replaced: object = {};

  constructor(response: ExpressResponse) {
    this.#response = response;
    this.#before = response.getHeaders();
    this.ended = new Promise((resolve: (handled: Handled) => void) => {
      this.#onEnd = resolve;
    });
  }

  hold(): void {
    const response = this.#response;
    const { write, end, writeHead, flushHeaders } = Object(response);
    this.#replaced = { write, end, writeHead, flushHeaders };
    Object.assign(response, {
      write: (...given: unknown[]): boolean => this.#take(given),
      end: (...given: unknown[]): ExpressResponse => {
        this.#take(given);
        const head = { status: response.statusCode, headers: listed(response.getHeaders()) };
        this.handled ??= { head, body: Buffer.concat(this.#chunks) };
        this.#onEnd?.(this.handled);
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

  send({ head, body, marks }: Outgoing): void {
    const response = this.letGo();
    // A handler may be passing on another service's answer, which does not speak for this one.
    const headers = head.headers.filter(([name]: [string, string]) => name !== "idempotent-result");
    for (const [name] of headers) response.removeHeader(name);
    for (const [name, value] of headers) response.appendHeader(name, value);
    for (const [name, value] of marks) response.setHeader(name, value);
    response.statusCode = head.status;
    response.end(body);
    // A handler that is still running must not throw for writing to a response that has gone.
    Object.assign(response, { setHeader: () => response });
  }

  #take([chunk, ...rest]: unknown[]): true {
    if (chunk instanceof Uint8Array) this.#chunks.push(Uint8Array.from(chunk));
    else if (typeof chunk === "string") this.#chunks.push(Buffer.from(chunk, rest[0]));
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

function listed(headers: HeaderValues): Head["headers"] {
  return Object.entries(headers).flatMap(([name, values]: [string, HeaderValues[string]]) =>
    [values ?? []].flat().map((value: string | number): [string, string] => [name, String(value)]),
  );
}
