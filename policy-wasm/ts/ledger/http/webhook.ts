// An endpoint for a provider's events, whose key is the event's ID.

import { refuseAsync, type Steps } from "../database/database.js";
import { hasCode, LedgerError } from "../errors.js";
import { check, identify, shortName, textOf } from "../options.js";
import { failure, type Id, wasm } from "../rules.js";
import type { Store } from "../store.js";
import type { Served, WebhookHandler, WebhookOptions } from "./api.js";
import { Guarded, type Handled, type Outgoing, outgoing } from "./guard.js";
import { answerTo } from "./incoming.js";
import { plain } from "./plain.js";

export type AnyHandler = WebhookHandler<unknown, unknown>;

/** `rawBody` reads the request's bytes as they were sent, up to a limit. */
export function webhook<In>(
  store: Store,
  handler: AnyHandler,
  options: WebhookOptions<unknown, In>,
  rawBody: (request: In, maxBytes: number) => Promise<Uint8Array>,
): (request: In) => Promise<Outgoing> {
  if (typeof handler !== "function") throw new TypeError("handler: expected a function");
  check("webhook", options);
  refuseAsync(store.database, "a handler", handler);
  const [tenant, operation = ""] = wasm().events_from(shortName("source", options.source));

  async function verified(request: In, body: Uint8Array): Promise<unknown> {
    let event: unknown;
    try {
      event = await options.verify(request, body);
      // A check that answers `false`, in place of throwing, has not let the request in.
      if (!event) throw new Error(`verify gave ${String(event) || "empty text"}`);
    } catch (error) {
      store.report(`a webhook from \`${options.source}\` could not be verified`, error);
      throw failure("unverified");
    }
    if (event === true) throw new LedgerError("misconfigured", "verify must return the event");
    return event;
  }

  function idOf(event: unknown, request: In): Id {
    try {
      return identify({ tenant, operation, key: textOf(options.id(event, request)) as string });
    } catch (cause) {
      const why = `the event's ID is unusable: ${Object(cause).message}`;
      throw new LedgerError("misconfigured", why, { cause });
    }
  }

  return async (request: In): Promise<Outgoing> => {
    try {
      const body = await rawBody(request, store.bounds.max_request_bytes);
      const event = await verified(request, body);
      function* handle({ tx }: Served<unknown>): Steps<Handled> {
        try {
          yield handler(event, { tx });
        } catch (cause) {
          // An endpoint would store these as its answer, and the event would never come again.
          if (!hasCode(cause, "invalid", "key_reused")) throw cause;
          throw new LedgerError("handler_failed", `the handler threw: ${cause.message}`, { cause });
        }
        return plain({});
      }
      const id = idOf(event, request);
      return await new Guarded(store, id, wasm().event_intent(), body, handle).run(undefined);
    } catch (error) {
      return outgoing(answerTo(store, error));
    }
  };
}
