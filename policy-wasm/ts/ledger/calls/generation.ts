// Reaching the destination: one generation's call through the client, or one lookup.

import { newController, timeoutError } from "../../abort.js";
import type { Answer, Outcome } from "../../api.js";
import { Call, type Work } from "../../call.js";
import { withoutCredentials } from "../../credentials.js";
import { textUpTo } from "../../http/buffered.js";
import type { Setup } from "../../options.js";
import { isResponse } from "../../outcome.js";
import { Flag } from "../../wasm/client.js";
import { latest, type Reading } from "../clock.js";
import { resultJson } from "../json.js";
import { textOf } from "../options.js";
import type { Ending, Id, LookupTerms, Send, SendTerms, Told } from "../rules.js";
import type { Defined, Store } from "../store.js";
import { within } from "../timers.js";
import { type Building, build, handedOver, SentTooSoon } from "./building.js";
import { nameOf } from "./rows.js";

/** More than the core keeps, so that a huge body is not copied into wasm. */
const MAX_DETAIL_LENGTH = 2000;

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
  begun: Building | undefined,
): Promise<{ told: Told; error: unknown }> {
  const { terms, traceparent } = action;
  const leaseLeftMs = (): number => Math.max(0, terms.lease_ends_at - latest(held.reading)) / 1000;
  let [setup, work]: [Setup?, Work?] = [];
  try {
    const building = begun ?? build(defined, held, action);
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
    const reading = textUpTo(value, max_result_bytes);
    const body = await within(lease_ms, reading, () => timeoutError("The body"));
    if (body === undefined) return undefined;
    return resultJson({ status: value.status, body }, max_result_bytes);
  } catch (error) {
    store.report(`the result of ${nameOf(id)} was not stored`, error);
    return undefined;
  }
}
