// Endpoints as Fastify handlers and plugins.

import { isResponse } from "../../outcome.js";
import { awaitEach, type Steps, step } from "../database/database.js";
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
  guard,
  type Handled,
  headersOf,
  type MayRespond,
  type Outgoing,
  outgoing,
} from "./guard.js";
import { answerTo, type Incoming, tenantOf } from "./incoming.js";
import { type HeaderValues, incomingOf, lateResponse, listed, rawBodyOf } from "./node.js";
import { handledOf, headOf, plain, streamed } from "./plain.js";
import { responded, storedValue } from "./respond.js";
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

  /** What the user's code sent, or else returned. */
  function* answerOf(held: HeldReply, returned: unknown, abandon: () => void): Steps<Handled> {
    const sendsLater = !held.hasSent && (returned === undefined || returned === held.reply);
    if (sendsLater) yield* lateResponse(store, held.sent, abandon);
    return payloadOf(store, held.reply, held.hasSent ? held.payload : returned);
  }

  async function serve(
    handler: Handler,
    options: MayRespond<Asked>,
    ...asked: Asked
  ): Promise<void> {
    const { respond } = options;
    const held = new HeldReply(asked[1]);
    function* run(served: Served<unknown>, abandon: () => void): Steps<Handled> {
      held.hold();
      const returned = yield* step(handler(...asked, served));
      const isValue = respond && !held.hasSent && !isResponse(returned);
      return isValue ? storedValue(store, returned) : yield* answerOf(held, returned, abandon);
    }
    let answer: Outgoing;
    try {
      answer = await guard(store, incoming(options, ...asked), options.keyHeader, run);
    } finally {
      held.letGo();
    }
    if (respond) {
      answer = await responded(store, answer, async (value: unknown) => {
        held.hold();
        return awaitEach(answerOf(held, await respond(value, ...asked), () => {}));
      });
      held.letGo();
    }
    await send(held.reply, answer);
  }

  return {
    webhook(handler: AnyHandler, options: WebhookOptions<unknown, FastifyRequest>): FastifyPlugin {
      const rawBody = (request: FastifyRequest, limit: number): Promise<Uint8Array> =>
        rawBodyOf(store, request.raw, request, limit);
      return unparsed(["POST"], "/", webhook(store, handler, options, rawBody));
    },
    endpoint(handler: Handler, options: MayRespond<Asked>) {
      checkEndpoint(store, handler, options);
      return (...asked: Asked): Promise<void> => serve(handler, options, ...asked);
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
class HeldReply {
  hasSent = false;
  payload: unknown;
  sent: Promise<void> = Promise.resolve();
  /** What hooks had set, which belongs on any answer. */
  readonly #before: HeaderValues;

  constructor(readonly reply: FastifyReply) {
    this.#before = structuredClone(reply.getHeaders());
  }

  hold(): void {
    this.sent = new Promise((resolve: () => void) => {
      const send = (payload: unknown): FastifyReply => {
        if (!this.hasSent) this.payload = payload;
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

  /** Leaves the reply as it was before the handler ran. */
  letGo(): void {
    const { reply } = this;
    for (const name of ["send", "then"]) Reflect.deleteProperty(reply, name);
    for (const name of Object.keys(reply.getHeaders())) reply.removeHeader(name);
    for (const [name, value] of Object.entries(this.#before)) reply.header(name, value);
    reply.statusCode = 200;
  }
}
