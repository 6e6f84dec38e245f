// Endpoints as Express middleware.

import { isResponse } from "../../outcome.js";
import { awaitEach, type Steps, step } from "../database/database.js";
import { check } from "../options.js";
import type { Store } from "../store.js";
import type {
  EndpointOptions,
  ExpressEndpoints,
  ExpressRequest,
  ExpressResponse,
  Middleware,
  Next,
  RouteOptions,
  Served,
  WebhookOptions,
} from "./api.js";
import { checkEndpoint, guard, type Handled, type MayRespond, type Outgoing } from "./guard.js";
import { HeldResponse } from "./held-response.js";
import { type Incoming, tenantOf } from "./incoming.js";
import { incomingOf, lateResponse, rawBodyOf } from "./node.js";
import { handledOf, isPlain } from "./plain.js";
import { responded, storedValue } from "./respond.js";
import { route } from "./routes.js";
import { type AnyHandler, webhook } from "./webhook.js";

type Asked = [ExpressRequest, ExpressResponse];
type Handler = (...asked: [...Asked, Served<unknown>]) => unknown;

export function expressEndpoints(store: Store): Record<keyof ExpressEndpoints<unknown>, unknown> {
  const maxBytes = store.bounds.max_result_bytes;
  const incoming = (options: EndpointOptions<Asked>, ...asked: Asked): Incoming =>
    incomingOf(store, asked[0], asked[0], () => tenantOf(options, ...asked));

  /** What the user's code sent, or else returned. */
  function* answerOf(held: HeldResponse, returned: unknown, abandon: () => void): Steps<Handled> {
    if (held.hasEnded) return held.handled();
    const isAnswer = isPlain(returned) && ("status" in returned || "body" in returned);
    if (isAnswer || isResponse(returned)) return handledOf(store, returned);
    yield* lateResponse(store, held.ended, abandon);
    return held.handled();
  }

  async function serve(
    handler: Handler,
    options: MayRespond<Asked>,
    ...asked: Asked
  ): Promise<void> {
    const { respond } = options;
    const held = new HeldResponse(asked[1], maxBytes);
    function* run(served: Served<unknown>, abandon: () => void): Steps<Handled> {
      held.hold();
      const returned = yield* step(handler(...asked, served));
      const isValue = respond && !held.hasEnded && !isResponse(returned);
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
    }
    held.send(answer);
  }

  return {
    webhook(handler: AnyHandler, options: WebhookOptions<unknown, ExpressRequest>) {
      const rawBody = (request: ExpressRequest, limit: number): Promise<Uint8Array> =>
        rawBodyOf(store, request, request, limit);
      const receive = webhook(store, handler, options, rawBody);
      return async (request: ExpressRequest, response: ExpressResponse): Promise<void> =>
        new HeldResponse(response, maxBytes).send(await receive(request));
    },
    endpoint(handler: Handler, options: MayRespond<Asked>): Middleware<Asked[0], Asked[1]> {
      checkEndpoint(store, handler, options);
      // What throws has been rolled back, so the application's error middleware may answer.
      return (request: ExpressRequest, response: ExpressResponse, next: Next) =>
        serve(handler, options, request, response).catch((error: unknown) =>
          next(error || new Error("the handler threw")),
        );
    },
    statusRoutes(options: RouteOptions<Asked>): Middleware<Asked[0], Asked[1]> {
      check("routes", options);
      return (request: ExpressRequest, response: ExpressResponse, next: Next) =>
        route(store, incoming(options, request, response)).then(
          (answer: Outgoing | undefined) =>
            answer ? new HeldResponse(response, maxBytes).send(answer) : next(),
          next,
        );
    },
  };
}
