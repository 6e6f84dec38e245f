// Turns a definition's `request` or `run` into the work of one send. It sends nothing.

import type { Attempt, Classifier, Lookup, RunOptions } from "../../api.js";
import type { Work } from "../../call.js";
import { prepare } from "../../http/request.js";
import { fetchWork } from "../../http/send.js";
import { type Setup, setUp } from "../../options.js";
import { isResponse } from "../../outcome.js";
import { RunWork } from "../../run.js";
import { Flag, key_from_header } from "../../wasm/client.js";
import type { Id, Send } from "../rules.js";
import type { Defined } from "../store.js";
import type { Sending } from "./api.js";

export type Building = [Setup, Work] | Promise<[Setup, Work]>;

export class SentTooSoon extends TypeError {}

/** For a thrown error, the reply that `classify` found in it. */
export const handedOver: WeakMap<object, unknown> = new WeakMap();

export function build(
  defined: Defined,
  { id: [tenant, key, operation], payload: stored }: { id: Id; payload: string | null },
  { key: wireKey, terms: { generation, is_fresh, needs_key }, traceparent }: Send,
): Building {
  const { lane, code } = defined;
  // Each use has a copy, so that what one attempt does to it is not sent by the next.
  const payload = (): unknown => JSON.parse(stored ?? "");
  const sending: Sending = {
    key: wireKey,
    generation,
    call: { tenant, key, operation },
    traceparent: traceparent ?? undefined,
  };
  const { reconcile, classifyResult } = code;
  const options = {
    key: sending.key,
    fresh: is_fresh,
    classifyResult,
    reconcile: reconcile && ((lookup: Lookup) => reconcile(payload(), lookup)),
  } as RunOptions<unknown>;
  if ("run" in code) {
    const work = (attempt: Attempt): unknown => code.run(payload(), extended(attempt, sending));
    const classify = noting(code.classify ?? lane.options.classify);
    const attempts = new RunWork(lane, work, { ...options, classify });
    const setup = setUp(lane, options);
    // The ledger made this key, so the work has to read it to send it.
    setup.identity.isKnown = false;
    return [setup, attempts];
  }
  const request = async (): Promise<[Setup, Work]> => {
    const built: unknown = await code.request(payload(), sending);
    const isRequest = !isResponse(built) && !!Object(built).url;
    defined.onlyBuilds = (defined.onlyBuilds ?? true) && isRequest;
    if (isResponse(built))
      throw new SentTooSoon("request: it must only build a Request; to send one yourself, use run");
    if (!isRequest) throw new TypeError("request: expected it to return a Request");
    const own = (built as Request).headers.get(lane.machine.keyPlaces[0]);
    if (own !== null && key_from_header(own) !== sending.key) {
      throw new TypeError(
        "request: it has another key; leave that header out, or pass the key as wireKey",
      );
    }
    const prepared = await prepare(lane, built as Request, { ...options, stream: false });
    if (needs_key && prepared.setup.flags & Flag.OverridesDestination) {
      throw new TypeError(
        "request: its path is not among the policy's key_paths; use a class with another destination",
      );
    }
    return [prepared.setup, fetchWork(lane, prepared, lane.options.fetch ?? fetch)];
  };
  return request();
}

function noting(classify: Classifier | undefined): Classifier | undefined {
  return (
    classify &&
    ((error: unknown) => {
      const said = classify(error);
      const { body } = Object(said);
      if (body !== undefined && body !== null) handedOver.set(Object(error), { body });
      return said;
    })
  );
}

/** Reading the key has to be seen, and making a signal costs more than the rest of a quick call. */
function extended(attempt: Attempt, sending: Sending): Attempt & Sending {
  const { kind, timeout_ms, budget_ms } = attempt;
  return {
    ...sending,
    ...{ attempt: attempt.attempt, kind, timeout_ms, budget_ms },
    get key(): string {
      return attempt.key;
    },
    get signal(): AbortSignal {
      return attempt.signal;
    },
  };
}
