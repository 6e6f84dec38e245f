// Reaching the destination: one generation's call through the client, or one lookup.

import { timeoutError } from "../../abort.js";
import type { Answer, Attempt, Lookup, Outcome, RunOptions } from "../../api.js";
import { Call, type Work } from "../../call.js";
import { textUpTo } from "../../http/body.js";
import { prepare } from "../../http/request.js";
import { fetchWork } from "../../http/send.js";
import { type Setup, setUp } from "../../options.js";
import { isResponse } from "../../outcome.js";
import { runWork } from "../../run.js";
import { Flag, key_from_header } from "../../wasm/client.js";
import { latest, type Reading } from "../clock.js";
import { resultJson } from "../json.js";
import { textOf } from "../options.js";
import type { Ending, Id, LookupTerms, SendTerms, Told } from "../rules.js";
import type { Defined, Store } from "../store.js";
import { within } from "../timers.js";
import type { Sending } from "./api.js";

class SentTooSoon extends TypeError {}

/** The call that is being worked on. */
interface Held {
  store: Store;
  id: Id;
  payload: string | null;
  reading: Reading;
}

export async function send(
  held: Held,
  defined: Defined,
  wireKey: string,
  terms: SendTerms,
): Promise<{ told: Told; error: unknown }> {
  const leaseLeftMs = (): number => Math.max(0, terms.lease_ends_at - latest(held.reading)) / 1000;
  let [setup, work]: [Setup?, Work?] = [];
  try {
    const building = build(defined, held, wireKey, terms);
    [setup, work] = await within(leaseLeftMs(), building, () =>
      timeoutError("Building the request"),
    );
  } catch (error) {
    return {
      told: { sent: [error instanceof SentTooSoon ? "unknown" : "unsent", undefined, undefined] },
      error,
    };
  }
  impose(terms, setup, leaseLeftMs());
  const outcome = await new Promise<Outcome>((resolve: (outcome: Outcome) => void) =>
    new Call(defined.lane, setup, work, resolve).start(),
  );
  const { kind, attempts, returned, response, error } = outcome;
  const isPlain = kind === "succeeded" && attempts === 1 && !setup.reconcile;
  const ending: Ending = isPlain ? "succeeded" : { trace: JSON.stringify(outcome.trace) };
  const value =
    kind === "succeeded" && "result" in outcome ? outcome.result : (returned ?? response);
  const result = await resultOf(held.store, value);
  return { told: { sent: [ending, result, referenceIn(held, defined, result, value)] }, error };
}

/** The core follows a pointer by itself, and takes a reference only from a reply that can have one. */
function referenceIn(
  { store }: Held,
  { name, code: { reference } }: Defined,
  result: string | undefined,
  value: unknown,
): string | undefined {
  if (typeof reference !== "function" || result === undefined) return undefined;
  try {
    return textOf(reference(JSON.parse(result), isResponse(value) ? value : undefined));
  } catch (error) {
    if (!isResponse(value) || value.ok) store.report(`\`${name}\` found no reference`, error);
    return undefined;
  }
}

function build(
  { lane, code }: Defined,
  { id: [tenant, key, operation], payload: stored }: Held,
  wireKey: string,
  { generation, is_fresh, needs_key }: SendTerms,
): [Setup, Work] | Promise<[Setup, Work]> {
  // Each use has a copy, so that what one attempt does to it is not sent by the next.
  const payload = (): unknown => JSON.parse(stored ?? "");
  const sending: Sending = { key: wireKey, generation, call: { tenant, key, operation } };
  const { reconcile, classifyResult } = code;
  const options = {
    key: sending.key,
    fresh: is_fresh,
    classifyResult,
    reconcile: reconcile && ((lookup: Lookup) => reconcile(payload(), lookup)),
  } as RunOptions<unknown>;
  if ("run" in code) {
    const work = (attempt: Attempt): unknown => code.run(payload(), extended(attempt, sending));
    const attempts = runWork(
      lane.machine,
      work,
      { ...options, classify: code.classify },
      lane.options,
    );
    const setup = setUp(lane, options);
    // The ledger made this key, so the work has to read it to send it.
    setup.identity.isKnown = false;
    return [setup, attempts];
  }
  const request = async (): Promise<[Setup, Work]> => {
    const built: unknown = await code.request(payload(), sending);
    if (isResponse(built))
      throw new SentTooSoon("request: it must only build a Request; to send one yourself, use run");
    if (!Object(built).url) throw new TypeError("request: expected it to return a Request");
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

/** Tells the call what earlier attempts may have done, and how much of the lease is left. */
function impose(terms: SendTerms, setup: Setup, budgetMs: number): void {
  const { doubt, may_repeat, ends_when_accepted } = terms;
  const implied =
    setup.flags & Flag.AssumeReadOnly ? 2 : setup.flags & Flag.AssumeIdempotent ? 1 : 0;
  if (!may_repeat[implied]) setup.flags = (setup.flags | Flag.SentOnce) & ~Flag.CanReconcile;
  if (ends_when_accepted) setup.flags |= Flag.EndsWhenAccepted;
  if (doubt) [setup.token, setup.unixMs] = doubt;
  setup.budgetMs = budgetMs;
}

/** Whatever the reconciler does wrong proves nothing. */
export async function look(
  { store, payload }: Held,
  { name, code, deadlineMs, lane }: Defined,
  { key, attempt, reference }: LookupTerms,
): Promise<Told> {
  const timeout_ms = Math.min(deadlineMs, store.bounds.lease_ms);
  const controller = new AbortController();
  const late = (): unknown => {
    controller.abort(timeoutError("The lookup"));
    return controller.signal.reason;
  };
  const asked = {
    key,
    attempt,
    timeout_ms,
    signal: controller.signal,
    reference: reference ?? undefined,
  };
  try {
    const looking = code.reconcile?.(JSON.parse(payload ?? ""), asked);
    const answer = (await within(timeout_ms, looking, late)) as Answer | undefined;
    const { findings } = lane.machine.names;
    if (!answer || !findings.includes(answer.effect)) {
      throw new TypeError(`reconcile: expected { effect }, with one of ${findings.join(", ")}`);
    }
    const result = answer.effect === "committed" ? await resultOf(store, answer.result) : undefined;
    return { found: [answer.effect, result] };
  } catch (error) {
    store.report(`a lookup for \`${name}\` failed`, error);
    return { found: ["unknown", undefined] };
  }
}

/** A result that cannot be stored is left out, since the ending matters more. */
async function resultOf(store: Store, value: unknown): Promise<string | undefined> {
  const { lease_ms, max_result_bytes } = store.bounds;
  try {
    if (!isResponse(value)) return resultJson(value, max_result_bytes);
    const reading = textUpTo(value, max_result_bytes);
    const body = await within(lease_ms, reading, () => timeoutError("The body"));
    if (body === undefined) return undefined;
    return resultJson({ status: value.status, body }, max_result_bytes);
  } catch (error) {
    store.report("a durable call's result was not stored", error);
    return undefined;
  }
}
