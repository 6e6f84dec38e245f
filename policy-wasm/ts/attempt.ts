import { newController } from "./abort.js";
import type { Attempt, Decision } from "./api.js";
import type { AttemptKind } from "./generated.js";
import type { Identity } from "./identity.js";
import { Outgoing } from "./outgoing.js";

/** Getters of each attempt's own would do the same, and cost more than the rest of a quick call. */
const AS_OWN_FIELDS: ProxyHandler<LiveAttempt> = {
  get: (attempt: LiveAttempt, name: keyof Attempt) => attempt[name],
  ownKeys: (attempt: LiveAttempt) => Reflect.ownKeys(filledIn(attempt)),
  preventExtensions: (attempt: LiveAttempt) => Reflect.preventExtensions(filledIn(attempt)),
};

function filledIn(attempt: LiveAttempt): LiveAttempt {
  for (const name of ["key", "signal"] as const) {
    Object.defineProperty(attempt, name, { value: attempt[name], enumerable: true });
  }
  return attempt;
}

/** An attempt in flight. Most work never reads its signal, which costs more than the whole call. */
export class LiveAttempt implements Attempt {
  readonly attempt: number;
  readonly kind: AttemptKind;
  readonly timeout_ms: number;
  readonly budget_ms: number;
  readonly #identity: Identity;
  readonly #outgoing: Outgoing = new Outgoing();
  #controller: AbortController | undefined;

  constructor(send: Extract<Decision, { type: "send" }>, identity: Identity) {
    this.attempt = send.attempt;
    this.kind = send.kind;
    this.timeout_ms = send.timeout_ms;
    this.budget_ms = send.budget_ms;
    this.#identity = identity;
  }

  get key(): string {
    this.#identity.isKnown = true;
    return this.#identity.key;
  }

  get signal(): AbortSignal {
    this.#controller ??= newController();
    return this.#controller.signal;
  }

  /** For the user's work, which may spread it, and must not lose the key if it does. */
  static spreadable(attempt: LiveAttempt): Attempt {
    return new Proxy(attempt, AS_OWN_FIELDS);
  }

  static isKeyKnown(attempt: LiveAttempt): boolean {
    return attempt.#identity.isKnown;
  }

  static outgoing(attempt: LiveAttempt): Outgoing {
    return attempt.#outgoing;
  }

  static isAborted(attempt: LiveAttempt): boolean {
    return attempt.#controller?.signal.aborted ?? false;
  }

  /** Static, so that the work that is handed an attempt does not see it. */
  static abort(attempt: LiveAttempt, reason: unknown): void {
    attempt.#controller ??= newController();
    attempt.#controller.abort(reason);
  }
}
