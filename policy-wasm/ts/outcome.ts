import type { Decision, Outcome } from "./api.js";
import { SafeToLog, setRaw } from "./credentials.js";
import type { Trace } from "./generated.js";
import type { Identity } from "./identity.js";
import type { Journal, Machine, Terms } from "./machine.js";

export type Finish = Extract<Decision, { type: "finish" }>;

/** What an attempt or a lookup brought back. */
export interface Yield {
  result?: unknown;
  response?: Response;
  error?: unknown;
}

/** What a trace is built from. It keeps no request alive. */
export interface Origin {
  machine: Machine;
  terms: Terms;
  journal: Journal;
}

/** Its key and its trace are made only if they are read, since each costs more than a quick call. */
class CallOutcome extends SafeToLog {
  declare kind: Finish["verdict"];
  declare retry_advice: Finish["retry_advice"];
  declare reason: Finish["reason"];
  declare terminal_class: Finish["terminal_class"];
  declare stopped_by: Finish["stopped_by"];
  declare message: string;
  declare attempts: number;
  declare may_still_land: number;
  declare retry_after_ms: number | null;
  readonly #identity: Identity;
  readonly #origin: Origin;
  #trace: Trace | undefined;

  constructor(finish: Finish, identity: Identity, origin: Origin) {
    super();
    this.kind = finish.verdict;
    this.retry_advice = finish.retry_advice;
    this.reason = finish.reason;
    this.terminal_class = finish.terminal_class;
    this.stopped_by = finish.stopped_by;
    this.message = finish.message;
    this.attempts = finish.attempts;
    this.may_still_land = finish.may_still_land;
    this.retry_after_ms = finish.retry_after_ms;
    this.#identity = identity;
    this.#origin = origin;
  }

  get key(): string {
    return this.#identity.key;
  }

  get trace(): Trace {
    const { machine, terms, journal } = this.#origin;
    this.#trace ??= machine.trace(terms, journal);
    return this.#trace;
  }

  override toJSON(): object {
    return { ...super.toJSON(), key: this.key, trace: this.trace };
  }
}

// Vue would wrap an outcome in a Proxy, through which private fields cannot be read.
Object.defineProperty(CallOutcome.prototype, "__v_skip", { value: true });

/** A field that is hidden from a copy costs far less here than from `setRaw`. */
class OutcomeWithResult extends CallOutcome {
  #result: unknown;

  get result(): unknown {
    return this.#result;
  }

  set result(result: unknown) {
    this.#result = result;
  }
}

class OutcomeWithResponse extends CallOutcome {
  #response: unknown;

  get response(): unknown {
    return this.#response;
  }

  set response(response: unknown) {
    this.#response = response;
  }
}

/** `result` is given for a success that has one. */
export function newOutcome(
  finish: Finish,
  identity: Identity,
  origin: Origin,
  result: Yield | undefined,
): Outcome {
  const hasResult = result && "result" in result;
  const response = result?.response;
  const Kind = hasResult ? OutcomeWithResult : response ? OutcomeWithResponse : CallOutcome;
  const outcome = new Kind(finish, identity, origin);
  if (hasResult) (outcome as OutcomeWithResult).result = result.result;
  if (response && hasResult) setRaw(outcome, "response", response);
  else if (response) (outcome as OutcomeWithResponse).response = response;
  // A copy, such as a logger makes, has what someone could need in order to follow the call up.
  const isIncident = finish.verdict !== "succeeded";
  if (isIncident || identity.isMade)
    Object.defineProperty(outcome, "key", { value: identity.key, enumerable: true });
  if (isIncident) {
    const trace = Object.getOwnPropertyDescriptor(CallOutcome.prototype, "trace");
    Object.defineProperty(outcome, "trace", { ...trace, enumerable: true });
  }
  return outcome as unknown as Outcome;
}

export function isResponse(value: unknown): value is Response {
  // `instanceof` would miss another library's, and would make Node load its fetch.
  return (value as { [Symbol.toStringTag]?: string } | null)?.[Symbol.toStringTag] === "Response";
}
