// Endpoints as Express middleware.

import { readUpTo } from "../../http/body.js";
import { notSynchronous, refuseAsync, type Steps } from "../database/database.js";
import { LedgerError } from "../errors.js";
import { check } from "../options.js";
import type { Store } from "../store.js";
import { within } from "../timers.js";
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
import { guard, type Handled } from "./guard.js";
import { HeldResponse } from "./held-response.js";
import { alreadyRead, type Incoming, requestBody, tenantOf } from "./incoming.js";
import { isPlain, plain } from "./plain.js";
import { route } from "./routes.js";
import { type AnyHandler, webhook } from "./webhook.js";

type Asked = [ExpressRequest, ExpressResponse];
type Handler = (...asked: [...Asked, Served<unknown>]) => unknown;

export function expressEndpoints(store: Store): Record<keyof ExpressEndpoints<unknown>, unknown> {
  return {
    webhook(handler: AnyHandler, options: WebhookOptions<unknown, ExpressRequest>) {
      const rawBody = (request: ExpressRequest, maxBytes: number): Promise<Uint8Array> =>
        bodyOf(store, request, maxBytes, keptBytes);
      const receive = webhook(store, handler, options, rawBody);
      return async (request: ExpressRequest, response: ExpressResponse): Promise<void> =>
        new HeldResponse(response).send(await receive(request));
    },
    endpoint(
      handler: Handler,
      options: EndpointOptions<Asked>,
    ): Middleware<ExpressRequest, ExpressResponse> {
      if (typeof handler !== "function") throw new TypeError("handler: expected a function");
      check("endpoint", options);
      refuseAsync(store.database, "a handler", handler);
      return async (
        request: ExpressRequest,
        response: ExpressResponse,
        next: Next,
      ): Promise<void> => {
        const [held, thrown]: [HeldResponse, unknown[]] = [new HeldResponse(response), []];
        function* run(served: Served<unknown>, abandon: () => void): Steps<Handled> {
          held.hold();
          let returned: unknown;
          try {
            returned = yield handler(request, response, served);
          } catch (error) {
            if (error instanceof LedgerError) throw error;
            thrown.push(error || new Error("the handler threw"));
            return plain({ status: 500 });
          }
          if (held.handled) return held.handled;
          const isAnswer = isPlain(returned) && ("status" in returned || "body" in returned);
          return isAnswer ? plain(returned as object) : yield* lateResponse(store, held, abandon);
        }
        const answer = await guard(
          store,
          incomingOf(store, options, request, response),
          options.keyHeader,
          run,
        );
        if (thrown.length === 0) return held.send(answer);
        // Its writes have been rolled back, so the application's error middleware may answer.
        held.letGo();
        next(thrown[0]);
      };
    },
    statusRoutes(options: RouteOptions<Asked>): Middleware<ExpressRequest, ExpressResponse> {
      check("routes", options);
      return async (request: ExpressRequest, response: ExpressResponse, next: Next) => {
        const answer = await route(store, incomingOf(store, options, request, response));
        if (answer) new HeldResponse(response).send(answer);
        else next();
      };
    },
  };
}

/** For a handler that responds from a callback, after it has returned. */
function* lateResponse(
  { database, bounds }: Store,
  held: HeldResponse,
  abandon: () => void,
): Steps<Handled> {
  if (database.isSynchronous) throw notSynchronous("a handler's response");
  const late = (): LedgerError => {
    abandon();
    return new LedgerError("handler_failed", "the handler gave no response within a lease");
  };
  return (yield within(bounds.lease_ms, held.ended, late)) as Handled;
}

function incomingOf(store: Store, options: EndpointOptions<Asked>, ...asked: Asked): Incoming {
  const [request] = asked;
  const [path = "", ...query] = request.originalUrl.split("?");
  const header = (name: string): string[] => request.headersDistinct[name] ?? [];
  return {
    method: request.method ?? "",
    path,
    query: query.join("?"),
    header,
    tenant: () => tenantOf(options, ...asked),
    body: (maxBytes: number) => bodyOf(store, request, maxBytes, reparsed),
  };
}

/** `recover` gives the bytes if a parser has taken them. */
async function bodyOf(
  { bounds }: Store,
  request: ExpressRequest,
  maxBytes: number,
  recover: (request: ExpressRequest) => Uint8Array,
): Promise<Uint8Array> {
  const reading = request.readableDidRead
    ? recover(request)
    : readUpTo(request, maxBytes, bounds.max_discarded_bytes);
  return requestBody(reading, maxBytes);
}

/** JSON is compared by its value, so writing that out again is enough. */
function reparsed({ body, headersDistinct }: ExpressRequest): Uint8Array {
  if (body instanceof Uint8Array) return body;
  // A multipart parser leaves the files out of the body, so two different requests would look alike.
  const isMultipart = /^multipart\//i.test(headersDistinct["content-type"]?.[0] ?? "");
  if (body === undefined || isMultipart) throw alreadyRead();
  return new TextEncoder().encode(typeof body === "string" ? body : JSON.stringify(body));
}

/** A signature is over the very bytes, which `express.raw()` and some hosts keep. */
function keptBytes({ body, rawBody = body }: ExpressRequest): Uint8Array {
  if (rawBody instanceof Uint8Array) return rawBody;
  throw alreadyRead("; put the webhook's route before express.json()");
}
