// Endpoints as Fastify handlers and plugins.

import { isResponse } from "../../outcome.js";
import type { Steps } from "../database/database.js";
import { check } from "../options.js";
import { failure } from "../rules.js";
import type { Store } from "../store.js";
import type {
  EndpointOptions,
  FastifyEndpoints,
  FastifyPlugin,
  FastifyReply,
  FastifyRequest,
  RouteOptions,
  Served,
  WebhookOptions,
} from "./api.js";
import {
  checkEndpoint,
  type Handled,
  headersOf,
  type MayRespond,
  type Outgoing,
  outgoing,
} from "./guard.js";
import { type Held, serveHeld } from "./held.js";
import { answerTo, type Incoming, tenantOf } from "./incoming.js";
import { type HeaderValues, incomingOf, lateResponse, listed, rawBodyOf } from "./node.js";
import { handledOf, headOf, plain, streamed } from "./plain.js";
import { route } from "./routes.js";
import { type AnyHandler, webhook } from "./webhook.js";

type Asked = [FastifyRequest, FastifyReply];
type Handler = (...asked: [...Asked, Served<unknown>]) => unknown;

interface Scope {
  removeAllContentTypeParsers(): void;
  addContentTypeParser(type: string, parse: () => Promise<void>): void;
  route(route: object): void;
}

export function fastifyEndpoints(store: Store): Record<keyof FastifyEndpoints<unknown>, unknown> {
  const incoming = (options: EndpointOptions<Asked>, ...asked: Asked): Incoming =>
    incomingOf(store, asked[0].raw, asked[0], () => tenantOf(options, ...asked));

  return {
    webhook(handler: AnyHandler, options: WebhookOptions<unknown, FastifyRequest>): FastifyPlugin {
      const rawBody = (request: FastifyRequest, limit: number): Promise<Uint8Array> =>
        rawBodyOf(store, request.raw, request, limit);
      return unparsed(["POST"], "/", webhook(store, handler, options, rawBody));
    },
    endpoint(handler: Handler, options: MayRespond<Asked>) {
      checkEndpoint(store, handler, options);
      return async (...asked: Asked): Promise<void> => {
        const held = new HeldReply(store, asked[1]);
        const answer = serveHeld(store, held, incoming(options, ...asked), options, handler, asked);
        await send(asked[1], await answer);
      };
    },
    statusRoutes(options: RouteOptions<Asked>): FastifyPlugin {
      check("routes", options);
      const answer = async (...asked: Asked): Promise<Outgoing> =>
        (await route(store, incoming(options, ...asked))) ??
        outgoing(answerTo(store, failure("not_found")));
      return unparsed(["GET", "POST"], "/operations/*", answer);
    },
  };
}

/** A route in a scope of its own, where Fastify leaves the body unread. */
function unparsed(
  method: string[],
  url: string,
  answer: (...asked: Asked) => Promise<Outgoing>,
): FastifyPlugin {
  const handler = async (...asked: Asked): Promise<void> => send(asked[1], await answer(...asked));
  return async (given: unknown): Promise<void> => {
    const scope = given as Scope;
    scope.removeAllContentTypeParsers();
    scope.addContentTypeParser("*", async () => {});
    scope.route({ method, url, handler });
  };
}

/** The route's response schema still decides which fields of a value are sent. */
function payloadOf(store: Store, reply: FastifyReply, payload: unknown): Handled {
  if (payload instanceof Error) throw payload;
  if (isResponse(payload)) return handledOf(store, payload);
  const status = reply.statusCode;
  const headers = new Headers(listed(reply.getHeaders()));
  if (Symbol.asyncIterator in Object(payload)) {
    return { head: headOf(status, headers), body: streamed(store, payload as ReadableStream) };
  }
  if (payload === undefined || typeof payload === "string" || payload instanceof Uint8Array) {
    return plain({ status, headers, body: payload });
  }
  if (!headers.has("content-type")) headers.set("content-type", "application/json; charset=utf-8");
  return plain({ status, headers, body: reply.serialize(payload) });
}

/** A reply can be awaited, until it has been sent. */
async function send(reply: FastifyReply, answer: Outgoing): Promise<void> {
  const headers = headersOf(answer);
  for (const [name] of headers) reply.removeHeader(name);
  for (const [name, value] of headers) reply.header(name, value);
  reply.statusCode = answer.head.status;
  await reply.send((answer.body.length > 0 ? answer.body : undefined) as never);
}

/** Keeps what a handler sends away from the socket, until its transaction has committed. */
class HeldReply implements Held {
  hasSent = false;
  #payload: unknown;
  #sent: Promise<void> = Promise.resolve();
  /** What hooks had set, which belongs on any answer. */
  readonly #before: HeaderValues;

  constructor(
    private readonly store: Store,
    private readonly reply: FastifyReply,
  ) {
    this.#before = structuredClone(reply.getHeaders());
  }

  *answerOf(returned: unknown, abandon: () => void): Steps<Handled> {
    const sendsLater = !this.hasSent && (returned === undefined || returned === this.reply);
    if (sendsLater) yield* lateResponse(this.store, this.#sent, abandon);
    return payloadOf(this.store, this.reply, this.hasSent ? this.#payload : returned);
  }

  hold(): void {
    this.#sent = new Promise((resolve: () => void) => {
      const send = (payload: unknown): FastifyReply => {
        if (!this.hasSent) this.#payload = payload;
        this.hasSent = true;
        resolve();
        return this.reply;
      };
      // Without its `then`, a handler that returns or awaits the reply does not wait for the socket.
      Object.defineProperties(this.reply, {
        send: { value: send, configurable: true },
        // biome-ignore lint/suspicious/noThenProperty: it hides one
        then: { value: undefined, configurable: true },
      });
    });
  }

  letGo(): void {
    const { reply } = this;
    for (const name of ["send", "then"]) Reflect.deleteProperty(reply, name);
    for (const name of Object.keys(reply.getHeaders())) reply.removeHeader(name);
    for (const [name, value] of Object.entries(this.#before)) reply.header(name, value);
    reply.statusCode = 200;
  }
}
