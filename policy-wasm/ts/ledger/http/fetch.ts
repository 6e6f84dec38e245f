// Endpoints for frameworks whose handlers take a `Request` and give a `Response`.

import { isError } from "../../content.js";
import { readUpTo } from "../../http/body.js";
import { isResponse } from "../../outcome.js";
import { type Steps, step } from "../database/database.js";
import { check } from "../options.js";
import type { Store } from "../store.js";
import type { EndpointOptions, Endpoints, RouteOptions, Served, WebhookOptions } from "./api.js";
import {
  checkEndpoint,
  guard,
  type Handled,
  headersOf,
  type MayRespond,
  type Outgoing,
} from "./guard.js";
import { alreadyRead, type Incoming, requestBody, tenantOf } from "./incoming.js";
import { handledOf } from "./plain.js";
import { responded, storedValue } from "./respond.js";
import { route } from "./routes.js";
import { type AnyHandler, webhook } from "./webhook.js";

const HAVE_NO_BODY: number[] = [204, 205, 304];

type Asked = [request: Request, ...rest: unknown[]];
type Handler = (request: Request, served: Served<unknown>, ...rest: unknown[]) => unknown;

export function fetchEndpoints(store: Store): Record<keyof Endpoints<unknown>, unknown> {
  return {
    webhook(handler: AnyHandler, options: WebhookOptions<unknown, Request>) {
      const receive = webhook(store, handler, options, bodyOf.bind(undefined, store));
      return async (request: Request): Promise<Response> =>
        responseOf(await receive(fetchRequest(request)));
    },
    endpoint(handler: Handler, options: MayRespond<Asked>) {
      checkEndpoint(store, handler, options);
      const { respond } = options;
      return async (...asked: Asked): Promise<Response> => {
        const [request, ...rest] = asked;
        function* run(served: Served<unknown>): Steps<Handled> {
          const returned = yield* step(handler(request, served, ...rest));
          const isValue = respond && !isResponse(returned);
          return isValue ? storedValue(store, returned) : handledOf(store, returned);
        }
        const answer = await guard(
          store,
          incomingOf(store, options, asked),
          options.keyHeader,
          run,
        );
        if (!respond) return responseOf(answer);
        const make = async (value: unknown): Promise<Handled> =>
          handledOf(store, await respond(value, ...asked));
        return responseOf(await responded(store, answer, make));
      };
    },
    statusRoutes(options: RouteOptions<Asked>) {
      check("routes", options);
      return async (...asked: Asked): Promise<Response> => {
        const answer = await route(store, incomingOf(store, options, asked));
        return answer ? responseOf(answer) : new Response(null, { status: 404 });
      };
    },
  };
}

function incomingOf(store: Store, options: EndpointOptions<Asked>, asked: Asked): Incoming {
  const request = fetchRequest(asked[0]);
  const { pathname, search } = new URL(request.url);
  return {
    method: request.method,
    path: pathname,
    query: search.slice(1),
    header(name: string): string[] {
      const value = request.headers.get(name);
      return value === null ? [] : [value];
    },
    tenant: () => tenantOf(options, ...asked),
    body: (maxBytes: number) => bodyOf(store, request, maxBytes),
    isForFramework,
  };
}

function fetchRequest(request: Request): Request {
  if (Object(request).headers?.get) return request;
  throw new TypeError("request: expected a Request, such as Hono's c.req.raw");
}

async function bodyOf({ bounds }: Store, request: Request, maxBytes: number): Promise<Uint8Array> {
  if (request.bodyUsed) throw alreadyRead();
  // A copy is read, so that the handler can read the request as usual.
  const copy = request.clone().body;
  const reading = copy ? readUpTo(copy, maxBytes, bounds.max_discarded_bytes) : new Uint8Array();
  return requestBody(reading, maxBytes);
}

/** Hono, Next.js, React Router and SvelteKit each answer with the status of an error of their own. */
function isForFramework(error: unknown): boolean {
  const { status, getResponse, digest } = Object(error);
  const isTheirs = getResponse || !isError(error);
  return (isTheirs && status >= 400) || /^NEXT_(HTTP_ERROR|NOT_FOUND)/.test(digest);
}

function responseOf(answer: Outgoing): Response {
  const { status } = answer.head;
  const body = HAVE_NO_BODY.includes(status) ? null : (answer.body as BodyInit);
  return new Response(body, { status, headers: headersOf(answer) });
}
