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
import { checkEndpoint, type MayRespond, type Outgoing } from "./guard.js";
import { serveHeld } from "./held.js";
import { HeldResponse } from "./held-response.js";
import { type Incoming, tenantOf } from "./incoming.js";
import { incomingOf, rawBodyOf } from "./node.js";
import { route } from "./routes.js";
import { type AnyHandler, webhook } from "./webhook.js";

type Asked = [ExpressRequest, ExpressResponse];
type Handler = (...asked: [...Asked, Served<unknown>]) => unknown;

export function expressEndpoints(store: Store): Record<keyof ExpressEndpoints<unknown>, unknown> {
  const incoming = (options: EndpointOptions<Asked>, ...asked: Asked): Incoming =>
    incomingOf(store, asked[0], asked[0], () => tenantOf(options, ...asked));

  async function serve(
    handler: Handler,
    options: MayRespond<Asked>,
    ...asked: Asked
  ): Promise<void> {
    const held = new HeldResponse(store, asked[1]);
    held.send(await serveHeld(store, held, incoming(options, ...asked), options, handler, asked));
  }

  return {
    webhook(handler: AnyHandler, options: WebhookOptions<unknown, ExpressRequest>) {
      const rawBody = (request: ExpressRequest, limit: number): Promise<Uint8Array> =>
        rawBodyOf(store, request, request, limit);
      const receive = webhook(store, handler, options, rawBody);
      return async (request: ExpressRequest, response: ExpressResponse): Promise<void> =>
        new HeldResponse(store, response).send(await receive(request));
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
            answer ? new HeldResponse(store, response).send(answer) : next(),
          next,
        );
    },
  };
}
