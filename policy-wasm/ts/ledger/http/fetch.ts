// Endpoints for frameworks whose handlers take a `Request` and give a `Response`.

import { readUpTo } from "../../http/body.js";
import { refuseAsync, type Steps, step } from "../database/database.js";
import { check } from "../options.js";
import { failure } from "../rules.js";
import type { Store } from "../store.js";
import type { EndpointOptions, Endpoints, RouteOptions, Served, WebhookOptions } from "./api.js";
import { guard, type Handled, type Outgoing } from "./guard.js";
import { alreadyRead, type Incoming, requestBody, tenantOf } from "./incoming.js";
import { headOf, isPlain, notAResponse, plain } from "./plain.js";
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
    endpoint(handler: Handler, options: EndpointOptions<Asked>) {
      if (typeof handler !== "function") throw new TypeError("handler: expected a function");
      check("endpoint", options);
      refuseAsync(store.database, "a handler", handler);
      return async (...asked: Asked): Promise<Response> => {
        const [request, ...rest] = asked;
        const run = (served: Served<unknown>): Steps<Handled> =>
          handling(store, handler(request, served, ...rest));
        const incoming = incomingOf(store, options, asked);
        return responseOf(await guard(store, incoming, options.keyHeader, run));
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

function* handling({ bounds }: Store, returned: unknown): Steps<Handled> {
  const response = yield* step(returned);
  if (isPlain(response)) return plain(response);
  if (!Object(response).headers?.get) throw notAResponse();
  const { status, headers, body: chunks } = response as Response;
  async function body(): Promise<Uint8Array> {
    const bytes = await readUpTo(chunks as ReadableStream, bounds.max_result_bytes);
    if (!bytes) throw failure({ result_too_large: bounds.max_result_bytes });
    return bytes;
  }
  return { head: headOf(status, headers), body: chunks ? body : new Uint8Array() };
}

function responseOf({ head: { status, headers: given }, body, marks }: Outgoing): Response {
  const headers = new Headers(given);
  // A handler may be passing on another service's answer, which does not speak for this one.
  headers.delete("idempotent-result");
  for (const [name, value] of marks) headers.set(name, value);
  return new Response(HAVE_NO_BODY.includes(status) ? null : (body as BodyInit), {
    status,
    headers,
  });
}
