// An endpoint whose handler gives a value to store, and whose `respond` makes each answer from that.

import { LedgerError } from "../errors.js";
import { exactJson } from "../json.js";
import { type Answer, failure, wasm } from "../rules.js";
import type { Store } from "../store.js";
import { type Handled, type Outgoing, outgoing } from "./guard.js";
import { answerTo } from "./incoming.js";
import { plain } from "./plain.js";

/** It tells a stored value from a response that the handler gave, or that an earlier deploy did. */
const VALUE_TYPE = "application/vnd.indoubt.value+json";
const ACCEPTED = 202;

export function storedValue({ bounds }: Store, value: unknown): Handled {
  let body: string | undefined;
  try {
    body = exactJson("handler's value", value ?? null, bounds.max_result_bytes);
  } catch (cause) {
    // It is not the caller's fault, so it must not be stored as a rejection.
    throw new LedgerError("handler_failed", (cause as Error).message, { cause });
  }
  if (body === undefined) throw failure({ result_too_large: bounds.max_result_bytes });
  return plain({ status: ACCEPTED, headers: { "content-type": VALUE_TYPE }, body });
}

export function holdsValue({ head }: Answer): boolean {
  return !!head?.headers.some(([, type]: [string, string]) => type === VALUE_TYPE);
}

/** Gives `answer` itself unless it holds a value. */
export async function responded(
  store: Store,
  answer: Outgoing,
  respond: (value: unknown) => Promise<Handled>,
): Promise<Outgoing> {
  if (!holdsValue(answer)) return answer;
  try {
    const { head, body } = await respond(JSON.parse(new TextDecoder().decode(answer.body)));
    const marks = answer.marks.filter(([mark]: [string, string]) =>
      wasm().keeps_mark(mark, head.status),
    );
    return { head, body: typeof body === "function" ? await body() : body, marks };
  } catch (cause) {
    // The request has committed, so its caller must not be told that it had no effect.
    const why = `respond threw: ${Object(cause).message}`;
    return outgoing(answerTo(store, new LedgerError("ledger_unavailable", why, { cause })));
  }
}
