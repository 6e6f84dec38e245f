import type { Policy, Span } from "../generated.js";
import { wasm } from "./wasm.js";

type Spending = [seen: number, remaining: number, timeout: number | null, childExpiry: number];

/** A duration such as `"1.5s"`, in milliseconds. */
export function toMillis(duration: Span): number {
  return wasm().millis("duration", duration);
}

/**
 * The moment on a monotonic clock, in milliseconds, after which nobody is waiting. The time that
 * remains never grows, even if the clock steps back.
 */
export class Deadline {
  #seen: number;

  private constructor(
    readonly expiresAt: number,
    now: number,
  ) {
    this.#seen = now;
  }

  static after(now: number, budget: Span): Deadline {
    return Deadline.received(now, undefined, wasm().millis("budget", budget));
  }

  /** From a budget that another process sent, which is never trusted past `localCap`. */
  static received(now: number, budget: Span | null | undefined, localCap: Span): Deadline {
    const { millis, expiry } = wasm();
    const at = millis("now", now);
    const sent = budget === undefined || budget === null ? undefined : millis("budget", budget);
    return new Deadline(expiry(at, sent, millis("localCap", localCap)), at);
  }

  remaining(now: number): number {
    return this.#spend(now, 0, 0)[1];
  }

  /** At most `cap`, and ending `reserve` before the deadline. `null` means that none may start. */
  attemptTimeout(now: number, cap: Span, reserve: Span = 0): number | null {
    return this.#spend(now, cap, reserve)[2];
  }

  /** A deadline for one phase, which ends within `cap` and leaves this one `reserve`. */
  child(now: number, cap: Span, reserve: Span = 0): Deadline {
    const [seen, , , expiry] = this.#spend(now, cap, reserve);
    return new Deadline(expiry, seen);
  }

  #spend(now: number, cap: Span, reserve: Span): Spending {
    const { millis, spend } = wasm();
    const given = [millis("now", now), millis("cap", cap), millis("reserve", reserve)] as const;
    const spending: Spending = spend(this.expiresAt, this.#seen, ...given);
    this.#seen = spending[0];
    return spending;
  }
}

/** The first `count` delays in milliseconds. One seed gives the same delays here and in Rust. */
export function backoffDelays(
  backoff: NonNullable<Policy["backoff"]>,
  seed: number | bigint | string,
  count: number,
): number[] {
  if (typeof seed === "number" && !Number.isSafeInteger(seed)) {
    throw new TypeError("seed: expected a safe integer; give a larger one as a string or a bigint");
  }
  const given = typeof seed === "number" || typeof seed === "bigint" ? String(seed) : seed;
  return wasm().backoff_delays({ backoff }, given, count);
}
