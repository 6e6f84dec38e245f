// The public types of idempotent endpoints.

import type { InTransaction } from "../handles.js";

/** What a handler is given besides its request. */
export interface Served<Tx> {
  /** The transaction that the record commits in. The handler's status decides whether it does. */
  tx: Tx;
  /** The request's idempotency key. */
  key: string;
  tenant: string;
  /** The request's body, which has already arrived. */
  body: Uint8Array;
  text(): string;
  /** If the body is not JSON, this ends the request with a 400. */
  json<Body = unknown>(): Body;
}

/** A response whose body can be stored without waiting, as SQLite needs. */
export interface PlainResponse {
  /** The default is 200. */
  status?: number | undefined;
  headers?: RequestInit["headers"] | undefined;
  /** Text and bytes are sent as they are, and any other value as JSON. */
  body?: unknown;
}

export interface RouteOptions<Asked extends unknown[]> {
  /** Whose request this is. Take it from your authentication. */
  tenant: (...asked: Asked) => string | undefined | PromiseLike<string | undefined>;
}

export interface EndpointOptions<Asked extends unknown[]> {
  /** The same, or one name for every request. */
  tenant: RouteOptions<Asked>["tenant"] | string;
  /** The default is `Idempotency-Key`. */
  keyHeader?: string | undefined;
}

/** For an endpoint whose handler gives a JSON value, which is what is stored. */
export interface RespondOptions<Value, Asked extends unknown[], Answer = Response | PlainResponse>
  extends EndpointOptions<Asked> {
  /** Makes the response, after the commit and again for each retry. It can wait for a durable call. */
  respond(value: NoInfer<Value>, ...asked: Asked): Answer | PromiseLike<Answer>;
}

/** The handler comes before `verify`, so TypeScript infers an event's type only from an annotation. */
type UntypedEvent = ReturnType<typeof JSON.parse>;

export interface WebhookOptions<Event, In> {
  /** The sender's name, such as `"stripe"`. Each source's event IDs are its own. */
  source: string;
  /** Checks the signature on the raw body, and gives the event. If it throws, the answer is a 400. */
  verify(request: In, body: Uint8Array): Event | PromiseLike<Event>;
  /** The event's ID, which is the same when the event is delivered again. */
  id(event: NoInfer<Event>, request: In): string | number;
}

/** If it throws, its writes are rolled back and the answer is a 500, so the event comes again. */
export type WebhookHandler<Event, Tx> = (
  event: Event,
  delivery: { tx: Tx },
) => InTransaction<Tx, unknown>;

export interface Endpoints<Tx> {
  /** Runs `handler` once for each verified event. A redelivery gets a 200 for at least 30 days. */
  webhook<Event = UntypedEvent, In extends Request = Request>(
    handler: WebhookHandler<Event, Tx>,
    options: WebhookOptions<Event, In>,
  ): (request: In) => Promise<Response>;
  /** As below, but `respond` answers. To refuse a request, the handler can still give a `Response`. */
  endpoint<Value, In extends Request = Request, Rest extends unknown[] = []>(
    handler: (request: In, served: Served<Tx>, ...rest: Rest) => InTransaction<Tx, Value>,
    options: RespondOptions<Exclude<Awaited<Value>, Response>, [In, ...Rest]>,
  ): (request: In, ...rest: Rest) => Promise<Response>;
  /** Runs `handler` at most once for each key. Arguments after the request are passed on. */
  endpoint<In extends Request = Request, Rest extends unknown[] = []>(
    handler: (
      request: In,
      served: Served<Tx>,
      ...rest: Rest
    ) => InTransaction<Tx, Response | PlainResponse>,
    options: EndpointOptions<[In, ...Rest]>,
  ): (request: In, ...rest: Rest) => Promise<Response>;
  /** Answers each path that ends in `/operations/{key}`, with or without `/result` or `/cancel`. */
  statusRoutes<In extends Request = Request, Rest extends unknown[] = []>(
    options: RouteOptions<[In, ...Rest]>,
  ): (request: In, ...rest: Rest) => Promise<Response>;
}

/** The part of Node's request that the ledger reads. */
export interface NodeRequest extends AsyncIterable<Uint8Array> {
  method?: string | undefined;
  headers: Record<string, string | string[] | undefined>;
  readableDidRead: boolean;
}

/** What Express and Fastify add to it. */
export interface ParsedRequest {
  originalUrl: string;
  body?: unknown;
  rawBody?: unknown;
}

export interface ExpressRequest extends NodeRequest, ParsedRequest {}

/** The part of Express's response that the ledger writes. */
export interface ExpressResponse {
  statusCode: number;
  getHeaders(): Record<string, number | string | string[] | undefined>;
  setHeader(name: string, value: number | string | string[]): unknown;
  appendHeader(name: string, value: string): unknown;
  removeHeader(name: string): void;
  end(body?: Uint8Array): unknown;
}

export type Next = (error?: unknown) => void;

export type Middleware<In, Out> = (request: In, response: Out, next: Next) => Promise<void>;

/** The same, as middleware. */
export interface ExpressEndpoints<Tx> {
  webhook<Event = UntypedEvent, In extends ExpressRequest = ExpressRequest>(
    handler: WebhookHandler<Event, Tx>,
    options: WebhookOptions<Event, In>,
  ): Middleware<In, ExpressResponse>;
  endpoint<Value, In extends ExpressRequest, Out extends ExpressResponse>(
    handler: (request: In, response: Out, served: Served<Tx>) => InTransaction<Tx, Value>,
    options: RespondOptions<
      Exclude<Awaited<Value>, ExpressResponse | Response>,
      [In, Out],
      unknown
    >,
  ): Middleware<In, Out>;
  endpoint<In extends ExpressRequest, Out extends ExpressResponse>(
    handler: (request: In, response: Out, served: Served<Tx>) => unknown,
    options: EndpointOptions<[In, Out]>,
  ): Middleware<In, Out>;
  statusRoutes<In extends ExpressRequest, Out extends ExpressResponse>(
    options: RouteOptions<[In, Out]>,
  ): Middleware<In, Out>;
}

export interface FastifyRequest extends ParsedRequest {
  raw: NodeRequest;
}

/** The part of Fastify's reply that the ledger uses. */
export interface FastifyReply extends Pick<ExpressResponse, "statusCode" | "getHeaders"> {
  header(name: string, value: unknown): unknown;
  removeHeader(name: string): unknown;
  serialize(payload: unknown): unknown;
  send(...payload: never[]): unknown;
}

/** Give it to `register`, with the `prefix` that it is to answer under. */
export type FastifyPlugin = (scope: unknown) => Promise<void>;

export interface FastifyEndpoints<Tx> {
  webhook<Event = UntypedEvent, In extends FastifyRequest = FastifyRequest>(
    handler: WebhookHandler<Event, Tx>,
    options: WebhookOptions<Event, In>,
  ): FastifyPlugin;
  endpoint<Value, In extends FastifyRequest, Out extends FastifyReply>(
    handler: (request: In, reply: Out, served: Served<Tx>) => InTransaction<Tx, Value>,
    options: RespondOptions<Exclude<Awaited<Value>, FastifyReply | Response>, [In, Out], unknown>,
  ): (request: In, reply: Out) => Promise<void>;
  /** Gives a route's handler. As in Fastify, `handler` returns its payload or sends it. */
  endpoint<In extends FastifyRequest, Out extends FastifyReply>(
    handler: (request: In, reply: Out, served: Served<Tx>) => unknown,
    options: EndpointOptions<[In, Out]>,
  ): (request: In, reply: Out) => Promise<void>;
  statusRoutes<In extends FastifyRequest, Out extends FastifyReply>(
    options: RouteOptions<[In, Out]>,
  ): FastifyPlugin;
}
