// Reaching the destination: one generation's call through the client, or one lookup.

import { newController, timeoutError } from "../../abort.js";
import type { Answer, Attempt, Classifier, Lookup, Outcome, RunOptions } from "../../api.js";
import { Call, type Work } from "../../call.js";
import { withoutCredentials } from "../../credentials.js";
import { textUpTo } from "../../http/body.js";
import { bufferedLength } from "../../http/buffered.js";
import { prepare } from "../../http/request.js";
import { fetchWork } from "../../http/send.js";
import { type Setup, setUp } from "../../options.js";
import { isResponse } from "../../outcome.js";
import { RunWork } from "../../run.js";
import { Flag, key_from_header } from "../../wasm/client.js";
import { latest, type Reading } from "../clock.js";
import { resultJson } from "../json.js";
import { textOf } from "../options.js";
import type { Ending, Id, LookupTerms, Send, SendTerms, Told } from "../rules.js";
import type { Defined, Store } from "../store.js";
import { within } from "../timers.js";
import type { Sending } from "./api.js";
import { nameOf } from "./rows.js";

class SentTooSoon extends TypeError {}

/** More than the core keeps, so that a huge body is not copied into wasm. */
const MAX_DETAIL_LENGTH = 2000;

/** For a thrown error, the reply that `classify` found in it. */
const handedOver: WeakMap<object, unknown> = new WeakMap();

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
  action: Send,
): Promise<{ told: Told; error: unknown }> {
  const { terms, traceparent } = action;
  const leaseLeftMs = (): number => Math.max(0, terms.lease_ends_at - latest(held.reading)) / 1000;
  let [setup, work]: [Setup?, Work?] = [];
  try {
    const building = build(defined, held, action);
    [setup, work] = await within(leaseLeftMs(), building, () =>
      timeoutError("Building the request"),
    );
  } catch (error) {
    const ending = error instanceof SentTooSoon ? "unknown" : "unsent";
    return { told: { sent: { ending, detail: detailOf(error) } }, error };
  }
  impose(terms, setup, leaseLeftMs());
  const outcome = await new Promise<Outcome>((resolve: (outcome: Outcome) => void) => {
    const start = (): void => new Call(defined.lane, setup, work, resolve).start();
    const follow = defined.lane.options.telemetry?.follow;
    traceparent && follow ? follow(traceparent, start) : start();
  });
  const { kind, attempts, returned, response, error } = outcome;
  const isPlain = kind === "succeeded" && attempts === 1 && !setup.reconcile;
  const ending: Ending = isPlain ? "succeeded" : { trace: JSON.stringify(outcome.trace) };
  const value =
    kind === "succeeded" && "result" in outcome ? outcome.result : (returned ?? response);
  const result = await resultOf(held, value);
  const reference = referenceIn(held, defined, result, value);
  const body = kind === "succeeded" ? undefined : bodyIn(result, value);
  const detail = body || detailOf(handedOver.get(Object(error)) ?? error);
  return { told: { sent: { ending, result, reference, detail } }, error };
}

function bodyIn(result: string | undefined, value: unknown): string | undefined {
  const text: string | undefined = result && isResponse(value) ? JSON.parse(result).body : result;
  return text?.slice(0, MAX_DETAIL_LENGTH);
}

/** An error's message with its causes', or the body of the reply that `classify` found in it. */
function detailOf(error: unknown): string | undefined {
  if (error === undefined) return undefined;
  const safe = Object(withoutCredentials(error));
  const messages = [safe, safe.cause].flatMap((it?: { message?: string }) => it?.message ?? []);
  const detail = safe.body ?? (messages.join(": ") || withoutCredentials(error));
  return (typeof detail === "string" ? detail : JSON.stringify(detail)).slice(0, MAX_DETAIL_LENGTH);
}

/** The core follows a pointer by itself, and takes a reference only from a reply that can have one. */
function referenceIn(
  { store, id }: Held,
  { code: { reference } }: Defined,
  result: string | undefined,
  value: unknown,
): string | undefined {
  if (typeof reference !== "function" || result === undefined) return undefined;
  try {
    return textOf(reference(JSON.parse(result), isResponse(value) ? value : undefined));
  } catch (error) {
    if (!isResponse(value) || value.ok) store.report(`${nameOf(id)} found no reference`, error);
    return undefined;
  }
}

function build(
  { lane, code }: Defined,
  { id: [tenant, key, operation], payload: stored }: Held,
  { key: wireKey, terms: { generation, is_fresh, needs_key }, traceparent }: Send,
): [Setup, Work] | Promise<[Setup, Work]> {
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

/** Tells the call what earlier attempts may have done, and how much of the lease is left. */
function impose(terms: SendTerms, setup: Setup, budgetMs: number): void {
  const { doubt, may_repeat, may_look, has_record, has_one_attempt } = terms;
  const implied =
    setup.flags & Flag.AssumeReadOnly ? 2 : setup.flags & Flag.AssumeIdempotent ? 1 : 0;
  if (!may_repeat[implied]) setup.flags = (setup.flags | Flag.SentOnce) & ~Flag.CanReconcile;
  if (has_record) setup.flags |= Flag.HasRecord;
  if (has_one_attempt) setup.flags |= Flag.HasOneAttempt;
  if (!may_look) setup.flags &= ~Flag.CanReconcile;
  if (doubt) [setup.token, setup.unixMs] = doubt;
  setup.budgetMs = budgetMs;
}

/** Whatever the reconciler does wrong proves nothing. */
export async function look(
  held: Held,
  { code, deadlineMs, lane }: Defined,
  { key, attempt, reference }: LookupTerms,
): Promise<Told> {
  const { store, payload, id } = held;
  const timeout_ms = Math.min(deadlineMs, store.bounds.lease_ms);
  const controller = newController();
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
    const result = answer.effect === "committed" ? await resultOf(held, answer.result) : undefined;
    return { found: [answer.effect, result] };
  } catch (error) {
    store.report(`a lookup for ${nameOf(id)} failed`, error);
    return { found: ["unknown", undefined] };
  }
}

/** A result that cannot be stored is left out, since the ending matters more. */
async function resultOf({ store, id }: Held, value: unknown): Promise<string | undefined> {
  const { lease_ms, max_result_bytes } = store.bounds;
  try {
    if (!isResponse(value)) return resultJson(value, max_result_bytes);
    const isKnownToFit = (bufferedLength(value) ?? Infinity) <= max_result_bytes;
    const reading = isKnownToFit ? value.text() : textUpTo(value, max_result_bytes);
    const body = await within(lease_ms, reading, () => timeoutError("The body"));
    if (body === undefined) return undefined;
    return resultJson({ status: value.status, body }, max_result_bytes);
  } catch (error) {
    store.report(`the result of ${nameOf(id)} was not stored`, error);
    return undefined;
  }
}
